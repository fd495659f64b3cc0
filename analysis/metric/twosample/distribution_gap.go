package twosample

import (
	"context"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
)

// DistributionGap is the kind distribution_gap.
var DistributionGap = metric.Kind{
	Name:    "distribution_gap",
	Aliases: []string{"ks", "kolmogorov_smirnov"},
	Family:  metric.TwoSample,
	Doc: "For the view's last value column: `ks` is the Kolmogorov–Smirnov distance; the other fields are " +
		"the percentages by which the candidate's mean, median and deciles exceed the real ones.",
	New: func() metric.Estimator { return &distributionGap{} },
}

type distributionGap struct{}

func formatDecileField(decile int) string { return fmt.Sprintf("d%d_pct", decile) }

func (*distributionGap) Plan(m *metric.Metric) (metric.Plan, error) {
	fieldNames := []string{"ks", "mean_pct", "median_pct"}
	for decile := 1; decile <= 9; decile++ {
		fieldNames = append(fieldNames, formatDecileField(decile))
	}
	return metric.PlanSamples(m, fieldNames...)
}

func (*distributionGap) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	reference, candidate, err := loadMarginals(ctx, e)
	if err != nil {
		return metric.Output{}, err
	}
	computePercentChange := func(x, base float64) float64 { return 100 * (x/base - 1) }
	compareQuantiles := func(level float64) float64 {
		return computePercentChange(candidate.Quantiles(level)[0], reference.Quantiles(level)[0])
	}
	output := metric.Output{Series: buildQuantileSeries(reference, candidate)}
	output.Add("ks", stats.ComputeKSDistance(reference.Distribution, candidate.Distribution))
	output.AddWithReason("mean_pct", computePercentChange(candidate.mean, reference.mean), "the real mean is zero")
	output.AddWithReason("median_pct", compareQuantiles(0.5), zeroQuantileReason)
	for decile := 1; decile <= 9; decile++ {
		output.AddWithReason(formatDecileField(decile), compareQuantiles(float64(decile)/10), zeroQuantileReason)
	}
	return output, nil
}
