package panel

import (
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
)

// ChangeMoments is the kind change_moments.
var ChangeMoments = metric.Kind{
	Name:   "change_moments",
	Family: metric.Panel,
	Doc:    "The weighted `mean`, `sd`, `skew` and excess `kurtosis` (population forms) of the change within a pair, in the view's last value column.",
	New:    func() metric.Estimator { return &changeMoments{Lag: 1, Log: true} },
}

type changeMoments struct{ pairOptions }

func (o *changeMoments) Plan(m *metric.Metric) (metric.Plan, error) {
	return planPanel(m, getValueColumn(m.View), o.Lag, "mean", "sd", "skew", "kurtosis")
}

func (o *changeMoments) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	first, changes, weights, err := o.listPairValues(e)
	if err != nil {
		return output, err
	}
	maxMagnitude := 0.0
	for i, x := range first {
		changes[i] -= x
		if weights[i] > 0 {
			maxMagnitude = max(maxMagnitude, math.Abs(x), math.Abs(changes[i]))
		}
	}
	mean, stdDev := stats.MeanStdDev(changes, weights)
	if !(stdDev < metric.MaxMagnitude) {
		return output, metric.ErrOverflow
	}
	// Changes that are equal in exact arithmetic differ by the rounding error of the subtraction.
	const relativeRoundingError = 1e-14
	skew, kurtosis := math.NaN(), math.NaN()
	if stdDev > relativeRoundingError*maxMagnitude {
		skew, kurtosis = stats.SkewKurtosis(changes, weights)
	}
	output.Add("mean", mean)
	output.Add("sd", stdDev)
	output.AddWithReason("skew", skew, "the changes are all equal")
	output.AddWithReason("kurtosis", kurtosis, "the changes are all equal")
	return output, nil
}
