package arrow

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// values converts the elements of one array to cells.
type values struct {
	// decodeNumbers is nil for a text type. It returns false if an integer is inexact as float64.
	decodeNumbers func(dst []float64, first int) (exact bool)
	appendText    func(dst []byte, i int) []byte
}

func resolveValues(elements arrow.Array) (result values, ok bool) {
	switch elements := elements.(type) {
	case *array.Null:
		return newNumberValues(func(int) float64 { return math.NaN() }), true
	case *array.Boolean:
		return newNumberValues(func(i int) float64 {
			if elements.Value(i) {
				return 1
			}
			return 0
		}), true
	case *array.Timestamp:
		unit := elements.DataType().(*arrow.TimestampType).Unit
		return values{appendText: func(dst []byte, i int) []byte { return number.AppendTime(dst, elements.Value(i).ToTime(unit)) }}, true
	case *array.Date32:
		return values{appendText: func(dst []byte, i int) []byte { return number.AppendTime(dst, elements.Value(i).ToTime()) }}, true
	case *array.Date64:
		return values{appendText: func(dst []byte, i int) []byte { return number.AppendTime(dst, elements.Value(i).ToTime()) }}, true
	case *array.Decimal128:
		return newDecimalValues(elements, func(i int) *big.Int { return elements.Value(i).BigInt() }), true
	case *array.Decimal256:
		return newDecimalValues(elements, func(i int) *big.Int { return elements.Value(i).BigInt() }), true
	case interface{ Value(i int) string }:
		return values{appendText: func(dst []byte, i int) []byte { return append(dst, elements.Value(i)...) }}, true
	case interface{ Value(i int) []byte }:
		return values{appendText: func(dst []byte, i int) []byte { return append(dst, elements.Value(i)...) }}, true
	}
	var scalar number.Scalar
	switch id := elements.DataType().ID(); {
	case arrow.IsFloating(id) || id == arrow.FLOAT16:
		scalar.Kind = 'f'
	case arrow.IsUnsignedInteger(id):
		scalar.Kind = 'u'
	case arrow.IsInteger(id) || id == arrow.DURATION:
		scalar.Kind = 'i'
	default:
		return values{}, false
	}
	scalar.Width = elements.DataType().(arrow.FixedWidthDataType).Bytes()
	var raw []byte
	if elements.Len() > 0 {
		raw = elements.Data().Buffers()[1].Bytes()[elements.Data().Offset()*scalar.Width:][:elements.Len()*scalar.Width]
	}
	return values{
		func(dst []float64, first int) bool { return scalar.Decode(dst, raw[first*scalar.Width:]) },
		func(dst []byte, i int) []byte { return scalar.AppendInteger(dst, raw[i*scalar.Width:]) },
	}, true
}

func newNumberValues(getNumber func(i int) float64) values {
	return values{decodeNumbers: func(dst []float64, first int) bool {
		for i := range dst {
			dst[i] = getNumber(first + i)
		}
		return true
	}}
}

// newDecimalValues converts a decimal through its digits, so that it equals the same number in a CSV file.
func newDecimalValues(elements arrow.Array, getDigits func(i int) *big.Int) values {
	scale := elements.DataType().(arrow.DecimalType).GetScale()
	appendText := func(dst []byte, i int) []byte {
		if dst = getDigits(i).Append(dst, 10); scale != 0 {
			dst = strconv.AppendInt(append(dst, 'e'), -int64(scale), 10)
		}
		return dst
	}
	return values{func(dst []float64, first int) bool {
		exact := true
		for i := range dst {
			var kind number.Kind
			dst[i], _, kind = number.Scan(appendText(nil, first+i), 0, '.')
			exact = exact && kind == number.Valid
		}
		return exact
	}, appendText}
}

// appender appends the cells of record batches to builders.
type appender struct {
	text []byte
	// remainingTextBytes limits the work on strings, which dictionaries and views can repeat without bound.
	remainingTextBytes int64
}

// appendCells appends rowCount cells of the field of elements that indexes lead to.
func (a *appender) appendCells(builder *column.Builder, elements arrow.Array, indexes []int, rowCount int) error {
	var nullable []arrow.Array
	for _, index := range indexes {
		nullable, elements = append(nullable, elements), elements.(*array.Struct).Field(index)
	}
	if extension, ok := elements.(array.ExtensionArray); ok {
		elements = extension.Storage()
	}
	nullable = slices.DeleteFunc(append(nullable, elements), func(a arrow.Array) bool { return a.NullN() == 0 })
	dictionary, isEncoded := elements.(*array.Dictionary)
	if isEncoded {
		elements = dictionary.Dictionary()
	}
	// locateValue returns the index in elements of a row's value, or -1 if it is null.
	locateValue := func(row int) int {
		if slices.ContainsFunc(nullable, func(a arrow.Array) bool { return a.IsNull(row) }) {
			return -1
		}
		if isEncoded {
			if row = dictionary.GetValueIndex(row); elements.IsNull(row) {
				return -1
			}
		}
		return row
	}
	source, ok := resolveValues(elements)
	if !ok {
		return datafile.Errorf("column %q is a list, a struct or another type that is not a number, text or a date. Name one of its fields, or write it as a flat column.", builder.Name)
	}
	if !builder.IsText && source.decodeNumbers != nil && appendNumbers(builder, source, rowCount, locateValue, len(nullable) == 0 && !isEncoded) {
		return nil
	}
	if err := a.convertToText(builder); err != nil {
		return err
	}
	for row := range rowCount {
		a.text = a.text[:0]
		if i := locateValue(row); i >= 0 {
			a.text = source.appendText(a.text, i)
		}
		if a.remainingTextBytes -= int64(len(a.text)); a.remainingTextBytes < 0 {
			return archive.NewBudgetError()
		}
		if err := builder.AppendText(a.text); err != nil {
			return err
		}
	}
	return nil
}

// appendNumbers appends nothing, and returns false, if a value is inexact. If isDense is set, locateValue is the identity.
func appendNumbers(builder *column.Builder, source values, rowCount int, locateValue func(row int) int, isDense bool) bool {
	numbers := buffer.Grow(builder.Numbers, rowCount)[:len(builder.Numbers)+rowCount]
	addedValues := numbers[len(builder.Numbers):]
	if isDense {
		if !source.decodeNumbers(addedValues, 0) {
			return false
		}
	} else {
		for row := range addedValues {
			if i := locateValue(row); i < 0 {
				addedValues[row] = math.NaN()
			} else if !source.decodeNumbers(addedValues[row:row+1], i) {
				return false
			}
		}
	}
	builder.Numbers = numbers
	return true
}

// convertToText rewrites the numbers that builder has as text.
func (a *appender) convertToText(builder *column.Builder) error {
	numbers := builder.Numbers
	builder.ConvertToText()
	for _, value := range numbers {
		if a.text = a.text[:0]; !math.IsNaN(value) {
			a.text = strconv.AppendFloat(a.text, value, 'f', -1, 64)
		}
		if err := builder.AppendText(a.text); err != nil {
			return err
		}
	}
	return nil
}
