package classification

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Conformal is the kind conformal.
var Conformal = metric.Kind{
	Name:    "conformal",
	Aliases: []string{"prediction_sets"},
	Family:  metric.Prediction,
	Doc: "Split conformal prediction sets. The threshold is the ⌈(n+1)(1−α)⌉-th smallest 1−p(true class) of the n calibration rows, unweighted, " +
		"and a set contains each class whose 1−p is at most the threshold. Over the other rows, `coverage` is the fraction of sets that contain " +
		"the true class, `set_size` their mean size, and `ambiguous` and `empty` the fractions with both classes and with none.",
	New: func() metric.Estimator { return &conformal{Alpha: 0.1} },
}

type conformal struct {
	scoreOptions
	Calibration table.Filter `json:"calibration" doc:"A filter, in the syntax of where, for the rows that determine the threshold. The other rows are scored."`
	Alpha       float64      `json:"alpha" doc:"The target miscoverage rate: the fraction of sets that may exclude the true class."`
}

func (o *conformal) Plan(*metric.Metric) (metric.Plan, error) {
	if len(o.Calibration) == 0 {
		return metric.Plan{}, errors.New("`calibration` is missing; select its rows as in `where`, such as {split: calibration}")
	}
	plan, err := o.planFields("coverage", "set_size", "ambiguous", "empty")
	plan.Columns = append(plan.Columns, metric.NewFrozenColumns(o.Calibration.Columns()...)...)
	return plan, cmp.Or(err, option.ValidateFraction("alpha", o.Alpha))
}

func (o *conformal) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	p, err := o.loadPredictions(e, unitInterval)
	if err != nil {
		return output, err
	}
	roles, err := p.rows.AssignGroups(o.Calibration.Resolve(e.Selected), nil)
	if err != nil {
		return output, err
	}
	threshold, err := o.computeThreshold(p, roles)
	if err != nil {
		return output, err
	}
	var weightSum, covered, ambiguous, empty float64
	for i, role := range roles {
		weight := float64(metric.GetWeight(p.weights, i) * toIndicator(role == table.Unlisted))
		contains0, contains1 := toIndicator(1-(1-p.scores[i]) <= threshold), toIndicator(1-p.scores[i] <= threshold)
		weightSum += weight
		covered += float64(weight * (float64(p.labels[i]*contains1) + float64((1-p.labels[i])*contains0)))
		ambiguous += float64(weight * contains0 * contains1)
		empty += float64(weight * (1 - contains0) * (1 - contains1))
	}
	output.Add("coverage", covered/weightSum)
	output.Add("set_size", 1+(ambiguous-empty)/weightSum)
	output.Add("ambiguous", ambiguous/weightSum)
	output.Add("empty", empty/weightSum)
	return output, metric.ValidateWeightSum(weightSum)
}

// Describe gives no field a perfect score: the target of `coverage` is 1 − alpha, and smaller sets cover less.
func (o *conformal) Describe(field string) (p metric.Properties) {
	if p.Direction = metric.Lower; field == "coverage" {
		p.Direction = metric.Higher
	}
	return p
}

func (o *conformal) Prepare(ctx context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	return metric.PrepareByRepeatingRows(ctx, e, target)
}

// computeThreshold returns the ceil((n+1)(1−α))-th smallest 1 − p(true class) of the n calibration
// rows. roles is 0 for a calibration row and table.Unlisted for a scored row.
func (o *conformal) computeThreshold(p *predictions, roles []int32) (float64, error) {
	calibrationCount := 0
	for _, role := range roles {
		if role != table.Unlisted {
			calibrationCount++
		}
	}
	// roundingFactor prevents Ceil from rounding up a product that is an integer in exact arithmetic, such as 10 × (1 − 0.7).
	const roundingFactor = 1 - 1e-14
	rank := int(math.Ceil(float64(calibrationCount+1) * (1 - o.Alpha) * roundingFactor))
	switch {
	case rank > calibrationCount:
		return 0, metric.UndefinedError(fmt.Sprintf("alpha %v requires at least %.0f calibration rows", o.Alpha, math.Ceil(roundingFactor/o.Alpha)-1))
	case calibrationCount == len(roles):
		return 0, metric.UndefinedError("every row is a calibration row, so none is scored")
	}
	nonconformity, next := make([]float64, calibrationCount+1), 0
	for i, role := range roles {
		nonconformity[next] = 1 - computeClassProbability(p.labels[i], p.scores[i]) // overwritten if row i is a scored row
		next += int(role - table.Unlisted)
	}
	return numeric.SelectByRank(nonconformity[:calibrationCount], rank-1), nil
}
