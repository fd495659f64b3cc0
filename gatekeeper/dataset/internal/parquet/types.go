package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// valueType converts a column's physical values to cells.
type valueType struct {
	// decodeNumbers is nil for a text type. It returns false if an integer is inexact as float64,
	// in which case the column must be read as text.
	decodeNumbers func(dst []float64, src values) (exact bool)
	appendText    func(dst, src []byte) []byte
}

// getValueWidth returns the size in bytes of one decoded value, or 0 if it is variable.
func getValueWidth(element *format.SchemaElement) int {
	return map[format.Type]int{
		format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8,
		format.FixedLenByteArray: int(element.TypeLength.V),
	}[element.Type.V]
}

func resolveValueType(element *format.SchemaElement) (result valueType, ok bool) {
	if element.NumChildren.V > 0 || !element.Type.Valid || element.RepetitionType.V == format.Repeated {
		return result, false
	}
	integer := number.Scalar{Kind: 'i', Width: getValueWidth(element)}
	switch logical := getLogicalType(element).(type) {
	case *format.DecimalType:
		return newDecimalType(element.Type.V, integer, int(logical.Scale)), true
	case *format.DateType:
		return newTimeType(func(raw []byte) time.Time { return time.Unix(integer.DecodeInteger(raw)*86400, 0) }), true
	case *format.TimestampType:
		ticksPerSecond := int64(1e9)
		switch logical.Unit.Value.(type) {
		case *format.MilliSeconds:
			ticksPerSecond = 1e3
		case *format.MicroSeconds:
			ticksPerSecond = 1e6
		}
		return newTimeType(func(raw []byte) time.Time {
			ticks := integer.DecodeInteger(raw)
			return time.Unix(ticks/ticksPerSecond, ticks%ticksPerSecond*(1e9/ticksPerSecond))
		}), true
	case *format.Float16Type:
		return newScalarType(number.Scalar{Kind: 'f', Width: 2}), integer.Width == 2
	case *format.UUIDType:
		return valueType{appendText: appendUUID}, true
	case *format.IntType:
		if !logical.IsSigned {
			integer.Kind = 'u'
		}
	}
	switch element.Type.V {
	case format.Boolean, format.Int32, format.Int64:
		return newScalarType(integer), true
	case format.Float, format.Double:
		return newScalarType(number.Scalar{Kind: 'f', Width: integer.Width}), true
	case format.Int96:
		return newTimeType(func(raw []byte) time.Time {
			const julianDayOf1970 = 2440588
			day := int64(binary.LittleEndian.Uint32(raw[8:])) - julianDayOf1970
			return time.Unix(day*86400, int64(binary.LittleEndian.Uint64(raw)))
		}), true
	}
	return valueType{appendText: func(dst, src []byte) []byte { return append(dst, src...) }}, true
}

// getLogicalType returns element's logical type, falling back to the legacy converted type.
func getLogicalType(element *format.SchemaElement) format.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	switch element.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	}
	return nil
}

func newScalarType(s number.Scalar) valueType {
	return valueType{func(dst []float64, src values) bool { return s.Decode(dst, src.data) }, s.AppendInteger}
}

func newTimeType(decode func([]byte) time.Time) valueType {
	return valueType{appendText: func(dst, src []byte) []byte { return number.AppendTime(dst, decode(src)) }}
}

func appendUUID(dst, src []byte) []byte {
	for i, length := range []int{4, 2, 2, 2, 6} {
		if i > 0 {
			dst = append(dst, '-')
		}
		dst, src = hex.AppendEncode(dst, src[:length]), src[length:]
	}
	return dst
}

// newDecimalType converts a decimal through its digits, so that it equals the same number in a CSV file.
func newDecimalType(physical format.Type, integer number.Scalar, scale int) valueType {
	appendDigits := appendTwosComplement
	if physical == format.Int32 || physical == format.Int64 {
		appendDigits = integer.AppendInteger
	}
	return valueType{appendText: appendDigits, decodeNumbers: func(dst []float64, src values) bool {
		var text []byte
		exact := true
		for i := range dst {
			if text = appendDigits(text[:0], src.at(i)); scale != 0 {
				text = strconv.AppendInt(append(text, 'e'), int64(-scale), 10)
			}
			var kind number.Kind
			dst[i], _, kind = number.Scan(text, 0, '.')
			exact = exact && kind == number.Valid
		}
		return exact
	}}
}

// appendTwosComplement appends the digits of a big-endian integer of up to 256 bits, the widest decimal.
func appendTwosComplement(dst, src []byte) []byte {
	if len(src) > 32 {
		panic("decimal exceeds 256 bits")
	}
	value := int64(int8(src[0]))
	for _, b := range src[1:] {
		if value > math.MaxInt64>>8 || value < math.MinInt64>>8 {
			bigValue := new(big.Int).SetBytes(src)
			if value < 0 {
				bigValue.Sub(bigValue, new(big.Int).Lsh(big.NewInt(1), uint(8*len(src))))
			}
			return bigValue.Append(dst, 10)
		}
		value = value<<8 | int64(b)
	}
	return strconv.AppendInt(dst, value, 10)
}
