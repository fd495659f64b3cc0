package expression

import (
	"math"
	"math/bits"
	"slices"
)

// readNumbers returns v's numbers and whether none is NaN. A scalar becomes a list of length 1.
func (e *Evaluator) readNumbers(v *Value) ([]float64, bool) {
	numbers := v.list
	switch v.kind {
	case list:
	case number:
		if numbers = e.newList(1, 1); numbers != nil {
			numbers[0] = v.number
		}
	default:
		e.recordError("the expression uses %s where numbers are required", v.kind)
	}
	return numbers, e.consumeSteps(len(numbers)) && !slices.ContainsFunc(numbers, math.IsNaN)
}

// readSortedNumbers is readNumbers, in ascending order.
func (e *Evaluator) readSortedNumbers(v *Value) ([]float64, bool) {
	numbers, ok := e.readNumbers(v)
	sortedNumbers := e.newList(len(numbers), 2*bits.Len(uint(len(numbers))))
	copy(sortedNumbers, numbers)
	slices.Sort(sortedNumbers)
	return sortedNumbers, ok && e.err == nil
}

// buildListLiteral evaluates a list literal [a, b, c].
func buildListLiteral(e *Evaluator, items []Value) Value {
	if len(items) > 0 && !slices.ContainsFunc(items, func(v Value) bool { return v.kind != text }) {
		elements := make([]string, len(items))
		for i := range items {
			elements[i] = items[i].getText(0)
		}
		return NewTexts(elements)
	}
	return e.buildValue(len(items), 1, func(i int) float64 {
		if items[i].kind != number {
			e.recordError("a list literal must contain numbers or texts, not %s", items[i].kind)
		}
		return items[i].number
	})
}

// evaluateIndex evaluates container[key], where key is a mapping key, a boolean mask or an index.
func evaluateIndex(e *Evaluator, operands []Value) Value {
	container, key := &operands[0], &operands[1]
	switch {
	case key.kind == number && math.IsNaN(key.number), container.kind == number && math.IsNaN(container.number):
		return newNaN()
	case container.kind == mapping:
		return e.lookUpKeys(container.mapping, key)
	case container.length() < 0 || !key.isNumeric():
		return e.recordError("the expression indexes %s by %s; index a list by positions or a condition, or a constant mapping by its keys", container.kind, key.kind)
	case container.kind == texts && key.kind == number && !key.isBoolean:
		if i, ok := resolveIndex(key.number, len(container.texts)); ok {
			return Value{kind: text, texts: container.texts[i : i+1]}
		}
		return newNaN()
	case !e.requireNumbers(operands):
		return newNaN()
	case key.isBoolean:
		return e.filterList(operands)
	}
	return e.mapElements(key, 1, func(x float64) float64 {
		if i, ok := resolveIndex(x, len(container.list)); ok {
			return container.list[i]
		}
		return math.NaN()
	})
}

// resolveIndex converts x to a 0-based index; a negative x counts from the end.
func resolveIndex(x float64, length int) (int, bool) {
	if x < 0 {
		x += float64(length)
	}
	return int(x), x >= 0 && x < float64(length) && x == math.Trunc(x)
}

func (e *Evaluator) filterList(operands []Value) Value {
	container, mask := &operands[0], &operands[1]
	selectedValues := e.newList(e.getCommonLength(operands), 1)[:0]
	if _, ok := e.readNumbers(mask); !ok {
		return newNaN()
	}
	for i, x := range container.list {
		if mask.at(i) != 0 {
			selectedValues = append(selectedValues, x)
		}
	}
	return newListValue(selectedValues)
}

func (e *Evaluator) lookUpKeys(table *constantMap, key *Value) Value {
	lookUpKey := func(i int) Value {
		var entry Value
		var ok bool
		switch {
		case key.isTextual():
			entry, ok = table.byText[key.getText(i)]
		case math.IsNaN(key.at(i)):
			return newNaN()
		case key.isNumeric():
			entry, ok = table.byNumber[key.at(i)]
		}
		if !ok {
			return e.recordError("the expression looks up a key that is missing from its constant mapping; add every key in use to the mapping")
		}
		return entry
	}
	if key.length() < 0 {
		return lookUpKey(0)
	}
	return e.buildValue(key.length(), expensiveSteps, func(i int) float64 {
		entry := lookUpKey(i)
		if entry.kind != number {
			e.recordError("a mapping that is indexed by a list must contain numbers, not %s", entry.kind)
		}
		return entry.number
	})
}
