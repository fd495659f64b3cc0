package stats

import (
	"math"
	"sort"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// Distribution holds weighted values, stably sorted in ascending order.
type Distribution struct {
	// Order holds each value's index in the input.
	Order  []int32
	Values []float64
	// PlottingPositions holds each value's plotting position in [0, 1]: the midpoint of its cumulative weight.
	PlottingPositions []float64

	cumulativeWeights []float64 // inclusive prefix sums of the weights
}

// NewDistribution sorts values, which must be finite.
func NewDistribution(values, weights []float64) *Distribution {
	n := len(values)
	d := &Distribution{numeric.Argsort(values), make([]float64, n), make([]float64, n), make([]float64, n)}
	total := 0.0
	for rank, i := range d.Order {
		total += weights[i]
		d.Values[rank], d.cumulativeWeights[rank], d.PlottingPositions[rank] = values[i], total, total-float64(0.5*weights[i])
	}
	for rank := range d.PlottingPositions {
		d.PlottingPositions[rank] /= total
	}
	return d
}

// Quantiles interpolates linearly between the plotting positions at each of levels, as numpy.interp
// does. With equal weights that is R's type 5.
func (d *Distribution) Quantiles(levels ...float64) []float64 {
	quantiles := make([]float64, len(levels))
	for i, level := range levels {
		above := sort.Search(len(d.PlottingPositions), func(rank int) bool { return d.PlottingPositions[rank] > level })
		below := max(above-1, 0)
		quantiles[i] = d.Values[below]
		if above > 0 && above < len(d.PlottingPositions) {
			slope := (d.Values[above] - d.Values[below]) / (d.PlottingPositions[above] - d.PlottingPositions[below])
			quantiles[i] += float64(slope * (level - d.PlottingPositions[below]))
		}
	}
	return quantiles
}

// ComputeKSDistance returns the Kolmogorov–Smirnov distance: the maximum absolute difference between the empirical CDFs
// of a and b.
func ComputeKSDistance(a, b *Distribution) (maxDifference float64) {
	for i, j := 0, 0; i < len(a.Values) && j < len(b.Values); {
		value := min(a.Values[i], b.Values[j])
		i, j = a.skipEqual(i, value), b.skipEqual(j, value)
		maxDifference = max(maxDifference, math.Abs(a.computeFractionBefore(i)-b.computeFractionBefore(j)))
	}
	return maxDifference
}

func (d *Distribution) skipEqual(rank int, value float64) int {
	for rank < len(d.Values) && d.Values[rank] == value {
		rank++
	}
	return rank
}

func (d *Distribution) computeFractionBefore(rank int) float64 {
	if rank == 0 {
		return 0
	}
	return d.cumulativeWeights[rank-1] / d.cumulativeWeights[len(d.cumulativeWeights)-1]
}
