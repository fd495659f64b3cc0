package amendment

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/interval"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// compareBound returns one effect for each group whose limits differ. Effect.Subject contains only the group.
func compareBound(before, after *contract.Node) []report.Effect {
	unclassifiedEffect := report.Effect{Kind: report.Changes, Before: formatValue(before), After: formatValue(after)}
	groups, ok := listGroups(before, after)
	if !ok {
		return []report.Effect{unclassifiedEffect}
	}
	var effects []report.Effect
	for _, group := range groups {
		oldInterval, oldText, oldValid := parseLimits(before, group)
		newInterval, newText, newValid := parseLimits(after, group)
		effect := report.Effect{Before: oldText, After: newText}
		if group != nil {
			effect.Subject = " (" + *group + ")"
		}
		switch {
		case !oldValid || !newValid:
			return []report.Effect{unclassifiedEffect}
		case oldText == newText:
			continue
		case oldText == "":
			effect.Kind = report.Adds
		case newText == "":
			effect.Kind = report.Demotes
		case !oldInterval.ContainsInterval(newInterval):
			effect.Kind = report.Loosens
		case newInterval.ContainsInterval(oldInterval):
			effect.Kind = report.Describes
		default:
			effect.Kind = report.Tightens
		}
		effects = append(effects, effect)
	}
	if effects == nil {
		return []report.Effect{unclassifiedEffect}
	}
	return effects
}

// limitKeys lists a bound's keys in display order, with their symbols.
var limitKeys = []struct{ key, symbol string }{{"min", "≥ "}, {"above", "> "}, {"max", "≤ "}, {"below", "< "}, {"near", ""}, {"within", "± "}}

// listGroups returns the group names in bounds, or one nil name if there are none. ok is false if any of bounds is
// not a valid bound.
func listGroups(bounds ...*contract.Node) (groups []*string, ok bool) {
	seen := map[string]bool{}
	for _, bound := range bounds {
		if bound != nil && (!bound.Is(contract.Mapping) || len(bound.Entries) == 0) {
			return nil, false
		}
		for _, limit := range bound.All() {
			if !slices.ContainsFunc(limitKeys, func(l struct{ key, symbol string }) bool { return l.key == limit.Key }) {
				return nil, false
			}
			for _, group := range limit.Value.All() {
				if !seen[group.Key] {
					seen[group.Key], groups = true, append(groups, &group.Key)
				}
			}
		}
	}
	if groups == nil {
		groups = []*string{nil}
	}
	return groups, true
}

// parseLimits returns the interval that bound accepts for group, and its description, which is empty if bound
// has no limits for group. ok is false if a limit is not a number, or only one of `near` and `within` is set.
func parseLimits(bound *contract.Node, group *string) (accepted interval.Interval, description string, ok bool) {
	values := map[string]*float64{}
	var terms []string
	for _, limit := range limitKeys {
		number := bound.Get(limit.key)
		if number.Is(contract.Mapping) && group != nil {
			number = number.Get(*group)
		}
		if number == nil {
			continue
		}
		value, isNumber := number.Float()
		if !isNumber {
			return accepted, "", false
		}
		values[limit.key], terms = &value, append(terms, limit.symbol+number.Text)
	}
	limits := report.Limits{
		Min: values["min"], Max: values["max"], Above: values["above"], Below: values["below"],
		Near: values["near"], Within: values["within"],
	}
	if (limits.Near == nil) != (limits.Within == nil) {
		return accepted, "", false
	}
	return interval.New(limits), strings.Replace(strings.Join(terms, " and "), " and ±", " ±", 1), true
}
