package gate

import (
	"encoding/json/jsontext"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Bound is the limits that one metric must satisfy in every group.
type Bound struct {
	strictjson.Entry
	Min    *Threshold `json:"min" doc:"The inclusive lower limit."`
	Max    *Threshold `json:"max" doc:"The inclusive upper limit."`
	Above  *Threshold `json:"above" doc:"The exclusive lower limit."`
	Below  *Threshold `json:"below" doc:"The exclusive upper limit."`
	Near   *Threshold `json:"near" doc:"The target value. The metric may differ from it by at most within."`
	Within *Threshold `json:"within" doc:"The maximum absolute difference from near."`

	Field *Field
	// column is the `by` column whose values are the keys of a per-group threshold.
	column string
}

// Threshold is a number, or one for each value of a `by` column.
type Threshold struct {
	number  float64
	byGroup map[string]float64
}

// DecodeStrict implements strictjson.SelfDecoder.
func (t *Threshold) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	if value.Kind() == jsontext.KindBeginObject {
		d.Decode(at, value, &t.byGroup)
	} else {
		d.Decode(at, value, &t.number)
	}
}

func (t *Threshold) getLimit(groupName string) *float64 {
	switch {
	case t == nil:
		return nil
	case t.byGroup != nil:
		return new(t.byGroup[groupName])
	}
	return new(t.number)
}

// Limits returns the bound's limits for group.
func (b *Bound) Limits(group table.Group) report.Limits {
	groupName, _ := group.Get(b.column)
	return b.getLimits(groupName.String())
}

func (b *Bound) getLimits(groupName string) report.Limits {
	return report.Limits{
		Min: b.Min.getLimit(groupName), Max: b.Max.getLimit(groupName), Above: b.Above.getLimit(groupName), Below: b.Below.getLimit(groupName),
		Near: b.Near.getLimit(groupName), Within: b.Within.getLimit(groupName),
	}
}

func (c ruleChecker) checkBound(b *Bound) {
	if b.getLimits("") == (report.Limits{}) {
		c.Add(b.Location, "has no limits, so no value could fail it. Add min, max, above, below, or near with within.")
		return
	}
	if (b.Near == nil) != (b.Within == nil) {
		c.Add(b.Location, "needs both \"near\" and \"within\", or neither.")
		return
	}
	if b.Field == nil || b.Field.Metric.Invalid || c.IsFull() {
		return
	}
	keys := []string{"min", "max", "above", "below", "near", "within"}
	for i, threshold := range []*Threshold{b.Min, b.Max, b.Above, b.Below, b.Near, b.Within} {
		if threshold != nil && threshold.byGroup != nil {
			c.checkGroupThreshold(b, b.Location.AppendToken(keys[i]), threshold)
		}
	}
	groupNames := []string{""}
	if b.Field.Groups.Values(b.column).IsPending() {
		return
	}
	if b.column != "" {
		groupNames = formatValues(b.Field.Groups.Values(b.column))
	}
	if !c.HasProblem(b.Location) && slices.ContainsFunc(groupNames, func(groupName string) bool { return isUnsatisfiable(b.getLimits(groupName)) }) {
		c.Add(b.Location, "has limits that no value could satisfy. Set the lower limit below the upper limit, and \"within\" to 0 or more.")
	}
}

func (c ruleChecker) checkGroupThreshold(b *Bound, at jsontext.Pointer, threshold *Threshold) {
	columns := b.Field.Groups.Columns()
	if by := b.Field.Metric.By; len(by) == 1 && slices.Contains(columns, by[0].Column) {
		columns = by.Columns()
	}
	if len(columns) != 1 {
		c.Add(at, "is a mapping, which needs a metric with exactly one \"by\" column. Write one number.")
		return
	}
	if b.column = columns[0]; b.Field.Groups.Values(b.column).IsPending() {
		return
	}
	groupNames, thresholdKeys := formatValues(b.Field.Groups.Values(b.column)), slices.Sorted(maps.Keys(threshold.byGroup))
	unknown := subtractValues(thresholdKeys, groupNames)
	for _, name := range unknown[:min(len(unknown), 5)] {
		c.Add(at.AppendToken(name), "is not a group of the metric. %s", strictjson.FormatChoices(name, "groups", groupNames))
	}
	if missing := subtractValues(groupNames, thresholdKeys); len(missing) > 0 {
		c.Add(at, "is missing %d of the metric's %d groups, such as %s. Set a number for every group.", len(missing), len(groupNames), strictjson.TruncateText(missing[0]))
	}
}

func isUnsatisfiable(l report.Limits) bool {
	isEmptyRange := func(low, high *float64, strict bool) bool {
		return low != nil && high != nil && (*low > *high || strict && *low == *high)
	}
	return isEmptyRange(l.Min, l.Max, false) || isEmptyRange(l.Min, l.Below, true) || isEmptyRange(l.Above, l.Max, true) ||
		isEmptyRange(l.Above, l.Below, true) || l.Within != nil && *l.Within < 0
}
