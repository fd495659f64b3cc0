package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxDecimals is the maximum precision of a bound. A floor whose sd needs more gets no suggested bound.
const maxDecimals = 12

// gateIndent is the indentation of a gate's keys under `gates`.
const gateIndent = "    "

// computeDefaultK returns 4 for 20 seeds and 8 for 5, because a small sample often underestimates the sd.
// For seedCount ≥ 5, it approximates Student's one-sided prediction limit at 99.9%.
func computeDefaultK(seedCount int) float64 { return max(4, math.Round(3+20/float64(seedCount-1))) }

// suggestion is one suggested rule. Its metrics have the same seeds, as a rule requires.
type suggestion struct {
	seeds               []int
	bounds, derivations []string
}

func (f *floorEstimator) suggestRules() {
	var rules []*suggestion
	for _, m := range f.Spec.Metrics {
		for _, field := range m.Fields {
			bound, derived := f.suggestBound(field)
			if bound == "" {
				continue
			}
			i := slices.IndexFunc(rules, func(s *suggestion) bool { return slices.Equal(s.seeds, m.Seeds) })
			if i < 0 {
				i, rules = len(rules), append(rules, &suggestion{seeds: m.Seeds})
			}
			rules[i].bounds, rules[i].derivations = append(rules[i].bounds, bound), append(rules[i].derivations, derived)
		}
	}
	if len(rules) == 0 {
		return
	}
	lines, count := []string{"rules:"}, 0
	for _, rule := range rules {
		name := ""
		for name == "" || slices.ContainsFunc(f.Spec.Rules, func(r *gate.Rule) bool { return r.Name == name }) {
			if count, name = count+1, "floor"; count > 1 {
				name += "_" + strconv.Itoa(count)
			}
		}
		lines = append(lines, rule.formatLines(name, f.Spec.ToRelativePath(f.File))...)
	}
	f.result.Rules = gateIndent + strings.Join(lines, "\n"+gateIndent) + "\n"
}

func (s *suggestion) formatLines(name, file string) []string {
	lines := []string{"  " + name + ":"}
	// With many bounds, even real data occasionally violates one.
	if allowedFailures := len(s.seeds) / 5; allowedFailures > 0 {
		lines = append(lines, fmt.Sprint("    at_least: ", len(s.seeds)-allowedFailures))
	}
	return slices.Concat(lines, []string{"    bounds:"}, s.bounds,
		[]string{"    derivations:", "      floor_run: " + formatYAMLString(file), "      rules:"}, s.derivations)
}

// suggestBound returns the `bounds` line and the `derivations` line for field, or "" if it gets no bound.
func (f *floorEstimator) suggestBound(field *gate.Field) (bound, derived string) {
	floors, signs := f.floors[field], getBoundSigns(field)
	// A derivation references one floor, so only a one-sided bound can apply to several groups.
	if len(floors) != field.Groups.Count() || len(floors) > 1 && len(signs) > 1 || len(signs) == 0 {
		return "", ""
	}
	loosest := slices.MaxFunc(floors, func(a, b groupFloor) int {
		return cmp.Compare(float64(signs[0]*a.Mean)+float64(f.K*a.SD), float64(signs[0]*b.Mean)+float64(f.K*b.SD))
	})
	decimals := max(0, 1-numeric.GetDecimalExponent(loosest.SD))
	if loosest.SD == 0 || decimals > maxDecimals {
		return "", ""
	}
	loosest.Suggested = &report.Limits{}
	var limits, multipliers []string
	for _, sign := range signs {
		value := derivation.ComputeThreshold(report.Floor{Mean: loosest.Mean, SD: loosest.SD}, sign*f.K, decimals)
		key, limit := "max: ", &loosest.Suggested.Max
		if sign < 0 {
			key, limit = "min: ", &loosest.Suggested.Min
		}
		*limit, limits, multipliers = &value, append(limits, key+formatDecimal(value)), append(multipliers, formatDecimal(sign*f.K))
	}
	k := strings.Join(multipliers, ", ")
	if len(signs) > 1 {
		k = "[" + k + "]"
	}
	return fmt.Sprintf("      %s: {%s}", formatYAMLString(field.Name), strings.Join(limits, ", ")),
		fmt.Sprintf("        %s: {key: %s, k: %s, rounding: %d}", formatYAMLString(field.Name), formatYAMLString(loosest.Key), k, decimals)
}

// getBoundSigns returns the directions in which a worse candidate deviates from the floor: -1 below, 1 above.
func getBoundSigns(field *gate.Field) []float64 {
	switch kind, part := field.Metric.Compute, field.Part; {
	case field.Metric.Table == metric.Real:
		return nil
	case kind == "c2st_auc", kind == "energy_distance", kind == "closeness", part == "w1_over_sd", part == "ks":
		return []float64{1}
	case kind == "prdc" && part != "density":
		return []float64{-1}
	case kind == "distribution_gap" && strings.HasPrefix(part, "d") && !field.Gated:
		return nil // ks already bounds the deciles
	}
	return []float64{-1, 1}
}

// formatDecimal formats x without an exponent, which YAML 1.1 would parse as a string.
func formatDecimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// formatYAMLString quotes name unless every YAML parser reads it as the same string.
func formatYAMLString(name string) string {
	isIdentifier := regexp.MustCompile(`^[A-Za-z_][\w./-]*$`).MatchString(name)
	if isIdentifier && !slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(name)) {
		return name
	}
	return strconv.Quote(name)
}
