package experiment

import (
	"math/rand/v2"
	"testing"
)

func TestSumRowsMatchesScalarKernel(t *testing.T) {
	generator := rand.New(rand.NewPCG(7, 8))
	for rowCount := range 40 {
		rows, indices := make([][tileWidth]float64, rowCount), make([]int32, rowCount)
		for i := range rows {
			indices[i] = generator.Int32N(int32(rowCount))
			for j := range rows[i] {
				rows[i][j] = generator.NormFloat64()
			}
		}
		var actual, expected [tileWidth]float64
		sumRows(rows, indices, &actual)
		sumRowsScalar(rows, indices, &expected)
		if actual != expected {
			t.Errorf("%d rows: got %v, expected %v", rowCount, actual, expected)
		}
	}
}
