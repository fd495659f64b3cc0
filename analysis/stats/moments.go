// Package stats computes weighted descriptive statistics. Callers must ensure that weights are
// non-negative and have a positive sum.
package stats

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// MeanStdDev returns the mean and the standard deviation (population form), summed in
// numpy.average's order: on rounded data the last bit determines which distances tie.
func MeanStdDev(values, weights []float64) (mean, sd float64) {
	total := numeric.Sum(weights)
	mean = numeric.SumChunks(len(values), func(terms []float64, first int) {
		for i := range terms {
			terms[i] = values[first+i] * weights[first+i]
		}
	}) / total
	return mean, math.Sqrt(sumCenteredProducts(values, mean, values, mean, weights) / total)
}

func sumCenteredProducts(x []float64, meanX float64, y []float64, meanY float64, weights []float64) float64 {
	return numeric.SumChunks(len(x), func(terms []float64, first int) {
		x, y, weights := x[first:][:len(terms)], y[first:][:len(terms)], weights[first:][:len(terms)]
		for i := range terms {
			terms[i] = (x[i] - meanX) * (y[i] - meanY) * weights[i]
		}
	})
}

// HasVariation reports whether the values with weight > 0 are not all equal. Testing sd > 0 is not equivalent:
// rounding can make the sd of a constant positive.
func HasVariation(values, weights []float64) bool {
	first := math.NaN()
	for i, x := range values {
		switch {
		case weights[i] == 0:
		case math.IsNaN(first):
			first = x
		case x != first:
			return true
		}
	}
	return false
}

// SkewKurtosis returns the skewness and excess kurtosis (population forms) of non-constant values.
func SkewKurtosis(values, weights []float64) (skew, kurtosis float64) {
	mean, sd := MeanStdDev(values, weights)
	cubes, fourthPowers := make([]float64, len(values)), make([]float64, len(values))
	for i, x := range values {
		z := (x - mean) / sd
		cubes[i] = z * z * z * weights[i]
		fourthPowers[i] = cubes[i] * z
	}
	total := numeric.Sum(weights)
	return numeric.Sum(cubes) / total, numeric.Sum(fourthPowers)/total - 3
}

// Correlation returns the weighted Pearson correlation of x and y, which must both be non-constant.
func Correlation(x, y, weights []float64) float64 {
	meanX, sdX := MeanStdDev(x, weights)
	meanY, sdY := MeanStdDev(y, weights)
	if math.IsInf(sdX*sdY, 0) {
		return math.NaN() // overflow would otherwise yield a correlation of 0
	}
	covariance := sumCenteredProducts(x, meanX, y, meanY, weights) / numeric.Sum(weights)
	return min(max(covariance/(sdX*sdY), -1), 1)
}

// CountWeightedRows returns the number of rows with weight > 0.
func CountWeightedRows(weights []float64) (count int) {
	for _, weight := range weights {
		if weight > 0 {
			count++
		}
	}
	return count
}
