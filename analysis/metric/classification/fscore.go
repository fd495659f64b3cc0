package classification

import (
	"cmp"
	"context"
	"errors"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// Precision is the kind precision.
var Precision = metric.Kind{
	Name:    "precision",
	Aliases: []string{"ppv", "positive_predictive_value"},
	Family:  metric.Prediction,
	Doc:     "The fraction of a class's predictions that are correct, as scikit-learn's `precision_score`. It is 0 if the class is never predicted.",
	New:     func() metric.Estimator { return &fScore{Average: averageBinary} },
}

// Recall is the kind recall.
var Recall = metric.Kind{
	Name:    "recall",
	Aliases: []string{"sensitivity", "tpr", "true_positive_rate", "specificity"},
	Family:  metric.Prediction,
	Doc:     "The fraction of a class's rows that are predicted correctly, as scikit-learn's `recall_score`. It is 0 if the class has no rows.",
	New:     func() metric.Estimator { return &fScore{Average: averageBinary, recallWeight: 1} },
}

// F1 is the kind f1.
var F1 = metric.Kind{
	Name:    "f1",
	Aliases: []string{"f_score", "f_measure", "macro_f1", "micro_f1", "weighted_f1", "dice"},
	Family:  metric.Prediction,
	Doc:     "The harmonic mean of precision and recall, as scikit-learn's `f1_score`.",
	New:     func() metric.Estimator { return &fScore{Average: averageBinary, recallWeight: 0.5} },
}

// FBeta is the kind fbeta.
var FBeta = metric.Kind{
	Name:    "fbeta",
	Aliases: []string{"f2", "f0.5"},
	Family:  metric.Prediction,
	Doc:     "The weighted harmonic mean of precision and recall, as scikit-learn's `fbeta_score`.",
	New:     func() metric.Estimator { return &fBeta{Average: averageBinary} },
}

// The values of `average`. Any other value is macro.
const (
	averageBinary   = "binary"
	averageMicro    = "micro"
	averageWeighted = "weighted"
)

// fScore is the harmonic mean of precision and recall in which recall has the weight recallWeight, from 0 to 1.
type fScore struct {
	classOptions
	Average string `json:"average" enum:"binary,macro,micro,weighted" doc:"binary scores the positive class, macro averages the classes that occur, weighted weights them by their labels, and micro pools all rows."`

	recallWeight float64
}

func (o *fScore) Plan(*metric.Metric) (metric.Plan, error) {
	if o.Positive != nil && o.Score == "" && o.Average != averageBinary {
		return metric.Plan{}, errors.New("`positive` has no effect unless `average` is binary; remove one of them")
	}
	return o.planFields("")
}

func (o *fScore) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimateFromTotals(e, o.Average == averageBinary, o.computeAverage, "")
}

func (o *fScore) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale}
}

func (o *fScore) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return o.prepareFromTotals(e, o.Average == averageBinary, o.computeAverage)
}

func (o *fScore) scoreClass(t classTotal) float64 {
	return min(divideOrZero(t.correct, float64(o.recallWeight*t.actual)+float64((1-o.recallWeight)*t.predicted)), 1)
}

func (o *fScore) computeAverage(totals, rowCounts classTotals) float64 {
	switch o.Average {
	case averageBinary:
		return o.scoreClass(totals[positiveClass])
	case averageMicro:
		return o.scoreClass(totals.sum())
	}
	var sum, weightSum float64
	for class, t := range totals {
		weight := toIndicator(rowCounts[class].actual+rowCounts[class].predicted > 0)
		if o.Average == averageWeighted {
			weight = t.actual
		}
		sum, weightSum = sum+float64(weight*o.scoreClass(t)), weightSum+weight
	}
	return sum / weightSum
}

type fBeta struct {
	fScore
	Beta float64 `json:"beta" doc:"Recall counts beta times as much as precision. Required."`
}

func (o *fBeta) Plan(m *metric.Metric) (metric.Plan, error) {
	var betaErr error
	if o.Beta <= 0 {
		betaErr = errors.New("`beta` is missing or not positive; set it to a number greater than 0, such as 2")
	}
	plan, err := o.fScore.Plan(m)
	return plan, cmp.Or(err, betaErr)
}

func (o *fBeta) toFScore() *fScore {
	score := o.fScore
	score.recallWeight = 1 - 1/(1+float64(o.Beta*o.Beta))
	return &score
}

func (o *fBeta) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.toFScore().Estimate(ctx, e)
}

func (o *fBeta) Prepare(ctx context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	return o.toFScore().Prepare(ctx, e, target)
}
