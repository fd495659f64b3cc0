package formula

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/internal/expression"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// operand contains another metric's values, indexed by group.
type operand struct {
	name   string
	groups table.Groups
	values map[string]metric.Value
}

func newOperand(name string, values []metric.Value) *operand {
	o := &operand{name: name, values: make(map[string]metric.Value, len(values))}
	for _, value := range values {
		for _, key := range value.Group {
			i := slices.Index(o.groups.Columns(), key.Column)
			if i < 0 {
				i, o.groups = len(o.groups), append(o.groups, table.Axis{Column: key.Column})
			}
			o.groups[i].Values = append(o.groups[i].Values, key.Value)
		}
	}
	for i := range o.groups {
		o.groups[i].Values = deduplicateValues(o.groups[i].Values)
	}
	for _, value := range values {
		o.values[o.groups.FormatKey(value.Group)] = value
	}
	return o
}

// getValue returns the operand's value in group and, if that is undefined, the reason.
// The operand is broadcast over the columns of group that it does not have.
func (o *operand) getValue(group table.Group) (_ expression.Value, reason string) {
	value, ok := o.values[o.groups.FormatKey(group)]
	switch {
	case !ok:
		return expression.NewNumber(math.NaN()), o.name + " has no value in this group"
	case value.List != nil && slices.ContainsFunc(value.List, math.IsNaN):
		return expression.NewList(value.List), o.name + " contains an element that is not a number"
	case value.List != nil:
		return expression.NewList(value.List), ""
	case math.IsNaN(value.Number):
		reason = o.name + " is null: " + cmp.Or(value.Reason, "it has no value")
	}
	return expression.NewNumber(value.Number), reason
}
