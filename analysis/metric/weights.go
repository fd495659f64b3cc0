package metric

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// MaxMagnitude bounds values and weight sums so that sums of squares cannot overflow.
const MaxMagnitude = 1e150

// ErrOverflow reports values that reach MaxMagnitude.
const ErrOverflow = UndefinedError("the values are too large: a sum of their squares could overflow")

const errZeroWeightSum = UndefinedError("the weights sum to zero")

// ValidateWeightSum returns an UndefinedError if weightSum is zero or infinite.
// Dividing by an infinite sum would make every loss 0.
func ValidateWeightSum(weightSum float64) error {
	switch {
	case weightSum == 0:
		return errZeroWeightSum
	case math.IsInf(weightSum, 0):
		return UndefinedError("the sum of the weights overflows; scale them down")
	}
	return nil
}

// ValidateWeights returns an UndefinedError unless the sum of weights is from 1/MaxMagnitude to MaxMagnitude.
func ValidateWeights(weights []float64) error {
	switch weightSum := numeric.Sum(weights); {
	case weightSum == 0:
		return errZeroWeightSum
	case weightSum > MaxMagnitude || weightSum < 1/MaxMagnitude:
		return UndefinedError("the sum of the weights is outside the range 1e-150 to 1e150; rescale them")
	}
	return nil
}

// ValidateOptionalWeights is like ValidateWeights, but accepts nil, which means equal weights.
func ValidateOptionalWeights(weights []float64) error {
	if weights == nil {
		return nil
	}
	return ValidateWeights(weights)
}

// ComputeMean returns the mean of term(0) … term(count-1), weighted unless weights is nil.
// It sums in blocks, which limits the rounding error without storing the terms.
func ComputeMean(count int, weights []float64, term func(i int) float64) (float64, error) {
	const blockSize = 4096
	var sum, weightSum float64
	for start := 0; start < count; start += blockSize {
		var blockSum, blockWeightSum float64
		for i := start; i < min(start+blockSize, count); i++ {
			weight := GetWeight(weights, i)
			blockSum += float64(weight * term(i))
			blockWeightSum += weight
		}
		sum += blockSum
		weightSum += blockWeightSum
	}
	return sum / weightSum, ValidateWeightSum(weightSum)
}

// GetWeight returns weights[i], or 1 if weights is nil.
func GetWeight(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}
