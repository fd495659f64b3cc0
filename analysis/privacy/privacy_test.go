package privacy

import (
	"math"
	"slices"
	"testing"
)

func TestQuantilesAreSuppressedBelowRowLimits(t *testing.T) {
	values := make([]float64, 100)
	for i := range values {
		values[i] = float64(i)
	}
	// Value i is at level (i + 0.5) / 100; 20 and 79 are the extremes with 20 rows beyond them.
	weights, nan := slices.Repeat([]float64{1}, 100), math.NaN()
	got := ComputeSuppressedQuantiles(values, weights, 0, 0.204, 0.205, 0.795, 0.796, 1)
	if expected := []float64{nan, nan, 20, 79, nan, nan}; slices.Compare(got, expected) != 0 {
		t.Errorf("got %v, expected %v", got, expected)
	}
	weights[0] = 0
	if got := ComputeSuppressedQuantiles(values, weights, 0.5)[0]; !math.IsNaN(got) {
		t.Errorf("median of 99 rows with weight > 0 = %v, expected NaN", got)
	}
}
