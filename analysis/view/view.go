// Package view turns a table's rows into the samples and panels that metrics compare:
// individual rows, windows of consecutive periods, or one row per unit.
package view

import (
	"errors"
	"fmt"
	"slices"
)

// MaxColumns is the maximum number of columns in a view's sample, and of per_unit columns.
const MaxColumns = 256

// View specifies the columns of a sample, and how a panel's rows are grouped.
type View struct {
	Values     []string          `json:"values,omitempty" doc:"The columns that the candidate generates. With per_unit, the per_unit columns to compare, which may be omitted if there is only one."`
	Covariates []string          `json:"covariates,omitempty" doc:"Additional columns of the sample, read at a window's first row. With per_unit, read at a unit's first period."`
	Weight     string            `json:"weight,omitempty" doc:"The column of non-negative weights. A window, a pair or a unit takes the weight of its first period. By default all rows have equal weight."`
	ID         string            `json:"id,omitempty" doc:"The column that identifies a panel's unit, such as a person."`
	Period     string            `json:"period,omitempty" doc:"The numeric column of a panel's time, such as a year. A unit has at most one row per period."`
	Step       *float64          `json:"step,omitempty" doc:"The distance from one period to the next. The default is 1."`
	Window     *int              `json:"window,omitempty" minimum:"1" doc:"The number of consecutive periods of one unit that form a row of the sample. A window with a gap is omitted. The default is 1."`
	PerUnit    map[string]string `json:"per_unit,omitempty" doc:"Columns that reduce each unit to one row: expressions over the unit's columns, as lists in period order, the gate's constants and other per_unit columns."`
}

// IsPanel reports whether the view's rows belong to units and periods.
func (v *View) IsPanel() bool { return v.ID != "" && v.Period != "" && len(v.PerUnit) == 0 }

// StepOrDefault is the distance from one period to the next.
func (v *View) StepOrDefault() float64 { return getOrDefault(v.Step, 1) }

func (v *View) windowLength() int { return getOrDefault(v.Window, 1) }

func getOrDefault[T any](value *T, defaultValue T) T {
	if value == nil {
		return defaultValue
	}
	return *value
}

// ValueColumns returns the evaluated columns: Values, or else the only per_unit column.
func (v *View) ValueColumns() []string {
	if len(v.Values) == 0 && len(v.PerUnit) == 1 {
		for name := range v.PerUnit {
			return []string{name}
		}
	}
	return v.Values
}

// Validate checks that the view's keys are consistent. Compile checks its expressions.
func (v *View) Validate() error {
	switch {
	case v.Period != "" && v.ID == "":
		return errors.New("`period` requires `id`; name the column that identifies each row's unit")
	case v.Period == "" && (v.windowLength() > 1 || v.Step != nil):
		return errors.New("`window` and `step` require `id` and `period`; add them")
	case !(v.StepOrDefault() > 0):
		return errors.New("`step` must be greater than 0; set it to the distance from one period to the next")
	case v.windowLength() < 1:
		return errors.New("`window` must be 1 or more")
	case v.windowLength() > MaxColumns || len(v.Values)*v.windowLength()+len(v.Covariates) > MaxColumns || len(v.PerUnit) > MaxColumns:
		return fmt.Errorf("the view exceeds the limit of %d columns; shorten its window, or list fewer columns", MaxColumns)
	}
	compared := slices.Concat(v.ValueColumns(), v.Covariates)
	for i, name := range compared {
		if name == "" {
			return errors.New("a column's name is empty; fill it in")
		}
		if slices.Contains(compared[:i], name) {
			return fmt.Errorf("column %q is listed twice among `values` and `covariates`; remove one", name)
		}
	}
	for _, name := range v.ValueColumns() {
		if name == v.ID || name == v.Period || name == v.Weight {
			return fmt.Errorf("column %q is the view's id, period or weight, so it cannot be one of its `values`; list it under `covariates`", name)
		}
	}
	return v.validatePerUnit()
}

func (v *View) validatePerUnit() error {
	switch {
	case len(v.PerUnit) == 0:
		return nil
	case v.ID == "":
		return errors.New("`per_unit` requires `id`; name the column that identifies each row's unit")
	case v.windowLength() > 1:
		return errors.New("`per_unit` gives each unit one row, so it has no `window`; remove one of them")
	}
	for _, name := range v.Values {
		if !v.IsPerUnitColumn(name) {
			return fmt.Errorf("with `per_unit`, `values` names per_unit columns, and %q is not one; name the columns to compare", name)
		}
	}
	for _, name := range []string{v.ID, v.Period, v.Weight} {
		if v.IsPerUnitColumn(name) {
			return fmt.Errorf("per_unit column %q has the name of the view's id, period or weight; rename it", name)
		}
	}
	return nil
}

// IsPerUnitColumn reports whether name is a per_unit column.
func (v *View) IsPerUnitColumn(name string) bool {
	_, ok := v.PerUnit[name]
	return ok
}
