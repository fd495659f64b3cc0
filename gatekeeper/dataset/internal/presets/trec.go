package presets

import (
	"bytes"
	"context"
	"math"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
)

var (
	runFields   = []Field{{"query", false}, {"iteration", false}, {"item", false}, {"rank", false}, {"score", true}, {"tag", false}}
	qrelsFields = []Field{{"query", false}, {"iteration", false}, {"item", false}, {"relevance", true}}

	trecRun = Preset{Name: "trec-run", Keys: []string{"query", "item"}, Score: "score", Fields: runFields,
		Matches: func(s *Sample) bool { return matchesFields(s.text, runFields) }}
	trecQrels = Preset{Name: "trec-qrels", Keys: []string{"query", "item"}, Score: "relevance", Fields: qrelsFields,
		Matches: func(s *Sample) bool { return matchesFields(s.text, qrelsFields) }}
)

// rankIndex is the index of the rank in runFields.
const rankIndex = 3

// Field is a column of a TREC file. A column that is not numeric is text, even if its cells are digits.
type Field struct {
	Name      string
	IsNumeric bool
}

// splitFields fills cells from line, and reports whether that is a row of fields. As in trec_eval, text may follow a run's tag.
func splitFields(cells [][]byte, line []byte, fields []Field) bool {
	isSpace := func(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
	offset := 0
	for i, field := range fields {
		for offset < len(line) && isSpace(line[offset]) {
			offset++
		}
		start := offset
		for offset < len(line) && !isSpace(line[offset]) {
			offset++
		}
		if cells[i] = line[start:offset]; offset == start {
			return false
		}
		if field.IsNumeric {
			if value, kind := number.ParseCell(cells[i], '.'); kind != number.Valid || math.IsNaN(value) {
				return false
			}
		}
	}
	// An id that contains a space also adds a cell, and moves part of itself to the rank.
	return len(bytes.TrimSpace(line[offset:])) == 0 || len(fields) == len(runFields) && number.IsNumeric(string(cells[rankIndex]))
}

func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// matchesFields reports whether the first row has fields, with Q0 or a number as its iteration.
func matchesFields(text []byte, fields []Field) bool {
	cells := make([][]byte, len(fields))
	for line := range bytes.Lines(text) {
		if !isComment(line) {
			return splitFields(cells, line, fields) && number.IsNumeric(string(bytes.TrimLeft(cells[1], "Qq")))
		}
	}
	return false
}

// FieldsDecoder decodes a TREC file, which has no header.
type FieldsDecoder struct {
	reader *textrows.Reader
	fields []Field
}

// OpenFields returns a decoder for p.Fields.
func (p *Preset) OpenFields(reader *textrows.Reader) *FieldsDecoder {
	return &FieldsDecoder{reader, p.Fields}
}

// Header returns the names of the fields.
func (d *FieldsDecoder) Header() (names []string, fromSchema bool) {
	for _, field := range d.fields {
		names = append(names, field.Name)
	}
	return names, true
}

// ReadColumns decodes the rows into builders.
func (d *FieldsDecoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	if len(d.reader.Pending) == 0 {
		return nil, textrows.NewEmptyFileError()
	}
	for _, builder := range builders {
		if !d.fields[builder.HeaderIndex].IsNumeric {
			builder.ConvertToText()
		}
	}
	return d.reader.ReadColumns(ctx, d, builders)
}

// FindRowEnd implements textrows.Syntax.
func (d *FieldsDecoder) FindRowEnd(data []byte, target int) int {
	return textrows.FindLineEnd(data, 0, len(data), target, d.reader.Newline)
}

// ParseBlock implements textrows.Syntax. A line that starts with # is a comment unless it is a valid row.
func (d *FieldsDecoder) ParseBlock(block *textrows.Block, builders []*column.Builder) error {
	cells := make([][]byte, len(d.fields))
	for data, lineNumber := block.Data, block.FirstLine; len(data) > 0; lineNumber++ {
		end := bytes.IndexByte(data, d.reader.Newline)
		line := data[:end]
		if data = data[end+1:]; !splitFields(cells, line, d.fields) {
			if isComment(line) {
				continue
			}
			names, _ := d.Header()
			return datafile.Errorf("line %d does not have the cells %q, separated by white space. Complete the line, or correct the table's \"format\".", lineNumber, strings.Join(names, " "))
		}
		for i, builder := range builders {
			if sink := &block.Sinks[i]; sink.Numbers != nil {
				sink.SetNumber(block.RowCount, cells[builder.HeaderIndex], '.')
			} else {
				sink.AppendText(cells[builder.HeaderIndex])
			}
		}
		block.EndRow(lineNumber)
	}
	return nil
}
