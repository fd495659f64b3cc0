// Package privacy is the disclosure control for statistics of restricted tables. It suppresses
// any statistic that describes so few rows that it could reveal one.
package privacy

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/stats"
)

const (
	// MinRows is the minimum number of rows that a published statistic describes.
	MinRows = 100
	// MinTailRows is the minimum number of rows below, and also above, a published quantile.
	MinTailRows = 20
)

// ComputeSuppressedQuantiles returns the weighted quantiles at levels over the rows with
// weight > 0. A quantile that violates MinRows or MinTailRows is NaN.
func ComputeSuppressedQuantiles(values, weights []float64, levels ...float64) []float64 {
	var includedValues, includedWeights []float64
	for row, weight := range weights {
		if weight > 0 {
			includedValues, includedWeights = append(includedValues, values[row]), append(includedWeights, weight)
		}
	}
	rowCount := len(includedValues)
	var d *stats.Distribution
	if rowCount >= MinRows {
		d = stats.NewDistribution(includedValues, includedWeights)
	}
	quantiles := make([]float64, len(levels))
	for i, level := range levels {
		quantiles[i] = math.NaN()
		if d != nil && d.PlottingPositions[MinTailRows] <= level && level <= d.PlottingPositions[rowCount-1-MinTailRows] {
			quantiles[i] = d.Quantiles(level)[0]
		}
	}
	return quantiles
}
