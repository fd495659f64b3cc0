package metric

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// FrozenRows is the table whose rows another table has under `same_rows`, in the same order.
type FrozenRows struct {
	Table *table.Table
	// FromCandidate lists the columns, per_unit ones included, that the candidate may choose.
	FromCandidate []string
}

// ListSelectionInputs returns the table columns from which `where` and `by` are computed, except for fromCandidate.
func (m *Metric) ListSelectionInputs(fromCandidate []string) []string {
	isChosen := func(name string) bool { return slices.Contains(fromCandidate, name) }
	columns := slices.DeleteFunc(m.listSelectionColumns(), isChosen)
	return slices.DeleteFunc(m.expandPerUnitColumns(columns), isChosen)
}

// expandPerUnitColumns replaces each per_unit column in columns with the table columns that it depends on.
func (m *Metric) expandPerUnitColumns(columns []string) []string {
	if m.View == nil || len(m.View.PerUnit) == 0 {
		return columns
	}
	reduction, err := m.View.Compile(m.Constants)
	if err != nil { // Plan has reported it
		return columns
	}
	inputs := reduction.Inputs(columns)
	return append(slices.DeleteFunc(slices.Clone(columns), m.View.IsPerUnitColumn), inputs...)
}

// ListFrozenColumns returns the columns of a table that affect the metric and that the candidate must not
// choose: all except fromCandidate and the evaluated columns that select no rows.
func (m *Metric) ListFrozenColumns(plan Plan, tableName string, fromCandidate []string) []string {
	var viewColumns []string
	if v := m.View; v != nil && len(v.PerUnit) > 0 {
		// The plan also has the inputs of per_unit columns that this metric does not use.
		viewColumns = m.expandPerUnitColumns(slices.Concat([]string{v.ID, v.Period, v.Weight}, v.ValueColumns(), v.Covariates))
	}
	var names []string
	selectionInputs := m.ListSelectionInputs(fromCandidate)
	for _, column := range plan.ListColumns(tableName) {
		isFrozen := !column.FromCandidate && (viewColumns == nil || slices.Contains(viewColumns, column.Name))
		if isFrozen && !slices.Contains(fromCandidate, column.Name) || slices.Contains(selectionInputs, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}

// getSelectionTable returns the table on which `where` and `by` are evaluated. It differs from fullTable
// if they read an evaluated column that the frozen table has too.
func (e *Evaluation) getSelectionTable(tableName string, fullTable *table.Table) (*table.Table, error) {
	frozen, ok := e.Frozen[tableName]
	if !ok {
		return fullTable, nil
	}
	selectionTable := fullTable.ReplaceColumns(frozen.Table, e.ListSelectionInputs(frozen.FromCandidate))
	if selectionTable != fullTable && frozen.Table.RowCount != fullTable.RowCount {
		return nil, fmt.Errorf("table %q has other rows than its entry in Input.Frozen", tableName)
	}
	return selectionTable, nil
}
