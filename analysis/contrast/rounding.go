package contrast

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
)

// Step is a grid of Multiple × 10^Power.
type Step struct{ Multiple, Power int }

// Steps are three grids, from fine to coarse.
type Steps [3]Step

// SelectSteps returns 100, 1,000 and 5,000 if the median non-zero absolute value has five digits, scaled by
// a power of ten otherwise.
func SelectSteps(values, weights []float64) Steps {
	magnitudes := make([]float64, len(values))
	for row, value := range values {
		magnitudes[row] = math.Abs(value)
	}
	power := 0
	if median := privacy.ComputeSuppressedQuantiles(magnitudes, MaskWeights(weights, isNonZero, values), 0.5)[0]; median > 0 {
		power = numeric.GetDecimalExponent(median)
	}
	return Steps{{1, power - 2}, {1, power - 1}, {5, power - 1}}
}

// Size returns the grid spacing.
func (s Step) Size() float64 { return s.computeGridPoint(1) }

// Round returns the grid point nearest to value, with ties to even, as in NumPy.
func (s Step) Round(value float64) float64 {
	return s.computeGridPoint(math.RoundToEven(value / s.Size()))
}

// computeGridPoint returns count × the spacing. For a negative Power it divides, which yields the
// float64 nearest to the decimal.
func (s Step) computeGridPoint(count float64) float64 {
	if s.Power < 0 {
		return count * float64(s.Multiple) / math.Pow10(-s.Power)
	}
	return count * float64(s.Multiple) * math.Pow10(s.Power)
}
