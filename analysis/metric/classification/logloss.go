package classification

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// LogLoss is the kind log_loss.
var LogLoss = metric.Kind{
	Name:    "log_loss",
	Aliases: []string{"cross_entropy", "nll", "negative_log_likelihood"},
	Family:  metric.Prediction,
	Doc:     "The mean of −ln(probability of the true class), clipped as scikit-learn's `log_loss` clips float64.",
	New:     func() metric.Estimator { return &logLoss{} },
}

type logLoss struct{ multiclassOptions }

func (o *logLoss) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e))
}

func (o *logLoss) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.LossScale, o.Weight)
}

func (o *logLoss) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e))
}

func (o *logLoss) loadTerms(e *metric.Evaluation) (metric.MeanTerms, error) {
	if o.Scores != nil {
		m, err := o.Scores.load(e, o.Label, o.Weight, unitInterval)
		if err != nil {
			return metric.MeanTerms{}, err
		}
		return metric.MeanTerms{Count: len(m.labels), Weights: m.weights, Term: func(i int) float64 { return computeLogLoss(m.scores[m.labels[i]][i]) }}, nil
	}
	p, err := o.loadPredictions(e, unitInterval)
	if err != nil {
		return metric.MeanTerms{}, err
	}
	return metric.MeanTerms{Count: len(p.labels), Weights: p.weights, Term: func(i int) float64 {
		return computeLogLoss(computeClassProbability(p.labels[i], p.scores[i]))
	}}, nil
}

func computeLogLoss(probability float64) float64 {
	const epsilon = 0x1p-52 // scikit-learn's clipping bound for float64
	return -numeric.Log(min(max(probability, epsilon), 1-epsilon))
}
