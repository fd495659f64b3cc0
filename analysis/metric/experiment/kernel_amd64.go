package experiment

import "golang.org/x/sys/cpu"

// sumRows requires every element of indices to be a valid index of rows.
func sumRows(rows [][tileWidth]float64, indices []int32, sums *[tileWidth]float64) {
	if cpu.X86.HasAVX2 {
		sumRowsAVX2(rows, indices, sums)
		return
	}
	sumRowsScalar(rows, indices, sums)
}

//go:noescape
func sumRowsAVX2(rows [][tileWidth]float64, indices []int32, sums *[tileWidth]float64)
