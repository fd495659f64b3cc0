package contrast

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
)

// Column is the comparison of one column. All fractions except Zeros exclude zero values, so that a
// different number of zeros is not also reported as a different shape.
type Column struct {
	Zeros Difference
	// Level is the fraction above the real median.
	Level Difference
	// Lower and Upper are the fractions beyond the real 5% or 1% tail quantile, whichever differs more.
	Lower, Upper Difference
	// Steps are the rounding grids. NonInteger and Multiples, one per step, measure heaping.
	Steps      Steps
	NonInteger Difference
	Multiples  [len(Steps{})]Difference
}

// CompareColumn compares the column at index, and measures its heaping at steps.
func CompareColumn(actual, candidate *Sample, index int, steps Steps) Column {
	x, y := actual.Columns[index], candidate.Columns[index]
	xWeights, yWeights := MaskWeights(actual.Weights, isNonZero, x), MaskWeights(candidate.Weights, isNonZero, y)
	compareFraction := func(predicate func(float64) bool) Difference {
		return Difference{actual.EstimateFraction(x, xWeights, predicate), candidate.EstimateFraction(y, yWeights, predicate)}
	}
	compareAbove := func(threshold float64) Difference {
		return compareFraction(func(v float64) bool { return v > threshold })
	}
	compareBelow := func(threshold float64) Difference {
		return compareFraction(func(v float64) bool { return v < threshold })
	}
	isZero := func(v float64) bool { return v == 0 }
	quantiles := privacy.ComputeSuppressedQuantiles(x, xWeights, 0.01, 0.05, 0.5, 0.95, 0.99)
	c := Column{
		Zeros: Difference{actual.EstimateFraction(x, actual.Weights, isZero), candidate.EstimateFraction(y, candidate.Weights, isZero)},
		Level: compareAbove(quantiles[2]), Lower: SelectMostSignificant(compareBelow(quantiles[1]), compareBelow(quantiles[0])), Upper: SelectMostSignificant(compareAbove(quantiles[3]), compareAbove(quantiles[4])),
		Steps: steps, NonInteger: compareFraction(func(v float64) bool { return v != math.Trunc(v) }),
	}
	for i, step := range steps {
		// The tolerance accepts a multiple of step that was stored as float32.
		c.Multiples[i] = compareFraction(func(v float64) bool { return math.Abs(v-step.Round(v)) <= 1e-7*math.Abs(v) })
	}
	return c
}

// SelectMostSignificant returns the first of gaps with the largest absolute z-score.
func SelectMostSignificant(gaps ...Difference) Difference {
	return slices.MaxFunc(gaps, func(a, b Difference) int { return cmp.Compare(math.Abs(a.ZScore()), math.Abs(b.ZScore())) })
}

// ComputeDistinctFraction returns the expected fraction of distinct values among sampleSize of values, drawn
// without replacement (Hurlbert's rarefaction). The fraction falls with the sample size.
func ComputeDistinctFraction(values []float64, sampleSize int) float64 {
	sortedValues, distinctCount := numeric.Sorted(values), 0.0
	for start, end := 0, 0; start < len(sortedValues); start = end {
		absentProbability := 1.0
		for ; end == start || end < len(sortedValues) && sortedValues[end] == sortedValues[start]; end++ {
			remainingCount := len(sortedValues) - (end - start)
			absentProbability = float64(absentProbability * (float64(max(remainingCount-sampleSize, 0)) / float64(remainingCount)))
		}
		distinctCount += 1 - absentProbability
	}
	return distinctCount / float64(sampleSize)
}
