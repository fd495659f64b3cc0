package boost

import "golang.org/x/sys/cpu"

// Each function here uses AVX2 if available, and is bit-identical to its scalar counterpart.

func hasVectorSupport() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT }

func computeGradients(gradients []gradient, logOdds, odds, signedWeights []float64) {
	done := 0
	if hasVectorSupport() {
		done = computeGradientsAVX2(gradients, logOdds, odds, signedWeights)
	}
	computeGradientsScalar(gradients[done:], logOdds[done:], odds[done:], signedWeights[done:])
}

func addRows(h histogram, width int, group []binOffsets, gradients []gradient, rows []int32) {
	if hasVectorSupport() {
		addRowsAVX2(h, width, group, gradients, rows)
	} else {
		addRowsScalar(h, width, group, gradients, rows)
	}
}

func subtractHistogram(h, part histogram) {
	if hasVectorSupport() {
		subtractHistogramAVX2(h, part)
	} else {
		subtractHistogramScalar(h, part)
	}
}

func findBestBin(bins histogram, total *gradientSums, loss float64) (gain float64, bin int) {
	if hasVectorSupport() {
		return findBestBinAVX2(bins, total, loss)
	}
	return findBestBinScalar(bins, total, loss)
}

func moveRows(bitmap []uint64, rowLeaves, bins []uint8, m rowMove) {
	if hasVectorSupport() {
		// AVX2 compares signed bytes; flipping both top bits preserves the unsigned order.
		m.flip, m.threshold = m.flip^0x80, m.threshold^0x80
		moveRowsAVX2(bitmap, rowLeaves, bins, m)
	} else {
		moveRowsScalar(bitmap, rowLeaves, bins, m)
	}
}

func listSetBits(rows []int32, bitmap []uint64) {
	if hasVectorSupport() {
		listSetBitsAVX2(rows, bitmap)
	} else {
		listSetBitsScalar(rows, bitmap)
	}
}

// computeGradientsAVX2 processes full vectors until a value reaches saturationLogOdds, and returns the
// number of rows processed.
//
//go:noescape
func computeGradientsAVX2(gradients []gradient, logOdds, odds, signedWeights []float64) int

// addRowsAVX2 requires len(rows) > 0.
//
//go:noescape
func addRowsAVX2(h histogram, width int, group []binOffsets, gradients []gradient, rows []int32)

// subtractHistogramAVX2 requires len(h) to be a positive multiple of 4.
//
//go:noescape
func subtractHistogramAVX2(h, part histogram)

// findBestBinAVX2 requires len(bins) to be a positive multiple of 4.
//
//go:noescape
func findBestBinAVX2(bins histogram, total *gradientSums, loss float64) (gain float64, bin int)

// moveRowsAVX2 requires len(bitmap) > 0.
//
//go:noescape
func moveRowsAVX2(bitmap []uint64, rowLeaves, bins []uint8, m rowMove)

// listSetBitsAVX2 requires len(bitmap) > 0.
//
//go:noescape
func listSetBitsAVX2(rows []int32, bitmap []uint64)
