package table

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// MaxListLength is the maximum number of values in one list or range.
const MaxListLength = 100_000

// Selected is the placeholder for an earlier stage's selection.
const Selected = "selected"

// Value is a cell value in a contract: a number or a text. Values compare with ==.
type Value struct {
	text     string
	isNumber bool
	// selection is the text that the placeholder Selected also matches after Resolve.
	selection string
}

// Text returns the value of a text.
func Text(text string) Value { return Value{text: text} }

// Number returns the value of a number.
func Number(number float64) Value {
	return Value{text: strconv.FormatFloat(number+0, 'f', -1, 64), isNumber: true}
}

// String formats the value as it appears in a path or a key: 2019, 0.5, true, north.
func (v Value) String() string { return v.text }

// Float parses the value as a number. True and false are 1 and 0.
func (v Value) Float() (float64, bool) { return parseNumber(v.text) }

// Any returns a float64 for a number and a string for a text.
func (v Value) Any() any {
	if number, ok := v.Float(); ok && v.isNumber {
		return number
	}
	return v.text
}

func parseNumber(text string) (float64, bool) {
	switch {
	case strings.EqualFold(text, "true"):
		return 1, true
	case strings.EqualFold(text, "false"):
		return 0, true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && isFinite(number)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', 't', 'f':
		*v = Text(token.String())
	case '0':
		number, ok := parseNumber(token.String())
		if !ok {
			return errors.New("the number is too large")
		}
		*v = Number(number)
		if digits := token.String(); math.Abs(number) >= 1<<53 && !strings.ContainsAny(digits, ".eE") {
			*v = Text(digits) // a long identifier, whose last digits a float64 would lose
		}
	default:
		return errors.New("expected a text, a number, true or false")
	}
	return nil
}

// Values is a list without duplicates. In a contract it is one value, an inclusive integer range such as
// 0..19, or a list of values and ranges.
type Values []Value

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (vs *Values) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*vs = nil
	if dec.PeekKind() != '[' {
		return vs.readItem(dec)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		if err := vs.readItem(dec); err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if len(*vs) == 0 {
		return errors.New("the list is empty; add at least one value")
	}
	seen := make(map[string]bool, len(*vs))
	for _, v := range *vs {
		if seen[v.text] {
			return fmt.Errorf("%s is listed twice; remove one", v)
		}
		seen[v.text] = true
	}
	return nil
}

func (vs *Values) readItem(dec *jsontext.Decoder) error {
	var item Value
	if err := item.UnmarshalJSONFrom(dec); err != nil {
		return err
	}
	first, last, isRange := parseRange(item.text)
	switch {
	case last < first:
		return fmt.Errorf("the range %s is descending; write the smaller number first", item)
	case float64(len(*vs))+last-first >= MaxListLength:
		return fmt.Errorf("the list exceeds the limit of %d values", MaxListLength)
	case !isRange:
		*vs = append(*vs, item)
	case max(-first, last) >= 1<<53:
		return fmt.Errorf("the range %s exceeds the limit of 2^53 for its endpoints", item)
	default:
		for n := first; n <= last; n++ {
			*vs = append(*vs, Number(n))
		}
	}
	return nil
}

func parseRange(text string) (first, last float64, ok bool) {
	from, to, _ := strings.Cut(text, "..")
	a, errA := strconv.ParseInt(strings.TrimSpace(from), 10, 64)
	b, errB := strconv.ParseInt(strings.TrimSpace(to), 10, 64)
	if errA != nil || errB != nil {
		return 0, 0, false
	}
	return float64(a), float64(b), true
}

// Resolve makes the placeholder Selected match selection, as well as cells that contain the placeholder
// itself. It is still formatted as the placeholder. A list that already contains selection is unchanged,
// since a row has only one index in it.
func (vs Values) Resolve(selection string) Values {
	i := slices.Index(vs, Text(Selected))
	if i < 0 || slices.ContainsFunc(vs, func(v Value) bool { return v.text == selection }) {
		return vs
	}
	resolvedValues := slices.Clone(vs)
	resolvedValues[i].selection = selection
	return resolvedValues
}

// IntList is a list of integers without duplicates, with the syntax of Values.
type IntList []int

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *IntList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var values Values
	if err := values.UnmarshalJSONFrom(dec); err != nil {
		return err
	}
	*l = make(IntList, len(values))
	for i, v := range values {
		n, err := strconv.Atoi(v.text)
		if err != nil || !v.isNumber {
			return fmt.Errorf("%q is not an integer; write a list such as [0, 1, 2] or a range such as 0..19", v)
		}
		(*l)[i] = n
	}
	return nil
}

// readMapping calls read for each key of a JSON object, in order.
func readMapping(dec *jsontext.Decoder, example string, read func(key string) error) error {
	if dec.PeekKind() != '{' {
		return fmt.Errorf("expected a mapping such as %s", example)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
}
