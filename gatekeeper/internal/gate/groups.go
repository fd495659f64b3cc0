package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Grouping is a metric's `by`: a mapping from columns to values, or columns whose values are the frozen table's.
type Grouping table.Groups

// DecodeStrict implements strictjson.SelfDecoder.
func (g *Grouping) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	if value.Kind() != jsontext.KindString && value.Kind() != jsontext.KindBeginArray {
		d.Decode(at, value, (*table.Groups)(g))
		return
	}
	var columns []string
	if d.Decode(at, value, &columns); d.HasProblem(at) {
		return
	}
	if len(columns) == 0 || len(removeDuplicates(slices.Clone(columns))) < len(columns) {
		d.Add(at, "must list distinct columns, as in [state, sex].")
	}
	for _, column := range columns {
		*g = append(*g, table.Axis{Column: column, Values: table.NewPendingValues()})
	}
}

func (g Grouping) isPending() bool { return len(g) > 0 && g[0].Values.IsPending() }

// GroupStatus determines whether rules apply to one group of a field. It depends only on frozen tables.
type GroupStatus int

// The statuses, in order of precedence among the operands of a formula.
const (
	Included GroupStatus = iota
	// BelowMinRows is reported, and not gated.
	BelowMinRows
	// Nonexistent is a combination of the frozen table's values that no selected row has. It is not reported.
	Nonexistent
)

// GetStatus returns the status of the field's group that agrees with group in every column of f.Groups.
func (f *Field) GetStatus(group table.Group) GroupStatus {
	if f.statuses == nil {
		return Included
	}
	return f.statuses[f.Groups.FormatKey(group)]
}

// CountGatedGroups returns the number of groups to which a bound on the field applies.
func (f *Field) CountGatedGroups() int { return f.Groups.Count() - len(f.statuses) }

func (f *Field) setStatuses(getStatus func(table.Group) GroupStatus) {
	f.statuses = map[string]GroupStatus{}
	for _, group := range f.Groups.All() {
		if status := getStatus(group); status != Included {
			f.statuses[f.Groups.FormatKey(group)] = status
		}
	}
}

// NeedsGroupCounts reports whether the groups of m, or their statuses, depend on a frozen table.
func (m *Metric) NeedsGroupCounts() bool { return m.Grouping.isPending() || m.MinRows > 0 }

// FindGroupTable returns the frozen table that determines the groups of m and their sizes, or nil.
func (s *Spec) FindGroupTable(m *Metric) *Table {
	if len(m.Plan.Tables) == 0 {
		return nil
	}
	t := s.Table(cmp.Or(m.Plan.LabelTable, m.Table, metric.Candidate))
	if t != nil && t.SameRows != nil {
		t = s.Table(t.SameRows.As)
	} else if t != nil && t.Role != source.Frozen {
		t = s.Table(metric.Real)
	}
	if t == nil || t.Role != source.Frozen {
		return nil
	}
	return t
}

// BindGroups returns the gate with the groups in counts, which has an entry, by name, for each metric that
// NeedsGroupCounts. It validates the gate again, so every limit applies to those groups.
func (s *Spec) BindGroups(counts map[string]*metric.GroupCounts) (*Spec, []strictjson.Problem) {
	return decodeSpec(s.definition, counts)
}

// IsBound reports whether the gate's groups are final. Otherwise, no metric may be computed before BindGroups.
func (s *Spec) IsBound() bool {
	return s.groupCounts != nil || !slices.ContainsFunc(s.Metrics, (*Metric).NeedsGroupCounts)
}

// assignStatuses sets the statuses of the fields of m from the sizes of its groups.
func (m *Metric) assignStatuses(counts *metric.GroupCounts) {
	getStatus := func(group table.Group) GroupStatus {
		switch rowCount, exists := counts.GetRowCount(group); {
		case !exists && m.Grouping.isPending():
			return Nonexistent
		case rowCount < m.MinRows:
			return BelowMinRows
		}
		return Included
	}
	m.Computed.IsExcluded = func(group table.Group) bool { return getStatus(group) != Included }
	for _, field := range m.Fields {
		field.setStatuses(getStatus)
	}
}

// inheritStatuses excludes each group of f that one of operands excludes.
func (f *Field) inheritStatuses(operands ...*Field) {
	if !slices.ContainsFunc(operands, func(operand *Field) bool { return len(operand.statuses) > 0 }) {
		return
	}
	f.setStatuses(func(group table.Group) (status GroupStatus) {
		for _, operand := range operands {
			status = max(status, operand.GetStatus(group))
		}
		return status
	})
}

// aggregateStatuses excludes each group of f that combines fewer than minCount included groups of operand.
func (f *Field) aggregateStatuses(operand *Field, minCount int) {
	includedCounts, exists := map[string]int{}, map[string]bool{}
	for _, group := range operand.Groups.All() {
		key, status := f.Groups.FormatKey(group), operand.GetStatus(group)
		if exists[key] = exists[key] || status != Nonexistent; status == Included {
			includedCounts[key]++
		}
	}
	f.Metric.Computed.IsExcluded = func(group table.Group) bool { return operand.GetStatus(group) != Included }
	f.setStatuses(func(group table.Group) GroupStatus {
		switch key := f.Groups.FormatKey(group); {
		case includedCounts[key] >= minCount:
			return Included
		case exists[key]:
			return BelowMinRows
		}
		return Nonexistent
	})
}

// checkGroupTables requires a frozen table for each metric that NeedsGroupCounts. Roles must be assigned.
func (c checker) checkGroupTables(s *Spec) {
	for _, m := range s.Metrics {
		if m.Invalid || !m.NeedsGroupCounts() || s.FindGroupTable(m) != nil || c.HasProblem("/tables") {
			continue
		}
		at, fix := m.Location.AppendToken("by"), "list the values, as in {region: [north, south]}"
		if !m.Grouping.isPending() {
			at, fix = m.Location.AppendToken("min_rows"), "remove it"
		}
		if len(m.Plan.Tables) == 0 {
			c.Add(at, "needs the rows of a frozen table, but this metric reads no table. Set it on the metrics that do, or %s.", fix)
		} else {
			c.Add(at, "needs the rows of a frozen table, or a run could drop a failing group. Give the metric's table \"same_rows\" as a frozen one, or %s.", fix)
		}
	}
}

// checkGatedGroups requires each field of rule to have a gated group, and under `select` one for each choice.
func (c checker) checkGatedGroups(rule *Rule) {
	for _, field := range rule.Fields() {
		if field.CountGatedGroups() == 0 {
			c.Add(rule.Location, "has no group of %q left to gate, because the frozen table has too few rows in them. Lower \"min_rows\", or correct \"where\" and \"by\".", strictjson.TruncateText(field.Name))
		} else if len(field.statuses) > 0 && rule.Select != nil && rule.Select.Objective != nil && field.Groups.Values(rule.Select.Among) != nil {
			among := rule.Select.Among
			if missing := subtractValues(rule.Select.Objective.listGatedValues(among), field.listGatedValues(among)); len(missing) > 0 {
				c.Add(rule.Location, "has no group of %q left to gate for the choice %s. Use the same \"min_rows\" for all of its metrics.", strictjson.TruncateText(field.Name), strictjson.TruncateText(missing[0]))
			}
		}
	}
}

func (f *Field) listGatedValues(column string) (values []string) {
	for _, group := range f.Groups.All() {
		if value, _ := group.Get(column); f.GetStatus(group) == Included {
			values = append(values, value.String())
		}
	}
	return values
}
