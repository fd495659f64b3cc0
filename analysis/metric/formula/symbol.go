package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/internal/expression"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// Symbol is a metric's value as a function of the values that a run determines.
type Symbol = expression.Symbol

// NewSymbol returns the symbol of a value that a run determines. Equal identities mean equal values.
func NewSymbol(identity string, mayBeList bool) Symbol {
	return expression.NewVariable(identity, mayBeList)
}

const aggregateHint = "to combine the groups of a metric, use `compute: aggregate`, as in {compute: aggregate, metric: NAME, statistic: range}"

var errConstant = errors.New("the expression has the same value for every run, so no bound on it could fail; " +
	"check that its terms do not cancel, and that the metrics it compares read different tables or rows")

// Analyze returns the symbol of m, given that of each of its operands. ok is false if m is not a formula.
// It returns an error if the formula is constant by construction, or reduces a single number as a list.
func Analyze(m *metric.Metric, operands map[string]Symbol) (_ Symbol, ok bool, err error) {
	options, ok := m.Options.(*formula)
	if !ok {
		return Symbol{}, false, nil
	}
	program, err := expression.Compile(options.Expression, m.Constants)
	if err != nil {
		return Symbol{}, false, err
	}
	analysis := analyzeProgram(program, operands)
	if analysis.ScalarReduction != "" {
		err = fmt.Errorf("%s() takes a list, but a formula reads one number in each group; %s", analysis.ScalarReduction, aggregateHint)
	} else if analysis.Result.IsConstant() {
		err = errConstant
	}
	return analysis.Result, true, err
}

// analyzeProgram treats each name that is not in operands as a column of `by`.
func analyzeProgram(program *expression.Program, operands map[string]Symbol) expression.Analysis {
	arguments := map[string]Symbol{}
	for _, name := range program.Names() {
		symbol, ok := operands[name]
		if !ok {
			symbol = expression.NewParameter(name)
		}
		arguments[name] = symbol
	}
	return program.Analyze(arguments)
}

// CheckReportedShapes returns an error if the formula m is constant because a grouped operand in values,
// which could have been reported as lists, is one number in every group.
func CheckReportedShapes(m *metric.Metric, values map[string][]metric.Value) error {
	symbols := map[string]Symbol{}
	for name, operand := range values {
		symbols[name] = NewSymbol(name, slices.ContainsFunc(operand, func(v metric.Value) bool {
			return v.List != nil || len(v.Group) == 0 || math.IsNaN(v.Number)
		}))
	}
	if symbol, ok, err := Analyze(m, symbols); ok && symbol.IsConstant() {
		return err
	}
	return nil
}
