package expression

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
)

type kind uint8

const (
	number kind = iota
	list
	text
	texts
	mapping
)

func (k kind) String() string {
	return [...]string{"a number", "a list", "a text", "a list of texts", "a mapping"}[k]
}

// Value is an argument or intermediate result of an expression.
type Value struct {
	kind kind
	// isBoolean is set on the result of a comparison, which acts as a mask when used as an index.
	isBoolean bool
	number    float64
	list      []float64
	texts     []string // length 1 for kind text
	mapping   *constantMap
}

type constantMap struct {
	byText   map[string]Value
	byNumber map[float64]Value
}

// NewNumber returns a scalar.
func NewNumber(x float64) Value { return Value{number: replaceInfinity(x)} }

// NewList returns a list of numbers. Evaluation never modifies it.
func NewList(numbers []float64) Value {
	if slices.ContainsFunc(numbers, func(x float64) bool { return math.IsInf(x, 0) }) {
		numbers = slices.Clone(numbers)
		for i, x := range numbers {
			numbers[i] = replaceInfinity(x)
		}
	}
	return newListValue(numbers)
}

// NewText returns a string, for comparison or as a key of a constant mapping.
func NewText(s string) Value { return Value{kind: text, texts: []string{s}} }

// NewTexts returns a list of texts.
func NewTexts(s []string) Value { return Value{kind: texts, texts: s} }

func newListValue(numbers []float64) Value { return Value{kind: list, list: numbers} }

func newNaN() Value { return Value{number: math.NaN()} }

// replaceInfinity maps ±Inf to NaN, so that min(1/0, 5) is undefined too.
func replaceInfinity(x float64) float64 {
	if math.Abs(x) <= math.MaxFloat64 {
		return x
	}
	return math.NaN()
}

func boolToFloat(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (v *Value) isNumeric() bool { return v.kind == number || v.kind == list }
func (v *Value) isTextual() bool { return v.kind == text || v.kind == texts }

// length is -1 for a scalar, which broadcasts to a list of any length.
func (v *Value) length() int {
	switch v.kind {
	case list:
		return len(v.list)
	case texts:
		return len(v.texts)
	}
	return -1
}

func (v *Value) at(i int) float64 {
	if v.kind == list {
		return v.list[i]
	}
	return v.number
}

func (v *Value) getText(i int) string {
	if v.kind == texts {
		return v.texts[i]
	}
	return v.texts[0]
}

var errConstant = errors.New("must be a number, a text, a list of numbers, or a mapping of those")

func convertConstant(constant any) (Value, error) {
	switch constant := constant.(type) {
	case float64:
		return NewNumber(constant), nil
	case bool:
		return Value{number: boolToFloat(constant), isBoolean: true}, nil
	case string:
		return NewText(constant), nil
	case []any:
		numbers := make([]float64, len(constant))
		for i, item := range constant {
			x, ok := item.(float64)
			if !ok {
				return Value{}, errConstant
			}
			numbers[i] = x
		}
		return NewList(numbers), nil
	case map[string]any:
		table := &constantMap{map[string]Value{}, map[float64]Value{}}
		for _, key := range slices.Sorted(maps.Keys(constant)) {
			entry, err := convertConstant(constant[key])
			if err != nil {
				return Value{}, err
			}
			table.byText[key] = entry
			if x, err := strconv.ParseFloat(key, 64); err == nil {
				table.byNumber[x] = entry
			}
		}
		return Value{kind: mapping, mapping: table}, nil
	}
	return Value{}, errConstant
}
