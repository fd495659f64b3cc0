package classification

import (
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// ECE is the kind ece.
var ECE = metric.Kind{
	Name:    "ece",
	Aliases: []string{"calibration", "calibration_error", "expected_calibration_error"},
	Family:  metric.Prediction,
	Doc:     "The expected calibration error: Σ s·|p−y| over bins with weight fraction s, mean score p and event rate y.",
	New:     func() metric.Estimator { return &ece{Bins: defaultBinCount} },
}

type ece struct{ binOptions }

func (o *ece) Plan(*metric.Metric) (metric.Plan, error) { return o.planFields("") }

func (o *ece) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	c, err := o.loadCalibration(e)
	if err != nil {
		return metric.Output{}, err
	}
	output := metric.NewOutput(computeECE(c))
	output.Series = c.buildReliabilityDiagram()
	return output, nil
}

func (o *ece) Describe(string) metric.Properties { return metric.Properties{Scale: metric.LossScale} }

func (o *ece) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return o.prepareFromCalibration(e, computeECE)
}

func computeECE(c calibration) float64 {
	return c.sumBins(func(b bin) float64 { return math.Abs(b.meanScore - b.eventRate) })
}
