package numeric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectionMatchesSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 100, 300_000} {
		values := make([]float64, n)
		for i := range values {
			values[i] = math.Round(rng.NormFloat64()*1000) / 1000
		}
		sortedValues := slices.Sorted(slices.Values(values))
		for _, rank := range []int{0, n / 3, n / 2, n - 1} {
			if got := SelectByRank(values, rank); got != sortedValues[rank] {
				t.Errorf("rank %d of %d is %v, expected %v", rank, n, got, sortedValues[rank])
			}
		}
	}
}
