// Package csv decodes delimited text. It does not use encoding/csv, which copies each row to a
// string and is single-threaded.
package csv

import (
	"bytes"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
)

// Decoder decodes a delimited text file whose layout has been detected.
type Decoder struct {
	dialect
	reader           *textrows.Reader
	names            []string
	minCellCount     int  // required in each row; any additional cells are empty
	decimalSeparator byte // 0 if the sampled rows do not determine it
}

// Header returns the cells of the header row.
func (d *Decoder) Header() (names []string, fromSchema bool) { return d.names, false }

// ReadColumns decodes the rows into builders.
func (d *Decoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	for _, builder := range builders {
		builder.Untyped, builder.DecimalSeparator = true, d.decimalSeparator
	}
	return d.reader.ReadColumns(ctx, d, builders)
}

// ParseBlock implements textrows.Syntax.
func (d *Decoder) ParseBlock(block *textrows.Block, builders []*column.Builder) error {
	sinks := make([]*textrows.Sink, len(d.names))
	for i, builder := range builders {
		sinks[builder.HeaderIndex] = &block.Sinks[i]
	}
	data, line := block.Data, block.FirstLine
	for offset := 0; offset < len(data); line++ {
		// In a single-column table, an empty line is a missing value.
		if d.minCellCount > 1 && data[offset]-'0' > 9 {
			if length := d.scanEmptyRow(data, offset); length > 0 {
				offset += length
				continue
			}
		}
		end, newlineCount, err := d.parseRow(data, offset, sinks, block.RowCount, line)
		if err != nil {
			return err
		}
		block.EndRow(line)
		offset, line = end+1, line+newlineCount
	}
	return nil
}

// parseRow returns the offset of the row's terminating newline and the number of newlines in its cells.
func (d *Decoder) parseRow(data []byte, offset int, sinks []*textrows.Sink, row, line int) (end, newlineCount int, err error) {
	for i := 0; ; i, offset = i+1, end+1 {
		var sink *textrows.Sink
		if i < len(sinks) {
			sink = sinks[i]
		}
		parsedAsNumber := false
		if sink != nil && sink.Numbers != nil {
			var kind number.Kind
			sink.Numbers[row], end, kind = number.Scan(data, offset, d.decimalSeparator)
			if data[end] == '\r' && d.newline == '\n' && data[end+1] == '\n' {
				end++
			}
			parsedAsNumber = kind == number.Valid && (data[end] == d.delimiter || data[end] == d.newline)
		}
		if !parsedAsNumber {
			var f field
			if f, end = d.scanField(data, offset); end < 0 {
				return 0, 0, textrows.NewUnclosedQuoteError(line)
			}
			if f.quoted {
				newlineCount += bytes.Count(f.text, []byte{d.newline})
				if d.spansWholeRows(f.text, i) {
					return 0, 0, datafile.Errorf("line %d opens a quote that spans what look like whole rows. Save the file with quoting, or as JSON Lines.", line)
				}
			}
			if sink != nil {
				d.storeField(sink, row, f)
			} else if i >= len(sinks) && len(f.decodeCell()) > 0 {
				return 0, 0, datafile.Errorf("line %d has more cells than the header's %d. Quote any cell that contains %q, or add the column to the header.", line, len(sinks), d.delimiter)
			}
		}
		if data[end] == d.newline {
			if i+1 < d.minCellCount {
				return 0, 0, datafile.Errorf("line %d has %d of the header's %d cells. Complete the row, or remove it if it is a comment.", line, i+1, d.minCellCount)
			}
			return end, newlineCount, nil
		}
	}
}

// spansWholeRows reports whether text, the quoted cell of a column, would be several complete rows without its quotes.
// Only tab-separated files are written without quoting, and only tabs are too rare in text to match by chance.
func (d *Decoder) spansWholeRows(text []byte, columnIndex int) bool {
	if d.delimiter != '\t' || bytes.IndexByte(text, '\t') < 0 {
		return false
	}
	lines := bytes.Split(text, []byte{d.newline})
	tabCount := columnIndex
	for _, line := range lines[:len(lines)-1] {
		if tabCount += bytes.Count(line, []byte{'\t'}); tabCount != len(d.names)-1 {
			return false
		}
		tabCount = 0
	}
	return len(lines) > 1 && bytes.Count(lines[len(lines)-1], []byte{'\t'}) == columnIndex
}

// missingValueTokens are missing values in a text column, if unquoted. None and N/A are
// excluded because they may be categories.
var missingValueTokens = []string{"NA", "NaN", "nan", "<NA>", "#N/A"}

func (d *Decoder) storeField(sink *textrows.Sink, row int, f field) {
	switch cell := f.decodeCell(); {
	case sink.Numbers != nil:
		sink.SetNumber(row, bytes.TrimSpace(cell), d.decimalSeparator)
	case !f.quoted && slices.Contains(missingValueTokens, buffer.AsString(cell)):
		sink.AppendText(nil)
	default:
		sink.AppendText(cell)
	}
}
