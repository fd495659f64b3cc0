package panel

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// ZeroSpells is the kind zero_spells.
var ZeroSpells = metric.Kind{
	Name:   "zero_spells",
	Family: metric.Panel,
	Doc: "For the view's last value column: `entry_rate` is the one-step probability of a transition from nonzero to zero, `exit_rate` from zero to nonzero, " +
		"and `persistence` from zero to zero. `mean_length` is the mean number of consecutive zeros.",
	New: func() metric.Estimator { return &zeroSpells{} },
}

type zeroSpells struct{}

func (*zeroSpells) Plan(m *metric.Metric) (metric.Plan, error) {
	return planPanel(m, getValueColumn(m.View), 1, "entry_rate", "exit_rate", "persistence", "mean_length")
}

func (*zeroSpells) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	p, values, err := loadValuePairs(e, 1)
	if err != nil {
		return output, err
	}
	const nonzero, zero = 0, 1
	states := make([]int32, len(values))
	for row, x := range values {
		if x == 0 {
			states[row] = zero
		}
	}
	matrix := countTransitions(p, states, 2)
	const noZerosReason = "no pair with weight > 0 starts at zero"
	output.AddWithReason("entry_rate", matrix.computeProbability(nonzero, zero), "no pair with weight > 0 starts at a nonzero value")
	output.AddWithReason("exit_rate", matrix.computeProbability(zero, nonzero), noZerosReason)
	output.AddWithReason("persistence", matrix.computeProbability(zero, zero), noZerosReason)
	output.AddWithReason("mean_length", computeMeanSpellLength(p, values), "no spell of zeros has weight > 0")
	return output, nil
}

// computeMeanSpellLength returns the mean number of zeros at consecutive steps. A spell has the weight of its first row.
func computeMeanSpellLength(p pairs, values []float64) float64 {
	var weightSum, weightedLengthSum, weight float64
	for rows := range p.panel.Units() {
		nextRow := int32(view.NoRow)
		for _, row := range rows {
			if values[row] != 0 {
				continue
			}
			if row != nextRow {
				weight = p.weights[row]
				weightSum += weight
			}
			weightedLengthSum += weight
			nextRow = p.laterRows[row]
		}
	}
	return weightedLengthSum / weightSum
}
