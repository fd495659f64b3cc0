package numeric

import (
	"math"
	"testing"
)

// The expected values are scipy.stats.norm.cdf(x), formatted with %.11e.
func TestNormalCDFMatchesSciPy(t *testing.T) {
	for x, expected := range map[float64]float64{
		-30:          4.90671392715e-198,
		-8:           6.22096057427e-16,
		-5:           2.86651571879e-07,
		-1.96:        2.49978951482e-02,
		0:            5.00000000000e-01,
		0.5:          6.91462461274e-01,
		3:            9.98650101968e-01,
		9:            1.00000000000e+00,
		math.Inf(-1): 0,
		math.Inf(1):  1,
	} {
		if got := NormalCDF(x); got != expected {
			t.Errorf("NormalCDF(%v) = %v, expected %v", x, got, expected)
		}
	}
}

// The expected values are scipy.stats.binom.sf(k-1, n, p), formatted with %.11e.
func TestBinomialTailMatchesSciPy(t *testing.T) {
	for _, c := range []struct {
		n, k        int
		p, expected float64
	}{
		{20, 16, 0.9, 9.56825504716e-01},
		{20, 20, 0.01, 1.00000000000e-40},
		{1000, 600, 0.5, 1.36423207803e-10},
		{5, 1, 1e-20, 5.00000000000e-20},
		{5, 3, 0, 0.00000000000e+00},
		{5, 5, 1, 1.00000000000e+00},
	} {
		if got := BinomialTail(c.n, c.k, c.p); got != c.expected {
			t.Errorf("BinomialTail(%d, %d, %v) = %v, expected %v", c.n, c.k, c.p, got, c.expected)
		}
	}
}

func TestBinomialTailIsExactForFairCoin(t *testing.T) {
	for k, expected := range []float64{1, 31.0 / 32, 26.0 / 32, 16.0 / 32, 6.0 / 32, 1.0 / 32, 0} {
		if got := BinomialTail(5, k, 0.5); got != expected {
			t.Errorf("at least %d of 5: %v, expected %v", k, got, expected)
		}
	}
}

func TestDistributionsPropagateNaN(t *testing.T) {
	if normal, binomial := NormalCDF(math.NaN()), BinomialTail(5, 3, math.NaN()); !math.IsNaN(normal) || !math.IsNaN(binomial) {
		t.Errorf("NormalCDF = %v and BinomialTail = %v, expected NaN", normal, binomial)
	}
}
