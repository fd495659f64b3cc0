package numeric

import (
	"math"
	"slices"
)

// Quantile is numpy.quantile with its default method (R's type 7), for a level in [0, 1].
// It is NaN for no values, or if any is NaN.
func Quantile(values []float64, level float64) float64 {
	return ComputeSortedQuantile(Sorted(values), level)
}

// ComputeSortedQuantile is Quantile for values in ascending order, with NaN last.
func ComputeSortedQuantile(sorted []float64, level float64) float64 {
	if len(sorted) == 0 || math.IsNaN(sorted[len(sorted)-1]) {
		return math.NaN()
	}
	return interpolateQuantile(sorted, 0, len(sorted), level)
}

// interpolateQuantile returns the quantile of count values, of which sorted holds those from rank first
// on.
func interpolateQuantile(sorted []float64, first, count int, level float64) float64 {
	position := float64(float64(count-1) * level)
	below := int(position)
	return Lerp(sorted[below-first], sorted[min(below+1, count-1)-first], position-float64(below))
}

// ComputeTailQuantiles returns the quantiles at tail and 1 − tail. If possible, it sorts only the two tails.
func ComputeTailQuantiles(values []float64, tail float64) (low, high float64) {
	const sampleSize = 512
	count := len(values)
	requiredCount := int(float64(count)*tail) + 3
	// Estimate each tail's threshold from a sample, with a safety margin.
	if rank := int(2*tail*sampleSize) + 8; count > 4*sampleSize && rank < sampleSize/4 && !slices.ContainsFunc(values, math.IsNaN) {
		sample := Sorted(values[:sampleSize])
		lowerTail, upperTail := make([]float64, 0, 4*requiredCount), make([]float64, 0, 4*requiredCount)
		for _, value := range values {
			if value <= sample[rank] {
				lowerTail = append(lowerTail, value)
			}
			if value >= sample[sampleSize-1-rank] {
				upperTail = append(upperTail, value)
			}
		}
		if min(len(lowerTail), len(upperTail)) >= requiredCount {
			return interpolateQuantile(Sorted(lowerTail), 0, count, tail), interpolateQuantile(Sorted(upperTail), count-len(upperTail), count, 1-tail)
		}
	}
	sortedValues := Sorted(values)
	return ComputeSortedQuantile(sortedValues, tail), ComputeSortedQuantile(sortedValues, 1-tail)
}

// Lerp interpolates linearly from a to b by fraction, rounding as NumPy's quantiles do.
func Lerp(a, b, fraction float64) float64 {
	if fraction >= 0.5 {
		return b - float64((b-a)*(1-fraction))
	}
	return a + float64((b-a)*fraction)
}
