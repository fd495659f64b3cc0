package classification

import (
	"context"
	"errors"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// BalancedAccuracy is the kind balanced_accuracy.
var BalancedAccuracy = metric.Kind{
	Name:    "balanced_accuracy",
	Aliases: []string{"macro_recall", "uar"},
	Family:  metric.Prediction,
	Doc:     "The mean recall of the classes that occur as labels, as scikit-learn's `balanced_accuracy_score`.",
	New:     func() metric.Estimator { return &agreement{score: computeBalancedAccuracy} },
}

// MCC is the kind mcc.
var MCC = metric.Kind{
	Name:    "mcc",
	Aliases: []string{"matthews_corrcoef", "matthews_correlation", "matthews", "phi"},
	Family:  metric.Prediction,
	Doc:     "The Matthews correlation coefficient, as scikit-learn's `matthews_corrcoef`. It is 0 if the labels or the predictions are constant.",
	New:     func() metric.Estimator { return &agreement{score: computeMCC} },
}

// CohenKappa is the kind cohen_kappa.
var CohenKappa = metric.Kind{
	Name:    "cohen_kappa",
	Aliases: []string{"kappa", "agreement"},
	Family:  metric.Prediction,
	Doc:     "Agreement beyond that of independent predictions, as scikit-learn's `cohen_kappa_score`.",
	New:     func() metric.Estimator { return &agreement{score: computeKappa} },
}

// agreement is a function of the confusion matrix that treats all classes alike.
type agreement struct {
	classOptions
	score totalsScore
}

func (o *agreement) Plan(*metric.Metric) (metric.Plan, error) {
	if o.Positive != nil && o.Score == "" {
		return metric.Plan{}, errors.New("`positive` has no effect without `score`; remove it")
	}
	return o.planFields("")
}

func (o *agreement) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimateFromTotals(e, false, o.score, "the labels and the predictions all have the same class")
}

func (o *agreement) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale}
}

func (o *agreement) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return o.prepareFromTotals(e, false, o.score)
}

func computeBalancedAccuracy(totals, _ classTotals) float64 {
	var recallSum, classCount float64
	for _, t := range totals {
		recallSum, classCount = recallSum+divideOrZero(t.correct, t.actual), classCount+toIndicator(t.actual > 0)
	}
	return recallSum / classCount
}

// computeRandomAgreement returns the probabilities that independent draws have the same
// class: a label and a prediction, two labels, and two predictions.
func computeRandomAgreement(totals classTotals) (mixed, labels, predictions float64) {
	sum := totals.sum()
	for _, t := range totals {
		actual, predicted := t.actual/sum.actual, t.predicted/sum.predicted
		mixed += float64(actual * predicted)
		labels += float64(actual * actual)
		predictions += float64(predicted * predicted)
	}
	return mixed, labels, predictions
}

func computeMCC(totals, _ classTotals) float64 {
	sum := totals.sum()
	mixed, labels, predictions := computeRandomAgreement(totals)
	return min(max(divideOrZero(sum.correct/sum.actual-mixed, math.Sqrt((1-labels)*(1-predictions))), -1), 1)
}

func computeKappa(totals, _ classTotals) float64 {
	sum := totals.sum()
	mixed, _, _ := computeRandomAgreement(totals)
	return (sum.correct/sum.actual - mixed) / (1 - mixed)
}
