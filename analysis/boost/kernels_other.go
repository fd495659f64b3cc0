//go:build !amd64

package boost

func computeGradients(gradients []gradient, logOdds, odds, signedWeights []float64) {
	computeGradientsScalar(gradients, logOdds, odds, signedWeights)
}

func addRows(h histogram, width int, group []binOffsets, gradients []gradient, rows []int32) {
	addRowsScalar(h, width, group, gradients, rows)
}

func subtractHistogram(h, part histogram) { subtractHistogramScalar(h, part) }

func findBestBin(bins histogram, total *gradientSums, loss float64) (gain float64, bin int) {
	return findBestBinScalar(bins, total, loss)
}

func moveRows(bitmap []uint64, rowLeaves, bins []uint8, m rowMove) {
	moveRowsScalar(bitmap, rowLeaves, bins, m)
}

func listSetBits(rows []int32, bitmap []uint64) { listSetBitsScalar(rows, bitmap) }
