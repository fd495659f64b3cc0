package source

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// selection is the sorted paths that satisfy matches. The slice is never modified.
type selection struct {
	matches func(path string) bool
	paths   []string
	// idleCount is the number of snapshots that have inherited the selection since its last use.
	idleCount int
}

const maxIdle = 50

// Select lists, in order, the paths at or under directory that satisfy matches. The result is cached by
// name, so a name must always be used with the same directory and predicate.
func (s *Snapshot) Select(name, directory string, matches func(path string) bool) []string {
	cached, _ := s.selections.Load(name)
	result, ok := cached.(selection)
	if !ok {
		result.matches = func(path string) bool { return IsWithin(path, directory) && matches(path) }
		for _, path := range selectRange(s.getSortedPaths(), directory) {
			if result.matches(path) {
				result.paths = append(result.paths, path)
			}
		}
	}
	s.selections.Store(name, selection{result.matches, result.paths, 0})
	return slices.Clone(result.paths)
}

// selectRange returns a range of the sorted paths that includes every path in directory.
func selectRange(paths []string, directory string) []string {
	if directory == "." {
		return paths
	}
	first, _ := slices.BinarySearch(paths, directory)
	end, _ := slices.BinarySearch(paths, directory+string('/'+1))
	return paths[first:end]
}

// IsWithin reports whether file equals path or is inside the directory path. The root is ".".
func IsWithin(file, path string) bool {
	rest, ok := strings.CutPrefix(file, path)
	return path == "." || ok && (rest == "" || rest[0] == '/')
}

// Glob lists, in order, the paths that match a pattern such as "runs/**/*.json".
func (s *Snapshot) Glob(pattern string) []string {
	return s.Select("glob "+pattern, GetGlobPrefix(pattern), func(path string) bool { return doublestar.MatchUnvalidated(pattern, path) })
}

// GetGlobPrefix returns the file or directory that contains every match of a pattern. The root is ".".
func GetGlobPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		return path.Dir(pattern[:i] + "*")
	}
	return strings.TrimSuffix(pattern, "/")
}

// InheritFrom returns Changed(before, s), and derives the sorted paths and cached globs of s from
// those of before. It must be called before s is used.
func (s *Snapshot) InheritFrom(before *Snapshot) []string {
	changed := ListChanged(before, s)
	all := patchPaths(before.getSortedPaths(), changed, s.Has)
	s.getSortedPaths = func() []string { return all }
	for name, cached := range before.selections.Range {
		if previous := cached.(selection); previous.idleCount < maxIdle {
			paths := patchPaths(previous.paths, changed, func(path string) bool { return s.Has(path) && previous.matches(path) })
			s.selections.Store(name, selection{previous.matches, paths, previous.idleCount + 1})
		}
	}
	return changed
}

// patchPaths inserts or removes each of changed in the sorted paths, according to include. It copies paths only if it differs.
func patchPaths(paths, changed []string, include func(path string) bool) []string {
	var patched []string
	for _, path := range changed {
		index, contained := slices.BinarySearch(paths, path)
		if contained == include(path) {
			continue
		}
		if patched == nil {
			patched = make([]string, 0, len(paths)+len(changed))
		}
		if patched, paths = append(patched, paths[:index]...), paths[index:]; contained {
			paths = paths[1:]
		} else {
			patched = append(patched, path)
		}
	}
	if patched == nil {
		return paths
	}
	return append(patched, paths...)
}
