// Package contrast measures how two samples differ: in one column's zeros, level, tails or rounding, or
// in the correlation of two columns. Its standard errors are clustered by unit.
package contrast

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
)

// Sample holds the weighted rows of one sample.
type Sample struct {
	Columns [][]float64
	Weights []float64
	// Units holds each row's unit index, from 0 to UnitCount−1.
	Units     []int32
	UnitCount int
}

// Estimate is a statistic with its standard error. Value is NaN if it is undefined.
type Estimate struct{ Value, SE float64 }

// Difference holds the estimates of one statistic in both samples.
type Difference struct{ Real, Candidate Estimate }

// AbsoluteValue returns the absolute difference of the two values.
func (g Difference) AbsoluteValue() float64 { return math.Abs(g.Candidate.Value - g.Real.Value) }

// ZScore returns Candidate − Real in standard errors, or 0 if either is undefined.
func (g Difference) ZScore() float64 {
	variance := float64(g.Real.SE*g.Real.SE) + float64(g.Candidate.SE*g.Candidate.SE)
	if z := (g.Candidate.Value - g.Real.Value) / math.Sqrt(variance); !math.IsNaN(z) {
		return z
	}
	return 0
}

// EstimateFraction returns the weighted fraction of values that satisfy predicate. It is undefined for fewer than
// privacy.MinRows rows.
func (s *Sample) EstimateFraction(values, weights []float64, predicate func(float64) bool) Estimate {
	if stats.CountWeightedRows(weights) < privacy.MinRows {
		return Estimate{Value: math.NaN()}
	}
	indicators := make([]float64, len(values))
	for row, value := range values {
		if predicate(value) {
			indicators[row] = 1
		}
	}
	fraction, _ := stats.MeanStdDev(indicators, weights)
	return Estimate{fraction, s.computeStandardError(weights, func(row int) float64 { return indicators[row] - fraction })}
}

// EstimateCorrelation returns Pearson's r. It is undefined for fewer than privacy.MinRows rows, or if x or y is
// constant.
func (s *Sample) EstimateCorrelation(x, y, weights []float64) Estimate {
	if stats.CountWeightedRows(weights) < privacy.MinRows || !stats.HasVariation(x, weights) || !stats.HasVariation(y, weights) {
		return Estimate{Value: math.NaN()}
	}
	meanX, sdX := stats.MeanStdDev(x, weights)
	meanY, sdY := stats.MeanStdDev(y, weights)
	r := stats.Correlation(x, y, weights)
	return Estimate{r, s.computeStandardError(weights, func(row int) float64 {
		a, b := (x[row]-meanX)/sdX, (y[row]-meanY)/sdY
		return float64(a*b) - float64(r/2*(float64(a*a)+float64(b*b)))
	})}
}

// computeStandardError returns the root sum of squares of each unit's weighted influence. It is at least
// 1/UnitCount, since observing no case does not prove a probability of 0.
func (s *Sample) computeStandardError(weights []float64, influence func(row int) float64) float64 {
	total, byUnit := numeric.Sum(weights), make([]float64, s.UnitCount)
	for row, weight := range weights {
		byUnit[s.Units[row]] += float64(weight / total * influence(row))
	}
	for unit, sum := range byUnit {
		byUnit[unit] = sum * sum
	}
	return max(math.Sqrt(numeric.Sum(byUnit)), 1/float64(s.UnitCount))
}

// MaskWeights returns a copy of weights with 0 for each row where any of columns fails predicate.
func MaskWeights(weights []float64, predicate func(float64) bool, columns ...[]float64) []float64 {
	maskedValues := make([]float64, len(weights))
	copy(maskedValues, weights)
	for _, column := range columns {
		for row, value := range column {
			if !predicate(value) {
				maskedValues[row] = 0
			}
		}
	}
	return maskedValues
}

func isNonZero(x float64) bool { return x != 0 }

// computeRanks returns, for each value, the fraction of the weight below it plus half of the fraction
// tied with it.
func computeRanks(values, weights []float64) []float64 {
	order, rankedValues, total := numeric.Argsort(values), make([]float64, len(values)), numeric.Sum(weights)
	below := 0.0
	for start, end := 0, 0; start < len(order); start = end {
		tied := 0.0
		for ; end < len(order) && values[order[end]] == values[order[start]]; end++ {
			tied += weights[order[end]] / total
		}
		for _, row := range order[start:end] {
			rankedValues[row] = below + tied/2
		}
		below += tied
	}
	return rankedValues
}
