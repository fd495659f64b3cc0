// Package json decodes JSON Lines tables.
package json

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

// LinesDecoder decodes a file with one object per line. A missing key is a missing value.
type LinesDecoder struct {
	reader *textrows.Reader
	// names lists the first row's keys, followed by the requested names that may occur in later rows.
	names []string
	seen  []atomic.Bool
}

// OpenLines reads the column names from the first row.
func OpenLines(reader *textrows.Reader, requested []string) (*LinesDecoder, error) {
	reader.Discard(len(reader.Pending) - len(bytes.TrimLeft(reader.Pending, " \t\r\n")))
	firstLine, _, complete := bytes.Cut(reader.Pending, []byte{reader.Newline})
	if len(reader.Pending) == 0 && reader.AtEOF {
		return nil, textrows.NewEmptyFileError()
	}
	if !complete {
		return nil, textrows.NewRowTooLongError(reader.Line)
	}
	d := &LinesDecoder{reader: reader}
	if !forEachMember(pyjson.NewDecoder(firstLine), func(key, _ []byte) bool {
		d.names = append(d.names, string(key))
		return true
	}) {
		return nil, newInvalidRowError(reader.Line)
	}
	keys := d.names
	for _, name := range requested {
		if !slices.ContainsFunc(keys, func(key string) bool { return column.EqualNames(key, name) }) {
			d.names = append(d.names, name)
		}
	}
	d.seen = make([]atomic.Bool, len(d.names))
	return d, nil
}

func newInvalidRowError(line int) error {
	return datafile.Errorf("line %d is not one JSON object with distinct keys. Write one object per line, as to_json(orient=\"records\", lines=True) does.", line)
}

// Header returns the candidate column names.
func (d *LinesDecoder) Header() (names []string, fromSchema bool) { return d.names, false }

// ReadColumns decodes the rows into builders, and omits a column whose key is in no row.
func (d *LinesDecoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	decodedSet, err := d.reader.ReadColumns(ctx, d, builders)
	if err != nil {
		return nil, err
	}
	decodedSet.Builders = slices.DeleteFunc(builders, func(b *column.Builder) bool { return !d.seen[b.HeaderIndex].Load() })
	return decodedSet, nil
}

// FindRowEnd implements textrows.Syntax.
func (d *LinesDecoder) FindRowEnd(data []byte, target int) int {
	return textrows.FindLineEnd(data, 0, len(data), target, d.reader.Newline)
}

// ParseBlock implements textrows.Syntax.
func (d *LinesDecoder) ParseBlock(b *textrows.Block, builders []*column.Builder) error {
	decoder, cells := pyjson.NewDecoder(b.Data), make([][]byte, len(builders))
	captureCell := func(key, value []byte) bool {
		for i, builder := range builders {
			if d.names[builder.HeaderIndex] == string(key) {
				duplicate := cells[i] != nil
				cells[i] = value
				return !duplicate
			}
		}
		return true
	}
	for offset, line := 0, b.FirstLine; offset < len(b.Data); line++ {
		start := offset
		offset += bytes.IndexByte(b.Data[offset:], d.reader.Newline) + 1
		text := bytes.TrimRight(b.Data[start:offset], " \t\r\n")
		if len(text) == 0 {
			continue
		}
		clear(cells)
		if !forEachMember(decoder, captureCell) || int(decoder.InputOffset()) != start+len(text) {
			return newInvalidRowError(line)
		}
		for i, cell := range cells {
			if seen := &d.seen[builders[i].HeaderIndex]; cell != nil && !seen.Load() {
				seen.Store(true)
			}
			storeValue(&b.Sinks[i], b.RowCount, cell)
		}
		b.EndRow(line)
	}
	return nil
}

// forEachMember reads an object, and reports whether it is valid and visit returned true for every member.
func forEachMember(decoder pyjson.Decoder, visit func(key, value []byte) bool) bool {
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return false
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadLiteral()
		if err != nil {
			return false
		}
		value, err := decoder.ReadLiteral()
		if err != nil || !visit(unquoteString(key), value) {
			return false
		}
	}
	_, err := decoder.ReadToken()
	return err == nil
}

func unquoteString(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	// The decoder has validated text, so the only possible error is invalid Unicode, which is replaced.
	unquotedBytes, _ := jsontext.AppendUnquote(nil, text)
	return unquotedBytes
}

func storeValue(sink *textrows.Sink, row int, value []byte) {
	missing := value == nil || string(value) == "null" || string(value) == "NaN" || string(value) == `""`
	switch {
	case sink.Numbers != nil && missing:
		sink.Numbers[row] = math.NaN()
	case sink.Numbers != nil:
		sink.SetNumber(row, value, '.')
	case missing:
		sink.AppendText(nil)
	case value[0] == '"':
		sink.AppendText(unquoteString(value))
	default:
		sink.AppendText(value)
	}
}
