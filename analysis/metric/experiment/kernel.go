package experiment

// sumRowsScalar sets sums to the sum of rows[i] for each i in indices. Like sumRowsAVX2,
// it sums the even and odd elements of indices separately, so the results are bit-identical.
func sumRowsScalar(rows [][tileWidth]float64, indices []int32, sums *[tileWidth]float64) {
	*sums = [tileWidth]float64{}
	for parity := range 2 {
		var a, b, c, d, e, f, g, h float64 // an array would not be allocated to registers
		for i := parity; i < len(indices); i += 2 {
			row := &rows[indices[i]]
			a, b, c, d, e, f, g, h = a+row[0], b+row[1], c+row[2], d+row[3], e+row[4], f+row[5], g+row[6], h+row[7]
		}
		for i, sum := range [...]float64{a, b, c, d, e, f, g, h} {
			sums[i] += sum
		}
	}
}
