// Package datafile opens a file for a decoder and separates I/O errors from invalid content.
package datafile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxInMemoryBytes limits a file that ReaderAt must load into memory.
const maxInMemoryBytes = 512 << 20

// ErrModified reports that a file's length changed after it was opened.
var ErrModified = errors.New("the file was modified while it was being read")

// File is an open file that records its first I/O error. Decoders report an I/O error as
// corrupt content, but it must not become a finding.
type File struct {
	*bufio.Reader
	Source source.Files
	Path   string
	Size   int64
	// Memory counts the decoded content.
	Memory  *memory.Account
	tracker trackingReader
}

// Decode opens path and calls decode. An I/O error takes precedence over the error from decode;
// an input.Error from decode is given the path.
func Decode[T any](ctx context.Context, files source.Files, path string, decode func(*File) (T, error)) (T, error) {
	var zero T
	content, size, err := files.Open(ctx, path)
	if err != nil {
		return zero, err
	}
	defer content.Close()
	if size > limit.MaxFileBytes {
		return zero, input.Errorf(path, "the file exceeds the limit of %d GB. Use a sample of its rows.", limit.MaxFileBytes>>30)
	}
	file := &File{Source: files, Path: path, Size: size, Memory: memory.FromContext(ctx), tracker: trackingReader{content: content, remainingBytes: size}}
	file.Reader = bufio.NewReaderSize(&file.tracker, int(min(size, 64<<10)))
	result, err := decode(file)
	if ioErr := file.tracker.firstError.Load(); ioErr != nil {
		return zero, fmt.Errorf("reading %s: %w", path, *ioErr)
	}
	return result, SetErrorPath(path, err)
}

// Errorf returns an input.Error without a path, which Decode sets.
func Errorf(format string, args ...any) error { return input.Errorf("", format, args...) }

// SetErrorPath sets the Path of err if it is an input.Error, and returns err.
func SetErrorPath(path string, err error) error {
	if inputErr, ok := input.AsError(err); ok {
		inputErr.Path = path
	}
	return err
}

// HasPrefix reports whether the unread content starts with magic.
func (f *File) HasPrefix(magic string) bool {
	prefix, _ := f.Peek(len(magic))
	return string(prefix) == magic
}

// Progress returns the fraction of the file that has been read.
func (f *File) Progress() float64 {
	return 1 - float64(f.tracker.remainingBytes+int64(f.Buffered()))/float64(f.Size)
}

// ReaderAt returns a random-access reader. A file that is not on disk is loaded into memory.
func (f *File) ReaderAt() (io.ReaderAt, error) {
	if _, ok := f.tracker.content.(io.ReaderAt); ok {
		return &f.tracker, nil
	}
	if f.Size > maxInMemoryBytes {
		return nil, Errorf("the file exceeds the limit of %d MB for this format in git. Move it to the data directory.", maxInMemoryBytes>>20)
	}
	if err := f.Memory.Reserve(int(f.Size)); err != nil {
		return nil, err
	}
	content := make([]byte, f.Size)
	_, err := io.ReadFull(f, content)
	return bytes.NewReader(content), err
}

// trackingReader counts the bytes read from content and records the first error.
type trackingReader struct {
	content        io.Reader
	remainingBytes int64
	firstError     atomic.Pointer[error]
}

func (r *trackingReader) Read(dst []byte) (int, error) {
	n, err := r.content.Read(dst)
	r.remainingBytes -= int64(n)
	if errors.Is(err, io.EOF) && r.remainingBytes > 0 {
		err = io.ErrUnexpectedEOF
	} else if r.remainingBytes < 0 {
		err = ErrModified
	}
	return n, r.recordError(err)
}

func (r *trackingReader) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := r.content.(io.ReaderAt).ReadAt(dst, offset)
	return n, r.recordError(err)
}

func (r *trackingReader) recordError(err error) error {
	if err != nil && !errors.Is(err, io.EOF) {
		r.firstError.CompareAndSwap(nil, new(err))
	}
	return err
}
