package view

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// NoRow is the row index for a missing lead row.
const NoRow = -1

// stepTolerance absorbs the rounding error of steps such as 0.1, which float64 cannot represent exactly.
const stepTolerance = 1e-6

// Panel indexes a table's rows by unit.
type Panel struct {
	// Periods holds each row's period. It is nil if the view has none.
	Periods []float64

	rows   []int32 // by unit, then by period
	starts []int32 // each unit's offset in rows, followed by len(rows)

	// memo caches lead rows and windows, which several metrics and both samples of a comparison request.
	memo parallel.Memo
}

// NewPanel sorts t's rows by unit and period. If period is empty, a unit's rows stay in table order; if
// id is empty, each row is a unit. A duplicate (id, period) is an *input.Error.
func NewPanel(t *table.Table, id, period string) (*Panel, error) {
	if id == "" {
		indices := makeRange(t.RowCount + 1)
		return &Panel{rows: indices[:t.RowCount], starts: indices}, nil
	}
	units, count, err := t.ComputeRanks(id)
	if err != nil {
		return nil, err
	}
	p := new(Panel)
	p.rows, p.starts = groupRows(units, count)
	if period == "" {
		return p, nil
	}
	if p.Periods, err = t.ReadFloats(period); err != nil {
		return nil, err
	}
	for rows := range p.Units() {
		if index := p.sortByPeriod(rows); index > 0 {
			column, err := t.Column(period)
			if err != nil {
				return nil, err
			}
			return nil, column.NewCellError(int(rows[index]), fmt.Sprintf(
				"repeats the %s and %s of %s; a unit has one row per period, so remove one",
				id, period, column.LocateRow(int(rows[index-1]))))
		}
	}
	return p, nil
}

// groupRows lists the rows of group 0, then those of group 1, and so on.
func groupRows(groups []int32, count int) (rows, starts []int32) {
	starts = make([]int32, count+2)
	for _, group := range groups {
		starts[group+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	rows = make([]int32, len(groups))
	for row, group := range groups {
		rows[starts[group+1]] = int32(row)
		starts[group+1]++
	}
	return rows, starts[:count+1]
}

// sortByPeriod sorts a unit's rows by period. It returns the index of the first row with a duplicate
// period, or 0.
func (p *Panel) sortByPeriod(rows []int32) int {
	findFirstNonIncreasing := func() int {
		for index := 1; index < len(rows); index++ {
			if p.Periods[rows[index]] <= p.Periods[rows[index-1]] {
				return index
			}
		}
		return 0
	}
	if findFirstNonIncreasing() == 0 {
		return 0
	}
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(p.Periods[a], p.Periods[b]) })
	return findFirstNonIncreasing()
}

// Len is the number of units.
func (p *Panel) Len() int { return len(p.starts) - 1 }

func (p *Panel) unit(i int) []int32 { return p.rows[p.starts[i]:p.starts[i+1]] }

// Units yields each unit's rows in period order, and the units in the order of their ids.
func (p *Panel) Units() iter.Seq[[]int32] { return iterateGroups(p.rows, p.starts) }

// ByPeriod yields each period's rows in ascending order. The caller may modify them.
func (p *Panel) ByPeriod() iter.Seq[[]int32] {
	groupByPeriod := map[float64]int32{}
	groups := make([]int32, len(p.Periods))
	for row, period := range p.Periods {
		group, seen := groupByPeriod[period]
		if !seen {
			group = int32(len(groupByPeriod))
			groupByPeriod[period] = group
		}
		groups[row] = group
	}
	return iterateGroups(groupRows(groups, len(groupByPeriod)))
}

func iterateGroups(rows, starts []int32) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for i, end := range starts[1:] {
			if !yield(rows[starts[i]:end]) {
				return
			}
		}
	}
}

// span is count steps of length step.
type span struct {
	count int
	step  float64
}

// The key types of Panel.memo.
type (
	leadKey   span
	windowKey span
)

// FindLeadRows returns, for each row, the same unit's row lag steps later, or NoRow. The slice is cached: do
// not modify it.
func (p *Panel) FindLeadRows(lag int, step float64) []int32 {
	rows, _ := p.memo.Get(leadKey{lag, step}, func() ([]int32, error) { return p.computeLeadRows(span{lag, step}), nil })
	return rows
}

func (p *Panel) computeLeadRows(lag span) []int32 {
	distance, tolerance := float64(float64(lag.count)*lag.step), float64(stepTolerance*lag.step)
	minGap, maxGap, periods := distance-tolerance, distance+tolerance, p.Periods
	leadRows := slices.Repeat([]int32{NoRow}, len(p.rows))
	for i := range p.Len() {
		rows := p.unit(i)
		for first, second := 0, 1; second < len(rows); {
			switch gap := periods[rows[second]] - periods[rows[first]]; {
			case gap < minGap:
				second++
			case gap > maxGap:
				first++
			default:
				leadRows[rows[first]] = rows[second]
				first, second = first+1, second+1
			}
		}
	}
	return leadRows
}

// findCompleteWindows returns the rows of the windows without gaps, indexed by step and then by window.
func (p *Panel) findCompleteWindows(window span) [][]int32 {
	next := p.FindLeadRows(1, window.step)
	steps := make([][]int32, window.count)
	for step := range steps {
		steps[step] = make([]int32, len(next))
	}
	completeCount := 0
	for first := range next {
		step := 0
		for row := int32(first); row != NoRow && step < len(steps); row = next[row] {
			steps[step][completeCount] = row
			step++
		}
		if step == len(steps) {
			completeCount++
		}
	}
	for step := range steps {
		steps[step] = steps[step][:completeCount]
	}
	return steps
}

func makeRange(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}
