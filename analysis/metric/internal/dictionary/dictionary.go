// Package dictionary assigns dense codes to the classes or ids in a reference column, and matches other columns with them.
package dictionary

import (
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Missing is the code of an empty cell.
const Missing int32 = -1

// Dictionary maps values to codes. Space around a text is ignored. Texts match by spelling, except
// that "1.0" and "true" match a reference value "1". A number matches any notation of its value.
type Dictionary struct {
	// Values contains the value of each code. The first ReferenceCount are the reference values.
	Values         table.Values
	ReferenceCount int

	codeByValue  map[table.Value]int32
	codeByNumber map[float64]int32
}

// New returns the dictionary of the reference column, and the code of each of its cells.
func New(reference *table.Column) (*Dictionary, []int32) {
	d := &Dictionary{codeByValue: map[table.Value]int32{}, codeByNumber: map[float64]int32{}}
	codes := d.Encode(reference)
	d.ReferenceCount = len(d.Values)
	for code, value := range d.Values {
		// Of several notations of one number, the shortest is used, whatever the row order.
		if number, ok := value.Float(); ok {
			if other, seen := d.codeByNumber[number]; !seen || isShorter(value.String(), d.Values[other].String()) {
				d.codeByNumber[number] = int32(code)
			}
		}
	}
	return d, codes
}

func isShorter(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

// NewFromValues returns the dictionary whose reference values are values, in order.
func NewFromValues(values table.Values) *Dictionary {
	column := &table.Column{}
	for i, value := range values {
		column.Codes, column.Levels = append(column.Codes, int32(i)), append(column.Levels, value.String())
	}
	d, _ := New(column)
	return d
}

// Find returns the code of value, or Missing if d does not contain it.
func (d *Dictionary) Find(value table.Value) int32 {
	if code, ok := d.codeByValue[value]; ok {
		return code
	}
	if number, ok := value.Float(); ok {
		if code, ok := d.codeByNumber[number]; ok && AreEqual(d.Values[code], value) {
			return code
		}
	}
	return Missing
}

// AreEqual reports whether a and b, which have no space around them, are the same class.
func AreEqual(a, b table.Value) bool {
	x, isNumberA := a.Float()
	y, isNumberB := b.Float()
	if !isNumberA || !isNumberB || x != y {
		return a.String() == b.String()
	}
	if a == table.Number(x) || b == table.Number(y) {
		return true
	}
	// Two texts with a fraction are codes, such as the diagnoses 250.0 and 250.00.
	if strings.Contains(a.String(), ".") && strings.Contains(b.String(), ".") {
		return a.String() == b.String()
	}
	return normalizeInteger(a.String()) == normalizeInteger(b.String())
}

// normalizeInteger rewrites a Boolean, or an integer with a fraction of zeros, as an integer.
func normalizeInteger(text string) string {
	switch integer, fraction, _ := strings.Cut(text, "."); {
	case strings.EqualFold(text, "true"):
		return "1"
	case strings.EqualFold(text, "false"):
		return "0"
	case strings.Trim(fraction, "0") == "":
		return integer
	}
	return text
}

func (d *Dictionary) add(value table.Value) int32 {
	code := d.Find(value)
	if code == Missing {
		code, d.Values = int32(len(d.Values)), append(d.Values, value)
		d.codeByValue[value] = code
	}
	return code
}

// Encode returns the code of each cell of column, and adds the values that d does not contain.
func (d *Dictionary) Encode(column *table.Column) []int32 {
	if !column.IsText() {
		return d.encodeNumbers(column.Numbers)
	}
	const unseen = Missing - 1
	codes, codeByLevel := make([]int32, len(column.Codes)), slices.Repeat([]int32{unseen}, len(column.Levels)+1)
	codeByLevel[0] = Missing
	for row, level := range column.Codes {
		code := &codeByLevel[level+1]
		if *code == unseen {
			*code = Missing
			if text := strings.TrimSpace(column.Levels[level]); text != "" {
				*code = d.add(table.Text(text))
			}
		}
		codes[row] = *code
	}
	return codes
}

// encodeNumbers uses a direct-mapped cache, because a map lookup per row is slow.
func (d *Dictionary) encodeNumbers(numbers []float64) []int32 {
	type cacheEntry struct {
		number float64
		code   int32
	}
	const slotBits, goldenRatio = 12, 0x9e3779b97f4a7c15
	cache := slices.Repeat([]cacheEntry{{number: math.NaN()}}, 1<<slotBits)
	codes, codeByNumber := make([]int32, len(numbers)), map[float64]int32{}
	for row, number := range numbers {
		bits := math.Float64bits(number)
		entry := &cache[(bits^bits>>32)*goldenRatio>>(64-slotBits)]
		if entry.number != number {
			code, ok := codeByNumber[number]
			if math.IsNaN(number) {
				code = Missing
			} else if !ok {
				code = d.add(table.Number(number))
				codeByNumber[number] = code
			}
			*entry = cacheEntry{number, code}
		}
		codes[row] = entry.code
	}
	return codes
}

// IsReference reports whether code is that of a reference value.
func (d *Dictionary) IsReference(code int32) bool { return code >= 0 && int(code) < d.ReferenceCount }

// RequireComplete returns an input error if one of codes, which encode column, is Missing.
func RequireComplete(column *table.Column, codes []int32) error {
	if row := slices.Index(codes, Missing); row >= 0 {
		return column.NewCellError(row, "is empty or NaN; fill it in, since no row is dropped")
	}
	return nil
}

// NewDisjointError reports that column, in the file at path, has no value in common with reference.
func NewDisjointError(path string, column, reference *table.Column) error {
	return input.Errorf(path, "column %q (%s) has no value in common with column %q (%s); use the same type and spelling in both",
		column.Name, describeType(column), reference.Name, describeType(reference))
}

func describeType(column *table.Column) string {
	if column.IsText() {
		return "text"
	}
	return "numbers"
}
