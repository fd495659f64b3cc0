// Package sourcetest builds snapshots in memory.
package sourcetest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// NewSnapshot returns a snapshot of regular files, given by path.
func NewSnapshot(files map[string]string) *source.Snapshot {
	store, entries := blobs{}, map[string]source.Entry{}
	for path, content := range files {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		store[id], entries[path] = content, source.Entry{ID: id, Mode: 0o100644}
	}
	return source.New(store, entries)
}

// blobs is keyed by SHA-256, so any of its files also serves as a Git LFS object.
type blobs map[string]string

func (blobs) Files(context.Context, string) (map[string]source.Entry, error) {
	return nil, errors.ErrUnsupported
}

func (blobs) Prefetch(context.Context, []string) error { return nil }

func (b blobs) Open(_ context.Context, id string) (io.ReadCloser, int64, error) {
	content, ok := b[id]
	if !ok {
		return nil, 0, fmt.Errorf("no object %s", id)
	}
	return io.NopCloser(strings.NewReader(content)), int64(len(content)), nil
}

func (b blobs) OpenLFS(ctx context.Context, sha256 string, _ int64) (io.ReadCloser, error) {
	content, _, err := b.Open(ctx, sha256)
	return content, err
}
