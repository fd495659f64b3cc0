package presets

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

const (
	// maxDocumentBytes limits a JSON document, which is loaded into memory.
	maxDocumentBytes = 512 << 20
	maxLineBytes     = 64 << 20
	sampleBytes      = 64 << 10
)

// textFile is the decompressed UTF-8 content of a file.
type textFile struct {
	*bufio.Reader
	file *datafile.File
}

func openText(file *datafile.File) (*textFile, error) {
	file, err := archive.Unwrap(file)
	if err != nil {
		return nil, err
	}
	content, _, err := archive.Decompress(file)
	if err != nil {
		return nil, err
	}
	return &textFile{bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), sampleBytes), file}, nil
}

// readDocument appends the rest of text, which is the content of file, to data.
func readDocument(file *datafile.File, text io.Reader, data []byte) ([]byte, error) {
	content := bytes.NewBuffer(append(make([]byte, 0, min(file.Size, maxDocumentBytes)+bytes.MinRead), data...))
	if _, err := content.ReadFrom(io.LimitReader(text, maxDocumentBytes+1)); err != nil {
		return nil, err
	}
	if content.Len() > maxDocumentBytes {
		return nil, datafile.Errorf("the JSON document exceeds the limit of %d MB. Use the tool's JSON Lines or .eval format, or split the evaluation.", maxDocumentBytes>>20)
	}
	return content.Bytes(), nil
}

// readLine appends the next line to data, and stops early once data exceeds maxLineBytes.
func (t *textFile) readLine(data []byte) ([]byte, error) {
	for {
		fragment, err := t.ReadSlice('\n')
		if data = append(data, fragment...); !errors.Is(err, bufio.ErrBufferFull) || len(data) > maxLineBytes {
			return data, err
		}
	}
}

// forEachObject calls visit with each line of JSON Lines, or else once, with line 0, for a document of several
// lines. The object is valid only during the call.
func (t *textFile) forEachObject(ctx context.Context, visit func(record object, line int) error) error {
	var data []byte
	isFirst := true
	for line := 1; ctx.Err() == nil; line++ {
		var err error
		if data, err = t.readLine(data[:0]); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		isLast := errors.Is(err, io.EOF)
		switch record := parseObject(data); {
		case line > 2*maxRecords:
			return newTooManyRecordsError()
		case record != nil:
			if err := visit(record, line); err != nil {
				return err
			}
			isFirst = false
		case len(bytes.TrimSpace(data)) == 0 && (!isFirst || !isLast):
		case isFirst:
			return t.visitDocument(data, visit)
		default:
			return datafile.Errorf("line %d is not one JSON object of at most %d MB, so the log is truncated or corrupt. Run the evaluation again.", line, maxLineBytes>>20)
		}
		if isLast {
			return nil
		}
	}
	return ctx.Err()
}

func (t *textFile) visitDocument(start []byte, visit func(record object, line int) error) error {
	data, err := readDocument(t.file, t, start)
	if err != nil {
		return err
	}
	record := parseObject(data)
	if record == nil {
		return datafile.Errorf("the file is not a JSON object, so the log is truncated or of another format. Run the evaluation again, or correct the table's \"format\".")
	}
	return visit(record, 0)
}

// forEachObject is textFile.forEachObject for a file that is not open yet.
func forEachObject(ctx context.Context, file *datafile.File, visit func(record object, line int) error) error {
	text, err := openText(file)
	if err != nil {
		return err
	}
	return text.forEachObject(ctx, visit)
}

func newWrongFormatError(description string) error {
	return datafile.Errorf("the file is not %s. Narrow the table's \"path\", or correct its \"format\".", description)
}

// Sample is the start of a file, from which its format is detected.
type Sample struct {
	text []byte
	// first is the first JSON object, or nil.
	first object
	zip   *archive.Zip
}

var errStop = errors.New("the first object has been read")

// Detect returns the preset of file, or nil.
func Detect(ctx context.Context, file *datafile.File) (*Preset, error) {
	sample := &Sample{}
	if err := sample.read(ctx, file); input.IgnoreError(err) != nil && !errors.Is(err, errStop) {
		return nil, err
	}
	for _, preset := range All {
		if preset.Matches(sample) {
			return preset, nil
		}
	}
	return nil, nil
}

func (s *Sample) read(ctx context.Context, file *datafile.File) (err error) {
	if file.HasPrefix(archive.ZipMagic) {
		if s.zip, err = archive.OpenZip(file); err != nil {
			return err
		}
		if file, err = s.zip.OpenOnlyMember(); err != nil {
			return err
		}
	}
	text, err := openText(file)
	if err != nil {
		return err
	}
	prefix, _ := text.Peek(sampleBytes) // an error recurs when the table is read
	if s.text = bytes.TrimSpace(bytes.Clone(prefix)); !bytes.HasPrefix(s.text, []byte("{")) {
		return nil
	}
	return text.forEachObject(ctx, func(record object, _ int) error {
		s.first = record
		return errStop
	})
}
