package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

const (
	modeSymlink   = 0o120000
	modeSubmodule = 0o160000
	maxLFSPointer = 1024
)

// IsFile reports whether an entry has a blob, which a submodule does not.
func IsFile(entry Entry) bool { return entry.ID != "" && entry.Mode != modeSubmodule }

// IsLink reports whether an entry is a symbolic link or a submodule.
func IsLink(entry Entry) bool { return entry.Mode == modeSymlink || entry.Mode == modeSubmodule }

// Snapshot is the files of one commit or tree. It is safe for concurrent use.
type Snapshot struct {
	store          Store
	entries        map[string]Entry
	getSortedPaths func() []string
	digests        *parallel.Memo
	// selections caches a selection for each name.
	selections sync.Map
}

// Load lists a commit or tree.
func Load(ctx context.Context, store Store, revision string) (*Snapshot, error) {
	entries, err := store.Files(ctx, revision)
	if err != nil {
		return nil, err
	}
	return New(store, entries), nil
}

// New makes a snapshot of entries whose blobs are in store.
func New(store Store, entries map[string]Entry) *Snapshot {
	digests := &parallel.Memo{}
	if shared, ok := store.(*sharedStore); ok {
		digests = &shared.digests
	}
	return &Snapshot{store: store, entries: entries, digests: digests, getSortedPaths: sync.OnceValue(func() []string {
		return slices.Sorted(maps.Keys(entries))
	})}
}

// Has reports whether path is in the snapshot, as a file of any kind.
func (s *Snapshot) Has(path string) bool {
	return s.Entry(path).ID != ""
}

// Entry returns the tree entry at path, which is zero if there is none. s may be nil.
func (s *Snapshot) Entry(path string) Entry {
	if s == nil {
		return Entry{}
	}
	return s.entries[path]
}

// ListLinks lists, in order, the symbolic links and submodules.
func (s *Snapshot) ListLinks() (paths []string) {
	for path, entry := range s.entries {
		if IsLink(entry) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// ID identifies what is stored at path, and is empty if nothing is. Two files with one ID
// have the same bytes and the same kind; the executable bit does not count.
func (s *Snapshot) ID(path string) string {
	entry := s.Entry(path)
	if entry.Mode == modeSymlink {
		return "link:" + entry.ID
	}
	return entry.ID
}

// With returns s with the inputs at paths taken from other. Both must come from one Store.
func (s *Snapshot) With(other *Snapshot, paths []string) *Snapshot {
	if !slices.ContainsFunc(paths, func(path string) bool { return s.InputID(path) != other.InputID(path) }) {
		return s
	}
	files := other.expandInputs(paths)
	for _, path := range paths {
		files = append(append(files, path), NewFileSet(path).SelectMembers(s.getSortedPaths())...)
	}
	entries := maps.Clone(s.entries)
	for _, path := range files {
		delete(entries, path)
		if entry, ok := other.entries[path]; ok {
			entries[path] = entry
		}
	}
	return New(s.store, entries)
}

// ListChanged lists, in order, the paths that were added, edited or removed between two snapshots.
func ListChanged(before, after *Snapshot) []string {
	var paths []string
	added := len(after.entries)
	for path, previous := range before.entries {
		current, exists := after.entries[path]
		if exists {
			added--
		}
		if current != previous && before.ID(path) != after.ID(path) {
			paths = append(paths, path)
		}
	}
	for path := range after.entries {
		if added == 0 {
			break
		}
		if !before.Has(path) {
			paths, added = append(paths, path), added-1
		}
	}
	slices.Sort(paths)
	return paths
}

// Prefetch announces that the inputs at paths will be read. Missing ones are ignored.
func (s *Snapshot) Prefetch(ctx context.Context, paths []string) error {
	var ids []string
	for _, path := range s.expandInputs(paths) {
		if entry := s.Entry(path); IsFile(entry) {
			ids = append(ids, entry.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return s.store.Prefetch(ctx, ids)
}

// Open implements Files.
func (s *Snapshot) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	blob, size, object, err := s.openBlob(ctx, path)
	if err != nil || object == nil {
		return blob, size, err
	}
	content, err := s.store.OpenLFS(ctx, object.SHA256, object.Size)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	return content, object.Size, nil
}

// Digest implements Files. It does not download a Git LFS object: its pointer contains the digest.
func (s *Snapshot) Digest(ctx context.Context, path string) (Digest, error) {
	if members, err := ListMembers(s, path); err != nil {
		return Digest{}, err
	} else if members != nil {
		if err := s.Prefetch(ctx, members); err != nil {
			return Digest{}, err
		}
		return computeSetDigest(ctx, s, path, members)
	}
	key := s.ID(path)
	if entry := s.entries[path]; !IsFile(entry) || entry.Mode == modeSymlink {
		// The cached error contains the path.
		key = "invalid:" + key + path
	}
	return s.digests.Get(key, func() (Digest, error) {
		blob, _, object, err := s.openBlob(ctx, path)
		if err != nil {
			return Digest{}, err
		}
		if object != nil {
			return *object, nil
		}
		defer blob.Close()
		return computeDigest(blob)
	})
}

var lfsPointer = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\r?\n?$`)

// openBlob returns either a file's bytes or, if they are a Git LFS pointer, the object pointed to.
func (s *Snapshot) openBlob(ctx context.Context, path string) (blob io.ReadCloser, size int64, object *Digest, err error) {
	entry, ok := s.entries[path]
	switch {
	case !ok:
		return nil, 0, nil, newNotFoundError(path)
	case entry.Mode == modeSymlink:
		return nil, 0, nil, &input.Error{Path: path, Problem: "the file is a symbolic link, which is never followed. Commit the file itself."}
	case entry.Mode == modeSubmodule:
		return nil, 0, nil, &input.Error{Path: path, Problem: "the file is a submodule, which is never read. Commit the file itself."}
	}
	if blob, size, err = s.store.Open(ctx, entry.ID); err != nil {
		return nil, 0, nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if size >= maxLFSPointer {
		return blob, size, nil, nil
	}
	defer blob.Close()
	content, err := io.ReadAll(blob)
	if err != nil {
		return nil, 0, nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if pointer := lfsPointer.FindSubmatch(content); pointer != nil {
		size, err := strconv.ParseInt(string(pointer[2]), 10, 64)
		return nil, 0, &Digest{string(pointer[1]), size}, err
	}
	return io.NopCloser(bytes.NewReader(content)), size, nil, nil
}
