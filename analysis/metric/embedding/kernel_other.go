//go:build !amd64

package embedding

func sumSquares32(a, b []float32, sums *laneSums) { sumSquaresScalar(a, b, sums) }
