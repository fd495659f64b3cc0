package numeric

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"
)

// RoundSignificant rounds x to 12 significant digits. Every value from a gonum distribution goes
// through it, because gonum's last bits vary by CPU.
func RoundSignificant(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64) // FormatFloat's output always parses
	return rounded
}

// NormalCDF returns the standard normal CDF at x, to 12 significant digits.
func NormalCDF(x float64) float64 { return RoundSignificant(distuv.UnitNormal.CDF(x)) }

// BinomialTail returns the probability of at least k successes in n trials with success
// probability p, to 12 significant digits.
func BinomialTail(n, k int, p float64) float64 {
	switch {
	case k <= 0:
		return 1
	case math.IsNaN(p):
		return p
	case k > n:
		return 0
	}
	// distuv.Binomial.Survival computes 1 − CDF, which cancels to 0 for small tails.
	return RoundSignificant(distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1)}.CDF(p))
}
