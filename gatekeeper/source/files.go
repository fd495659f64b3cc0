package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// Files is a set of files addressed by slash-separated paths: a Snapshot or a Directory.
type Files interface {
	Has(path string) bool
	// Open streams a file's content and returns its size. A Git LFS pointer is resolved to its object.
	Open(ctx context.Context, path string) (io.ReadCloser, int64, error)
	// Digest hashes a file at most once. Where there is no file at path, it hashes the FileSet there.
	Digest(ctx context.Context, path string) (Digest, error)
}

// Digest identifies a file's content.
type Digest struct {
	SHA256 string
	Size   int64
}

func newNotFoundError(path string) *input.Error {
	return &input.Error{Path: path, Problem: "the file does not exist. Add it, or correct the path.", Err: ErrNotFound}
}

// ReadFile returns the content of the file at path, or a input.Error if it is larger than limit bytes.
func ReadFile(ctx context.Context, files Files, path string, limit int64) ([]byte, error) {
	file, size, err := files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, &input.Error{Path: path, Problem: fmt.Sprintf("the file is %d bytes, over the limit of %d MB for a file of its kind. Make it smaller, or split it.", size, limit>>20)}
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := content.ReadFrom(file); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return content.Bytes(), nil
}

func computeDigest(content io.Reader) (Digest, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return Digest{hex.EncodeToString(hash.Sum(nil)), size}, err
}
