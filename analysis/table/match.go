package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// matchRows returns the candidate row for each frozen row, or nil if the order is the same.
// If isPartial is set, either table may have rows that the other lacks, and an unmatched frozen row gets -1.
func matchRows(candidate, frozen *Table, keys []string, isPartial bool) ([]int32, error) {
	if len(keys) == 0 {
		if isPartial && candidate.RowCount < frozen.RowCount {
			rows := slices.Repeat([]int32{-1}, frozen.RowCount)
			for row := range candidate.RowCount {
				rows[row] = int32(row)
			}
			return rows, nil
		}
		if candidate.RowCount != frozen.RowCount {
			return nil, &input.Error{Path: candidate.Path, Problem: fmt.Sprintf("has %d rows, but %s has %d; provide one row for each",
				candidate.RowCount, frozen.Path, frozen.RowCount)}
		}
		return nil, nil
	}
	frozenKeys, candidateKeys := make(keyColumns, len(keys)), make(keyColumns, len(keys))
	for i, key := range keys {
		frozenColumn, err := frozen.RequireCompleteColumn(key)
		if err != nil {
			return nil, err
		}
		candidateColumn, err := candidate.RequireCompleteColumn(key)
		if err != nil {
			return nil, err
		}
		frozenKeys[i], candidateKeys[i] = EncodeComparable(frozenColumn, candidateColumn)
	}
	m := rowMatcher{candidate, frozen, keys, isPartial}
	order, sortedKeyColumns := frozenKeys.sortRows()
	for i := 1; i < len(order); i++ {
		if sortedKeyColumns.compare(i, sortedKeyColumns, i-1) == 0 {
			return nil, m.newDuplicateKeyError(frozen, int(order[i]), int(order[i-1]))
		}
	}
	if slices.EqualFunc(frozenKeys, candidateKeys, slices.Equal) {
		return nil, nil
	}
	return m.mergeJoin(order, sortedKeyColumns, candidateKeys)
}

type rowMatcher struct {
	candidate, frozen *Table
	keys              []string
	isPartial         bool
}

// mergeJoin joins both tables in key order; order and frozenKeys are the result of keyColumns.sortRows. At
// millions of rows, sorting has far fewer cache misses than a hash join.
func (m rowMatcher) mergeJoin(order []int32, frozenKeys, candidateKeys keyColumns) ([]int32, error) {
	candidateOrder, candidateKeys := candidateKeys.sortRows()
	rows := slices.Repeat([]int32{-1}, m.frozen.RowCount)
	next := 0
	for i := range m.candidate.RowCount {
		row, comparison := getRowAtIndex(candidateOrder, i), -1
		for ; next < len(rows); next++ {
			if comparison = frozenKeys.compare(next, candidateKeys, i); comparison >= 0 {
				break
			}
		}
		if comparison != 0 && m.isPartial {
			continue
		} else if comparison != 0 {
			return nil, &input.Error{Path: m.candidate.Path, Problem: fmt.Sprintf("%s: no row of %s has this %s; provide exactly that table's rows",
				m.locateRow(m.candidate, int(row)), m.frozen.Path, m.formatKeyNames())}
		}
		match := &rows[getRowAtIndex(order, next)]
		if *match >= 0 {
			return nil, m.newDuplicateKeyError(m.candidate, int(row), int(*match))
		}
		*match = row
	}
	if missingCount := m.frozen.RowCount - m.candidate.RowCount; missingCount > 0 && !m.isPartial {
		return nil, &input.Error{Path: m.candidate.Path, Problem: fmt.Sprintf("is missing %d of the %d rows of %s, the first at its %s; add a row for every %s",
			missingCount, m.frozen.RowCount, m.frozen.Path, m.locateRow(m.frozen, slices.Index(rows, -1)), m.formatKeyNames())}
	}
	return rows, nil
}

func (m rowMatcher) newDuplicateKeyError(t *Table, row, previousRow int) error {
	return &input.Error{Path: t.Path, Problem: fmt.Sprintf("%s repeats the %s of %s; the keys of same_rows must be unique",
		m.locateRow(t, row), m.formatKeyNames(), m.locateRow(t, previousRow))}
}

func (m rowMatcher) locateRow(t *Table, row int) string {
	return t.Columns[t.findColumn(m.keys[0])].LocateRow(row)
}

func (m rowMatcher) formatKeyNames() string { return strings.Join(m.keys, " and ") }

type keyColumns [][]float64

func (k keyColumns) compare(row int, other keyColumns, otherRow int) int {
	for i, column := range k {
		if a, b := column[row], other[i][otherRow]; a < b {
			return -1
		} else if a > b {
			return 1
		}
	}
	return 0
}

// sortRows returns the rows in key order, and the sorted keys. order is nil if the keys are already strictly
// ascending.
func (k keyColumns) sortRows() (order []int32, sorted keyColumns) {
	row := 1
	for row < len(k[0]) && k.compare(row, k, row-1) > 0 {
		row++
	}
	if row >= len(k[0]) {
		return nil, k
	}
	order = numeric.Argsort(k[len(k)-1])
	for _, column := range slices.Backward(k[:len(k)-1]) {
		order = TakeRows(order, numeric.Argsort(TakeRows(column, order)))
	}
	for _, column := range k {
		sorted = append(sorted, TakeRows(column, order))
	}
	return order, sorted
}

func getRowAtIndex(order []int32, i int) int32 {
	if order == nil {
		return int32(i)
	}
	return order[i]
}
