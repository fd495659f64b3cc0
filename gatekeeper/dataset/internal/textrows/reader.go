// Package textrows streams a text file and parses its rows in parallel, for any row syntax.
package textrows

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

const (
	blockBytes  = 128 << 10
	sampleBytes = 64 << 10
	maxLines    = 300_000_000
)

// Reader streams a text file as UTF-8, in batches of complete rows.
type Reader struct {
	Newline byte
	Pending []byte // buffered and not yet consumed
	Line    int    // line number of Pending[0]
	AtEOF   bool   // Pending extends to the end of the file

	file          *datafile.File
	text          io.Reader
	isCompressed  bool
	consumedBytes int
	// The buffers alternate, so that one batch is parsed while the next is read.
	currentBuffer, previousBuffer []byte
}

// Open detects the compression, encoding and line terminator of file, and reads the first batch.
func Open(file *datafile.File) (*Reader, error) {
	content, isCompressed, err := archive.Decompress(file)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, text: transform.NewReader(content, unicode.BOMOverride(transform.Nop)), isCompressed: isCompressed, Newline: '\n', Line: 1}
	if err := r.fillBuffer(); err != nil {
		return nil, err
	}
	sample := r.Sample()
	if bytes.IndexByte(sample, 0) >= 0 {
		return nil, datafile.Errorf("the file is not UTF-8 text, Parquet, Arrow, .xlsx, .npy or .npz. Save it as \"CSV UTF-8\" or Parquet: .xls, tar archives, pickles and compressed binary formats are not supported.")
	}
	if bytes.IndexByte(bytes.TrimRight(sample, "\n"), '\n') < 0 && bytes.IndexByte(bytes.TrimRight(sample, "\r\n"), '\r') >= 0 {
		r.Newline = '\r' // Excel's "CSV (Macintosh)"
	}
	r.terminateLastLine()
	return r, nil
}

// Sample returns a prefix of Pending for format detection.
func (r *Reader) Sample() []byte { return r.Pending[:min(len(r.Pending), sampleBytes)] }

// Discard consumes the first byteCount bytes of Pending and returns the number of newlines in them.
func (r *Reader) Discard(byteCount int) (lineCount int) {
	lineCount = bytes.Count(r.Pending[:byteCount], []byte{r.Newline})
	r.Pending, r.Line, r.consumedBytes = r.Pending[byteCount:], r.Line+lineCount, r.consumedBytes+byteCount
	return lineCount
}

// fillBuffer swaps the buffers, copies Pending to the current one and fills the remainder from the file.
func (r *Reader) fillBuffer() error {
	if r.previousBuffer == nil {
		size := int64(limit.MaxRowBytes)
		if !r.isCompressed && r.currentBuffer == nil {
			size = min(size, r.file.Size*3/2+1) // UTF-8 is at most 1.5 times as long as UTF-16
		}
		r.previousBuffer = make([]byte, size, size+1)
	}
	r.currentBuffer, r.previousBuffer = r.previousBuffer, r.currentBuffer
	length := copy(r.currentBuffer, r.Pending)
	for length < len(r.currentBuffer) && !r.AtEOF {
		n, err := r.text.Read(r.currentBuffer[length:])
		length += n
		if r.AtEOF = errors.Is(err, io.EOF); err != nil && !r.AtEOF {
			return err
		}
	}
	r.Pending = r.currentBuffer[:length]
	return nil
}

// terminateLastLine ends the file with exactly one newline, so that parsers need no end-of-input check.
func (r *Reader) terminateLastLine() {
	if r.AtEOF {
		if r.Pending = r.Pending[:len(bytes.TrimRight(r.Pending, "\r\n\x1a"))]; len(r.Pending) > 0 {
			r.Pending = append(r.Pending, r.Newline)
		}
	}
}

// span is a sequence of complete rows.
type span struct {
	Data      []byte
	FirstLine int
	lineCount int
}

// splitBatch consumes the complete rows of Pending, as spans that can be parsed in parallel.
func (r *Reader) splitBatch(syntax Syntax) ([]span, error) {
	var spans []span
	for len(r.Pending) > 0 {
		end := syntax.FindRowEnd(r.Pending, blockBytes)
		if end == 0 {
			break
		}
		next := span{Data: r.Pending[:end], FirstLine: r.Line}
		next.lineCount = r.Discard(end)
		spans = append(spans, next)
	}
	switch {
	case r.Line > maxLines:
		return nil, datafile.Errorf("the file exceeds the limit of %d lines. Use a sample of its rows.", maxLines)
	case len(r.Pending) > 0 && r.AtEOF:
		return nil, NewUnclosedQuoteError(r.Line)
	case len(r.Pending) >= limit.MaxRowBytes:
		return nil, NewRowTooLongError(r.Line)
	}
	return spans, nil
}

// readBatch reads the next batch. Only the spans of the previous batch remain valid.
func (r *Reader) readBatch() error {
	err := r.fillBuffer()
	r.terminateLastLine()
	return err
}

// FindLineEnd returns the offset after the first newline in data[start:end] at or after target,
// or else after the last newline in that range, or 0 if there is none.
func FindLineEnd(data []byte, start, end, target int, newline byte) int {
	target = min(max(target, start), end)
	if i := bytes.IndexByte(data[target:end], newline); i >= 0 {
		return target + i + 1
	}
	if i := bytes.LastIndexByte(data[start:target], newline); i >= 0 {
		return start + i + 1
	}
	return 0
}
