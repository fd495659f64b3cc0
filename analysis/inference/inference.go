// Package inference computes confidence intervals and paired tests. testdata/oracle/inference.py defines the arithmetic.
//
// alpha is always the two-sided error rate. A result that the data do not determine, such as the standard error of one value, is NaN.
package inference

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// Estimate is a value with its standard error and confidence limits. PValue is two-sided, for a true value of 0.
type Estimate struct{ Value, SE, Low, High, PValue float64 }

// Comparison is the paired difference candidate − baseline.
type Comparison struct {
	Estimate
	Candidate float64
	// Baseline is the baseline's own interval, by the same method.
	Baseline Estimate
}

// IsSignificant reports whether PValue is at most alpha, or the change exceeds the width of the baseline's
// interval. The second test detects a regression in which one extreme prediction inflates SE.
func (c Comparison) IsSignificant(alpha float64) bool {
	return c.PValue <= alpha || math.Abs(c.Value) > c.Baseline.High-c.Baseline.Low
}

// ComputeMDE returns the minimum detectable effect at 80% power.
func ComputeMDE(se, alpha float64) float64 {
	return (computeCriticalValue(distuv.UnitNormal, alpha) + numeric.RoundSignificant(distuv.UnitNormal.Quantile(0.8))) * se
}

// symmetricDistribution is symmetric about 0. Only its lower tail is evaluated, because 1 − CDF cancels in the upper one.
type symmetricDistribution interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

func computeCriticalValue(d symmetricDistribution, alpha float64) float64 {
	return numeric.RoundSignificant(-d.Quantile(alpha / 2))
}

func summarize(value, se float64, d symmetricDistribution, alpha float64) Estimate {
	nan := math.NaN()
	if math.IsNaN(value-value) || math.IsNaN(se-se) { // either is infinite or NaN
		return Estimate{value, nan, nan, nan, nan}
	}
	halfWidth, pValue := float64(computeCriticalValue(d, alpha)*se), 0.0
	switch {
	case value == 0:
		pValue = 1
	case se > 0:
		pValue = numeric.RoundSignificant(2 * d.CDF(-math.Abs(value)/se))
	}
	return Estimate{value, se, value - halfWidth, value + halfWidth, pValue}
}

func subtractValues(a, b []float64) []float64 {
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	return differences
}
