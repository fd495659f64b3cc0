package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// explainResult describes why rule does not pass, using the first bound that has the rule's verdict.
func explainResult(rule *gate.Rule, result report.Rule, checks []check) string {
	text := fmt.Sprintf("Rule %s %s", rule.Name, DescribeVerdict(result.Verdict))
	if rule.Select != nil && !result.Choices[0].Eligible {
		text += fmt.Sprintf(": no choice meets the bounds, and the best is %s", result.Choices[0].Name)
	} else if len(rule.Seeds) > 1 && !rule.OverMean() {
		text += fmt.Sprintf(": %d of %d seeds pass, and %d must", result.SeedsPassed, len(rule.Seeds), result.SeedsRequired)
	}
	i := slices.IndexFunc(result.Bounds, func(b report.Bound) bool { return b.Verdict == result.Verdict })
	if i < 0 {
		return text + ". The seeds violate different bounds"
	}
	bound, c := result.Bounds[i], checks[i]
	name := c.grid.Name + formatGroupSuffix(c.group())
	if rule.OverMean() {
		name = "The mean of " + name
	}
	value := RoundForMessage(float64(bound.Value), func(rounded float64) bool {
		return c.evaluateValue(rounded) == bound.Verdict && c.interval.Margin(rounded) != 0
	})
	if bound.InconclusiveIf {
		return fmt.Sprintf("%s. %s is %v, which is %s", text, name, value, describeLimits(bound.Limits))
	}
	return fmt.Sprintf("%s. %s is %v, and must be %s", text, name, value, describeLimits(bound.Limits))
}

// DescribeVerdict returns verdict as a verb phrase: "passes", "is inconclusive" or "fails".
func DescribeVerdict(verdict report.Outcome) string {
	switch verdict {
	case report.Passed:
		return "passes"
	case report.Inconclusive:
		return "is inconclusive"
	}
	return "fails"
}

// describeLimits formats limits for a message: "at least 0.7 and at most 1.4".
func describeLimits(limits report.Limits) string {
	var parts []string
	relations := []string{"at least", "above", "at most", "below"}
	for i, limit := range []*float64{limits.Min, limits.Above, limits.Max, limits.Below} {
		if limit != nil {
			parts = append(parts, fmt.Sprint(relations[i], " ", *limit))
		}
	}
	if limits.Near != nil {
		parts = append(parts, fmt.Sprintf("within %v of %v", *limits.Within, *limits.Near))
	}
	return strings.Join(parts, " and ")
}

// RoundForMessage rounds value to the fewest significant digits, at least five, that satisfy isAcceptable.
func RoundForMessage(value float64, isAcceptable func(rounded float64) bool) float64 {
	for digits := 5; digits < 17; digits++ {
		if rounded, err := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64); err == nil && isAcceptable(rounded) {
			return rounded
		}
	}
	return value
}
