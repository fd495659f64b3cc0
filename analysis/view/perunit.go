package view

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/internal/expression"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Reduction holds a view's compiled per_unit columns.
type Reduction struct {
	programs map[string]*expression.Program
	order    []string // topological order
}

// Compile compiles the per_unit expressions. constants holds values as encoding/json decodes them.
func (v *View) Compile(constants map[string]any) (*Reduction, error) {
	r := &Reduction{programs: map[string]*expression.Program{}}
	var visitColumn func(name string) error
	visitColumn = func(name string) (err error) {
		switch _, isConstant := constants[name]; {
		case !v.IsPerUnitColumn(name) || slices.Contains(r.order, name):
			return nil
		case isConstant:
			return fmt.Errorf("per_unit column %q has the name of a constant; rename one of them", name)
		case r.programs[name] != nil:
			return fmt.Errorf("per_unit column %q depends on itself; give it a name that no column of the table has", name)
		}
		if r.programs[name], err = expression.Compile(v.PerUnit[name], constants); err != nil {
			return fmt.Errorf("per_unit column %q: %w", name, err)
		}
		for _, dependency := range r.programs[name].Names() {
			if err := visitColumn(dependency); err != nil {
				return err
			}
		}
		r.order = append(r.order, name)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(v.PerUnit)) {
		if err := visitColumn(name); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Columns lists the per_unit columns.
func (r *Reduction) Columns() []string { return r.order }

// Inputs returns the table columns that the given per_unit columns transitively depend on.
func (r *Reduction) Inputs(columns []string) (inputs []string) {
	required := slices.Clone(columns)
	for _, name := range slices.Backward(r.order) {
		if !slices.Contains(required, name) {
			continue
		}
		for _, dependency := range r.programs[name].Names() {
			if r.programs[dependency] != nil {
				required = append(required, dependency)
			} else if !slices.Contains(inputs, dependency) {
				inputs = append(inputs, dependency)
			}
		}
	}
	return inputs
}

// Apply returns one row per unit: the unit's first row, plus the per_unit columns. Those are NaN where
// an expression is undefined.
func (r *Reduction) Apply(ctx context.Context, t *table.Table, panel *Panel) (*table.Table, error) {
	if err := checkCellCount(t, panel.Len()*len(r.order)); err != nil {
		return nil, err
	}
	firstRows := make([]int32, panel.Len())
	for i := range firstRows {
		firstRows[i] = panel.unit(i)[0]
	}
	units := &table.Table{Path: t.Path, RowCount: panel.Len()}
	for _, column := range t.Select(firstRows).Columns {
		if r.programs[column.Name] == nil {
			units.Columns = append(units.Columns, column)
		}
	}
	operands := map[string]operand{}
	for _, name := range r.Inputs(r.order) {
		var err error
		if operands[name], err = readOperand(t, name, panel); err != nil {
			return nil, err
		}
	}
	for _, name := range r.order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		results, err := evaluateUnits(r.programs[name], operands, panel.Len())
		if err != nil {
			return nil, &input.Error{Path: t.Path, Problem: fmt.Sprintf("per_unit column %q: %v", name, err)}
		}
		operands[name] = operand{getValue: func(unit int) expression.Value { return expression.NewNumber(results[unit]) }}
		units.Columns = append(units.Columns, &table.Column{Name: name, Numbers: results})
	}
	return units, nil
}

// operand provides a variable's value for each unit.
type operand struct {
	getValue func(unit int) expression.Value
	// parseError locates the first non-numeric cell of a text column.
	parseError error
}

func readOperand(t *table.Table, name string, panel *Panel) (operand, error) {
	numbers, parseError := t.ReadFloats(name)
	if parseError == nil {
		sortedValues := table.TakeRows(numbers, panel.rows)
		return operand{getValue: func(unit int) expression.Value {
			return expression.NewList(sortedValues[panel.starts[unit]:panel.starts[unit+1]])
		}}, nil
	}
	if column, err := t.Column(name); err != nil || !column.IsText() {
		return operand{}, parseError
	}
	texts, err := t.ReadTexts(name)
	if err != nil {
		return operand{}, err
	}
	sorted := table.TakeRows(texts, panel.rows)
	return operand{parseError: parseError, getValue: func(unit int) expression.Value {
		return expression.NewTexts(sorted[panel.starts[unit]:panel.starts[unit+1]])
	}}, nil
}

func evaluateUnits(program *expression.Program, byName map[string]operand, units int) (results []float64, err error) {
	var operands []operand
	for _, name := range program.Names() {
		operands = append(operands, byName[name])
	}
	evaluator, arguments := program.NewEvaluator(), make([]expression.Value, len(operands))
	results = make([]float64, units)
	for unit := range results {
		for i, operand := range operands {
			arguments[i] = operand.getValue(unit)
		}
		if results[unit], err = evaluator.Eval(arguments); err == nil {
			continue
		}
		for _, operand := range operands {
			if operand.parseError != nil {
				err = fmt.Errorf("%w (%w)", err, operand.parseError)
			}
		}
		return nil, err
	}
	return results, nil
}

// CheckConstantWithinUnits returns an error if the column name varies within a unit, and so cannot select units.
func (p *Panel) CheckConstantWithinUnits(t *table.Table, name string) error {
	column, err := t.Column(name)
	if err != nil {
		return err
	}
	values, _, err := t.ComputeRanks(name)
	if err != nil {
		return err
	}
	for rows := range p.Units() {
		for _, row := range rows {
			if values[row] != values[rows[0]] {
				return column.NewCellError(int(row), fmt.Sprintf(
					"differs from %s in the same unit; to select units by it, add a per_unit column such as first(%s)",
					column.LocateRow(int(rows[0])), name))
			}
		}
	}
	return nil
}
