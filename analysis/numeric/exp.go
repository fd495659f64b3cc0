package numeric

import "math"

// Exp returns eˣ to within 0.51 units in the last place. Unlike math.Exp, it is
// bit-identical on every CPU. The method and coefficients are those of Arm's Optimized
// Routines, which glibc uses, so it rounds as scikit-learn does on Linux.
func Exp(x float64) float64 {
	switch {
	case math.Abs(x) < expFastPathLimit:
		scale, correction := decomposeExp(x)
		return math.FMA(math.Float64frombits(scale), correction, math.Float64frombits(scale))
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	case math.IsNaN(x):
		return x
	}
	// The scale may be out of range, so part of its exponent is applied afterwards.
	scale, correction := decomposeExp(x)
	deferredExponent := int64(math.Copysign(512, x))
	reduced := math.Float64frombits(scale - uint64(deferredExponent<<52))
	return math.Ldexp(math.FMA(reduced, correction, reduced), int(deferredExponent))
}

// ExpSlice sets destination[i] to Exp(values[i]), with SIMD if available. The slices may be the same.
func ExpSlice(destination, values []float64) {
	destination = destination[:len(values)]
	for i := computeExpVectorized(destination, values); i < len(values); i++ {
		destination[i] = Exp(values[i])
	}
}

// expFastPathLimit bounds the arguments for which the scale cannot overflow or underflow.
const expFastPathLimit = 700

const (
	stepsPerUnit     = 0x1.71547652b82fep7 // 128 / ln 2
	stepHigh         = -0x1.62e42fefa0000p-8
	stepLow          = -0x1.cf79abc9e3b39p-47
	roundingConstant = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	expC2            = 0x1.ffffffffffdbdp-2
	expC3            = 0x1.555555555543cp-3
	expC4            = 0x1.55555cf172b91p-5
	expC5            = 0x1.1111167a4d017p-7
)

// decomposeExp factors eˣ as scale·(1 + correction), where scale is the bits of a power of 2^(1/128).
func decomposeExp(x float64) (scale uint64, correction float64) {
	rounded := math.FMA(x, stepsPerUnit, roundingConstant)
	steps, stepBits := rounded-roundingConstant, math.Float64bits(rounded)
	r := math.FMA(steps, stepLow, math.FMA(steps, stepHigh, x))
	power := &powersOfTwo[stepBits%128]
	r2 := float64(r * r)
	correction = math.FMA(r2, math.FMA(r, expC3, expC2), math.Float64frombits(power[0])+r)
	correction = math.FMA(r2*r2, math.FMA(r, expC5, expC4), correction)
	return power[1] + stepBits<<45, correction
}
