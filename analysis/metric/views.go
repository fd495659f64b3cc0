package metric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// PlanSamples plans a kind that compares the real and candidate samples of m.View.
func PlanSamples(m *Metric, fieldNames ...string) (Plan, error) {
	v := m.View
	if err := v.Validate(); err != nil {
		return Plan{}, err
	}
	if len(v.ValueColumns()) == 0 {
		return Plan{}, errors.New("the view has no `values`; name the columns to compare")
	}
	plan := Plan{Fields: NewFields(fieldNames...), Columns: NewFrozenColumns(v.ID, v.Period, v.Weight)}
	if len(v.PerUnit) > 0 {
		columns, err := planPerUnitColumns(m)
		plan.Columns = append(plan.Columns, columns...)
		return plan, err
	}
	plan.Columns = slices.Concat(plan.Columns, NewCandidateColumns(v.Values...), NewFrozenColumns(v.Covariates...))
	return plan, nil
}

// SelectViewRows returns this group's rows of a table, reduced to one row per unit if the view has `per_unit`.
func (e *Evaluation) SelectViewRows(ctx context.Context, tableName string) (*table.Table, error) {
	if len(e.View.PerUnit) > 0 {
		return e.selectUnits(ctx, tableName)
	}
	return e.SelectTableRows(tableName)
}

// LoadPanel returns the memoized index of rows by the view's id and period.
func (e *Evaluation) LoadPanel(rows *table.Table) (*view.Panel, error) {
	// Under `same_rows` both tables point to the same key columns, so they use one panel.
	type panelKey struct {
		id, period *table.Column
		rowCount   int
	}
	key := panelKey{rowCount: rows.RowCount}
	var idErr, periodErr error
	if e.View.ID != "" {
		key.id, idErr = rows.Column(e.View.ID)
	}
	if e.View.Period != "" {
		key.period, periodErr = rows.Column(e.View.Period)
	}
	if err := cmp.Or(idErr, periodErr); err != nil {
		return nil, err
	}
	return e.Memo.Get(key, func() (*view.Panel, error) {
		return view.NewPanel(rows, e.View.ID, e.View.Period)
	})
}

// LoadSample returns the view's sample of a table, or an UndefinedError if no row has weight > 0.
func (e *Evaluation) LoadSample(ctx context.Context, tableName string) (*view.Sample, error) {
	rows, err := e.SelectViewRows(ctx, tableName)
	if err != nil {
		return nil, err
	}
	type sampleKey struct {
		rows *table.Table
		view *view.View
	}
	sample, err := e.Memo.Get(sampleKey{rows, e.View}, func() (*view.Sample, error) {
		panel, err := e.LoadPanel(rows)
		if err != nil {
			return nil, err
		}
		return e.View.BuildSample(rows, panel)
	})
	if err != nil {
		return nil, err
	}
	if len(sample.Rows) == 0 {
		return nil, UndefinedError(fmt.Sprintf("no unit of table %s has a complete window of periods with step %v", tableName, e.View.StepOrDefault()))
	}
	return sample, ValidateWeights(sample.Weights)
}

// LoadBothTables calls load for the real table and for the metric's table.
// An input error in either takes precedence over an UndefinedError in the other.
func (e *Evaluation) LoadBothTables[T any](ctx context.Context, load func(ctx context.Context, tableName string) (T, error)) (reference, candidate T, err error) {
	reference, referenceErr := load(ctx, Real)
	candidate, candidateErr := load(ctx, e.TableName())
	if _, undefined := errors.AsType[UndefinedError](referenceErr); undefined {
		return reference, candidate, cmp.Or(candidateErr, referenceErr)
	}
	return reference, candidate, cmp.Or(referenceErr, candidateErr)
}

// LoadSamples returns the real and candidate samples that a two-sample metric compares, over the
// rows that match `where`. It ignores `by`. An empty sample is an UndefinedError.
func (m *Metric) LoadSamples(ctx context.Context, in Input) (reference, candidate *view.Sample, err error) {
	selector, err := newRowSelector(m.Where.Resolve(in.Selected), nil)
	if err != nil {
		return nil, nil, err
	}
	in.Memo = cmp.Or(in.Memo, new(parallel.Memo))
	e := &Evaluation{Metric: m, Input: in, selector: selector}
	return e.LoadBothTables(ctx, e.LoadSample)
}
