package gate

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// IsWrapper reports whether the metric is an `interval` or a `difference`.
func (m *Metric) IsWrapper() bool {
	return m.Computed != nil && m.Computed.Kind.Family == metric.Uncertainty
}

// findOperand is like findField. It first links the wrapper that name may refer to, since its fields depend on its own operand.
func (c *metricChecker) findOperand(s *Spec, m *Metric, name string) *Field {
	for _, other := range s.Metrics {
		if s.fields[name] == nil && other.IsWrapper() && (name == other.Name || strings.HasPrefix(name, other.Name+".")) {
			c.linkOperands(s, other)
		}
	}
	return c.findField(s, m.Location, name)
}

// planWrapper completes the plan of the wrapper m, whose operand is linked.
func (c *metricChecker) planWrapper(s *Spec, m *Metric) {
	m.Computed.Joins = map[string]metric.Join{}
	for _, t := range s.Tables {
		if t.SameRows != nil {
			m.Computed.Joins[t.Name] = metric.Join{As: t.SameRows.As, Keys: t.SameRows.Keys}
		}
	}
	operand := m.Operands[0]
	m.Computed.IsExcluded = func(group table.Group) bool { return operand.GetStatus(group) != Included }
	if c.planComputedFields(s, m); m.MinRows > 0 {
		c.Add(m.Location.AppendToken("min_rows"), "belongs to %q, whose groups this metric has. Move it there.", strictjson.TruncateText(operand.Name))
	}
	if !c.HasProblem(m.Location) {
		c.addFields(s, m)
	}
	for _, field := range m.Fields {
		field.statuses = operand.statuses
	}
	m.VariesBySeed, m.Approximate = m.VariesBySeed || operand.Metric.VariesBySeed, true
}

// linkBaselines sets Table.IsBaseline and Metric.PairedSources. Every table's role must be assigned.
func (c tableChecker) linkBaselines(s *Spec) {
	for _, t := range s.Tables {
		t.IsBaseline = t.Role == source.Baseline || t.UpdatedFrom != ""
	}
	sourcesByFormula := map[*Metric][]*Metric{}
	for _, m := range slices.SortedStableFunc(slices.Values(s.Metrics), func(a, b *Metric) int { return a.Depth - b.Depth }) {
		switch baseline := s.Table(m.Plan.BaselineTable); {
		case m.Invalid:
		case m.IsFormula():
			if sources := listSources(m, sourcesByFormula); s.markComparedTables(sources) {
				m.PairedSources = sources
			} else {
				sourcesByFormula[m] = sources
			}
		case baseline != nil && s.DescribeRows(baseline.Name) == s.DescribeRows(m.Plan.OwnTable):
			c.Add(m.Location.AppendToken("baseline"), "reads the same file as the table %q, so the difference is always 0. Add \"at: base\", or name another file.",
				strictjson.TruncateText(m.Plan.OwnTable))
		case baseline != nil:
			baseline.IsBaseline = baseline.Role != source.Candidate
		}
	}
}

// listSources returns the metrics on tables that the formula m reads, directly or through the keys of sourcesByFormula.
// It omits the wrappers, and the formulas that compare tables, since those select their own rows.
func listSources(m *Metric, sourcesByFormula map[*Metric][]*Metric) (sources []*Metric) {
	for _, operand := range m.Operands {
		if sources = append(sources, sourcesByFormula[operand.Metric]...); len(operand.Metric.Plan.Tables) > 0 && !operand.Metric.IsWrapper() {
			sources = append(sources, operand.Metric)
		}
	}
	return removeDuplicates(sources)
}

// markComparedTables reports whether sources compare a table that may lack rows with another. A frozen table that they
// compare with a candidate becomes a baseline.
func (s *Spec) markComparedTables(sources []*Metric) (isPaired bool) {
	var tables, pairable []*Table
	for _, m := range sources {
		if t := s.Table(m.Computed.TableName()); t != nil {
			if tables = append(tables, t); t.Role != source.Candidate && (t.SameRows != nil || m.Plan.LabelTable != "") {
				pairable = append(pairable, t)
			}
		}
	}
	hasCandidate := slices.ContainsFunc(tables, func(t *Table) bool { return t.Role == source.Candidate })
	for _, t := range pairable {
		t.IsBaseline = t.IsBaseline || hasCandidate
	}
	return len(pairable) > 0 && len(removeDuplicates(tables)) > 1
}

// MayLackRows reports whether t is joined on the rows that both it and the table of its `same_rows` have. That table must be frozen,
// or else a candidate could omit its worst rows. Without keys, only appended rows can be identified.
func (s *Spec) MayLackRows(t *Table) bool {
	if !t.IsBaseline || t.SameRows == nil {
		return false
	}
	frozen := s.Table(t.SameRows.As)
	return frozen.Role == source.Frozen && (!t.SameRows.InOrder || frozen.AppendOnly && frozen.Holdout == nil)
}
