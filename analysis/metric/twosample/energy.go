package twosample

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/internal/distance"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// EnergyDistance is the kind energy_distance.
var EnergyDistance = metric.Kind{
	Name:    "energy_distance",
	Aliases: []string{"mmd"},
	Family:  metric.TwoSample,
	Doc: "Twice the mean distance between the samples, minus the mean distance within each; 0 if they are equal. " +
		"Columns are standardized by the real sample, and a sample of over 2,048 rows is resampled to that size.",
	New: func() metric.Estimator { return &energyDistance{} },
}

type energyDistance struct{}

func (*energyDistance) Plan(m *metric.Metric) (metric.Plan, error) {
	plan, err := metric.PlanSamples(m, "")
	plan.Seeded = true
	return plan, err
}

func (*energyDistance) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	reference, candidate, err := e.LoadBothTables(ctx, e.LoadSample)
	if err != nil {
		return metric.Output{}, err
	}
	points, err := buildPoints(e, reference, candidate, reference)
	if err != nil {
		return metric.Output{}, err
	}
	return metric.NewOutput(distance.ComputeEnergy(points[0], points[1])), nil
}
