package panel

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Mobility is the kind mobility.
var Mobility = metric.Kind{
	Name:   "mobility",
	Family: metric.Panel,
	Doc: "Transitions between quantile bins of the view's last value column. `probability` is that of each `destination` given the `origin`; " +
		"`diagonal` is the probability of remaining in a bin, averaged over the origins that occur.",
	New: func() metric.Estimator { return &mobility{Bins: 5, Lag: 1} },
}

type mobility struct {
	Bins int `json:"bins" minimum:"1" doc:"The number of bins of equal weight for each period's positive values. They are states 1 and up; state 0 contains the other values."`
	matrixOptions
}

func (o *mobility) listStates() (states table.Values) {
	for bin := range o.Bins + 1 {
		states = append(states, table.Number(float64(bin)))
	}
	return states
}

func (o *mobility) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := option.ValidateRange("bins", o.Bins, 1, maxStates-1); err != nil {
		return metric.Plan{}, err
	}
	plan, err := planPanel(m, getValueColumn(m.View), o.Lag, "diagonal")
	field, fieldErr := o.planProbabilityField(o.listStates())
	plan.Fields = append(plan.Fields, field)
	return plan, cmp.Or(err, fieldErr)
}

func (o *mobility) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	p, values, err := loadValuePairs(e, o.Lag)
	if err != nil {
		return output, err
	}
	bins, err := o.assignBins(p, values)
	if err != nil {
		return output, err
	}
	matrix := countTransitions(p, bins, o.Bins+1)
	var diagonalSum, originCount float64
	for bin, originSum := range matrix.originSums {
		if originSum > 0 {
			diagonalSum += matrix.computeProbability(bin, bin)
			originCount++
		}
	}
	output.AddWithReason("diagonal", diagonalSum/originCount, "no pair has weight > 0")
	o.addProbabilities(&output, o.listStates(), matrix)
	return output, nil
}

// assignBins returns each row's bin. It ranks the positive values within each period, ties in row order.
func (o *mobility) assignBins(p pairs, values []float64) ([]int32, error) {
	bins := make([]int32, len(values))
	for rows := range p.panel.ByPeriod() {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return values[row] <= 0 })
		weights := table.TakeRows(p.weights, rows)
		if len(rows) > 0 && metric.ValidateWeights(weights) != nil {
			return nil, metric.UndefinedError("the weights of one period's positive values sum to zero or are out of range, so the values cannot be ranked")
		}
		sortedDistribution := stats.NewDistribution(table.TakeRows(values, rows), weights)
		for rank, level := range sortedDistribution.PlottingPositions {
			bins[rows[sortedDistribution.Order[rank]]] = int32(min(int(level*float64(o.Bins))+1, o.Bins))
		}
	}
	return bins, nil
}
