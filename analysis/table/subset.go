package table

import (
	"math"
	"slices"
)

// FindMissingRow returns the first row of subset that superset does not have, counting duplicates,
// or -1. If isPositional is set, each row must also have the same index in both.
func FindMissingRow(subset, superset *Table, isPositional bool) int {
	// ids gives equal rows equal numbers: those of subset first, then those of superset.
	ids := make([]int32, subset.RowCount+superset.RowCount)
	for _, column := range subset.Columns {
		other, err := superset.Column(column.Name)
		if err != nil {
			return 0
		}
		type key struct {
			id   int32
			cell uint64
		}
		idByKey := map[key]int32{}
		x, y := EncodeComparable(column, other)
		for row, cell := range slices.Concat(x, y) {
			if math.IsNaN(cell) {
				cell = math.NaN()
			}
			// Adding zero turns -0 into 0.
			k := key{ids[row], math.Float64bits(cell + 0)}
			if _, ok := idByKey[k]; !ok {
				idByKey[k] = int32(len(idByKey))
			}
			ids[row] = idByKey[k]
		}
	}
	counts := make([]int32, len(ids))
	for _, id := range ids[subset.RowCount:] {
		counts[id]++
	}
	for row, id := range ids[:subset.RowCount] {
		if counts[id]--; counts[id] < 0 || isPositional && (row >= superset.RowCount || ids[subset.RowCount+row] != id) {
			return row
		}
	}
	return -1
}
