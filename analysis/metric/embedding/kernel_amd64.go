package embedding

import "golang.org/x/sys/cpu"

func sumSquares32(a, b []float32, sums *laneSums) {
	if cpu.X86.HasAVX2 {
		sumSquaresAVX2(a, b[:len(a)], sums)
		return
	}
	sumSquaresScalar(a, b, sums)
}

//go:noescape
func sumSquaresAVX2(a, b []float32, sums *laneSums)
