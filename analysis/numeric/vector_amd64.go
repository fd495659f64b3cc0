package numeric

import (
	"math"

	"golang.org/x/sys/cpu"
)

// computeExpVectorized processes the longest prefix of values that SIMD supports, and returns its
// length.
func computeExpVectorized(destination, values []float64) (done int) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return 0
	}
	return expAVX2(destination, values, &expConstants, &powersOfTwo)
}

var expConstants = [...]float64{expFastPathLimit, stepsPerUnit, roundingConstant, stepHigh, stepLow, expC2, expC3, expC4, expC5}

// expAVX2 is Exp on full vectors, until one contains a value outside expFastPathLimit.
//
//go:noescape
func expAVX2(destination, values []float64, constants *[9]float64, powers *[128][2]uint64) int

// computeLogVectorized processes the longest prefix of values that SIMD supports, and returns its
// length.
func computeLogVectorized(destination, values []float64) (done int) {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return logAVX2(destination, values, &logConstants)
}

var logConstants = [...]float64{
	smallestNormal, math.MaxFloat64, math.Sqrt2 / 2, 1, 0.5, ln2High, ln2Low,
	logC1, logC2, logC3, logC4, logC5, logC6, logC7,
}

// logAVX2 is Log on full vectors, until one contains a value that is not a positive normal number.
//
//go:noescape
func logAVX2(destination, values []float64, constants *[14]float64) int
