package metric

import (
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// rowSelector is a metric's `where` and `by`. Equal selectors have equal cache keys.
type rowSelector struct {
	where    table.Filter
	by       table.Groups
	cacheKey string
}

func newRowSelector(where table.Filter, by table.Groups) (*rowSelector, error) {
	cacheKey, err := json.Marshal([]any{where, by}, json.WithMarshalers(json.MarshalFunc(func(v table.Value) ([]byte, error) {
		return json.Marshal(v.Any())
	})))
	return &rowSelector{where, by, string(cacheKey)}, err
}

// splitTable returns the rows of fullTable in each group, to which selectionTable assigns them.
func (s *rowSelector) splitTable(fullTable, selectionTable *table.Table) ([]*table.Table, error) {
	rowsByGroup, err := selectionTable.SplitRows(s.where, s.by)
	groups := make([]*table.Table, len(rowsByGroup))
	for i, rows := range rowsByGroup {
		groups[i] = fullTable.Select(rows)
	}
	return groups, err
}

// SelectRows returns this group's rows of the metric's table, or an UndefinedError if there are none.
// Metrics that select the same rows get the same pointer, so it can be part of a memo key.
func (e *Evaluation) SelectRows() (*table.Table, error) { return e.SelectTableRows(e.TableName()) }

// SelectTableRows is like SelectRows, for another of Plan.Tables.
func (e *Evaluation) SelectTableRows(tableName string) (*table.Table, error) {
	groups, err := e.splitTableRows(tableName)
	if err != nil {
		return nil, err
	}
	if groups[e.GroupIndex].RowCount == 0 {
		if columns := append(e.selector.where.Columns(), e.selector.by.Columns()...); len(columns) > 0 {
			return nil, UndefinedError(fmt.Sprintf("no row of table %s has the %s that the gate lists", tableName, strings.Join(columns, " and ")))
		}
		return nil, UndefinedError(fmt.Sprintf("table %s has no rows", tableName))
	}
	return groups[e.GroupIndex], nil
}

// HasZeroCount reports whether `where` and `by` select no row of a table that has rows. A count is then 0.
// In an empty table it is undefined, so that a run without output passes no upper bound.
func (e *Evaluation) HasZeroCount() bool {
	groups, err := e.SplitRows()
	return err == nil && groups[e.GroupIndex].RowCount == 0 && e.Tables[e.TableName()].RowCount > 0
}

// SplitRows returns the rows of the metric's table in each group of `by`, empty groups included.
func (e *Evaluation) SplitRows() ([]*table.Table, error) { return e.splitTableRows(e.TableName()) }

func (e *Evaluation) splitTableRows(tableName string) ([]*table.Table, error) {
	fullTable, err := e.getTable(tableName)
	if err != nil || len(e.selector.where)+len(e.selector.by) == 0 {
		return []*table.Table{fullTable}, err
	}
	type splitKey struct {
		table    *table.Table
		selector string
	}
	return e.Memo.Get(splitKey{fullTable, e.selector.cacheKey}, func() ([]*table.Table, error) {
		selectionTable, err := e.getSelectionTable(tableName, fullTable)
		if err != nil {
			return nil, err
		}
		return e.selector.splitTable(fullTable, selectionTable)
	})
}

// ListRowIndices returns the ascending indices, in the named table, of the rows that SelectTableRows returns.
func (e *Evaluation) ListRowIndices(tableName string) ([]int32, error) {
	fullTable, err := e.getTable(tableName)
	if err != nil {
		return nil, err
	}
	type indicesKey struct {
		table    *table.Table
		selector string
	}
	rowsByGroup, err := e.Memo.Get(indicesKey{fullTable, e.selector.cacheKey}, func() ([][]int32, error) {
		selectionTable, err := e.getSelectionTable(tableName, fullTable)
		if err != nil {
			return nil, err
		}
		return selectionTable.SplitRows(e.selector.where, e.selector.by)
	})
	if err != nil {
		return nil, err
	}
	return rowsByGroup[e.GroupIndex], nil
}

func (e *Evaluation) getTable(tableName string) (*table.Table, error) {
	if fullTable := e.Tables[tableName]; fullTable != nil {
		return fullTable, nil
	}
	return nil, fmt.Errorf("table %q is missing from Input.Tables", tableName)
}
