package presets

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

const (
	maxRecords = 2_000_000
	// maxLogBytes limits the requested cells of a table, including cellOverheadBytes for each.
	maxLogBytes       = 512 << 20
	cellOverheadBytes = 32
)

// Log accumulates the requested cells of a table's records.
type Log struct {
	Requested []string
	Memory    *memory.Account
	// HasSameRows is set if another table defines the rows. AllowsSubset is set if that, or a lock, fixes the rows.
	HasSameRows, AllowsSubset bool
	// Path is the file that is being read, and Captures has the columns that come from its path.
	Path     string
	Captures map[string]string

	// Columns lists the columns of the first record, and Score is the default score column if the log names one.
	Columns []string
	Score   string

	rows      []logRow
	byteCount int
}

type logRow struct {
	cells []value
	// The record is the number-th of its kind, such as "line", in the file at path.
	path, kind string
	number     int
}

func newTooManyRecordsError() error {
	return datafile.Errorf("the log exceeds the limit of %d records, or of %d MB in the requested columns. Split the evaluation.", maxRecords, maxLogBytes>>20)
}

// addRecord appends a row. A name that is not in columns is looked up in record, the tool's own JSON object.
func (l *Log) addRecord(kind string, number int, columns, record object) error {
	if l.rows == nil {
		l.Columns = slices.Concat(slices.Sorted(maps.Keys(l.Captures)), slices.Sorted(maps.Keys(columns)))
	}
	row, byteCount := logRow{make([]value, len(l.Requested)), l.Path, kind, number}, 0
	for i, name := range l.Requested {
		cell, isColumn := columns[name]
		if capture, isCapture := l.Captures[name]; isCapture {
			cell = encodeText(capture)
		} else if !isColumn {
			cell = record.findPath(name)
		} else if cell == nil {
			cell = null
		}
		row.cells[i], byteCount = bytes.Clone(cell), byteCount+len(name)+len(cell)+cellOverheadBytes
	}
	if l.rows, l.byteCount = append(l.rows, row), l.byteCount+byteCount; len(l.rows) > maxRecords || l.byteCount > maxLogBytes {
		return newTooManyRecordsError()
	}
	if byteCount > limit.MaxRowBytes {
		return datafile.Errorf("the requested columns of %s %d exceed the limit of %d MB. Shorten its texts.", kind, number, limit.MaxRowBytes>>20)
	}
	return l.Memory.Reserve(byteCount)
}

// setCell replaces a cell that depends on later records.
func (l *Log) setCell(row int, name string, cell value) {
	if _, isCapture := l.Captures[name]; !isCapture && slices.Contains(l.Requested, name) {
		l.rows[row].cells[slices.Index(l.Requested, name)] = cell
	}
}

// LocateRow returns the file of a row, and its position there.
func (l *Log) LocateRow(row int) (path, position string) {
	return l.rows[row].path, fmt.Sprintf("%s %d", l.rows[row].kind, l.rows[row].number)
}

// EncodeLines returns the rows as JSON Lines, and releases their cells.
func (l *Log) EncodeLines() ([]byte, error) {
	if len(l.rows) == 0 {
		return nil, input.Errorf(l.Path, "the log has no results. Run the evaluation again, with its samples logged.")
	}
	keys := make([]value, len(l.Requested))
	for i, name := range l.Requested {
		keys[i] = append(encodeText(name), ':')
	}
	lines := make([]byte, 0, l.byteCount)
	for row := range l.rows {
		lines = append(lines, '{')
		for i, cell := range l.rows[row].cells {
			if cell == nil {
				continue
			}
			if lines[len(lines)-1] != '{' {
				lines = append(lines, ',')
			}
			lines = append(lines, keys[i]...)
			// A valid value has line breaks only between its tokens.
			for fragment := range bytes.FieldsFuncSeq(cell, func(r rune) bool { return r == '\n' || r == '\r' }) {
				lines = append(lines, fragment...)
			}
		}
		lines, l.rows[row].cells = append(lines, "}\n"...), nil
	}
	return lines, nil
}
