package textrows

import (
	"fmt"
	"sort"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// Block is the input and output of parsing one span.
type Block struct {
	span
	Sinks    []Sink // one per column
	RowCount int
	lines    lineIndex
}

// EndRow completes the row that starts at line. Every sink must have received its cell.
func (b *Block) EndRow(line int) {
	b.lines = b.lines.appendRow(b.RowCount, line)
	b.RowCount++
}

// reset prepares b to parse s, writing numbers to the builders from index firstRow.
func (b *Block) reset(s span, builders []*column.Builder, firstRow int) {
	*b = Block{span: s, Sinks: buffer.Resize(b.Sinks, len(builders)), lines: b.lines[:0]}
	for i, builder := range builders {
		b.Sinks[i] = Sink{text: b.Sinks[i].text[:0], cellEnds: b.Sinks[i].cellEnds[:0]}
		if !builder.IsText {
			b.Sinks[i].Numbers = builder.Numbers[firstRow : firstRow+s.lineCount]
		}
	}
}

// Sink receives one column's cells from one block.
type Sink struct {
	Numbers       []float64 // aliases the builder's Numbers; nil for a text column
	hasNonNumeric bool      // SetNumber received a cell that is not number.Valid
	text          []byte
	cellEnds      []int32
}

// AppendText appends a cell to a text column.
func (s *Sink) AppendText(cell []byte) {
	s.text = append(s.text, cell...)
	s.cellEnds = append(s.cellEnds, int32(len(s.text)))
}

// SetNumber parses cell into Numbers[row]. A non-numeric cell causes the column to be reparsed as text.
func (s *Sink) SetNumber(row int, cell []byte, decimalSeparator byte) {
	value, kind := number.ParseCell(cell, decimalSeparator)
	s.Numbers[row], s.hasNonNumeric = value, s.hasNonNumeric || kind != number.Valid
}

// lineIndex maps rows to line numbers. Each entry starts a range of rows on consecutive lines.
type lineIndex []lineIndexEntry

type lineIndexEntry struct{ row, line int32 }

func (x lineIndex) appendRow(row, line int) lineIndex {
	if n := len(x); n > 0 && int(x[n-1].line-x[n-1].row) == line-row {
		return x
	}
	return append(x, lineIndexEntry{int32(row), int32(line)})
}

func (x lineIndex) formatPosition(row int) string {
	i := sort.Search(len(x), func(i int) bool { return int(x[i].row) > row })
	if i == 0 {
		return column.FormatRowNumber(row)
	}
	return fmt.Sprintf("line %d", int(x[i-1].line-x[i-1].row)+row)
}
