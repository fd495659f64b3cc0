package comment

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	defaultDigits = 4
	exactDigits   = 17
)

// FormatNumber formats n with four significant digits, or more if rounding would change its comparison with any of
// limits. It returns "" if n is not finite.
func FormatNumber(n report.Number, limits ...report.Limits) string {
	if !n.IsFinite() {
		return ""
	}
	value := float64(n)
	for digits := defaultDigits; digits < exactDigits; digits++ {
		text := document.FormatRounded(value, digits)
		displayed, _ := strconv.ParseFloat(text, 64)
		if !slices.ContainsFunc(limits, func(l report.Limits) bool { return !preservesComparisons(value, displayed, l) }) {
			return text
		}
	}
	return document.FormatExact(value)
}

func preservesComparisons(value, displayed float64, l report.Limits) bool {
	for _, limit := range []*float64{l.Min, l.Max, l.Above, l.Below} {
		if limit != nil && cmp.Compare(value, *limit) != cmp.Compare(displayed, *limit) {
			return false
		}
	}
	if l.Near == nil || l.Within == nil || displayed == value {
		return true
	}
	// Readers compute near ± within in decimal, so a number within rounding error of that limit is ambiguous.
	computeExcess := func(x float64) float64 { return math.Abs(x-*l.Near) - *l.Within }
	isOnLimit := math.Abs(computeExcess(displayed)) <= 1e-15*(math.Abs(*l.Near)+*l.Within)
	return !isOnLimit && (computeExcess(value) > 0) == (computeExcess(displayed) > 0)
}

// formatDistinct formats n with enough digits to distinguish it from each unequal element of others.
func formatDistinct(n report.Number, others ...report.Number) string {
	for digits := defaultDigits; n.IsFinite() && digits < exactDigits; digits++ {
		text := document.FormatRounded(float64(n), digits)
		displayed, _ := strconv.ParseFloat(text, 64)
		if !slices.ContainsFunc(others, func(other report.Number) bool {
			rounded, _ := strconv.ParseFloat(document.FormatRounded(float64(other), digits), 64)
			return other != n && rounded == displayed
		}) {
			return text
		}
	}
	if !n.IsFinite() {
		return ""
	}
	return document.FormatExact(float64(n))
}

func formatMargin(n report.Number) string {
	switch {
	case !n.IsFinite():
		return ""
	case n < 0:
		return "−" + document.FormatRounded(float64(-n), 2)
	case n > 0:
		return "+" + document.FormatRounded(float64(n), 2)
	}
	return "0"
}

// FormatLimits formats l, such as "≤ 0.53" or "0.539 ± 0.07".
func FormatLimits(l report.Limits) string {
	var parts []string
	if l.Min != nil && l.Max != nil {
		parts = append(parts, document.FormatExact(*l.Min)+" to "+document.FormatExact(*l.Max))
		l.Min, l.Max = nil, nil
	}
	operators := []string{"≥ ", "> ", "≤ ", "< "}
	for i, limit := range []*float64{l.Min, l.Above, l.Max, l.Below} {
		if limit != nil {
			parts = append(parts, operators[i]+document.FormatExact(*limit))
		}
	}
	if l.Near != nil && l.Within != nil {
		parts = append(parts, document.FormatExact(*l.Near)+" ± "+document.FormatExact(*l.Within))
	}
	return strings.Join(parts, ", ")
}

// FormatGroup formats group, such as "new vs old, region=north". It returns "" for an empty group.
func FormatGroup(group report.Group) string {
	if len(group) == 0 {
		return ""
	}
	var parts []string
	contrast := group["treatment"] != nil && group["control"] != nil
	if contrast {
		parts = append(parts, formatGroupValue(group["treatment"])+" vs "+formatGroupValue(group["control"]))
	}
	for _, key := range slices.Sorted(maps.Keys(group)) {
		if !contrast || key != "treatment" && key != "control" {
			parts = append(parts, key+"="+formatGroupValue(group[key]))
		}
	}
	return strings.Join(parts, ", ")
}

func formatGroupValue(value any) string {
	if number, ok := value.(float64); ok {
		return document.FormatExact(number)
	}
	return fmt.Sprint(value)
}

// formatNormalProbability formats p capped at 0.999, because a normal fit reaches 1 only by rounding.
func formatNormalProbability(p report.Number) string {
	return document.FormatPercent(min(float64(p), 0.999))
}
