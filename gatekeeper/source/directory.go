package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// Directory is a directory of data that is not in git. Paths and links cannot escape it.
// A nil Directory has no files.
type Directory struct {
	root    *os.Root
	mapped  *mappings
	digests parallel.Memo
	// members caches the files of each FileSet, by path.
	members sync.Map
	// locate is set instead of the other fields in a directory from Replay.NewDirectory.
	locate func(path string) *Directory
}

// OpenDirectory opens dir, or returns nil if dir is empty.
func OpenDirectory(dir string) (*Directory, error) {
	if dir == "" {
		return nil, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Directory{root: root, mapped: &mappings{}}, nil
}

// Close releases the directory.
func (d *Directory) Close() error {
	if d == nil {
		return nil
	}
	return errors.Join(d.mapped.close(), d.root.Close())
}

// Has reports whether anything other than a directory is at path.
func (d *Directory) Has(path string) bool {
	if d = d.selectDirectory(path); d == nil || !fs.ValidPath(path) {
		return false
	}
	info, err := d.root.Lstat(path)
	if err != nil {
		// Open reports a file that exists but is unreadable, so that it does not count as missing.
		return errors.Is(err, fs.ErrPermission)
	}
	return !info.IsDir()
}

// Open implements Files. The reader is an *os.File.
func (d *Directory) Open(_ context.Context, path string) (io.ReadCloser, int64, error) {
	if d = d.selectDirectory(path); !d.Has(path) {
		return nil, 0, newNotFoundError(path)
	}
	info, err := d.root.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, 0, err
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, &input.Error{Path: path, Problem: "the file is not a regular file inside the data directory. Replace it with a regular file."}
	}
	file, err := d.root.Open(path)
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// Digest implements Files.
func (d *Directory) Digest(ctx context.Context, path string) (Digest, error) {
	if d = d.selectDirectory(path); d == nil {
		return Digest{}, newNotFoundError(path)
	}
	return d.digests.Get(path, func() (Digest, error) {
		if content, ok := d.mapped.get(path); ok {
			return computeDigest(bytes.NewReader(content))
		}
		if members, err := ListMembers(d, path); err != nil {
			return Digest{}, err
		} else if members != nil {
			return computeSetDigest(ctx, d, path, members)
		}
		file, _, err := d.Open(ctx, path)
		if err != nil {
			return Digest{}, err
		}
		defer file.Close()
		return computeDigest(file)
	})
}
