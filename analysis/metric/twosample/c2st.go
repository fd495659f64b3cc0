// Package twosample implements the metric kinds that compare a candidate sample with the real
// sample, which its identifiers call the reference.
package twosample

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/boost"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// C2STAUC is the kind c2st_auc, the classifier two-sample test.
var C2STAUC = metric.Kind{
	Name:    "c2st_auc",
	Aliases: []string{"c2st", "classifier_test", "discriminator"},
	Family:  metric.TwoSample,
	Doc: "The AUC with which gradient-boosted trees distinguish candidate rows from real ones, over five stratified folds, " +
		"as scikit-learn's `HistGradientBoostingClassifier` scores it. Indistinguishable samples score 0.5.",
	New: func() metric.Estimator { return &Classifier{Sklearn: boost.Sklearn19} },
}

// Classifier is the estimator of c2st_auc.
type Classifier struct {
	Sklearn boost.Version `json:"sklearn" enum:"1.8,1.9" doc:"The release of scikit-learn whose score to reproduce, in quotes."`
	FoldsBy string        `json:"folds_by" doc:"A column, usually the view's id. Rows of both tables with the same value are assigned to the same fold, so that the classifier cannot score by memorizing units. By default folds are assigned by row."`
}

// Plan implements metric.Estimator.
func (o *Classifier) Plan(m *metric.Metric) (metric.Plan, error) {
	plan, err := metric.PlanSamples(m, "")
	if !m.View.IsPerUnitColumn(o.FoldsBy) {
		plan.Columns = append(plan.Columns, metric.NewFrozenColumns(o.FoldsBy)...)
	}
	plan.Seeded = true
	return plan, err
}

// Estimate implements metric.Estimator.
func (o *Classifier) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	reference, candidate, err := e.LoadBothTables(ctx, e.LoadSample)
	if err != nil {
		return metric.Output{}, err
	}
	auc, err := o.ComputeAUC(ctx, reference, candidate, e.Seed)
	return metric.NewOutput(auc), err
}

// ComputeAUC returns the cross-validated AUC for two samples with the same columns. The error may be a metric.UndefinedError.
func (o *Classifier) ComputeAUC(ctx context.Context, reference, candidate *view.Sample, seed int) (float64, error) {
	return o.fitSamples(ctx, reference, candidate, seed, boost.ComputeTwoSampleAUC)
}

// PredictProbabilities fits one model on all rows and returns each row's probability of being a candidate row, reference rows first.
func (o *Classifier) PredictProbabilities(ctx context.Context, reference, candidate *view.Sample, seed int) ([]float64, error) {
	return o.fitSamples(ctx, reference, candidate, seed, boost.PredictProbabilities)
}

func (o *Classifier) fitSamples[T any](ctx context.Context, reference, candidate *view.Sample, seed int,
	fit func(context.Context, boost.Sample, boost.Sample, boost.Options) (T, error),
) (zero T, _ error) {
	if seed < 0 || int64(seed) > math.MaxUint32 {
		return zero, metric.UndefinedError(fmt.Sprintf("seed %d is outside scikit-learn's range of 0 to %d", seed, uint32(math.MaxUint32)))
	}
	a := boost.Sample{Columns: reference.Columns, Weights: reference.Weights}
	b := boost.Sample{Columns: candidate.Columns, Weights: candidate.Weights}
	if o.FoldsBy != "" {
		referenceUnits, candidateUnits, err := table.ComputeJointRanks(reference.Table, candidate.Table, o.FoldsBy)
		if err != nil {
			return zero, err
		}
		a.Units, b.Units = table.TakeRows(referenceUnits, reference.Rows), table.TakeRows(candidateUnits, candidate.Rows)
	}
	result, err := fit(ctx, a, b, boost.Options{Seed: uint32(seed), Version: o.Sklearn})
	if undefined, ok := errors.AsType[*boost.UndefinedError](err); ok {
		return zero, metric.UndefinedError(undefined.Reason)
	}
	return result, err
}
