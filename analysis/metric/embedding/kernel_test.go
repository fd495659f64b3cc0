package embedding

import (
	"math/rand/v2"
	"testing"
)

func TestSumSquaresMatchesScalarKernel(t *testing.T) {
	generator := rand.New(rand.NewPCG(7, 8))
	for n := range 40 {
		a, b := make([]float32, n*laneCount), make([]float32, n*laneCount)
		for i := range a {
			a[i], b[i] = float32(generator.NormFloat64()), float32(generator.ExpFloat64())
		}
		var actual, expected laneSums
		sumSquares32(a, b, &actual)
		sumSquaresScalar(a, b, &expected)
		if actual != expected {
			t.Errorf("%d elements: got %v, expected %v", len(a), actual, expected)
		}
	}
}
