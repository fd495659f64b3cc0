package classification

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// Accuracy is the kind accuracy.
var Accuracy = metric.Kind{
	Name:    "accuracy",
	Aliases: []string{"acc", "error_rate"},
	Family:  metric.Prediction,
	Doc:     "The fraction of rows whose predicted class equals the label.",
	New:     func() metric.Estimator { return &accuracy{} },
}

type accuracy struct{ classOptions }

func (o *accuracy) Plan(*metric.Metric) (metric.Plan, error) {
	plan, err := o.planFields("")
	if err == nil && o.Positive != nil && o.Score == "" {
		err = errors.New("`positive` has no effect without `score`; remove it")
	}
	return plan, err
}

func (o *accuracy) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e))
}

func (o *accuracy) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.ScoreScale, o.Weight)
}

func (o *accuracy) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e))
}

func (o *accuracy) loadTerms(e *metric.Evaluation) (metric.MeanTerms, error) {
	c, err := o.loadClasses(e, false)
	if err != nil {
		return metric.MeanTerms{}, err
	}
	return metric.MeanTerms{Count: len(c.labels), Weights: c.weights, Term: func(i int) float64 { return toIndicator(c.labels[i] == c.predicted[i]) }}, nil
}

// TopKAccuracy is the kind top_k_accuracy.
var TopKAccuracy = metric.Kind{
	Name:    "top_k_accuracy",
	Aliases: []string{"top5", "top5_accuracy", "accuracy_at_k"},
	Family:  metric.Prediction,
	Doc: "The fraction of rows whose label is among the `k` classes with the highest scores, as scikit-learn's `top_k_accuracy_score`. " +
		"Of tied classes, the last in sorted order ranks first.",
	New: func() metric.Estimator { return &topKAccuracy{K: 2} },
}

type topKAccuracy struct {
	Label  string      `json:"label" doc:"The column of true labels."`
	Scores classScores `json:"scores" doc:"Each class's column of scores, as in {cat: p_cat, dog: p_dog}."`
	Weight string      `json:"weight" doc:"The column of weights."`
	K      int         `json:"k" minimum:"1" doc:"The number of classes that count as predicted. It must be less than the number of classes."`
}

func (o *topKAccuracy) Plan(*metric.Metric) (metric.Plan, error) {
	var rangeErr error
	if o.K >= len(o.Scores) {
		rangeErr = fmt.Errorf("`k` is %d, so every row would be correct; it must be less than the %d classes of `scores`", o.K, len(o.Scores))
	}
	plan, err := o.Scores.plan(o.Label, o.Weight, "")
	return plan, cmp.Or(err, rangeErr)
}

func (o *topKAccuracy) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e))
}

func (o *topKAccuracy) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.ScoreScale, o.Weight)
}

func (o *topKAccuracy) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e))
}

func (o *topKAccuracy) loadTerms(e *metric.Evaluation) (metric.MeanTerms, error) {
	m, err := o.Scores.load(e, o.Label, o.Weight, anyScore)
	if err != nil {
		return metric.MeanTerms{}, err
	}
	return metric.MeanTerms{Count: len(m.labels), Weights: m.weights, Term: func(row int) float64 {
		label, higherCount := m.labels[row], 0.0
		labelScore := m.scores[label][row]
		for class, scores := range m.scores {
			higherCount += toIndicator(scores[row] > labelScore) + toIndicator(scores[row] == labelScore && class > int(label))
		}
		return toIndicator(higherCount < float64(o.K))
	}}, nil
}
