package numeric

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTailsEqualQuantiles(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, value := range map[string]func(i int) float64{
		"normal":     func(int) float64 { return rng.NormFloat64() },
		"ties":       func(int) float64 { return float64(rng.IntN(3)) },
		"constant":   func(int) float64 { return 1 },
		"ascending":  func(i int) float64 { return float64(i) },
		"descending": func(i int) float64 { return float64(-i) },
		"a NaN":      func(i int) float64 { return math.Sqrt(math.Abs(float64(i-1000)) - 0.5) },
	} {
		for _, count := range []int{1, 2, 2049, 20_000} {
			values := make([]float64, count)
			for i := range values {
				values[i] = value(i)
			}
			for _, tail := range []float64{0, 1e-9, 0.003125, 0.025, 0.1, 0.49} {
				low, high := ComputeTailQuantiles(values, tail)
				expectedLow, expectedHigh := Quantile(values, tail), Quantile(values, 1-tail)
				if math.Float64bits(low) != math.Float64bits(expectedLow) || math.Float64bits(high) != math.Float64bits(expectedHigh) {
					t.Errorf("%s, %d values, tail %v: got %v and %v, expected %v and %v", name, count, tail, low, high, expectedLow, expectedHigh)
				}
			}
		}
	}
}
