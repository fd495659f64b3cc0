package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// generateSample draws n skewed values with ties, and weights of which every seventh is 0.
func generateSample(rng *rand.Rand, n int) (values, weights []float64) {
	for i := range n {
		values = append(values, math.Round(20*rng.ExpFloat64())/4)
		weights = append(weights, float64((i+1)%7)*rng.Float64())
	}
	return values, weights
}

func assertClose(t *testing.T, name string, got, expected float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= 1e-12*max(1, math.Abs(expected))) {
		t.Errorf("%s = %v, expected %v", name, got, expected)
	}
}

func TestStatisticsMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{5, 100, 3000} {
		x, weights := generateSample(rng, n)
		y, yWeights := generateSample(rng, n)

		mean, sd := MeanStdDev(x, weights)
		expectedMean, expectedSD := stat.PopMeanStdDev(x, weights)
		assertClose(t, "mean", mean, expectedMean)
		assertClose(t, "sd", sd, expectedSD)

		// stat.Skew and stat.ExKurtosis are the sample forms, so use the central moments.
		skew, kurtosis := SkewKurtosis(x, weights)
		assertClose(t, "skewness", skew, stat.Moment(3, x, weights)/(expectedSD*expectedSD*expectedSD))
		assertClose(t, "kurtosis", kurtosis, stat.Moment(4, x, weights)/math.Pow(expectedSD, 4)-3)
		assertClose(t, "correlation", Correlation(x, y, weights), stat.Correlation(x, y, weights))

		y, yWeights = y[:n-2], yWeights[:n-2]
		distance := ComputeKSDistance(NewDistribution(x, weights), NewDistribution(y, yWeights))
		stat.SortWeighted(x, weights)
		stat.SortWeighted(y, yWeights)
		assertClose(t, "KS distance", distance, stat.KolmogorovSmirnov(x, weights, y, yWeights))
	}
}

// gonum has no type 5 quantile. The expected values are from numpy.quantile(method="hazen") for
// equal weights, and from numpy.interp over (cumsum(w) - w/2) / sum(w) for unequal weights.
func TestQuantilesMatchNumPy(t *testing.T) {
	values, levels := []float64{7, 1, 10, 3}, []float64{0, 0.25, 0.5, 0.8, 1}
	for _, c := range []struct{ weights, expected []float64 }{
		{[]float64{1, 1, 1, 1}, []float64{1, 2, 5, 9.1, 10}},
		{[]float64{4, 1, 2, 3}, []float64{1, 3, 3 + 20.0/7, 9, 10}},
	} {
		for i, got := range NewDistribution(values, c.weights).Quantiles(levels...) {
			assertClose(t, "quantile", got, c.expected[i])
		}
	}
	if !slices.Equal(values, []float64{7, 1, 10, 3}) {
		t.Errorf("values were modified to %v", values)
	}
}

func TestZeroWeightRowsAreIgnored(t *testing.T) {
	values := []float64{5, 0.1, 0.1}
	if HasVariation(values, []float64{0, 1, 2}) || !HasVariation(values, []float64{1, 0, 2}) {
		t.Error("expected variation only if the first row has weight > 0")
	}
	if got := CountWeightedRows([]float64{0, 1, 2}); got != 2 {
		t.Errorf("row count = %d, expected 2", got)
	}
}

func TestCorrelationIsNaNOnOverflow(t *testing.T) {
	if got := Correlation([]float64{-1e200, 0, 1e200}, []float64{1, 2, 3}, []float64{1, 1, 1}); !math.IsNaN(got) {
		t.Errorf("Correlation = %v, expected NaN", got)
	}
}
