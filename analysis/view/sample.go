package view

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// MaxCells is the maximum number of cells in a view of one table.
const MaxCells = 200_000_000

// Sample is the result of applying a view to a table. Its slices may alias others: do not modify them.
type Sample struct {
	// Names and Columns hold each value at each step of the window (earnings_t0,
	// earnings_t1, …), and then the covariates.
	Names   []string
	Columns [][]float64
	// ValueColumnCount is the number of value columns.
	ValueColumnCount int
	Weights          []float64
	// Rows holds, in ascending order, the row of Table at which each sample row begins.
	Table *table.Table
	Rows  []int32
}

// LastValue is the last value column, at the window's last step.
func (s *Sample) LastValue() []float64 { return s.Columns[s.ValueColumnCount-1] }

// ReadWeights reads the view's weights, which are all 1 if it names none.
func (v *View) ReadWeights(t *table.Table) ([]float64, error) {
	if v.Weight == "" {
		return slices.Repeat([]float64{1}, t.RowCount), nil
	}
	return t.ReadWeights(v.Weight)
}

// BuildSample returns the complete windows of t, ordered by first row. panel must be built from t. For a view
// with per_unit, t is the result of Reduction.Apply.
func (v *View) BuildSample(t *table.Table, panel *Panel) (*Sample, error) {
	steps, err := v.findWindows(t, panel)
	if err != nil {
		return nil, err
	}
	weights, err := v.ReadWeights(t)
	if err != nil {
		return nil, err
	}
	s := &Sample{ValueColumnCount: len(v.ValueColumns()) * len(steps), Weights: selectCells(weights, steps[0]), Table: t, Rows: steps[0]}
	for _, name := range v.ValueColumns() {
		if err := s.addColumn(name, steps); err != nil {
			return nil, err
		}
	}
	for _, name := range v.Covariates {
		if err := s.addColumn(name, steps[:1]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (v *View) findWindows(t *table.Table, panel *Panel) ([][]int32, error) {
	if v.windowLength() == 1 {
		return [][]int32{makeRange(t.RowCount)}, nil
	}
	if err := checkCellCount(t, t.RowCount*(len(v.Values)*v.windowLength()+len(v.Covariates))); err != nil {
		return nil, err
	}
	window := span{v.windowLength(), v.StepOrDefault()}
	return panel.memo.Get(windowKey(window), func() ([][]int32, error) { return panel.findCompleteWindows(window), nil })
}

func checkCellCount(t *table.Table, cells int) error {
	if cells <= MaxCells {
		return nil
	}
	return &input.Error{Path: t.Path, Problem: fmt.Sprintf(
		"its view exceeds the limit of %d numbers; use fewer rows or columns, or a shorter window", MaxCells)}
}

func (s *Sample) addColumn(column string, steps [][]int32) error {
	cells, err := s.Table.ReadFloats(column)
	if err != nil {
		return err
	}
	for step, rows := range steps {
		name := column
		if len(steps) > 1 {
			name = fmt.Sprintf("%s_t%d", column, step)
		}
		s.Names, s.Columns = append(s.Names, name), append(s.Columns, selectCells(cells, rows))
	}
	return nil
}

func selectCells(cells []float64, rows []int32) []float64 {
	if len(rows) == len(cells) {
		return cells // only a window of 1 selects every row, and it preserves their order
	}
	return table.TakeRows(cells, rows)
}
