package amendment

import (
	"cmp"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// compareRule adds the effects between two versions of the rule name, either of which may be nil.
func (c *comparison) compareRule(name string, before, after *contract.Node) {
	if before.Equal(after) {
		return
	}
	initialCount := len(c.effects)
	tightened := c.compareBounds(name, before, after)
	for _, key := range listAllKeys(before, after) {
		oldValue, newValue := before.Get(key), after.Get(key)
		switch {
		case key == "bounds" || after == nil || oldValue.Equal(newValue):
		case before == nil && (key == "at_least" || key == "over" || key == "on_fail" || key == "reported_verdict" || isFreeTextKey(key)):
			// A new rule is an additional requirement, however it aggregates its seeds.
			c.addEffect(report.Adds, name+": "+key, "", formatValue(newValue))
		case key == "at_least":
			c.compareAtLeast(name, oldValue, newValue, before.Get("select") != nil)
		case key == "derivations":
			c.compareDerivations(name, oldValue, newValue, tightened)
		default:
			c.addChanges(oldValue, newValue, "rules", name, key)
		}
	}
	if after == nil {
		c.addEffect(report.Loosens, "rules."+name, "a rule that every run must pass", "removed")
	} else if len(c.effects) == initialCount {
		c.addChanges(before, after, "rules", name)
	}
}

// compareBounds adds the effects on a rule's bounds, and returns the metrics whose bounds were only added or
// tightened.
func (c *comparison) compareBounds(rule string, beforeRule, afterRule *contract.Node) map[string]bool {
	before, after := beforeRule.Get("bounds"), afterRule.Get("bounds")
	tightened := map[string]bool{}
	for _, metric := range listAllKeys(before, after) {
		oldValue, newValue := before.Get(metric), after.Get(metric)
		if oldValue.Equal(newValue) {
			continue
		}
		tightened[metric] = true
		for _, effect := range compareBound(oldValue, newValue) {
			stricter := effect.Kind == report.Tightens || effect.Kind == report.Adds
			if stricter && beforeRule.Get("select") != nil {
				// Excluding one choice makes the rule select another.
				effect.Kind, effect.After = report.Changes, effect.After+", which may change the selection"
			}
			tightened[metric] = tightened[metric] && stricter
			c.addEffect(effect.Kind, rule+": "+metric+effect.Subject, effect.Before, effect.After)
		}
	}
	return tightened
}

func (c *comparison) compareAtLeast(rule string, before, after *contract.Node, selects bool) {
	oldValue, oldIsNumber := before.Float()
	newValue, newIsNumber := after.Float()
	kind := report.Changes
	switch {
	case selects:
		// A change in either direction alters the set of eligible choices, and so possibly the selection.
	case oldIsNumber && (after == nil || newIsNumber && newValue > oldValue):
		kind = report.Tightens
	case newIsNumber && (before == nil || oldIsNumber && newValue < oldValue):
		kind = report.Loosens
	}
	c.addEffect(kind, rule+": at_least", cmp.Or(formatValue(before), "every seed"), cmp.Or(formatValue(after), "every seed"))
}

// compareDerivations treats a derivation rule that changes with its tightened bound as a tightening: derivations
// evaluate no run, and each is recomputed. A different floor file or statistic is an unclassified change.
func (c *comparison) compareDerivations(rule string, before, after *contract.Node, tightened map[string]bool) {
	if before == nil && after.Get("rules").Is(contract.Mapping) {
		kind := report.Adds
		for _, derivationRule := range after.Get("rules").All() {
			if !tightened[derivationRule.Key] {
				kind = report.Changes
			}
		}
		c.addEffect(kind, rule+": derivations", "", formatValue(after))
		return
	}
	for leaf := range diffLeaves(before, after) {
		kind := report.Changes
		if keys := leaf.keys; len(keys) >= 2 && keys[0] == "rules" && tightened[keys[1]] {
			if len(keys) == 2 && leaf.before == nil {
				kind = report.Adds
			} else if len(keys) == 3 && (keys[2] == "k" || keys[2] == "rounding") {
				kind = report.Tightens
			}
		}
		leaf.keys = append([]string{"derivations"}, leaf.keys...)
		c.addEffect(kind, rule+": "+leaf.formatPath(), formatValue(leaf.before), formatValue(leaf.after))
	}
}
