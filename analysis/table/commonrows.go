package table

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// JoinCommonRows is like JoinSameRows, but keeps only the rows that both tables have, and ignores baseline's copies
// of frozenColumns. Without keys, baseline must have frozen's first rows. frozenRows contains the ascending
// indices in frozen of the result's rows, or is nil if the result has them all.
func JoinCommonRows(baseline, frozen *Table, keys, frozenColumns []string) (joined *Table, frozenRows []int32, err error) {
	rows, err := matchRows(baseline, frozen, keys, true)
	if err != nil {
		return nil, nil, err
	}
	if slices.Contains(rows, -1) {
		for frozenRow, row := range rows {
			if row >= 0 {
				rows[len(frozenRows)], frozenRows = row, append(frozenRows, int32(frozenRow))
			}
		}
		if frozenRows == nil {
			return nil, nil, input.Errorf(baseline.Path, "has no row of %s, so nothing can be compared; use the same keys, with the same type and spelling", frozen.Path)
		}
		rows, frozen = rows[:len(frozenRows)], frozen.Select(frozenRows)
	}
	withoutCopies := *baseline
	withoutCopies.Columns = slices.DeleteFunc(slices.Clone(baseline.Columns), func(c *Column) bool {
		return slices.Contains(frozenColumns, c.Name) && frozen.HasColumn(c.Name)
	})
	joined, err = joinColumns(&withoutCopies, frozen, rows, keys, frozenColumns)
	return joined, frozenRows, err
}
