package metric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// planPerUnitColumns returns the columns that a per_unit view reads. The inputs of
// its values are candidate columns, except those that also have another role.
func planPerUnitColumns(m *Metric) ([]Column, error) {
	v := m.View
	reduction, err := v.Compile(m.Constants)
	if err != nil {
		return nil, err
	}
	reserved := slices.Concat([]string{v.ID, v.Period, v.Weight}, v.Covariates, m.listSelectionColumns())
	candidateColumns := slices.DeleteFunc(reduction.Inputs(v.ValueColumns()), func(name string) bool { return slices.Contains(reserved, name) })
	if len(candidateColumns) == 0 {
		return nil, errors.New("the view's values use no candidate column; " +
			"its id, period, weight and covariates, and the columns of `where` and `by`, are frozen")
	}
	covariates := slices.DeleteFunc(slices.Clone(v.Covariates), v.IsPerUnitColumn)
	return slices.Concat(
		NewCandidateColumns(candidateColumns...),
		NewFrozenColumns(reduction.Inputs(reduction.Columns())...),
		NewFrozenColumns(covariates...),
	), nil
}

// selectUnits returns one row for each unit in this group. A per_unit column is computed from
// all rows of a unit, so `where` and `by` are applied after the reduction.
func (e *Evaluation) selectUnits(ctx context.Context, tableName string) (*table.Table, error) {
	type groupsKey struct {
		tableName, selector string
		view                *view.View
	}
	groups, err := e.Memo.Get(groupsKey{tableName, e.selector.cacheKey, e.View}, func() ([]*table.Table, error) {
		return e.splitUnits(ctx, tableName)
	})
	if err != nil {
		return nil, err
	}
	units := groups[e.GroupIndex]
	if units.RowCount == 0 {
		return nil, UndefinedError(fmt.Sprintf("table %s has no units in this group", tableName))
	}
	return units, e.requireDefinedColumns(units, slices.Concat(e.View.ValueColumns(), e.View.Covariates))
}

func (e *Evaluation) splitUnits(ctx context.Context, tableName string) ([]*table.Table, error) {
	fullTable, err := e.getTable(tableName)
	if err != nil {
		return nil, err
	}
	panel, err := e.LoadPanel(fullTable)
	if err != nil {
		return nil, err
	}
	if _, err := fullTable.ReadWeights(e.View.Weight); err != nil {
		return nil, err
	}
	for _, column := range slices.DeleteFunc(e.listSelectionColumns(), e.View.IsPerUnitColumn) {
		if err := panel.CheckConstantWithinUnits(fullTable, column); err != nil {
			return nil, err
		}
	}
	selectionTable, err := e.getSelectionTable(tableName, fullTable)
	if err != nil {
		return nil, err
	}
	units, unitsErr := e.reduceToUnits(ctx, fullTable, panel)
	frozenUnits, frozenErr := e.reduceToUnits(ctx, selectionTable, panel)
	if err := cmp.Or(unitsErr, frozenErr); err != nil {
		return nil, err
	}
	selectionUnits := units.ReplaceColumns(frozenUnits, slices.DeleteFunc(e.listSelectionColumns(), func(name string) bool {
		return slices.Contains(e.Frozen[tableName].FromCandidate, name)
	}))
	if err := e.requireDefinedColumns(selectionUnits, e.listSelectionColumns()); err != nil {
		return nil, err
	}
	return e.selector.splitTable(units, selectionUnits)
}

func (e *Evaluation) reduceToUnits(ctx context.Context, rows *table.Table, panel *view.Panel) (*table.Table, error) {
	type unitsKey struct {
		table *table.Table
		view  *view.View
	}
	return e.Memo.Get(unitsKey{rows, e.View}, func() (*table.Table, error) {
		reduction, err := e.View.Compile(e.Constants)
		if err != nil {
			return nil, err
		}
		return reduction.Apply(ctx, rows, panel)
	})
}

// requireDefinedColumns returns an UndefinedError if a per_unit column in columnNames is NaN for some unit.
func (e *Evaluation) requireDefinedColumns(units *table.Table, columnNames []string) error {
	ids, err := units.Column(e.View.ID)
	if err != nil {
		return err
	}
	for _, column := range units.Columns {
		if !e.View.IsPerUnitColumn(column.Name) || !slices.Contains(columnNames, column.Name) {
			continue
		}
		if unit := slices.IndexFunc(column.Numbers, math.IsNaN); unit >= 0 {
			return UndefinedError(fmt.Sprintf("per_unit column %q is undefined for the unit at %s of %s", column.Name, ids.LocateRow(unit), units.Path))
		}
	}
	return nil
}
