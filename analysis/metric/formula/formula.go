// Package formula implements the metric kinds that are computed from other metrics.
package formula

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/internal/expression"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Formula is the kind formula.
var Formula = metric.Kind{
	Name:   "formula",
	Family: metric.Derived,
	Doc:    "An expression over other metrics, reported values and the gate's constants.",
	New:    func() metric.Estimator { return &formula{} },
}

type formula struct {
	Expression string `json:"expression" doc:"The expression, over other metrics (name or name.field), the gate's constants and the columns of by."`
	metric.ScaleOptions
}

func (o *formula) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := cmp.Or(option.Require("expression", o.Expression), o.ValidateScale()); err != nil {
		return metric.Plan{}, err
	}
	program, err := expression.Compile(o.Expression, m.Constants)
	if err != nil {
		return metric.Plan{}, err
	}
	operandNames := slices.DeleteFunc(slices.Clone(program.Names()), func(name string) bool { return m.By.Values(name) != nil })
	return metric.Plan{Fields: []metric.Field{{Groups: m.By}}, Operands: operandNames}, nil
}

func (o *formula) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	// A bootstrap calls Estimate for every draw.
	type programKey struct{ *formula }
	program, err := e.Memo.Get(programKey{o}, func() (*expression.Program, error) { return expression.Compile(o.Expression, e.Constants) })
	if err != nil {
		return output, err
	}
	groups, operands := e.By, map[string]*operand{}
	for _, name := range program.Names() {
		if e.By.Values(name) == nil {
			operands[name] = newOperand(name, e.Values[name])
			groups = MergeGroups(e.By, groups, operands[name].groups)
		}
	}
	if err := metric.ValidateGroups(groups); err != nil {
		return output, metric.UndefinedError(err.Error())
	}
	evaluator := program.NewEvaluator()
	for _, group := range groups.All() {
		arguments, reason := resolveArguments(group, program.Names(), operands)
		number, err := evaluator.Eval(arguments)
		if err != nil {
			reason = err.Error()
		}
		output.AddInGroup("", group, number, cmp.Or(reason, "the expression has no finite value, as after a division by zero or log(0)"))
	}
	return output, nil
}

// resolveArguments returns the value in group of each of names, and the reason of the first undefined one.
func resolveArguments(group table.Group, names []string, operands map[string]*operand) (arguments []expression.Value, reason string) {
	for _, name := range names {
		if operand := operands[name]; operand != nil {
			argument, operandReason := operand.getValue(group)
			arguments, reason = append(arguments, argument), cmp.Or(reason, operandReason)
			continue
		}
		groupValue, _ := group.Get(name)
		argument := expression.NewText(groupValue.String())
		if number, ok := groupValue.Any().(float64); ok {
			argument = expression.NewNumber(number)
		}
		arguments = append(arguments, argument)
	}
	return arguments, reason
}
