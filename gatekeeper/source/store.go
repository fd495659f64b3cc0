// Package source opens the input files of a check, from git or from a directory.
package source

import (
	"context"
	"io"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// Entry is a file in a git tree. It is an alias of an unnamed type, so that a Store need not import this package.
type Entry = struct {
	ID   string
	Mode uint32
}

// Store provides git objects.
type Store interface {
	// Files lists a commit or tree by path. The caller must not modify the result.
	Files(ctx context.Context, revision string) (map[string]Entry, error)
	// Open streams a blob and returns its size.
	Open(ctx context.Context, id string) (io.ReadCloser, int64, error)
	// OpenLFS streams a Git LFS object.
	OpenLFS(ctx context.Context, sha256 string, size int64) (io.ReadCloser, error)
	// Prefetch announces that the blobs in ids will be opened, so that a remote can send them in one batch.
	Prefetch(ctx context.Context, ids []string) error
}

// NewSharedStore returns a store whose snapshots share a digest cache.
func NewSharedStore(store Store) Store { return &sharedStore{Store: store} }

type sharedStore struct {
	Store
	digests parallel.Memo
}
