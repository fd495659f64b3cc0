// Package expression evaluates a contract's arithmetic: formulas and per_unit columns.
//
// The syntax is expr-lang's, but only its parser is used: its evaluator uses reflection, processes one
// number at a time, and compares NaN as false. Here every operation is vectorized, there are no loops,
// and a non-finite result becomes NaN and propagates.
package expression

import (
	"errors"
	"fmt"
	"math"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// The limits on an expression and on its evaluation.
const (
	MaxLength = 4096 // bytes of source
	// MaxSteps bounds the work of one Evaluator. A step is about one operation on one number.
	MaxSteps = 500_000_000
	// MaxNumbers bounds the intermediate lists of one evaluation.
	MaxNumbers = 20_000_000
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	root   node
	names  []string
	locals int
	size   int
	// tree and constants, which has those that the program uses, are the input of Analyze.
	tree      ast.Node
	constants map[string]Value
}

// Compile parses and validates source. constants holds values as encoding/json decodes them.
func Compile(source string, constants map[string]any) (*Program, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression exceeds the limit of %d bytes; split it into several", MaxLength)
	}
	tree, err := parser.Parse(source)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("the expression has a syntax error at character %d: %s", syntax.From+1, syntax.Message)
	} else if err != nil {
		return nil, err
	}
	c := compiler{constants: constants, converted: map[string]Value{}}
	c.program.root = c.compile(tree.Node)
	if c.err != nil {
		return nil, c.err
	}
	c.program.tree, c.program.constants = tree.Node, c.converted
	return &c.program, nil
}

// Names returns the free variables, excluding constants: `name` or `name.field`.
func (p *Program) Names() []string { return p.names }

// Evaluator evaluates one program many times, under one budget of steps, on one goroutine.
type Evaluator struct {
	program   *Program
	arguments []Value
	locals    []Value
	steps     int
	// scratch backs the lists of the current evaluation; allocatedCount is their total length.
	scratch        []float64
	allocatedCount int
	err            error
}

// NewEvaluator returns an evaluator with a full budget.
func (p *Program) NewEvaluator() *Evaluator {
	return &Evaluator{program: p, locals: make([]Value, p.locals)}
}

// Eval takes one argument for each of Names. The result is finite or NaN; true is 1.
// An error reports incompatible arguments or an exceeded limit, and never quotes the arguments.
func (e *Evaluator) Eval(arguments []Value) (float64, error) {
	e.arguments, e.scratch, e.allocatedCount, e.err = arguments, e.scratch[:0], 0, nil
	e.consumeSteps(nodeSteps * e.program.size)
	result := e.eval(e.program.root)
	if result.kind != number {
		e.recordError("the expression evaluates to %s, not one number; reduce it with mean, sum, min or max", result.kind)
	}
	if e.err != nil {
		return math.NaN(), e.err
	}
	return replaceInfinity(result.number), nil
}

// Operation costs, in steps.
const (
	nodeSteps      = 4
	expensiveSteps = 8 // a logarithm or a look-up
)

type node func(e *Evaluator) Value

func (e *Evaluator) eval(n node) Value {
	if e.err != nil {
		return newNaN()
	}
	return n(e)
}

// recordError records the first error. Evaluation then unwinds with NaN values.
func (e *Evaluator) recordError(format string, arguments ...any) Value {
	if e.err == nil {
		e.err = fmt.Errorf(format, arguments...)
	}
	return newNaN()
}

func (e *Evaluator) consumeSteps(steps int) bool {
	if e.steps += steps; e.steps > MaxSteps {
		e.recordError("the expression exceeds the limit of %d steps; simplify it", MaxSteps)
	}
	return e.err == nil
}

// newList allocates n numbers, valid until the next Eval. It returns nil once a limit is exceeded.
func (e *Evaluator) newList(n, stepsPerElement int) []float64 {
	if e.allocatedCount += n; e.allocatedCount > MaxNumbers {
		e.recordError("the expression exceeds the limit of %d numbers in memory; simplify it", MaxNumbers)
	}
	if !e.consumeSteps(n * stepsPerElement) {
		return nil
	}
	start := len(e.scratch)
	if start+n > cap(e.scratch) {
		start, e.scratch = 0, make([]float64, 0, max(n, min(2*e.allocatedCount, MaxNumbers/16)))
	}
	e.scratch = e.scratch[:start+n]
	return e.scratch[start : start+n : start+n]
}
