package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// JoinSameRows joins candidate one-to-one to frozen on keys. The result has frozen's row order, so a
// candidate cannot break ties by reordering rows. keys, and each of frozenColumns that frozen has, come
// from frozen; a copy of one in candidate must agree up to rounding. All other columns come from
// candidate.
func JoinSameRows(candidate, frozen *Table, keys, frozenColumns []string) (*Table, error) {
	rows, err := matchRows(candidate, frozen, keys, false)
	if err != nil {
		return nil, err
	}
	return joinColumns(candidate, frozen, rows, keys, frozenColumns)
}

// joinColumns takes the candidate row of each frozen row, or nil if the order is the same.
func joinColumns(candidate, frozen *Table, rows []int32, keys, frozenColumns []string) (*Table, error) {
	alignedTable := &Table{Path: candidate.Path, RowCount: candidate.RowCount}
	for _, c := range candidate.Columns {
		if !slices.Contains(keys, c.Name) {
			alignedTable.Columns = append(alignedTable.Columns, c)
		}
	}
	if rows != nil {
		alignedTable = alignedTable.Select(rows)
	}
	joinedTable := &Table{Path: candidate.Path, RowCount: frozen.RowCount}
	for _, original := range frozen.Columns {
		if !slices.Contains(keys, original.Name) && !slices.Contains(frozenColumns, original.Name) {
			continue
		}
		joinedTable.Columns = append(joinedTable.Columns, original)
		if i := alignedTable.findColumn(original.Name); i >= 0 {
			if row := findFirstDifference(alignedTable.Columns[i], original); row >= 0 {
				return nil, alignedTable.Columns[i].NewCellError(row, fmt.Sprintf(
					"differs from %s of %s; a candidate may not change it, so restore it or omit the column",
					original.LocateRow(row), frozen.Path))
			}
		}
	}
	for _, c := range alignedTable.Columns {
		if !joinedTable.HasColumn(c.Name) {
			joinedTable.Columns = append(joinedTable.Columns, c)
		}
	}
	return joinedTable, nil
}

// EncodeComparable encodes the cells of a and b as numbers that are equal where the cells are equal. A missing
// cell is NaN. The slices may alias the columns: do not modify them.
func EncodeComparable(a, b *Column) (x, y []float64) {
	if !a.IsText() && !b.IsText() {
		return a.Numbers, b.Numbers
	}
	if !a.IsText() {
		y, x = EncodeComparable(b, a)
		return x, y
	}
	if b.IsText() && slices.Equal(a.Levels, b.Levels) {
		return a.convertCodesToFloats(), b.convertCodesToFloats()
	}
	if b.IsText() {
		codes := make(map[string]int32, len(a.Levels))
		for code, level := range a.Levels {
			codes[level] = int32(code)
		}
		return a.convertCodesToFloats(), mapLevels(b, math.NaN(), func(level string) float64 {
			if code, ok := codes[level]; ok {
				return float64(code)
			}
			return -1
		})
	}
	return mapLevels(a, math.NaN(), func(level string) float64 {
		if number, ok := parseNumber(level); ok {
			return number
		}
		return -math.MaxFloat64
	}), b.Numbers
}

func (c *Column) convertCodesToFloats() []float64 {
	numbers := make([]float64, len(c.Codes))
	for row, code := range c.Codes {
		numbers[row] = float64(code)
		if code < 0 {
			numbers[row] = math.NaN()
		}
	}
	return numbers
}

// roundingTolerance is the relative error of a number formatted with %g or stored as a float32.
const roundingTolerance = 5e-6

// findFirstDifference returns the first row where candidate differs from original by more than rounding,
// or -1.
func findFirstDifference(candidate, original *Column) int {
	x, y := EncodeComparable(candidate, original)
	isNumeric := !candidate.IsText() && !original.IsText()
	halfUnit := -1.0
	for row := range x {
		if x[row] == y[row] || math.IsNaN(x[row]) && math.IsNaN(y[row]) {
			continue
		}
		difference := math.Abs(x[row] - y[row])
		if !isNumeric || !isFinite(difference) {
			return row
		}
		if difference <= roundingTolerance*math.Abs(y[row]) {
			continue
		}
		if halfUnit < 0 {
			halfUnit = 0.5 * math.Pow10(-countMaxDecimals(x)) * (1 + roundingTolerance)
		}
		if difference > halfUnit {
			return row
		}
	}
	return -1
}

func countMaxDecimals(numbers []float64) int {
	maxDecimals := 0
	for _, x := range numbers {
		if x != math.Trunc(x) {
			_, decimals, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
			maxDecimals = max(maxDecimals, len(decimals))
		}
	}
	return maxDecimals
}

// ReplaceColumns returns t with each of names that both tables have taken from other, which has the same
// rows. It returns t itself if no column changes.
func (t *Table) ReplaceColumns(other *Table, names []string) *Table {
	replacedTable := t
	for _, name := range names {
		i, j := t.findColumn(name), other.findColumn(name)
		if i < 0 || j < 0 || t.Columns[i] == other.Columns[j] {
			continue
		}
		if replacedTable == t {
			replacedTable = &Table{Path: t.Path, RowCount: t.RowCount, Columns: slices.Clone(t.Columns)}
		}
		replacedTable.Columns[i] = other.Columns[j]
	}
	return replacedTable
}
