// Package number decodes decimal and fixed-width binary numbers.
package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
)

// maxExactInteger is the magnitude up to which float64 represents every integer.
const maxExactInteger = 1 << 53

// Kind classifies the result of Scan and ParseCell.
type Kind uint8

const (
	// Invalid means that the text is not a number.
	Invalid Kind = iota
	// Valid is a number that can be stored as float64.
	Valid
	// ZeroPaddedInteger has leading zeros. As a number, it could equal a distinct id.
	ZeroPaddedInteger
	// InexactInteger exceeds 2^53. As float64, it could equal a distinct id.
	InexactInteger
)

// Scan parses the decimal number at data[start:], correctly rounded, and returns its end offset.
// If decimalSeparator is 0, no fractional part is accepted.
func Scan(data []byte, start int, decimalSeparator byte) (value float64, end int, kind Kind) {
	digitsStart := start
	if digitsStart < len(data) && (data[digitsStart] == '-' || data[digitsStart] == '+') {
		digitsStart++
	}
	var mantissa uint64
	end = digitsStart
	for ; end < len(data) && data[end]-'0' <= 9; end++ {
		mantissa = mantissa*10 + uint64(data[end]-'0')
	}
	integerEnd, digitCount, exponent := end, end-digitsStart, 0
	if digitsStart == start && 0 < digitCount && digitCount < 16 && end < len(data) && data[end] < '.' && data[end] != decimalSeparator && (digitCount == 1 || data[digitsStart] != '0') {
		return float64(int64(mantissa)), end, Valid // fast path: a small unsigned integer
	}
	if end < len(data) && data[end] == decimalSeparator && decimalSeparator != 0 {
		end++
		if mantissa == 0 && digitCount == 1 {
			for ; end < len(data) && data[end] == '0'; end++ {
				digitCount-- // leading zeros are not significant digits
			}
			digitCount--
		}
		mantissa, end = scanFraction(data, end, mantissa)
		exponent = integerEnd + 1 - end
		digitCount -= exponent
	}
	if integerEnd == digitsStart && exponent == 0 {
		return 0, start, Invalid
	}
	if end < len(data) && data[end]|0x20 == 'e' {
		end, exponent = scanExponent(data, end, exponent)
	}
	value, exact := scaleMantissa(mantissa, exponent)
	if !exact || digitCount > 19 {
		// Only a range error is possible, and then value is the correct infinity.
		value, _ = strconv.ParseFloat(strings.Replace(buffer.AsString(data[digitsStart:end]), ",", ".", 1), 64)
	}
	kind = Valid
	if end == integerEnd && digitCount > 1 {
		if digitCount > 19 || mantissa > maxExactInteger {
			kind = InexactInteger
		} else if data[digitsStart] == '0' {
			kind = ZeroPaddedInteger
		}
	}
	if data[start] == '-' {
		value = -value
	}
	return value, end, kind
}

// scanFraction appends the digits at data[i:] to mantissa, eight at a time if possible.
func scanFraction(data []byte, i int, mantissa uint64) (uint64, int) {
	const ones = 0x0101010101010101
	for ; i+8 <= len(data); i += 8 {
		packed := binary.LittleEndian.Uint64(data[i:]) - '0'*ones
		if (packed|(packed+0x76*ones))&(0x80*ones) != 0 {
			break
		}
		packed = (packed*10 + packed>>8) & 0x00ff00ff00ff00ff
		packed = (packed*100 + packed>>16) & 0x0000ffff0000ffff
		mantissa = mantissa*1e8 + uint64(uint32(packed*10000+packed>>32))
	}
	for ; i < len(data) && data[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(data[i]-'0')
	}
	return mantissa, i
}

// scanExponent adds the exponent suffix at data[start:], such as "e-5", to exponent if it is valid.
func scanExponent(data []byte, start, exponent int) (end, sum int) {
	digitsStart := start + 1
	if digitsStart < len(data) && (data[digitsStart] == '-' || data[digitsStart] == '+') {
		digitsStart++
	}
	magnitude := 0
	for end = digitsStart; end < len(data) && data[end]-'0' <= 9; end++ {
		magnitude = min(magnitude*10+int(data[end]-'0'), 1<<27)
	}
	switch {
	case end == digitsStart:
		return start, exponent
	case data[start+1] == '-':
		return end, exponent - magnitude
	}
	return end, exponent + magnitude
}

var powersOfFive = [...]uint64{
	1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
	1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
	19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
	59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125,
}

// scaleMantissa returns mantissa × 10^exponent, correctly rounded. It supports exponents from -27 to 0.
func scaleMantissa(mantissa uint64, exponent int) (value float64, ok bool) {
	if exponent == 0 || mantissa == 0 {
		return float64(mantissa), true
	}
	if exponent > 0 || -exponent >= len(powersOfFive) {
		return 0, false
	}
	divisor := powersOfFive[-exponent]
	if exponent > -15 && mantissa < maxExactInteger {
		return float64(int64(mantissa)) / float64(int64(divisor<<-exponent)), true // both operands are exact
	}
	// Divide by the power of five to at least 62 bits. A non-zero remainder sets the sticky bit,
	// so the conversion rounds once, correctly; multiplying by the power of two is exact.
	mantissaShift, divisorShift := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= mantissaShift
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<divisorShift)
	binaryExponent := exponent + divisorShift - mantissaShift - 62
	return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023+binaryExponent)<<52), true
}

// ParseCell parses all of cell as a number, a boolean or a missing value.
func ParseCell(cell []byte, decimalSeparator byte) (float64, Kind) {
	if value, end, kind := Scan(cell, 0, decimalSeparator); end == len(cell) && kind != Invalid {
		return value, kind
	}
	var lower [len("-infinity")]byte
	if len(cell) > len(lower) {
		return 0, Invalid
	}
	for i, c := range cell {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	switch string(lower[:len(cell)]) {
	case "true":
		return 1, Valid
	case "false":
		return 0, Valid
	case "inf", "+inf", "infinity", "+infinity":
		return math.Inf(1), Valid
	case "-inf", "-infinity":
		return math.Inf(-1), Valid
	case "", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none":
		return math.NaN(), Valid
	}
	return 0, Invalid
}

// IsNumeric reports whether text is a number with a decimal point or a decimal comma.
func IsNumeric(text string) bool {
	_, end, kind := Scan([]byte(strings.Replace(text, ",", ".", 1)), 0, '.')
	return kind != Invalid && end == len(text)
}
