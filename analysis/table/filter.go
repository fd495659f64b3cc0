package table

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
)

// Filter selects the rows that satisfy every condition. In a contract it is a mapping from each column
// to a value, a list, or bounds.
type Filter []Condition

// Condition restricts Column to Values or, if Values is empty, to Bounds.
type Condition struct {
	Column string
	Values Values
	Bounds Bounds
}

// Bounds limit a number. Those that are nil do not apply.
type Bounds struct {
	Min    *float64 `json:"min,omitempty" doc:"At least this."`
	Max    *float64 `json:"max,omitempty" doc:"At most this."`
	Above  *float64 `json:"above,omitempty" doc:"More than this."`
	Below  *float64 `json:"below,omitempty" doc:"Less than this."`
	Near   *float64 `json:"near,omitempty" doc:"The target value; within is its tolerance."`
	Within *float64 `json:"within,omitempty" doc:"The maximum absolute difference from near."`
}

func (b Bounds) contains(x float64) bool {
	return (b.Min == nil || x >= *b.Min) && (b.Max == nil || x <= *b.Max) &&
		(b.Above == nil || x > *b.Above) && (b.Below == nil || x < *b.Below) &&
		(b.Near == nil || x >= *b.Near-*b.Within && x <= *b.Near+*b.Within)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *Filter) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*f = nil
	return readMapping(dec, "{region: north, age: {min: 25}}", func(column string) error {
		*f = append(*f, Condition{Column: column})
		condition := &(*f)[len(*f)-1]
		if dec.PeekKind() != '{' {
			return condition.Values.UnmarshalJSONFrom(dec)
		}
		rawText, err := dec.ReadValue()
		if err != nil {
			return err
		}
		bounds := &condition.Bounds
		if json.Unmarshal(rawText, bounds, json.RejectUnknownMembers(true)) != nil || *bounds == (Bounds{}) {
			return fmt.Errorf("the bounds on %q must be numbers under min, max, above, below, or near with within", column)
		}
		if (bounds.Near == nil) != (bounds.Within == nil) {
			return errors.New("`near` and `within` require each other; set both")
		}
		return nil
	})
}

// Columns lists the columns that the filter reads.
func (f Filter) Columns() []string {
	var columns []string
	for _, condition := range f {
		columns = append(columns, condition.Column)
	}
	return columns
}

// Resolve applies Values.Resolve to each column.
func (f Filter) Resolve(selection string) Filter {
	resolvedFilter := slices.Clone(f)
	for i := range resolvedFilter {
		resolvedFilter[i].Values = resolvedFilter[i].Values.Resolve(selection)
	}
	return resolvedFilter
}

// evaluateRows returns, per row, an index ≥ 0 if c satisfies the condition, and otherwise Unlisted or
// Unknown.
func (condition Condition) evaluateRows(c *Column) []int32 {
	var results []int32
	if len(condition.Values) == 0 {
		results = make([]int32, len(c.Numbers)+len(c.Codes))
	} else {
		results = c.FindIndices(condition.Values)
		switch {
		case !c.IsText() && condition.Values.areDates():
			return slices.Repeat([]int32{Unknown}, len(results))
		case !c.IsText():
			return results
		case !condition.Values.areNumbers():
			c.matchNormalizedValues(condition.Values, results)
			return results
		}
	}
	// A non-numeric value in a numeric filter column is an error; otherwise its row would be silently
	// excluded.
	for row, x := range c.toNumbers() {
		if !isFinite(x) {
			results[row] = Unknown
		} else if !condition.Bounds.contains(x) {
			results[row] = Unlisted
		}
	}
	return results
}

// AssignGroups returns each row's index in by.All(), or Unlisted if where or by excludes it. A missing cell is
// an *input.Error, unless another of the row's cells excludes the row.
func (t *Table) AssignGroups(where Filter, by Groups) ([]int32, error) {
	conditions := slices.Clone(where)
	for _, axis := range by {
		conditions = append(conditions, Condition{Column: axis.Column, Values: axis.Values})
	}
	if len(conditions) == 0 {
		return make([]int32, t.RowCount), nil
	}
	var groups []int32
	columns := make([]*Column, len(conditions))
	for i, condition := range conditions {
		var err error
		if columns[i], err = t.Column(condition.Column); err != nil {
			return nil, err
		}
		size, step := int32(1), int32(0)
		if i >= len(where) {
			size, step = int32(len(condition.Values)), 1
		}
		groups = refineGroups(groups, condition.evaluateRows(columns[i]), size, step, Unknown-int32(i))
	}
	for row, group := range groups {
		if group <= Unknown {
			return nil, conditions[Unknown-group].newCellError(columns[Unknown-group], row)
		}
	}
	return groups, nil
}

// refineGroups combines one more column's positions with groups, overwriting positions. A row whose cell
// is Unknown gets errorCode, which identifies the column.
func refineGroups(groups, positions []int32, size, step, errorCode int32) []int32 {
	for row, position := range positions {
		var group int32
		if groups != nil {
			group = groups[row]
		}
		// Later cases take precedence. This form compiles to conditional moves.
		refined := group*size + position*step
		if position == Unknown {
			refined = errorCode
		}
		if group < 0 {
			refined = group
		}
		if position == Unlisted {
			refined = Unlisted
		}
		positions[row] = refined
	}
	return positions
}

func (condition Condition) newCellError(c *Column, row int) error {
	switch values := condition.Values; {
	case len(values) == 0 || c.IsMissing(row):
		return c.newNumberError(row)
	case values.areNumbers():
		return c.NewCellError(row, "is not a number, but the gate lists numeric values; correct it or, for a text column, quote those values")
	case values.areDates():
		return c.NewCellError(row, "is not a date in the gate's format; format every date as YYYY-MM-DD")
	}
	return c.NewCellError(row, "differs from a value that the gate lists only in case, whitespace or Unicode form; "+
		"spell it as the gate does or, if it is a different category, rename it")
}

func (vs Values) areNumbers() bool {
	return !slices.ContainsFunc(vs, func(v Value) bool { return !v.isNumber })
}

// SplitRows returns the rows that satisfy where, in order, for each group of by.All().
func (t *Table) SplitRows(where Filter, by Groups) ([][]int32, error) {
	groups, err := t.AssignGroups(where, by)
	if err != nil {
		return nil, err
	}
	sizes := make([]int, by.Count())
	for _, group := range groups {
		if group >= 0 {
			sizes[group]++
		}
	}
	rows := make([][]int32, len(sizes))
	for group, size := range sizes {
		rows[group] = make([]int32, 0, size)
	}
	for row, group := range groups {
		if group >= 0 {
			rows[group] = append(rows[group], int32(row))
		}
	}
	return rows, nil
}
