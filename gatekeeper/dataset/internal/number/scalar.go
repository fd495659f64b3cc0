package number

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/parquet-go/bitpack/unsafecast"
)

// Scalar is a fixed-width little-endian numeric type, as stored in Parquet and .npy files.
type Scalar struct {
	Kind  byte // NumPy's type code: 'f', 'i' or 'u'
	Width int
}

// Decode converts len(dst) values from raw, and reports whether every integer is within ±2^53.
func (s Scalar) Decode(dst []float64, raw []byte) (exact bool) {
	raw, exact = raw[:len(dst)*s.Width], true
	switch s {
	case Scalar{'f', 8}:
		copy(unsafecast.Slice[byte](dst), raw) // every supported processor is little-endian
	case Scalar{'i', 8}:
		for i := range dst {
			n := int64(binary.LittleEndian.Uint64(raw[8*i:]))
			if dst[i] = float64(n); n > maxExactInteger || n < -maxExactInteger {
				exact = false
			}
		}
	case Scalar{'f', 4}:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case Scalar{'f', 2}:
		for i := range dst {
			dst[i] = decodeFloat16(binary.LittleEndian.Uint16(raw[2*i:]))
		}
	default:
		for i := range dst {
			n := s.DecodeInteger(raw[s.Width*i:])
			if dst[i] = float64(n); n > maxExactInteger || n < -maxExactInteger || n < 0 && s.Kind == 'u' {
				exact = false
			}
		}
	}
	return exact
}

// DecodeInteger returns the first value in raw. A uint64 above math.MaxInt64 wraps to a negative value.
func (s Scalar) DecodeInteger(raw []byte) int64 {
	var n uint64
	switch s.Width {
	case 8:
		return int64(binary.LittleEndian.Uint64(raw))
	case 4:
		n = uint64(binary.LittleEndian.Uint32(raw))
	case 2:
		n = uint64(binary.LittleEndian.Uint16(raw))
	default:
		n = uint64(raw[0])
	}
	if unusedBits := 64 - 8*s.Width; s.Kind == 'i' {
		return int64(n<<unusedBits) >> unusedBits
	}
	return int64(n)
}

// AppendInteger appends the decimal digits of the first value in raw to text.
func (s Scalar) AppendInteger(text, raw []byte) []byte {
	if s.Kind == 'u' {
		return strconv.AppendUint(text, uint64(s.DecodeInteger(raw)), 10)
	}
	return strconv.AppendInt(text, s.DecodeInteger(raw), 10)
}

func decodeFloat16(encoded uint16) float64 {
	exponent, fraction := int(encoded>>10&31), float64(encoded&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	if encoded>>15 == 1 {
		return -value
	}
	return value
}
