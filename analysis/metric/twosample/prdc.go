package twosample

import (
	"context"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/internal/distance"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
)

// PRDC is the kind prdc.
var PRDC = metric.Kind{
	Name:   "prdc",
	Family: metric.TwoSample,
	Doc: "Overlap of k-nearest-neighbour balls, on samples prepared as for `energy_distance`. " +
		"`precision` is the fraction of candidate rows inside a real ball and `recall` the reverse; " +
		"`density` is the mean number of real balls that contain a candidate row, divided by `k`; " +
		"`coverage` is the fraction of real balls that contain a candidate row.",
	New: func() metric.Estimator { return &prdc{K: 5} },
}

const (
	// maxNeighbors is the maximum value of k.
	maxNeighbors = 100
	// tieTolerance is the default tolerance of kinds whose value in Python depends on how NumPy's build breaks ties.
	tieTolerance = 0.01
)

type prdc struct {
	K int `json:"k" minimum:"1" doc:"The radius of a point's ball is the distance to its k-th nearest neighbour in the same sample."`
}

func (o *prdc) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := option.ValidateRange("k", o.K, 1, maxNeighbors); err != nil {
		return metric.Plan{}, err
	}
	plan, err := metric.PlanSamples(m, "precision", "recall", "density", "coverage")
	plan.Seeded, plan.Tolerance = true, tieTolerance
	return plan, err
}

func (o *prdc) Estimate(ctx context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	reference, candidate, err := e.LoadBothTables(ctx, e.LoadSample)
	if err != nil {
		return output, err
	}
	if min(len(reference.Rows), len(candidate.Rows)) <= o.K {
		return output, metric.UndefinedError(fmt.Sprintf("k = %d requires at least %d rows in each sample", o.K, o.K+1))
	}
	points, err := buildPoints(e, reference, reference, candidate)
	if err != nil {
		return output, err
	}
	overlap := distance.ComputePRDC(points[0], points[1], o.K)
	output.Add("precision", overlap.Precision)
	output.Add("recall", overlap.Recall)
	output.Add("density", overlap.Density)
	output.Add("coverage", overlap.Coverage)
	return output, nil
}
