package panel

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
)

// Autocorrelation is the kind autocorrelation.
var Autocorrelation = metric.Kind{
	Name:   "autocorrelation",
	Family: metric.Panel,
	Doc:    "The weighted correlation between the first and second row of a pair, in the view's last value column.",
	New:    func() metric.Estimator { return &autocorrelation{Lag: 1, Log: true} },
}

type autocorrelation struct{ pairOptions }

func (o *autocorrelation) Plan(m *metric.Metric) (metric.Plan, error) {
	return planPanel(m, getValueColumn(m.View), o.Lag, "")
}

func (o *autocorrelation) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	first, second, weights, err := o.listPairValues(e)
	if err != nil {
		return metric.Output{}, err
	}
	if !stats.HasVariation(first, weights) || !stats.HasVariation(second, weights) {
		return metric.Output{}, metric.UndefinedError("the first or the second value is the same in all pairs")
	}
	return metric.NewOutput(stats.Correlation(first, second, weights)), nil
}
