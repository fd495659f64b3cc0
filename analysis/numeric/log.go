package numeric

import "math"

const (
	smallestNormal = 0x1p-1022
	rootHalfBits   = 0x3fe6a09e667f3bcd
	ln2High        = 6.93147180369123816490e-01
	ln2Low         = 1.90821492927058770002e-10
	logC1          = 6.666666666666735130e-01
	logC2          = 3.999999999940941908e-01
	logC3          = 2.857142874366239149e-01
	logC4          = 2.222219843214978396e-01
	logC5          = 1.818357216161805012e-01
	logC6          = 1.531383769920937332e-01
	logC7          = 1.479819860511658591e-01
)

// Log returns the natural logarithm to within one unit in the last place. Unlike math.Log,
// it is bit-identical on every CPU. The method and coefficients are those of Sun's fdlibm.
func Log(x float64) float64 {
	exponent := int64(0)
	if !(x >= smallestNormal && x <= math.MaxFloat64) {
		if !(x > 0 && x < smallestNormal) {
			return math.Log(x) // infinite or NaN
		}
		x, exponent = x*0x1p54, -54
	}
	// x = 2^k·(1 + f), with 1 + f between √½ and √2.
	raw := int64(math.Float64bits(x))
	binaryExponent := (raw - rootHalfBits) >> 52
	f := math.Float64frombits(uint64(raw-binaryExponent<<52)) - 1
	k := float64(exponent + binaryExponent)

	s := f / (2 + f)
	s2 := s * s
	s4 := s2 * s2
	odd := float64(s2 * (logC1 + float64(s4*(logC3+float64(s4*(logC5+float64(s4*logC7)))))))
	even := float64(s4 * (logC2 + float64(s4*(logC4+float64(s4*logC6)))))
	halfSquare := float64(0.5 * f * f)
	correction := float64(s*(halfSquare+(odd+even))) + float64(k*ln2Low)
	return float64(k*ln2High) - ((halfSquare - correction) - f)
}

// LogSlice sets destination[i] to Log(values[i]), with SIMD if available. The slices may be the same.
func LogSlice(destination, values []float64) {
	destination = destination[:len(values)]
	for i := computeLogVectorized(destination, values); i < len(values); i++ {
		destination[i] = Log(values[i])
	}
}

// Log1p returns log(1 + x) for a finite x above −1, accurately for small x.
func Log1p(x float64) float64 {
	rounded := 1 + x
	return Log(rounded) + (x-(rounded-1))/rounded
}
