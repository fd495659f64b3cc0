package metric

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// GroupCounts has the groups of a metric and their sizes in the frozen table, over one or more seeds.
// It does not depend on the candidate.
type GroupCounts struct {
	// By is the metric's `by`, with the frozen table's values in place of pending ones.
	By          table.Groups
	sampleCount int
	sizes       map[string]groupSize
}

type groupSize struct{ minRowCount, sampleCount int }

// ListCountedColumns returns the columns that GroupCounts.AddSample reads if the frozen table has them.
func (m *Metric) ListCountedColumns() []string {
	columns := m.listSelectionColumns()
	if m.View != nil && len(m.View.PerUnit) > 0 {
		columns = append(columns, m.View.ID, m.View.Period)
		for name := range m.View.PerUnit {
			columns = append(columns, name)
		}
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(m.expandPerUnitColumns(columns), func(name string) bool { return name == "" })))
}

// AddSample counts the rows of one seed's frozen table, or its units if the view has `per_unit`. It ignores the
// conditions of `where` on a column that the candidate provides.
func (c *GroupCounts) AddSample(ctx context.Context, m *Metric, frozen FrozenRows, selected string) error {
	rows, err := m.reduceFrozenRows(ctx, frozen.Table)
	if err != nil {
		return err
	}
	if c.sizes == nil {
		c.By, c.sizes = slices.Clone(m.By), map[string]groupSize{}
	}
	for i, axis := range m.By {
		if axis.Values.IsPending() {
			if c.By[i].Values, err = readGroupValues(rows, c.By[i]); err != nil {
				return err
			}
		}
	}
	if c.By.Count() > MaxGroups {
		return input.Errorf(rows.Path, "the values of the columns in `by` have more combinations than the limit of %d groups; group by fewer columns", MaxGroups)
	}
	where := slices.DeleteFunc(m.Where.Resolve(selected), func(condition table.Condition) bool {
		return !rows.HasColumn(condition.Column) || slices.Contains(frozen.FromCandidate, condition.Column)
	})
	indices, err := rows.AssignGroups(where, c.By.Resolve(selected))
	if err != nil {
		return err
	}
	rowCounts := make([]int, c.By.Count())
	for _, index := range indices {
		if index >= 0 {
			rowCounts[index]++
		}
	}
	for index, rowCount := range rowCounts {
		if rowCount > 0 {
			key := c.By.FormatKey(c.By.At(index))
			size, seen := c.sizes[key]
			if seen {
				rowCount = min(rowCount, size.minRowCount)
			}
			c.sizes[key] = groupSize{rowCount, size.sampleCount + 1}
		}
	}
	c.sampleCount++
	return nil
}

// GetRowCount returns the smallest size of group in any sample, and whether it has a row in at least one.
func (c *GroupCounts) GetRowCount(group table.Group) (rowCount int, exists bool) {
	size, exists := c.sizes[c.By.FormatKey(group)]
	if size.sampleCount < c.sampleCount {
		return 0, exists
	}
	return size.minRowCount, exists
}

// readGroupValues returns the values of the axis's column in rows, and those that the axis already has.
func readGroupValues(rows *table.Table, axis table.Axis) (table.Values, error) {
	column, err := rows.Column(axis.Column)
	if err != nil {
		return nil, input.Errorf(rows.Path, "has no column %q, from which `by` takes its groups; add it to this frozen table, or list the values in `by`", axis.Column)
	}
	values, err := column.ListDistinctValues(MaxGroups)
	if err == nil && len(values) == 0 {
		err = input.Errorf(rows.Path, "column %q has no values, so `by` has no groups; fill it in", axis.Column)
	}
	if axis.Values.IsPending() {
		axis.Values = nil
	}
	return values.Union(axis.Values), err
}

func (m *Metric) reduceFrozenRows(ctx context.Context, rows *table.Table) (*table.Table, error) {
	if m.View == nil || len(m.View.PerUnit) == 0 {
		return rows, nil
	}
	// The frozen table needs the inputs of the per_unit columns only if those select units.
	reducedView := *m.View
	if !slices.ContainsFunc(m.listSelectionColumns(), m.View.IsPerUnitColumn) {
		reducedView.PerUnit = nil
	}
	reduction, err := reducedView.Compile(m.Constants)
	if err != nil {
		return nil, err
	}
	panel, err := view.NewPanel(rows, m.View.ID, m.View.Period)
	if err != nil {
		return nil, err
	}
	return reduction.Apply(ctx, rows, panel)
}
