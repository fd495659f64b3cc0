package classification

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// AveragePrecision is the kind average_precision.
var AveragePrecision = metric.Kind{
	Name:    "average_precision",
	Aliases: []string{"pr_auc", "auc_pr", "auprc", "ap", "precision_recall_auc"},
	Family:  metric.Prediction,
	Doc: "The area under the precision-recall curve without interpolation, as scikit-learn's `average_precision_score`. " +
		"It is 0 if no row is positive.",
	New: func() metric.Estimator { return &averagePrecision{} },
}

// RecallAtFPR is the kind recall_at_fpr.
var RecallAtFPR = metric.Kind{
	Name:    "recall_at_fpr",
	Aliases: []string{"tpr_at_fpr", "sensitivity_at_specificity"},
	Family:  metric.Prediction,
	Doc:     "The highest recall of a threshold whose false positive rate is at most `fpr`, without interpolation.",
	New:     func() metric.Estimator { return &recallAtFPR{} },
}

// PrecisionAtRecall is the kind precision_at_recall.
var PrecisionAtRecall = metric.Kind{
	Name:    "precision_at_recall",
	Aliases: []string{"precision_at_fixed_recall", "ppv_at_sensitivity"},
	Family:  metric.Prediction,
	Doc:     "The highest precision of a threshold whose recall is at least `recall`, without interpolation.",
	New:     func() metric.Estimator { return &precisionAtRecall{} },
}

// rankedRows contains binary predictions in ascending order of score.
type rankedRows struct {
	order          []int32
	labels, scores []float64
}

func newRankedRows(p *predictions) *rankedRows {
	scores := slices.Clone(p.scores)
	order := numeric.SortWithOrder(scores)
	return &rankedRows{order, table.TakeRows(p.labels, order), scores}
}

// iterateThresholds yields the weights of the true and false positives at each distinct score, highest first.
func (r *rankedRows) iterateThresholds(weights []float64) iter.Seq2[float64, float64] {
	return func(yield func(truePositives, falsePositives float64) bool) {
		var truePositives, falsePositives float64
		for i, row := range slices.Backward(r.order) {
			weight := metric.GetWeight(weights, int(row))
			positive := float64(weight * r.labels[i])
			truePositives, falsePositives = truePositives+positive, falsePositives+(weight-positive)
			if (i == 0 || r.scores[i-1] != r.scores[i]) && !yield(truePositives, falsePositives) {
				return
			}
		}
	}
}

func (r *rankedRows) sumClassWeights(weights []float64) (positives, negatives float64) {
	for truePositives, falsePositives := range r.iterateThresholds(weights) {
		positives, negatives = truePositives, falsePositives
	}
	return positives, negatives
}

func (o *scoreOptions) loadRanks(e *metric.Evaluation) (*predictions, *rankedRows, error) {
	p, err := o.loadPredictions(e, anyScore)
	if err != nil {
		return nil, nil, err
	}
	type rankedKey struct{ *predictions }
	ranked, err := e.Memo.Get(rankedKey{p}, func() (*rankedRows, error) { return newRankedRows(p), metric.ValidateOptionalWeights(p.weights) })
	return p, ranked, err
}

// estimateFromRanks computes a function of the ranked rows and their weights, and plots the curve of the given kind.
func (o *scoreOptions) estimateFromRanks(e *metric.Evaluation, curve metric.SeriesKind, score func(*rankedRows, []float64) float64) (output metric.Output, err error) {
	p, ranked, err := o.loadRanks(e)
	if err != nil {
		return output, err
	}
	output.AddWithReason("", score(ranked, p.weights), o.formatOneClassReason())
	output.Series = buildCurve(p, curve)
	return output, nil
}

func (o *scoreOptions) prepareFromRanks(e *metric.Evaluation, score func(*rankedRows, []float64) float64) (metric.Statistic, error) {
	p, ranked, err := o.loadRanks(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	return metric.NewWeightedStatistic(p.weights, func(weights []float64) float64 { return score(ranked, weights) }), nil
}

func (o *scoreOptions) formatOneClassReason() string {
	return fmt.Sprintf("column %q has fewer than two classes among rows with weight > 0", o.Label)
}

type averagePrecision struct{ oneVersusRestOptions }

func (o *averagePrecision) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	if o.Scores == nil {
		return o.estimateFromRanks(e, metric.PrecisionRecall, computeAveragePrecision)
	}
	average, err := o.averageOverClasses(ctx, e, anyScore, func(p *predictions) float64 { return computeAveragePrecision(newRankedRows(p), p.weights) })
	return metric.NewOutput(average), err
}

func (o *averagePrecision) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale}
}

// Prepare leaves a binary draw without positives undefined. In an average over classes, such a class scores 0, as in Estimate.
func (o *averagePrecision) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	if o.Scores != nil {
		return o.prepareOverClasses(e, anyScore, func(steps []rankStep, positives, negatives []float64) float64 {
			if positives[len(positives)-1] == 0 {
				return 0
			}
			return sumPrecisionSteps(steps, positives, negatives)
		})
	}
	p, ranked, err := o.loadRanks(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	return newRankStatistic(ranked, p.weights, sumPrecisionSteps), nil
}

func computeAveragePrecision(r *rankedRows, weights []float64) float64 {
	var area, previous float64
	for truePositives, falsePositives := range r.iterateThresholds(weights) {
		if truePositives > previous {
			area += float64((truePositives - previous) * (truePositives / (truePositives + falsePositives)))
			previous = truePositives
		}
	}
	return min(divideOrZero(area, previous), 1)
}

type recallAtFPR struct {
	scoreOptions
	FPR *float64 `json:"fpr" doc:"The maximum false positive rate. Required."`
}

func (o *recallAtFPR) Plan(*metric.Metric) (metric.Plan, error) {
	var rangeErr error
	if o.FPR == nil || *o.FPR < 0 || *o.FPR >= 1 {
		rangeErr = errors.New("`fpr` is missing or out of range; it must be at least 0 and less than 1")
	}
	plan, err := o.planFields("")
	return plan, cmp.Or(err, rangeErr)
}

func (o *recallAtFPR) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimateFromRanks(e, metric.ROC, o.computeRecall)
}

func (o *recallAtFPR) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale}
}

func (o *recallAtFPR) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return o.prepareFromRanks(e, o.computeRecall)
}

func (o *recallAtFPR) computeRecall(r *rankedRows, weights []float64) float64 {
	positives, negatives := r.sumClassWeights(weights)
	if negatives == 0 {
		return math.NaN()
	}
	best := 0.0
	for truePositives, falsePositives := range r.iterateThresholds(weights) {
		if falsePositives/negatives > *o.FPR {
			break
		}
		best = truePositives
	}
	return best / positives
}

type precisionAtRecall struct {
	scoreOptions
	Recall float64 `json:"recall" doc:"The minimum recall. Required."`
}

func (o *precisionAtRecall) Plan(*metric.Metric) (metric.Plan, error) {
	var rangeErr error
	if o.Recall <= 0 || o.Recall > 1 {
		rangeErr = errors.New("`recall` is missing or out of range; it must be greater than 0 and at most 1")
	}
	plan, err := o.planFields("")
	return plan, cmp.Or(err, rangeErr)
}

func (o *precisionAtRecall) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimateFromRanks(e, metric.PrecisionRecall, o.computePrecision)
}

func (o *precisionAtRecall) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale}
}

func (o *precisionAtRecall) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return o.prepareFromRanks(e, o.computePrecision)
}

func (o *precisionAtRecall) computePrecision(r *rankedRows, weights []float64) float64 {
	positives, _ := r.sumClassWeights(weights)
	if positives == 0 {
		return math.NaN()
	}
	best := 0.0
	for truePositives, falsePositives := range r.iterateThresholds(weights) {
		if truePositives/positives >= o.Recall {
			best = max(best, truePositives/(truePositives+falsePositives))
		}
	}
	return best
}
