package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// Column returns the column called name, or an *input.Error if there is none.
func (t *Table) Column(name string) (*Column, error) {
	if i := t.findColumn(name); i >= 0 {
		return t.Columns[i], nil
	}
	return nil, input.Errorf(t.Path, "there is no column %q; add it, or correct its name", name)
}

// HasColumn reports whether t has a column called name.
func (t *Table) HasColumn(name string) bool { return t.findColumn(name) >= 0 }

func (t *Table) findColumn(name string) int {
	return slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name })
}

// IsText reports whether the column holds Codes and Levels instead of Numbers.
func (c *Column) IsText() bool { return c.Codes != nil }

// IsMissing reports whether a cell is empty.
func (c *Column) IsMissing(row int) bool {
	if c.IsText() {
		return c.Codes[row] < 0
	}
	return math.IsNaN(c.Numbers[row])
}

// Value returns a cell that is not missing.
func (c *Column) Value(row int) Value {
	if c.IsText() {
		return Text(c.Levels[c.Codes[row]])
	}
	return Number(c.Numbers[row])
}

// LocateRow returns the location of row in the column's source file, such as "line 12".
func (c *Column) LocateRow(row int) string {
	if c.origin != nil {
		row = int(c.origin[row])
	}
	if c.Source == nil || c.Source.LocateRow == nil {
		return fmt.Sprintf("row %d", row+1)
	}
	return c.Source.LocateRow(row)
}

// NewCellError returns the *input.Error for one cell. problem continues the sentence `line 12: column "age" …`,
// states the fix, and must not quote the cell.
func (c *Column) NewCellError(row int, problem string) error {
	inputError := &input.Error{Problem: fmt.Sprintf("%s: column %q %s", c.LocateRow(row), c.Name, problem)}
	if c.Source != nil {
		inputError.Path = c.Source.Path
	}
	return inputError
}

func (c *Column) newMissingError(row int) error {
	return c.NewCellError(row, "is empty or NaN; fill it in, since no row is dropped")
}

// NewCellError returns the *input.Error for one cell, as Column.NewCellError does.
func (t *Table) NewCellError(column string, row int, problem string) error {
	c, err := t.Column(column)
	if err != nil {
		return err
	}
	return c.NewCellError(row, problem)
}

// ReadFloats returns a column of finite numbers. The slice may alias the column: do not modify it.
func (t *Table) ReadFloats(name string) ([]float64, error) {
	return t.readFloatsInRange(name, -math.MaxFloat64, math.MaxFloat64, "")
}

// toNumbers converts every cell to a number, or NaN. One non-numeric cell makes a column text, but is an
// error only if its row is selected.
func (c *Column) toNumbers() []float64 {
	if !c.IsText() {
		return c.Numbers
	}
	return mapLevels(c, math.NaN(), func(level string) float64 {
		if number, ok := parseNumber(strings.TrimSpace(level)); ok {
			return number
		}
		return math.NaN()
	})
}

// mapLevels maps a text column's cells through convert, called per level or, if there are fewer cells,
// per cell.
func mapLevels[T any](c *Column, missing T, convert func(level string) T) []T {
	cells := make([]T, len(c.Codes))
	// A selection retains all levels of its source table, so levels can outnumber rows.
	sparse := len(c.Levels) > len(c.Codes)
	var converted []T
	if !sparse {
		converted = make([]T, len(c.Levels))
		for code, level := range c.Levels {
			converted[code] = convert(level)
		}
	}
	for row, code := range c.Codes {
		switch {
		case code < 0:
			cells[row] = missing
		case sparse:
			cells[row] = convert(c.Levels[code])
		default:
			cells[row] = converted[code]
		}
	}
	return cells
}

func (c *Column) newNumberError(row int) error {
	switch {
	case c.IsMissing(row):
		return c.newMissingError(row)
	case c.IsText():
		return c.NewCellError(row, "is not a number; write it as one, such as 1234.5")
	}
	return c.NewCellError(row, "is infinite; give it a finite value")
}

// ReadWeights returns a column of finite numbers, none negative. It is nil if name is empty.
func (t *Table) ReadWeights(name string) ([]float64, error) {
	if name == "" {
		return nil, nil
	}
	return t.readFloatsInRange(name, 0, math.MaxFloat64, "is negative; a weight must be 0 or more")
}

// ReadProbabilities returns a column of numbers from 0 to 1.
func (t *Table) ReadProbabilities(name string) ([]float64, error) {
	return t.readFloatsInRange(name, 0, 1, "is outside 0 to 1; give a probability, not a logit or a percentage")
}

func (t *Table) readFloatsInRange(name string, low, high float64, problem string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	numbers := c.toNumbers()
	for row, x := range numbers {
		switch {
		case x >= low && x <= high:
		case isFinite(x):
			return nil, c.NewCellError(row, problem)
		default:
			return nil, c.newNumberError(row)
		}
	}
	return numbers, nil
}

// ReadFlags returns a column of zeros and ones. problem describes any other cell, as for NewCellError.
func (t *Table) ReadFlags(name, problem string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	numbers := c.toNumbers()
	for row, x := range numbers {
		if math.Abs(x-0.5) == 0.5 && x == math.Trunc(x) { // x is 0 or 1, tested without an unpredictable branch
			continue
		}
		if c.IsMissing(row) {
			return nil, c.newMissingError(row)
		}
		return nil, c.NewCellError(row, problem)
	}
	return numbers, nil
}

// RequireCompleteColumn returns a column that has no missing cell.
func (t *Table) RequireCompleteColumn(name string) (*Column, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	for row := range t.RowCount {
		if c.IsMissing(row) {
			return nil, c.newMissingError(row)
		}
	}
	return c, nil
}

// ComputeRanks returns each row's 0-based dense rank, in NumPy's sort order, and the number of distinct values.
// A missing cell is an *input.Error.
func (t *Table) ComputeRanks(name string) (ranks []int32, distinct int, err error) {
	c, err := t.RequireCompleteColumn(name)
	if err != nil {
		return nil, 0, err
	}
	if c.IsText() {
		ranks, distinct = computeDenseRanks(c.toTexts())
	} else {
		ranks, distinct = computeDenseRanks(c.Numbers)
	}
	return ranks, distinct, nil
}

// computeDenseRanks is optimized for runs of equal cells, since a panel's rows are usually grouped by
// unit.
func computeDenseRanks[T float64 | string](cells []T) (ranks []int32, distinct int) {
	var sorted []T
	for row, cell := range cells {
		if row == 0 || cell != cells[row-1] {
			sorted = append(sorted, cell)
		}
	}
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	ranks = make([]int32, len(cells))
	rank := -1
	for row, cell := range cells {
		switch {
		case rank >= 0 && cell == sorted[rank]:
		case rank+1 < len(sorted) && cell == sorted[rank+1]:
			rank++
		default:
			rank, _ = slices.BinarySearch(sorted, cell)
		}
		ranks[row] = int32(rank)
	}
	return ranks, len(sorted)
}
