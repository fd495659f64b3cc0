package expression

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

type function struct {
	usage              string
	minCount, maxCount int
	operation          operation
}

func listFunctions() map[string]function {
	return map[string]function{
		"abs":      {"abs(x)", 1, 1, newUnaryOperation(1, math.Abs)},
		"sqrt":     {"sqrt(x)", 1, 1, newUnaryOperation(2, math.Sqrt)},
		"log":      {"log(x)", 1, 1, newUnaryOperation(expensiveSteps, numeric.Log)},
		"exp":      {"exp(x)", 1, 1, newUnaryOperation(expensiveSteps, numeric.Exp)},
		"floor":    {"floor(x)", 1, 1, newUnaryOperation(1, math.Floor)},
		"ceil":     {"ceil(x)", 1, 1, newUnaryOperation(1, math.Ceil)},
		"round":    {"round(x)", 1, 1, newUnaryOperation(1, math.RoundToEven)},
		"clip":     {"clip(x, low, high)", 3, 3, evaluateClip},
		"min":      {"min(list) or min(a, b, …)", 1, MaxLength, newExtremum(math.Min, slices.Min)},
		"max":      {"max(list) or max(a, b, …)", 1, MaxLength, newExtremum(math.Max, slices.Max)},
		"sum":      {"sum(list)", 1, 1, newReduction(0, numeric.Sum)},
		"len":      {"len(list)", 1, 1, newReduction(0, func(x []float64) float64 { return float64(len(x)) })},
		"mean":     {"mean(list)", 1, 1, newReduction(1, numeric.Mean)},
		"sd":       {"sd(list)", 1, 1, newReduction(2, func(x []float64) float64 { return numeric.SD(x, 1) })},
		"median":   {"median(list)", 1, 1, evaluateMedian},
		"first":    {"first(list)", 1, 1, newElementAccessor(0)},
		"last":     {"last(list)", 1, 1, newElementAccessor(-1)},
		"top":      {"top(list, n)", 2, 2, evaluateTop},
		"interp":   {"interp(x, xs, ys)", 3, 3, evaluateInterp},
		"brackets": {"brackets(x, bends, rates)", 3, 3, evaluateBrackets},
	}
}

// newReduction applies f to a list. The result is NaN for fewer than minCount elements, or if any is
// NaN.
func newReduction(minCount int, f func([]float64) float64) operation {
	return func(e *Evaluator, operands []Value) Value {
		numbers, ok := e.readNumbers(&operands[0])
		if !ok || len(numbers) < minCount {
			return newNaN()
		}
		return NewNumber(f(numbers))
	}
}

func newExtremum(combinePair func(x, y float64) float64, reduceList func([]float64) float64) operation {
	listOperation, variadicOperation := newReduction(1, reduceList), newFoldOperation(1, combinePair)
	return func(e *Evaluator, operands []Value) Value {
		if len(operands) == 1 {
			return listOperation(e, operands)
		}
		return variadicOperation(e, operands)
	}
}

func newElementAccessor(position float64) operation {
	return func(e *Evaluator, operands []Value) Value {
		if operands[0].length() < 0 {
			return operands[0]
		}
		return evaluateIndex(e, []Value{operands[0], NewNumber(position)})
	}
}

func evaluateClip(e *Evaluator, operands []Value) Value {
	e.requireNumbers(operands)
	return e.buildValue(e.getCommonLength(operands), 2, func(i int) float64 {
		return min(max(operands[0].at(i), operands[1].at(i)), operands[2].at(i))
	})
}

func evaluateMedian(e *Evaluator, operands []Value) Value {
	sortedValues, ok := e.readSortedNumbers(&operands[0])
	if !ok {
		return newNaN()
	}
	return NewNumber(numeric.ComputeSortedQuantile(sortedValues, 0.5))
}

// evaluateTop returns the n largest elements in descending order, or all if there are fewer.
func evaluateTop(e *Evaluator, operands []Value) Value {
	n := operands[1].number
	if operands[1].kind != number || n < 0 || n > math.Trunc(n) {
		return e.recordError("top(list, n) requires n to be a non-negative integer")
	}
	sortedValues, ok := e.readSortedNumbers(&operands[0])
	if !ok || math.IsNaN(n) {
		return newNaN()
	}
	slices.Reverse(sortedValues)
	return newListValue(sortedValues[:int(min(n, float64(len(sortedValues))))])
}

// readBreakpoints reads a piecewise-linear function: ascending xs, and len(xs)+extraCount ys.
func (e *Evaluator) readBreakpoints(operands []Value, extraCount int, usage string) (xs, ys []float64, ok bool) {
	xs, xsDefined := e.readNumbers(&operands[1])
	ys, ysDefined := e.readNumbers(&operands[2])
	if !e.requireNumbers(operands) || !xsDefined || !ysDefined {
		return nil, nil, false
	}
	if len(ys) == 0 || len(ys) != len(xs)+extraCount || !slices.IsSorted(xs) {
		e.recordError("%s", usage)
	}
	return xs, ys, e.err == nil
}

// evaluateInterp is numpy.interp: linear between the points and constant outside them.
func evaluateInterp(e *Evaluator, operands []Value) Value {
	xs, ys, ok := e.readBreakpoints(operands, 0, "interp(x, xs, ys) requires xs in ascending order, and as many ys")
	if !ok {
		return newNaN()
	}
	return e.mapElements(&operands[0], len(ys), func(x float64) float64 {
		switch i := slices.IndexFunc(xs, func(knot float64) bool { return knot > x }); i {
		case 0:
			return ys[0]
		case -1:
			return ys[len(ys)-1]
		default:
			return float64((ys[i]-ys[i-1])/(xs[i]-xs[i-1])*(x-xs[i-1])) + ys[i-1]
		}
	})
}

// evaluateBrackets sums each rate times the part of x in its bracket, as a tax schedule does. The first
// bracket starts at 0, and the last is unbounded.
func evaluateBrackets(e *Evaluator, operands []Value) Value {
	thresholds, rates, ok := e.readBreakpoints(operands, 1, "brackets(x, bends, rates) requires bends in ascending order, and one more rate than bends")
	if !ok {
		return newNaN()
	}
	return e.mapElements(&operands[0], len(rates), func(x float64) (total float64) {
		from := 0.0
		for i, rate := range rates {
			to := x
			if i < len(thresholds) {
				to = min(x, thresholds[i])
			}
			if to > from {
				total += float64(rate * (to - from))
				from = to
			}
		}
		return total
	})
}
