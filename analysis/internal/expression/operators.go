package expression

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

func lookUpUnaryOperator(name string) operation {
	switch name {
	case "-":
		return newUnaryOperation(1, func(x float64) float64 { return -x })
	case "+":
		return newUnaryOperation(1, func(x float64) float64 { return x })
	case "!", "not":
		return newBooleanOperation(newUnaryOperation(1, func(x float64) float64 { return boolToFloat(x == 0) }))
	}
	return nil
}

func lookUpBinaryOperator(name string) operation {
	switch name {
	case "+":
		return newFoldOperation(1, func(x, y float64) float64 { return x + y })
	case "-":
		return newFoldOperation(1, func(x, y float64) float64 { return x - y })
	case "*":
		return newFoldOperation(1, func(x, y float64) float64 { return x * y })
	case "/":
		return newFoldOperation(1, func(x, y float64) float64 { return x / y })
	case "%":
		return newFoldOperation(1, func(x, y float64) float64 { return x - float64(y*math.Floor(x/y)) })
	case "**", "^":
		return newFoldOperation(2*expensiveSteps, computePower)
	case "<":
		return newComparison(func(x, y float64) bool { return x < y })
	case "<=":
		return newComparison(func(x, y float64) bool { return x <= y })
	case ">":
		return newComparison(func(x, y float64) bool { return x > y })
	case ">=":
		return newComparison(func(x, y float64) bool { return x >= y })
	case "==":
		return newEquality(true)
	case "!=":
		return newEquality(false)
	case "&&", "and":
		return newLogicalOperation(false)
	case "||", "or":
		return newLogicalOperation(true)
	case "in":
		return evaluateMembership
	}
	return nil
}

// computePower avoids math.Pow for non-integer y, where it calls the CPU-dependent Exp and Log.
func computePower(x, y float64) float64 {
	if y == math.Trunc(y) || x == 0 {
		return math.Pow(x, y)
	}
	return numeric.Exp(y * numeric.Log(x))
}

// getCommonLength is the length of the operands that are lists, or -1 if none is.
func (e *Evaluator) getCommonLength(operands []Value) int {
	common := -1
	for i := range operands {
		n := operands[i].length()
		if n >= 0 && common >= 0 && n != common {
			e.recordError("the expression combines lists of different lengths; apply the same filter to both")
		}
		common = max(common, n)
	}
	return common
}

func (e *Evaluator) requireNumbers(operands []Value) bool {
	for i := range operands {
		if !operands[i].isNumeric() {
			e.recordError("the expression uses %s where numbers are required", operands[i].kind)
		}
	}
	return e.err == nil
}

// buildValue returns a list of n elements, or a scalar if n is -1.
func (e *Evaluator) buildValue(n, stepsPerElement int, element func(i int) float64) Value {
	if e.err != nil {
		return newNaN()
	}
	if n < 0 {
		return NewNumber(element(0))
	}
	numbers := e.newList(n, stepsPerElement)
	for i := range numbers {
		numbers[i] = replaceInfinity(element(i))
	}
	return newListValue(numbers)
}

// newUnaryOperation applies f to every element that is not NaN.
func newUnaryOperation(steps int, f func(x float64) float64) operation {
	return func(e *Evaluator, operands []Value) Value {
		e.requireNumbers(operands)
		return e.mapElements(&operands[0], steps, f)
	}
}

func (e *Evaluator) mapElements(v *Value, steps int, f func(x float64) float64) Value {
	return e.buildValue(v.length(), steps, func(i int) float64 {
		if x := v.at(i); !math.IsNaN(x) {
			return f(x)
		}
		return math.NaN()
	})
}

// newFoldOperation folds f over the operands, element-wise. Any NaN operand yields NaN.
func newFoldOperation(steps int, f func(x, y float64) float64) operation {
	return func(e *Evaluator, operands []Value) Value {
		e.requireNumbers(operands)
		return e.buildValue(e.getCommonLength(operands), steps*len(operands), func(i int) float64 {
			x := operands[0].at(i)
			for k := 1; k < len(operands); k++ {
				y := operands[k].at(i)
				if math.IsNaN(x) || math.IsNaN(y) {
					return math.NaN()
				}
				x = f(x, y)
			}
			return x
		})
	}
}

func newBooleanOperation(op operation) operation {
	return func(e *Evaluator, operands []Value) Value {
		result := op(e, operands)
		result.isBoolean = true
		return result
	}
}

func newComparison(predicate func(x, y float64) bool) operation {
	return newBooleanOperation(newFoldOperation(1, func(x, y float64) float64 { return boolToFloat(predicate(x, y)) }))
}

func newEquality(isEqual bool) operation {
	compareNumbers := newComparison(func(x, y float64) bool { return (x == y) == isEqual })
	return newBooleanOperation(func(e *Evaluator, operands []Value) Value {
		a, b := &operands[0], &operands[1]
		if !a.isTextual() || !b.isTextual() {
			return compareNumbers(e, operands)
		}
		return e.buildValue(e.getCommonLength(operands), expensiveSteps, func(i int) float64 {
			return boolToFloat((a.getText(i) == b.getText(i)) == isEqual)
		})
	})
}

// newLogicalOperation returns `or` if shortCircuitValue is true, and `and` otherwise. It short-circuits
// per element, so x > 0 and log(x) > 1 is false at 0.
func newLogicalOperation(shortCircuitValue bool) operation {
	return newBooleanOperation(func(e *Evaluator, operands []Value) Value {
		e.requireNumbers(operands)
		return e.buildValue(e.getCommonLength(operands), 2, func(i int) float64 {
			x := operands[0].at(i)
			if !math.IsNaN(x) && (x != 0) != shortCircuitValue {
				x = operands[1].at(i)
			}
			if math.IsNaN(x) {
				return x
			}
			return boolToFloat(x != 0)
		})
	})
}

func evaluateMembership(e *Evaluator, operands []Value) Value {
	item, collection := &operands[0], &operands[1]
	var result Value
	if item.isTextual() && collection.isTextual() {
		result = e.buildValue(item.length(), 1+len(collection.texts), func(i int) float64 {
			return boolToFloat(slices.Contains(collection.texts, item.getText(i)))
		})
	} else if numbers, ok := e.readNumbers(collection); ok && e.requireNumbers(operands) {
		result = e.mapElements(item, 1+len(numbers), func(x float64) float64 { return boolToFloat(slices.Contains(numbers, x)) })
	} else {
		return newNaN()
	}
	result.isBoolean = true
	return result
}

// newConditional evaluates only the selected branch for a scalar condition. A list condition selects
// element-wise between both branches.
func newConditional(condition, thenBranch, elseBranch node) node {
	return func(e *Evaluator) Value {
		test := e.eval(condition)
		if test.kind == number {
			switch {
			case math.IsNaN(test.number):
				return newNaN()
			case test.number != 0:
				return e.eval(thenBranch)
			}
			return e.eval(elseBranch)
		}
		operands := []Value{test, e.eval(thenBranch), e.eval(elseBranch)}
		e.requireNumbers(operands)
		return e.buildValue(e.getCommonLength(operands), 2, func(i int) float64 {
			switch flag := test.at(i); {
			case math.IsNaN(flag):
				return flag
			case flag != 0:
				return operands[1].at(i)
			}
			return operands[2].at(i)
		})
	}
}
