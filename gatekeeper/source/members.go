package source

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// maxMembers limits the files of one FileSet.
const maxMembers = 10_000

// ListMembers returns the sorted members of the FileSet at path. It returns nil if files has a file at path.
func ListMembers(files Files, path string) (members []string, err error) {
	switch files := files.(type) {
	case *Snapshot:
		if !files.Has(path) {
			members = files.ListInputFiles(path)
		}
	case *Directory:
		if !files.Has(path) {
			members, err = files.listMembers(path)
		}
	}
	if len(members) > maxMembers {
		return nil, input.Errorf(path, "the path matches more than the limit of %d files. Combine them into fewer files.", maxMembers)
	}
	return members, err
}

// computeSetDigest hashes the output of sha256sum for members, run in the set's directory. It uses
// SHA-512/256, so that no single file, such as that output, has the digest of a set.
func computeSetDigest(ctx context.Context, files Files, path string, members []string) (Digest, error) {
	digests, err := parallel.Map(ctx, members, func(member string) (Digest, error) { return files.Digest(ctx, member) })
	if err != nil {
		return Digest{}, err
	}
	set, hash, size := NewFileSet(path), sha512.New512_256(), int64(0)
	for i, member := range members {
		name := set.GetRelativeName(member)
		if strings.Contains(name, "\n") {
			return Digest{}, input.Errorf(path, "the name of a matching file contains a newline. Rename that file.")
		}
		fmt.Fprintf(hash, "%s  %s\n", digests[i].SHA256, name)
		size += digests[i].Size
	}
	return Digest{hex.EncodeToString(hash.Sum(nil)), size}, nil
}

// ListInputFiles returns the files of the input at path: that file, or else the members of its FileSet. s may be nil.
func (s *Snapshot) ListInputFiles(path string) []string {
	switch {
	case s == nil || path == "":
		return nil
	case s.Has(path):
		return []string{path}
	}
	return NewFileSet(path).SelectMembers(s.getSortedPaths())
}

// HasInput is like Has for a path that may be a FileSet.
func (s *Snapshot) HasInput(path string) bool { return s.Has(path) || len(s.ListInputFiles(path)) > 0 }

// InputID is like ID for a path that may be a FileSet. A set's ID covers the relative name and the ID of each member.
func (s *Snapshot) InputID(path string) string {
	if !s.HasInput(path) || s.Has(path) {
		return s.ID(path)
	}
	set, hash := NewFileSet(path), sha256.New()
	for _, member := range s.ListInputFiles(path) {
		fmt.Fprintf(hash, "%s %s\x00", s.ID(member), set.GetRelativeName(member))
	}
	return fmt.Sprintf("set:%x", hash.Sum(nil))
}

// expandInputs returns the files of each of the inputs at paths.
func (s *Snapshot) expandInputs(paths []string) (files []string) {
	for _, path := range paths {
		files = append(files, s.ListInputFiles(path)...)
	}
	return files
}

// HasInput is like Has for a path that may be a FileSet. A set that cannot be listed does not count as missing.
func (d *Directory) HasInput(path string) bool {
	members, err := ListMembers(d, path)
	return d.Has(path) || len(members) > 0 || err != nil
}

// listMembers caches the first non-empty result, so that a set's digest and its rows come from the same files.
func (d *Directory) listMembers(path string) ([]string, error) {
	if d = d.selectDirectory(path); d == nil || !fs.ValidPath(path) {
		return nil, nil
	}
	if cached, ok := d.members.Load(path); ok {
		return cached.([]string), nil
	}
	set := NewFileSet(path)
	if info, err := d.root.Stat(set.Directory); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // a missing directory has no members
	}
	isRecursive := set.pattern == "" || strings.Contains(set.pattern, "**")
	var members []string
	err := fs.WalkDir(d.root.FS(), set.Directory, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(members) > maxMembers:
			return fs.SkipAll
		case !entry.IsDir():
			if set.Contains(file) {
				members = append(members, file)
			}
		case file != set.Directory && !isRecursive && strings.Count(set.GetRelativeName(file), "/") >= strings.Count(set.pattern, "/"):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil || len(members) == 0 {
		return nil, err
	}
	slices.Sort(members)
	cached, _ := d.members.LoadOrStore(path, members)
	return cached.([]string), nil
}

// Covers reports whether the file at path is the input of r, or is covered by its FileSet.
func (r Ref) Covers(path string) bool {
	return r.Path == path || r.AllowsSet && NewFileSet(r.Path).Covers(path)
}

// inputLayer is a Snapshot or a Directory.
type inputLayer interface {
	Has(path string) bool
	HasInput(path string) bool
}

// isIn reports whether layer has the input of r.
func (r Ref) isIn(layer inputLayer) bool {
	if r.AllowsSet {
		return layer.HasInput(r.Path)
	}
	return layer.Has(r.Path)
}

// listPaths returns the sorted paths of the files that f consists of.
func (f File) listPaths() []string {
	// A set that cannot be listed is never read.
	if members, _ := ListMembers(f.Files, f.Path); members != nil {
		return members
	}
	return []string{f.Path}
}
