package table

import "github.com/gatekeeper/gatekeeper/analysis/random"

// Select returns the given rows, in the given order. Cell errors still report locations in the source
// file.
func (t *Table) Select(rows []int32) *Table {
	if isIdentityOrder(rows, t.RowCount) {
		return t
	}
	selectedTable := &Table{Path: t.Path, RowCount: len(rows)}
	origins := map[*int32][]int32{} // columns from one file have the same origin slice
	for _, c := range t.Columns {
		column := &Column{Name: c.Name, Levels: c.Levels, Source: c.Source, origin: rows}
		if c.IsText() {
			column.Codes = TakeRows(c.Codes, rows)
		} else {
			column.Numbers = TakeRows(c.Numbers, rows)
		}
		if len(c.origin) > 0 {
			originKey := &c.origin[0]
			if origins[originKey] == nil {
				origins[originKey] = TakeRows(c.origin, rows)
			}
			column.origin = origins[originKey]
		}
		selectedTable.Columns = append(selectedTable.Columns, column)
	}
	return selectedTable
}

func isIdentityOrder(rows []int32, n int) bool {
	if len(rows) != n {
		return false
	}
	for i, row := range rows {
		if int(row) != i {
			return false
		}
	}
	return true
}

// TakeRows returns cells[row] for each of rows.
func TakeRows[T any](cells []T, rows []int32) []T {
	selected := make([]T, len(rows))
	for i, row := range rows {
		selected[i] = cells[row]
	}
	return selected
}

// SelectHoldout selects the units, identified by the column by, whose draw is below fraction, or the others if
// complement is set. The sorted units take the draws of NumPy's default_rng(seed).random().
func SelectHoldout(t *Table, by string, fraction float64, seed int, complement bool) (*Table, error) {
	units, count, err := t.ComputeRanks(by)
	if err != nil {
		return nil, err
	}
	generator := random.NewGenerator(uint64(seed))
	isSelected := make([]bool, count)
	for unit := range isSelected {
		isSelected[unit] = (generator.Float64() < fraction) != complement
	}
	var rows []int32
	for row, unit := range units {
		if isSelected[unit] {
			rows = append(rows, int32(row))
		}
	}
	return t.Select(rows), nil
}
