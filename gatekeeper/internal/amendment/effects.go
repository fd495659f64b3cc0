package amendment

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// ComputeEffects returns the differences between two versions of a gate, each with its direction. For a scored gate, only
// a provable tightening has the kind Tightens. For an unscored gate, directions are inferred from key names and
// are for display only.
func ComputeEffects(before, after jsontext.Value) []report.Effect {
	oldValue, newValue := contract.Parse("", before), contract.Parse("", after)
	if !oldValue.Readable || !newValue.Readable {
		return []report.Effect{{Kind: report.Changes, Subject: "the gate, which is too large to compare"}}
	}
	return computeEffects(oldValue.Root, newValue.Root)
}

// OnlyTightens reports whether every run that passes a scored gate after these effects
// would have passed it before them.
func OnlyTightens(effects []report.Effect) bool {
	return !slices.ContainsFunc(effects, func(e report.Effect) bool {
		return e.Kind != report.Tightens && e.Kind != report.Adds && e.Kind != report.Describes
	})
}

const maxEffects = 2_000

// comparison collects the effects between two versions of a gate.
type comparison struct {
	before, after *contract.Node
	effects       []report.Effect
}

func computeEffects(before, after *contract.Node) []report.Effect {
	c := comparison{before: before, after: after}
	if !before.HasScoring() {
		c.compareUnscoredGate()
		return c.effects
	}
	for _, key := range listAllKeys(before, after) {
		oldValue, newValue := before.Get(key), after.Get(key)
		switch {
		case oldValue.Equal(newValue):
		case key == "rules" && oldValue.Is(contract.Mapping) && newValue.Is(contract.Mapping):
			for _, name := range listAllKeys(oldValue, newValue) {
				c.compareRule(name, oldValue.Get(name), newValue.Get(name))
			}
		case key == "metrics" && oldValue.Is(contract.Mapping) && newValue.Is(contract.Mapping):
			c.compareMetrics(oldValue, newValue)
		default:
			c.addChanges(oldValue, newValue, key)
		}
	}
	c.compareColumnOrder()
	return c.effects
}

// compareColumnOrder detects the only semantic change between equal values: the order of these columns determines
// the path of a claim and the pairs that a bootstrap samples.
func (c *comparison) compareColumnOrder() {
	for _, metric := range c.before.Get("metrics").All() {
		for _, key := range []string{"by", "pair", "replicate", "anchor"} {
			oldValue, newValue := metric.Value.Get(key), c.after.Get("metrics").Get(metric.Key).Get(key)
			if oldValue.Equal(newValue) && !slices.Equal(listAllKeys(oldValue, nil), listAllKeys(newValue, nil)) {
				c.addEffect(report.Changes, "the order of metrics."+metric.Key+"."+key, formatValue(oldValue), formatValue(newValue))
			}
		}
	}
}

func (c *comparison) addEffect(kind report.EffectKind, subject, before, after string) {
	if len(c.effects) < maxEffects {
		c.effects = append(c.effects, report.Effect{Kind: kind, Subject: subject, Before: before, After: after})
	} else if len(c.effects) == maxEffects {
		c.effects = append(c.effects, report.Effect{Kind: report.Changes, Subject: fmt.Sprintf("more effects than the limit of %d", maxEffects)})
	}
}

// addChanges adds the differences between before and after, under the path keys, as effects without a direction.
func (c *comparison) addChanges(before, after *contract.Node, keys ...string) {
	for leaf := range diffLeaves(before, after, keys...) {
		kind := report.Changes
		if leaf.isRetirement() {
			kind = report.Retires
		} else if leaf.isFreeText() {
			kind = report.Describes
		}
		c.addEffect(kind, leaf.formatPath(), formatValue(leaf.before), formatValue(leaf.after))
	}
}

func (l leaf) isRetirement() bool {
	return slices.Equal(l.keys, []string{"retired"}) && l.after.Is(contract.Bool) && l.after.Text == "true"
}

func isFreeTextKey(key string) bool { return key == "name" || key == "description" || key == "notes" }

// isFreeText reports whether the leaf is in the free text of a scored gate, or of a table, metric or rule.
func (l leaf) isFreeText() bool {
	return isFreeTextKey(l.keys[0]) || len(l.keys) > 2 && isFreeTextKey(l.keys[2]) && slices.Contains([]string{"tables", "metrics", "rules"}, l.keys[0])
}

func (c *comparison) compareMetrics(before, after *contract.Node) {
	usedNames, gated := collectUsedNames(before), collectGatedMetrics(c.after)
	for _, name := range listAllKeys(before, after) {
		oldValue, newValue := before.Get(name), after.Get(name)
		kind, detail := report.Adds, formatValue(newValue)
		switch {
		case oldValue != nil:
			c.addChanges(oldValue, newValue, "metrics", name)
			continue
		case slices.ContainsFunc(listPrefixes(name), func(p string) bool { return before.Entry(p) != nil }) || usedNames[name] || c.before.Get("constants").Entry(name) != nil:
			kind, detail = report.Changes, "a new metric whose name the gate already uses: "+detail
		case !gated[name]:
			kind, detail = report.Describes, "a new metric, reported and not gated: "+detail
		}
		c.addEffect(kind, "metrics."+name, "", detail)
	}
}

// listPrefixes returns the metrics that name could refer to: `a.b` is either a metric or the field b of a.
func listPrefixes(name string) []string {
	names := []string{name}
	for i := range min(len(name), maxExcerptBytes) {
		if name[i] == '.' {
			names = append(names, name[:i])
		}
	}
	return names
}

// listOperands returns the identifiers in the `expression` of metric, and its `metric`, with their prefixes.
func listOperands(metric *contract.Node) (names []string) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	for identifier := range strings.FieldsFuncSeq(metric.Get("expression").Scalar(), isSeparator) {
		names = append(names, listPrefixes(identifier)...)
	}
	if operand := metric.Get("metric").Scalar(); operand != "" {
		names = append(names, listPrefixes(operand)...)
	}
	return names
}

// collectUsedNames returns the names that a new metric would shadow in metrics.
func collectUsedNames(metrics *contract.Node) map[string]bool {
	usedNames := map[string]bool{}
	for _, metric := range metrics.All() {
		for _, name := range slices.Concat(listPrefixes(metric.Key), listOperands(metric.Value)) {
			usedNames[name] = true
		}
	}
	return usedNames
}

// collectGatedMetrics returns the metrics that a bound of gate reads, directly or through formulas.
func collectGatedMetrics(gate *contract.Node) map[string]bool {
	var pending []string
	for _, rule := range gate.Get("rules").All() {
		for _, bound := range rule.Value.Get("bounds").All() {
			pending = append(pending, listPrefixes(bound.Key)...)
		}
	}
	gated := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if name := pending[i]; !gated[name] {
			gated[name] = true
			pending = append(pending, listOperands(gate.Get("metrics").Get(name))...)
		}
	}
	return gated
}
