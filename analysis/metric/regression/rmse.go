package regression

import (
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// RMSE is the kind rmse.
var RMSE = metric.Kind{
	Name:    "rmse",
	Aliases: []string{"root_mean_squared_error", "rmsd"},
	Family:  metric.Prediction,
	Doc:     "The square root of the mean squared difference between `score` and `label`.",
	New:     func() metric.Estimator { return &rmse{} },
}

type rmse struct{ columnOptions }

func (o *rmse) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	p, err := o.loadPredictions(e)
	if err != nil {
		return metric.Output{}, err
	}
	meanSquaredError, err := metric.ComputeMean(len(p.labels), p.weights, func(i int) float64 {
		residual := p.scores[i] - p.labels[i]
		return residual * residual
	})
	return metric.NewOutput(math.Sqrt(meanSquaredError)), err
}

func (o *rmse) Describe(string) metric.Properties { return metric.Properties{Scale: metric.LossScale} }

func (o *rmse) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	meanSquaredError, err := metric.PrepareMean(o.loadTerms(e, computeSquaredError))
	return meanSquaredError.Transform(math.Sqrt), err
}
