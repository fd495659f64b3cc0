// Package panel implements the metric kinds that measure how the candidate's units change over time.
package panel

import (
	"errors"
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// lagOptions contains the option of the kinds that read pairs.
type lagOptions struct {
	Lag int `json:"lag" minimum:"1" doc:"The number of steps between the two rows of a pair."`
}

// planPanel plans a kind that reads column at the periods of each unit.
func planPanel(m *metric.Metric, column string, lag int, fieldNames ...string) (metric.Plan, error) {
	v := m.View
	if err := v.Validate(); err != nil {
		return metric.Plan{}, err
	}
	switch {
	case !v.IsPanel():
		return metric.Plan{}, fmt.Errorf("%s requires a view with `id` and `period`, and without `per_unit`", m.Kind.Name)
	case column == "":
		return metric.Plan{}, errors.New("the view has no `values`; name the column to evaluate")
	case lag < 1:
		return metric.Plan{}, fmt.Errorf("`lag` is %d; it must be at least 1", lag)
	}
	return metric.Plan{
		Fields:  metric.NewFields(fieldNames...),
		Columns: append(metric.NewCandidateColumns(column), metric.NewFrozenColumns(v.ID, v.Period, v.Weight)...),
	}, nil
}

// getValueColumn returns the column that panel kinds read: the last of v.Values, or "" if there is none.
func getValueColumn(v *view.View) string {
	if len(v.Values) == 0 {
		return ""
	}
	return v.Values[len(v.Values)-1]
}

// pairs joins each row to the same unit's row at a later period.
type pairs struct {
	rows      *table.Table
	panel     *view.Panel
	laterRows []int32   // by row; view.None if the unit has no row at the later period
	weights   []float64 // by row
}

func loadPairs(e *metric.Evaluation, lag int) (p pairs, err error) {
	if p.rows, err = e.SelectRows(); err != nil {
		return p, err
	}
	if p.panel, err = e.LoadPanel(p.rows); err != nil {
		return p, err
	}
	if p.weights, err = e.View.ReadWeights(p.rows); err != nil {
		return p, err
	}
	p.laterRows = p.panel.FindLeadRows(lag, e.View.StepOrDefault())
	return p, nil
}

// loadValuePairs is like loadPairs, and also returns the value column.
func loadValuePairs(e *metric.Evaluation, lag int) (pairs, []float64, error) {
	p, err := loadPairs(e, lag)
	if err != nil {
		return p, nil, err
	}
	values, err := p.rows.ReadFloats(getValueColumn(e.View))
	if err != nil {
		return p, nil, err
	}
	return p, values, metric.ValidateWeights(p.weights)
}

// pairOptions contains the options of the kinds that compare the two values of a pair.
type pairOptions struct {
	lagOptions
	Log bool `json:"log" doc:"Use the logarithms of the pairs whose values are both positive. With false, use the untransformed values of all pairs."`
}

// listPairValues returns each pair's first value, second value and weight.
func (o *pairOptions) listPairValues(e *metric.Evaluation) (first, second, weights []float64, err error) {
	p, values, err := loadValuePairs(e, o.Lag)
	if err == nil && o.Log {
		values, err = loadLogarithms(e, p.rows, values)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	first, second, weights = make([]float64, 0, len(values)), make([]float64, 0, len(values)), make([]float64, 0, len(values))
	for row, laterRow := range p.laterRows {
		if laterRow != view.NoRow && !math.IsNaN(values[row]+values[laterRow]) {
			first, second, weights = append(first, values[row]), append(second, values[laterRow]), append(weights, p.weights[row])
		}
	}
	if len(weights) == 0 {
		reason := fmt.Sprintf("no unit has two rows %v periods apart", float64(o.Lag)*e.View.StepOrDefault())
		if o.Log {
			reason += " that are both positive"
		}
		return nil, nil, nil, metric.UndefinedError(reason)
	}
	return first, second, weights, metric.ValidateWeights(weights)
}

// loadLogarithms returns the memoized logarithms of values, the value column of rows, with NaN for values ≤ 0.
func loadLogarithms(e *metric.Evaluation, rows *table.Table, values []float64) ([]float64, error) {
	type logarithmsKey struct {
		rows   *table.Table
		column string
	}
	return e.Memo.Get(logarithmsKey{rows, getValueColumn(e.View)}, func() ([]float64, error) {
		logarithms := make([]float64, len(values))
		for row, x := range values {
			logarithms[row] = math.NaN()
			if x > 0 {
				logarithms[row] = numeric.Log(x)
			}
		}
		return logarithms, nil
	})
}
