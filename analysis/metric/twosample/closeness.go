package twosample

import (
	"cmp"
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/internal/distance"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// Closeness is the kind closeness.
var Closeness = metric.Kind{
	Name:   "closeness",
	Family: metric.TwoSample,
	Doc: "Estimates the fraction of the candidate's weight in units whose values duplicate those of a real unit under any id: " +
		"`exact` without change, `copied` also with slight noise. An independently generated candidate scores near 0.",
	New: func() metric.Estimator { return &closeness{} },
}

type closeness struct{}

func (*closeness) Plan(m *metric.Metric) (metric.Plan, error) {
	return metric.PlanSamples(m, "copied", "exact")
}

func (*closeness) Estimate(ctx context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	reference, candidate, err := e.LoadBothTables(ctx, func(ctx context.Context, tableName string) (unitValues, error) {
		return loadUnitValues(ctx, e, tableName)
	})
	if err != nil {
		return output, err
	}
	scalers := fitScalers(reference.columns, reference.weights)
	referenceRecords, referenceErr := reference.buildRecords(scalers)
	candidateRecords, candidateErr := candidate.buildRecords(scalers)
	if err := cmp.Or(referenceErr, candidateErr); err != nil {
		return output, err
	}
	copies, isDetectable, err := distance.FindCopies(ctx, referenceRecords, candidateRecords)
	if err != nil {
		return output, err
	}
	if !isDetectable {
		return output, metric.UndefinedError("the real units are too few or too similar to detect a copy; add `id` and `period`, or more `values`, to the view")
	}
	output.Add("copied", copies.Copied)
	output.Add("exact", copies.Exact)
	return output, nil
}

// unitValues contains a table's value columns, indexed by unit. It excludes ids, periods and
// covariates: they equal the real table's in a valid candidate, and a copy could change them.
type unitValues struct {
	panel   *view.Panel
	columns [][]float64
	weights []float64
}

func loadUnitValues(ctx context.Context, e *metric.Evaluation, tableName string) (u unitValues, err error) {
	rows, err := e.SelectViewRows(ctx, tableName)
	if err != nil {
		return u, err
	}
	if u.panel, err = e.LoadPanel(rows); err != nil {
		return u, err
	}
	for _, name := range e.View.ValueColumns() {
		column, err := rows.ReadFloats(name)
		if err != nil {
			return u, err
		}
		u.columns = append(u.columns, column)
	}
	if u.weights, err = e.View.ReadWeights(rows); err != nil {
		return u, err
	}
	return u, metric.ValidateWeights(u.weights)
}

// buildRecords returns each unit's standardized values in period order, and the sum of its rows' weights.
func (u unitValues) buildRecords(scalers []scaler) (records distance.Records, err error) {
	buffer := make([]float64, 0, len(u.weights)*len(u.columns))
	for rows := range u.panel.Units() {
		start, weight := len(buffer), 0.0
		for _, row := range rows {
			weight += u.weights[row]
			for i, column := range u.columns {
				z, ok := scalers[i].standardizeValue(column[row])
				if !ok {
					return records, metric.ErrOverflow
				}
				buffer = append(buffer, z)
			}
		}
		records.Values, records.Weights = append(records.Values, buffer[start:]), append(records.Weights, weight)
	}
	return records, nil
}
