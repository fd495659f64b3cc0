// Package archive decompresses streams and ZIP members, within limits that reject a decompression bomb early.
package archive

import (
	"compress/bzip2"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

const (
	// Content may decompress to allowanceBytes plus maxRatio times its compressed size.
	maxRatio       = 200
	allowanceBytes = 64 << 20
	// maxWindowBytes is the default limit of the zstd command.
	maxWindowBytes = 128 << 20
)

// ComputeBudget returns the size to which compressedBytes may decompress.
func ComputeBudget(compressedBytes int64) int64 {
	return min(limit.MaxDecompressedBytes, allowanceBytes+maxRatio*compressedBytes)
}

// NewBudgetError reports content that exceeds ComputeBudget.
func NewBudgetError() error {
	return datafile.Errorf("the decompressed size exceeds the limit of %d GB, or of %d times the compressed size. Store the file uncompressed, or use a sample of its rows.", limit.MaxDecompressedBytes>>30, maxRatio)
}

// newCorruptError is replaced by datafile.Decode if the cause is an I/O error.
func newCorruptError(format string) error {
	return datafile.Errorf("the %s stream is corrupt or truncated. Write the file again.", format)
}

// GetExtension returns the lower-case extension of name, without the suffixes for compression and encryption.
func GetExtension(name string) string {
	name = strings.ToLower(name)
	for slices.Contains([]string{".age", ".gz", ".zst", ".zstd", ".bz2"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return path.Ext(name)
}

// Decompress returns the content of file, decompressed if it is gzip, Zstandard or bzip2.
func Decompress(file *datafile.File) (content io.Reader, isCompressed bool, err error) {
	stream := &streamReader{file: file}
	prefix, _ := file.Peek(10)
	switch magic := string(prefix); {
	case strings.HasPrefix(magic, "\x1f\x8b"):
		stream.format = "gzip"
		stream.content, err = gzip.NewReader(file)
	case strings.HasPrefix(magic, "\x28\xb5\x2f\xfd"), len(magic) >= 4 && magic[0]&0xf0 == 0x50 && magic[1:4] == "\x2a\x4d\x18":
		stream.format, stream.isIncremental = "Zstandard", true
		stream.content, err = newZstdReader(file)
	case strings.HasPrefix(magic, "BZh") && strings.HasSuffix(magic, "1AY&SY"):
		stream.format, stream.isIncremental = "bzip2", true
		stream.content = bzip2.NewReader(file)
	default:
		return file, false, nil
	}
	if file.IsMember() {
		return nil, true, datafile.Errorf("the ZIP archive contains a compressed file. Compress the table only once.")
	}
	if err != nil {
		return nil, true, newCorruptError(stream.format)
	}
	return stream, true, nil
}

// newZstdReader returns a decoder that starts no goroutine, and so needs no Close.
func newZstdReader(compressed io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
}

// streamReader enforces the budget, and converts the decoder's errors to input errors.
type streamReader struct {
	file    *datafile.File
	content io.Reader
	format  string
	// isIncremental applies the budget to the bytes read so far. These formats reach ratios at
	// which padding the file would otherwise buy 2 GB of output.
	isIncremental bool
	decodedBytes  int64
}

func (r *streamReader) Read(dst []byte) (int, error) {
	n, err := r.content.Read(dst)
	compressedBytes := r.file.Size
	if r.isIncremental {
		compressedBytes = int64(r.file.Progress() * float64(r.file.Size))
	}
	switch r.decodedBytes += int64(n); {
	case r.decodedBytes > ComputeBudget(compressedBytes):
		return 0, NewBudgetError()
	case errors.Is(err, zstd.ErrWindowSizeExceeded):
		return 0, datafile.Errorf("the Zstandard window exceeds the limit of %d MB. Compress the file without --long.", maxWindowBytes>>20)
	case err != nil && !errors.Is(err, io.EOF):
		return n, newCorruptError(r.format)
	}
	return n, err
}
