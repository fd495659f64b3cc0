package metrictest

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// checkResampling requires a kind over rows or units to be a Resampler. Its statistic must equal the oracle if
// every count is 1 and, where each row is a unit, must equal the metric of the repeated rows for other counts.
func checkResampling(t *testing.T, cases []oracleCase) {
	if family := cases[0].metric.Kind.Family; family != metric.Prediction && family != metric.Retrieval && family != metric.PerSample {
		t.Skip("the family is not resampled")
	}
	comparedCount := 0
	for _, c := range selectSmallCases(cases) {
		properties := c.metric.Describe(c.plan.Fields[0].Name)
		if properties.Unsupported != "" {
			continue
		}
		in := c.fixture.NewInput()
		counts := slices.Repeat([]uint8{1}, max(in.Tables[metric.Real].RowCount, in.Tables[metric.Candidate].RowCount))
		comparedCount += c.assertStatistics(t, counts, c.getExpectedResults())
		if len(properties.Unit) > 0 {
			continue
		}
		selectRows(&in, func(rowCount int) (rows []int32) {
			for row := range rowCount {
				counts[row] = uint8(1 + row%3)
				rows = append(rows, slices.Repeat([]int32{int32(row)}, 1+row%3)...)
			}
			return rows
		})
		if expected, inputErr := c.computeResults(t, in); inputErr == nil {
			c.assertStatistics(t, counts, expected)
		}
	}
	if comparedCount == 0 {
		t.Error("no statistic was compared")
	}
}

// assertStatistics compares the statistic of every field and group under counts with expected, and returns how many there were.
func (c oracleCase) assertStatistics(t *testing.T, counts []uint8, expected results) (comparedCount int) {
	t.Helper()
	resampler, ok := c.metric.Options.(metric.Resampler)
	evaluations, err := c.metric.NewEvaluations(c.fixture.NewInput())
	if !ok || err != nil {
		t.Fatalf("%s: the kind must implement metric.Resampler: %v", c.name, err)
	}
	for _, e := range evaluations {
		for _, field := range c.plan.Fields {
			for _, group := range field.Groups[len(e.Group):].All() {
				statistic, err := resampler.Prepare(t.Context(), e, metric.Target{Field: field.Name, Group: group})
				if _, isUndefined := errors.AsType[metric.UndefinedError](err); isUndefined {
					continue
				} else if err != nil {
					t.Fatalf("%s: %v", c.name, err)
				}
				indices := make([]int32, len(statistic.Values))
				if len(resampler.Describe(field.Name).Unit) == 0 {
					indices, _ = e.ListRowIndices(metric.Candidate) // Prepare has reported any error
				}
				key := formatKey(field.Name, slices.Concat(e.Group, group))
				actual := statistic.Bind(indices)(counts, new(metric.Scratch))
				if math.IsInf(actual, 0) {
					actual = math.NaN()
				}
				// Without positives, average precision is 0 but its draws are undefined.
				isExempt := c.metric.Kind.Name == "average_precision" && expected[key] == 0 && math.IsNaN(actual)
				if comparedCount++; !isClose(actual, expected[key]) && !isExempt {
					t.Errorf("%s: the statistic of %q is %v, expected %v", c.name, key, actual, expected[key])
				}
			}
		}
	}
	return comparedCount
}
