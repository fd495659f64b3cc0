package regression

import (
	"cmp"
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
)

// MAE is the kind mae.
var MAE = metric.Kind{
	Name:    "mae",
	Aliases: []string{"mean_absolute_error", "l1"},
	Family:  metric.Prediction,
	Doc:     "The mean absolute difference between `score` and `label`.",
	New:     func() metric.Estimator { return &meanLoss{loss: computeAbsoluteError} },
}

// MSE is the kind mse.
var MSE = metric.Kind{
	Name:    "mse",
	Aliases: []string{"mean_squared_error", "l2"},
	Family:  metric.Prediction,
	Doc:     "The mean squared difference between `score` and `label`.",
	New:     func() metric.Estimator { return &meanLoss{loss: computeSquaredError} },
}

// MAPE is the kind mape.
var MAPE = metric.Kind{
	Name:    "mape",
	Aliases: []string{"mean_absolute_percentage_error"},
	Family:  metric.Prediction,
	Doc: "The mean of |score − label| / |label|, as a fraction, as scikit-learn's `mean_absolute_percentage_error`. " +
		"A label of 0 counts as 2⁻⁵², so use `wape` for data with zeros.",
	New: func() metric.Estimator { return &meanLoss{loss: computeRelativeError} },
}

// PinballLoss is the kind pinball_loss.
var PinballLoss = metric.Kind{
	Name:    "pinball_loss",
	Aliases: []string{"mean_pinball_loss", "quantile_loss"},
	Family:  metric.Prediction,
	Doc:     "The mean loss of `score` as a forecast of the label's `quantile`, as scikit-learn's `mean_pinball_loss`.",
	New:     func() metric.Estimator { return &pinballLoss{Quantile: 0.5} },
}

func computeAbsoluteError(label, score float64) float64 { return math.Abs(score - label) }

func computeSquaredError(label, score float64) float64 { return (score - label) * (score - label) }

func computeRelativeError(label, score float64) float64 {
	const epsilon = 0x1p-52
	return math.Abs(score-label) / max(math.Abs(label), epsilon)
}

// meanLoss is the mean of a loss per row.
type meanLoss struct {
	columnOptions
	loss func(label, score float64) float64
}

func (o *meanLoss) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e, o.loss))
}

func (o *meanLoss) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.LossScale, o.Weight)
}

func (o *meanLoss) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e, o.loss))
}

type pinballLoss struct {
	columnOptions
	Quantile float64 `json:"quantile" doc:"The level of the quantile that score predicts."`
}

func (o *pinballLoss) Plan(m *metric.Metric) (metric.Plan, error) {
	plan, err := o.columnOptions.Plan(m)
	return plan, cmp.Or(err, option.ValidateFraction("quantile", o.Quantile))
}

func (o *pinballLoss) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e, o.computeLoss))
}

func (o *pinballLoss) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.LossScale, o.Weight)
}

func (o *pinballLoss) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e, o.computeLoss))
}

func (o *pinballLoss) computeLoss(label, score float64) float64 {
	return max(o.Quantile*(label-score), (1-o.Quantile)*(score-label))
}
