package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// FindReusedSample describes a seed or pair that both s and earlier use, such as "seed 3", or returns "".
func (s *Spec) FindReusedSample(earlierSpec *Spec) string {
	earlierSamples := earlierSpec.listSamples()
	for _, sample := range s.listSamples() {
		for _, other := range earlierSamples {
			if common := describeOverlap(sample, other); common != "" {
				return common
			}
		}
	}
	return ""
}

// listSamples returns the gate's seeds, as a column named seed, and the pairs of each experiment.
func (s *Spec) listSamples() []table.Groups {
	seeds := table.Axis{Column: "seed"}
	for _, seed := range s.AllSeeds() {
		seeds.Values = append(seeds.Values, table.Number(float64(seed)))
	}
	samples := []table.Groups{{seeds}}
	for _, m := range s.Metrics {
		duplicate := slices.ContainsFunc(samples, func(d table.Groups) bool {
			return slices.EqualFunc(d, m.pairs, func(a, b table.Axis) bool { return a.Column == b.Column && slices.Equal(a.Values, b.Values) })
		})
		if m.pairs != nil && !duplicate {
			samples = append(samples, m.pairs)
		}
	}
	return samples
}

// describeOverlap describes a combination of values that a and b both contain in all their common columns, or
// returns "".
func describeOverlap(a, b table.Groups) string {
	var common []string
	for _, axis := range a {
		others := b.Values(axis.Column)
		if others == nil {
			continue
		}
		values := formatValues(axis.Values)
		commonValues := subtractValues(values, subtractValues(values, formatValues(others)))
		if len(commonValues) == 0 {
			return ""
		}
		common = append(common, fmt.Sprintf("%s %s", axis.Column, commonValues[0]))
	}
	return strings.Join(common, ", ")
}
