package classification

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// ROCAUC is the kind roc_auc.
var ROCAUC = metric.Kind{
	Name:    "roc_auc",
	Aliases: []string{"auc", "auroc", "auc_roc", "c_statistic"},
	Family:  metric.Prediction,
	Doc:     "The area under the ROC curve, ties counting half, as scikit-learn's `roc_auc_score`. With `scores`, which must be probabilities, it is one-vs-rest.",
	New:     func() metric.Estimator { return &rocAUC{} },
}

type rocAUC struct{ oneVersusRestOptions }

func (o *rocAUC) Estimate(ctx context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	if o.Scores != nil {
		average, err := o.averageOverClasses(ctx, e, unitInterval, computeAUC)
		output.AddWithReason("", average, "a class of `scores` is the label of no row with weight > 0, or of all")
		return output, err
	}
	p, err := o.loadPredictions(e, anyScore)
	if err != nil {
		return output, err
	}
	output.AddWithReason("", computeAUC(p), o.formatOneClassReason())
	output.Series = buildCurve(p, metric.ROC)
	return output, nil
}

func (o *rocAUC) Describe(string) metric.Properties {
	if o.Scores != nil {
		return metric.Properties{Scale: metric.ScoreScale}
	}
	return metric.Properties{Scale: metric.ScoreScale, Form: metric.AUCForm, IsWeighted: o.Weight != ""}
}

func (o *rocAUC) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	if o.Scores != nil {
		return o.prepareOverClasses(e, unitInterval, sumROCSteps)
	}
	p, ranked, err := o.loadRanks(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	statistic := newRankStatistic(ranked, p.weights, sumROCSteps)
	statistic.ComputePlacements = func() (labels, placements []float64) {
		type placementsKey struct{ *rankedRows }
		placements, _ = e.Memo.Get(placementsKey{ranked}, func() ([]float64, error) { return ranked.computePlacements(), nil })
		return p.labels, placements
	}
	return statistic, nil
}

func computeAUC(p *predictions) float64 { return numeric.AUC(p.labels, p.scores, p.weights) }
