package scaffold

import (
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// encodeRecords encodes the columns in names as CSV records, the header first. It quotes every string, so that values such as NA or " a" round-trip.
func encodeRecords(t *table.Table, names []string) ([][]byte, error) {
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.RequireCompleteColumn(name); err != nil {
			return nil, err
		}
	}
	records := [][]byte{[]byte(joinFormattedItems(names, ",", func(name string) string {
		if formatYAMLScalar(name) == name {
			return name
		}
		return quoteCSV(name)
	}) + "\n")}
	for row := range t.RowCount {
		var content []byte
		for _, column := range columns {
			if column.IsText() {
				content = append(content, quoteCSV(column.Levels[column.Codes[row]])...)
			} else {
				content = append(content, formatDecimal(column.Numbers[row])...)
			}
			content = append(content, ',')
		}
		content[len(content)-1] = '\n'
		records = append(records, content)
	}
	return records, nil
}

func quoteCSV(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }
