package metric

import (
	"cmp"

	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Operand is a field of another metric.
type Operand struct {
	// Metric is nil if the value is taken as reported.
	Metric *Metric
	Field  string
	Groups table.Groups
}

// Join is a table's `same_rows`.
type Join struct {
	As   string
	Keys []string
}

// GetRowSource returns the table that defines the rows of the named one: that of its `same_rows`, or else itself.
func (m *Metric) GetRowSource(tableName string) string {
	return cmp.Or(m.Joins[tableName].As, tableName)
}

// WithTable returns a copy of m that evaluates the named table.
func (m *Metric) WithTable(tableName string) *Metric {
	copiedMetric := *m
	copiedMetric.Table = tableName
	return &copiedMetric
}

// Inference describes the result of `interval` or `difference` in one group. The numbers are in Output.Values.
type Inference struct {
	Group            table.Group
	Method           string
	Level            float64
	Family, RowCount int
	Cluster          string

	// The remaining fields are set for a difference.
	Direction     Direction
	IsSignificant bool
	// WinIDs and LossIDs are set only under Input.ListsIDs.
	WinIDs, LossIDs []string
}

// PartialTable is a baseline that has RowCount rows of the table Frozen, and lacks MissingCount others.
type PartialTable struct {
	Name, Frozen           string
	RowCount, MissingCount int
}

// ListMatchedRows returns the rows of labels whose value in the column key also occurs in run. It returns nil if a table lacks that column.
func ListMatchedRows(labels, run *table.Table, key string) (rows []int32) {
	labelColumn, labelErr := labels.Column(key)
	runColumn, runErr := run.Column(key)
	if cmp.Or(labelErr, runErr) != nil {
		return nil
	}
	values, codes := dictionary.New(labelColumn)
	isMatched := make([]bool, values.ReferenceCount)
	for _, code := range values.Encode(runColumn) {
		if values.IsReference(code) {
			isMatched[code] = true
		}
	}
	for row, code := range codes {
		// An empty cell is retained, so that the metric reports it.
		if code == dictionary.Missing || isMatched[code] {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
