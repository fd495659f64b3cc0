package scoring

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// commonRows contains the rows that every baseline of some metrics has.
type commonRows struct {
	// bySource contains ascending row indices for each frozen table of which a baseline lacks rows.
	bySource map[string][]int32
	partial  []metric.PartialTable
}

func (t *seedTable) getRowSource() string {
	if t.SameRows != nil {
		return t.SameRows.As
	}
	return t.Name
}

// findCommonRows returns the input error of the first invalid table of metrics. If isComparison is set, a ranking baseline
// has only the queries that it lists; otherwise a query that was added since would score 0, and hide a regression.
func (s *tableSet) findCommonRows(metrics []*gate.Metric, isComparison bool) (commonRows, error) {
	common := commonRows{bySource: map[string][]int32{}}
	for _, m := range metrics {
		for _, name := range m.Plan.Tables {
			if err := s.findTable(name).err; err != nil {
				return common, err
			}
		}
		for _, name := range m.Plan.Tables {
			t := s.findTable(name)
			frozen, rows := s.findTable(t.getRowSource()), t.frozenRows
			if isComparison && t.IsBaseline && t.SameRows == nil && m.Plan.LabelTable != "" && m.Plan.LabelTable != name {
				labels := s.findTable(m.Plan.LabelTable)
				frozen, rows = s.findTable(labels.getRowSource()), metric.ListMatchedRows(labels.rows, t.rows, m.Plan.LabelKey)
			}
			if len(rows) > 0 && len(rows) < frozen.rows.RowCount {
				common.intersect(name, frozen, rows)
			}
		}
	}
	return common, nil
}

func (c *commonRows) intersect(baselineName string, frozen *seedTable, rows []int32) {
	c.partial = appendUnique(c.partial, metric.PartialTable{Name: baselineName, Frozen: frozen.Name, RowCount: len(rows), MissingCount: frozen.rows.RowCount - len(rows)})
	if previous, ok := c.bySource[frozen.Name]; ok {
		rows = table.TakeRows(rows, findPositions(rows, previous))
	}
	c.bySource[frozen.Name] = rows
}

// findPositions returns the positions in rows of the elements of other. Both are in ascending order.
func findPositions(rows, other []int32) (positions []int32) {
	next := 0
	for i, row := range rows {
		for next < len(other) && other[next] < row {
			next++
		}
		if next < len(other) && other[next] == row {
			positions = append(positions, int32(i))
		}
	}
	return positions
}

// restrict returns the common rows of rows, which is t.rows or has its rows.
func (c commonRows) restrict(t *seedTable, rows *table.Table) *table.Table {
	common, ok := c.bySource[t.getRowSource()]
	switch {
	case !ok:
		return rows
	case t.frozenRows != nil:
		return rows.Select(findPositions(t.frozenRows, common))
	}
	return rows.Select(common)
}

// computeTask computes m on the rows that all of its baselines have. For a formula, it returns the values of m.PairedSources
// on those rows, with the full names of their fields, or no values if no baseline lacks rows.
func (s *tableSet) computeTask(ctx context.Context, m *gate.Metric, in metric.Input) (output metric.Output, err error) {
	metrics := m.PairedSources
	if !m.IsFormula() {
		metrics = []*gate.Metric{m}
	}
	// A ranking metric reads two tables, so a wrapper that reads more than two tables compares runs.
	common, err := s.findCommonRows(metrics, m.IsFormula() || len(m.Plan.Tables) > 2)
	switch {
	case err != nil:
	case !m.IsFormula():
		in.ListsIDs = !slices.ContainsFunc(s.spec.ListMetricTables(m), func(t *gate.Table) bool { return s.findTable(t.Name).file.isRestricted() })
		in.IsPartial = common.partial != nil
		output, err = s.computeMetric(ctx, m, in, common)
	case common.partial != nil:
		output.Values, err = s.computeSources(ctx, metrics, in, common)
	}
	output.PartialTables = common.partial
	return output, err
}

func (s *tableSet) computeSources(ctx context.Context, sources []*gate.Metric, in metric.Input, common commonRows) (values []metric.Value, err error) {
	for _, m := range sources {
		output, err := s.computeMetric(ctx, m, in, common)
		if err != nil {
			return nil, err
		}
		for _, value := range output.Values {
			value.Field = m.Fields[slices.IndexFunc(m.Fields, func(f *gate.Field) bool { return f.Part == value.Field })].Name
			values = append(values, value)
		}
	}
	return values, nil
}

// isRestricted lists the origins that are public, so that any other is restricted.
func (f *tableFile) isRestricted() bool {
	return f.origin != source.Git && f.origin != source.Artifact && f.origin != source.Regenerated
}
