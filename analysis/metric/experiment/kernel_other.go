//go:build !amd64

package experiment

func sumRows(rows [][tileWidth]float64, indices []int32, sums *[tileWidth]float64) {
	sumRowsScalar(rows, indices, sums)
}
