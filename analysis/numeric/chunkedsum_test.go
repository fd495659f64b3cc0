package numeric

import (
	"math"
	"testing"
)

func TestChunkedSumIsBitIdenticalToSum(t *testing.T) {
	values := make([]float64, 9001)
	for i := range values {
		values[i] = math.Sin(float64(i)) * float64(i%97)
	}
	for _, n := range []int{0, 1, 511, 512, 513, 1030, 9001} {
		got := SumChunks(n, func(terms []float64, first int) { copy(terms, values[first:]) })
		if expected := Sum(values[:n]); got != expected {
			t.Errorf("%d terms: %v, expected %v", n, got, expected)
		}
	}
}
