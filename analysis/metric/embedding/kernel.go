package embedding

const laneCount = 4

// laneSums contains the sums of a², b² and (a−b)². Lane i sums the elements whose index modulo laneCount is i.
type laneSums [3][laneCount]float64

// sumSquaresScalar requires a and b to have the same length, a multiple of laneCount.
// It adds in the same order as sumSquaresAVX2, so the results are bit-identical.
func sumSquaresScalar[T float32 | float64](a, b []T, sums *laneSums) {
	b = b[:len(a)]
	for lane := range laneCount {
		var sumA, sumB, sumDifference float64
		for i := lane; i < len(a); i += laneCount {
			x, y := float64(a[i]), float64(b[i])
			sumA += float64(x * x)
			sumB += float64(y * y)
			sumDifference += float64((x - y) * (x - y))
		}
		sums[0][lane], sums[1][lane], sums[2][lane] = sumA, sumB, sumDifference
	}
}
