package amendment

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// compareUnscoredGate adds an effect for each changed leaf of a gate that only the project's code interprets.
func (c *comparison) compareUnscoredGate() {
	for changedLeaf := range diffLeaves(c.before, c.after) {
		for _, leaf := range changedLeaf.splitThresholds() {
			c.addEffect(leaf.inferEffectKind(), leaf.formatPath(), formatValue(leaf.before), formatValue(leaf.after))
		}
	}
	if c.after.HasScoring() {
		c.addEffect(report.Changes, "the gate", "locked, not scored", "scored")
	}
}

// splitThresholds expands an added or removed mapping into its leaves, so that each threshold is listed. A mapping
// without thresholds remains one leaf.
func (l leaf) splitThresholds() []leaf {
	if l.before != nil && l.after != nil || !l.before.Is(contract.Mapping) && !l.after.Is(contract.Mapping) {
		return []leaf{l}
	}
	var parts []leaf
	for _, key := range listAllKeys(l.before, l.after) {
		parts = append(parts, leaf{append(slices.Clip(l.keys), key), l.before.Get(key), l.after.Get(key)}.splitThresholds()...)
	}
	if !slices.ContainsFunc(parts, func(part leaf) bool { return part.inferDirection() != 0 }) {
		return []leaf{l}
	}
	return parts
}

// inferDirection returns 1 for a number whose key names an upper limit, -1 for a lower limit, and otherwise 0.
func (l leaf) inferDirection() float64 {
	isNumberOrNil := func(n *contract.Node) bool { return n == nil || n.Is(contract.Number) }
	if !isNumberOrNil(l.before) || !isNumberOrNil(l.after) || slices.Contains(l.keys, "derivations") {
		return 0
	}
	// In `ks_max: {value: 0.06}` and `tolerances: {cell: 0.1}`, the parent key determines the direction.
	for i, key := range slices.Backward(l.keys[max(0, len(l.keys)-2):]) {
		suffix := key[strings.LastIndexByte(key, '_')+1:]
		switch {
		case suffix == "tolerances":
			return 1
		case i == 0 && len(l.keys) > 1 && l.keys[len(l.keys)-1] != "value":
		case suffix == "max" || suffix == "tolerance":
			return 1
		case suffix == "min":
			return -1
		}
	}
	return 0
}

func (l leaf) inferEffectKind() report.EffectKind {
	oldValue, _ := l.before.Float()
	newValue, _ := l.after.Float()
	switch direction := l.inferDirection(); {
	case l.isRetirement():
		return report.Retires
	case direction == 0:
		return report.Changes
	case l.before == nil:
		return report.Adds
	case l.after == nil:
		return report.Demotes
	case direction*(newValue-oldValue) < 0:
		return report.Tightens
	}
	return report.Loosens
}
