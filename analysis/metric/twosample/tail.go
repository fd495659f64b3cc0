package twosample

import (
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// Tail is the kind tail.
var Tail = metric.Kind{
	Name:    "tail",
	Aliases: []string{"wasserstein", "emd"},
	Family:  metric.TwoSample,
	Doc: "For the view's last value column: `w1_over_sd` is the Wasserstein distance divided by the real standard deviation; " +
		"`q90_ratio` and `q99_ratio` are the candidate's quantiles divided by the real ones.",
	New: func() metric.Estimator { return &tail{} },
}

type tail struct{}

func (*tail) Plan(m *metric.Metric) (metric.Plan, error) {
	plan, err := metric.PlanSamples(m, "w1_over_sd", "q90_ratio", "q99_ratio")
	plan.Tolerance = tieTolerance
	return plan, err
}

func (*tail) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	reference, candidate, err := loadMarginals(ctx, e)
	if err != nil {
		return metric.Output{}, err
	}
	output := metric.Output{Series: buildQuantileSeries(reference, candidate)}
	scaledDistance := math.NaN()
	if !reference.isConstant {
		scaledDistance = computeWassersteinDistance(reference, candidate) / reference.stdDev
	}
	output.AddWithReason("w1_over_sd", scaledDistance, "the real values are all equal")
	x, y := reference.Quantiles(0.9, 0.99), candidate.Quantiles(0.9, 0.99)
	output.AddWithReason("q90_ratio", y[0]/x[0], zeroQuantileReason)
	output.AddWithReason("q99_ratio", y[1]/x[1], zeroQuantileReason)
	return output, nil
}

// computeWassersteinDistance integrates the absolute quantile difference by the trapezoid rule over 1,000 levels.
func computeWassersteinDistance(a, b *marginal) float64 {
	const levelCount = 1000
	levels := make([]float64, levelCount)
	for i := range levels {
		levels[i] = (float64(i) + 0.5) / levelCount
	}
	x, y := a.Quantiles(levels...), b.Quantiles(levels...)
	areas := make([]float64, levelCount-1)
	for i := range areas {
		areas[i] = (levels[i+1] - levels[i]) * (math.Abs(y[i]-x[i]) + math.Abs(y[i+1]-x[i+1])) / 2
	}
	return numeric.Sum(areas)
}
