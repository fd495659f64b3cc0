package change

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// DescribeOperation returns "adds", "removes" or "edits" for a modified path.
func (c *Change) DescribeOperation(path string) string {
	switch {
	case !c.Base.Files.HasInput(path):
		return "adds"
	case !c.Head.Files.HasInput(path):
		return "removes"
	default:
		return "edits"
	}
}

// FindChangedFile returns the first changed file of the input at path, or else path.
func (c *Change) FindChangedFile(path string) string {
	if changed := source.NewFileSet(path).SelectMembers(c.ChangedPaths); len(changed) > 0 {
		return changed[0]
	}
	return path
}

// HasSameContent reports whether the file at path changed only by moving into or out of Git LFS.
// That is never true under .github, since GitHub reads a pointer there as the file's content.
func (c *Change) HasSameContent(ctx context.Context, path string) (bool, error) {
	if !c.Base.Files.HasInput(path) || !c.Head.Files.HasInput(path) || strings.HasPrefix(path, ".github/") {
		return false, nil
	}
	var digests [2]source.Digest
	for i, files := range []*source.Snapshot{c.Base.Files, c.Head.Files} {
		var err error
		if digests[i], err = files.Digest(ctx, path); err != nil {
			return false, input.IgnoreError(err)
		}
	}
	if digests[0] != digests[1] {
		return false, nil
	}
	return true, c.RequireReadable(ctx, path)
}

// RequireReadable returns an error if the head's file at path is a Git LFS pointer whose object
// cannot be opened. Such a pointer has the right digest, but would in effect remove the file.
func (c *Change) RequireReadable(ctx context.Context, path string) error {
	for _, member := range c.Head.Files.ListInputFiles(path) {
		file, _, err := c.Head.Files.Open(ctx, member)
		if err == nil {
			err = file.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IsMatchedOrLinked reports whether globs match path, or path is a link or submodule above a file that they could match.
func (c *Change) IsMatchedOrLinked(globs settings.Globs, path string) bool {
	return globs.Match(path) || (source.IsLink(c.Base.Files.Entry(path)) || source.IsLink(c.Head.Files.Entry(path))) && CanMatchAtOrBelow(globs, path)
}

// CanMatchAtOrBelow reports whether one of globs could match path, a file below it, or a directory above it.
func CanMatchAtOrBelow(globs []string, path string) bool {
	names := strings.Split(path, "/")
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.HasPrefix(glob, "!") {
			return false
		}
		segments := strings.Split(strings.TrimSuffix(glob, "/"), "/")
		for i, name := range names {
			switch {
			case i == len(segments):
				// Only a literal path stands for a directory.
				return !strings.ContainsAny(glob, "*?[{")
			case segments[i] == "**", strings.Count(segments[i], "{") > strings.Count(segments[i], "}"):
				return true
			case segments[i] != name && !doublestar.MatchUnvalidated(segments[i], name):
				return false
			}
		}
		return true
	})
}
