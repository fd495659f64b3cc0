// Package column accumulates decoded cells and builds table columns from them.
package column

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

// MissingCode is the code of a missing text cell.
const MissingCode = -1

// MaxCellBytes is the size of a number, which exceeds that of a code.
const MaxCellBytes = 8

// Builder accumulates one column. The column is numeric until ConvertToText is called.
type Builder struct {
	Name        string
	HeaderIndex int

	IsText  bool
	Numbers []float64
	Codes   []int32
	Levels  Dictionary
	// Untyped is set if the format has no types, so that text cells may be localized numbers.
	Untyped bool
	// DecimalSeparator is the default for an Untyped column, or 0 if unknown.
	DecimalSeparator byte
}

// ConvertToText makes the column a text column and discards its Numbers.
func (b *Builder) ConvertToText() { b.IsText, b.Numbers = true, nil }

// AppendText appends a text cell. An empty cell is a missing value.
func (b *Builder) AppendText(cell []byte) error {
	code, err := b.Levels.Intern(cell)
	b.Codes = append(b.Codes, code)
	return err
}

func (b *Builder) buildColumn(source *table.Source) (*table.Column, error) {
	column := &table.Column{Name: b.Name, Source: source}
	if !b.IsText || len(b.Codes) == 0 {
		if column.Numbers = slices.Clip(b.Numbers); column.Numbers == nil {
			column.Numbers = []float64{}
		}
		return column, nil
	}
	column.Codes, column.Levels = slices.Clip(b.Codes), b.Levels.takeStrings()
	if code := slices.IndexFunc(column.Levels, func(level string) bool { return !utf8.ValidString(level) }); code >= 0 {
		return nil, datafile.Errorf("column %q is not UTF-8 at %s. Save the file as UTF-8 (in Excel, \"CSV UTF-8\").", b.Name, locateCode(column, code))
	}
	if b.Untyped {
		return column, parseLocalizedNumbers(column, b.DecimalSeparator)
	}
	return column, nil
}

// locateCode returns the position of the first cell with the given code.
func locateCode(column *table.Column, code int) string {
	return column.Source.LocateRow(slices.Index(column.Codes, int32(code)))
}

// Set is the decoded columns of one file.
type Set struct {
	RowCount int
	Builders []*Builder
	// FormatPosition returns the position in the file of a 0-based row, for messages.
	FormatPosition func(row int) string
}

// FormatRowNumber is the FormatPosition of a format that has no lines.
func FormatRowNumber(row int) string { return fmt.Sprintf("row %d", row+1) }

// BuildTable returns the table of the file at path. The builders must not be used afterwards.
func (s *Set) BuildTable(path string) (*table.Table, error) {
	result := &table.Table{Path: path, RowCount: s.RowCount}
	source := &table.Source{Path: path, LocateRow: s.FormatPosition}
	for _, builder := range s.Builders {
		column, err := builder.buildColumn(source)
		if err != nil {
			return nil, err
		}
		result.Columns = append(result.Columns, column)
	}
	return result, nil
}
