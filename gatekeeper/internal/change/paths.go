package change

import (
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// IsRun reports whether file matches the `runs` glob of spec, which may be nil.
func IsRun(spec *gate.Spec, file string) bool {
	return spec != nil && spec.Runs != "" && doublestar.MatchUnvalidated(spec.Runs, file)
}

// MatchAny reports whether file matches one of globs.
func MatchAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

// ExpandReference returns the paths that name may refer to in the run file at run: relative to
// the run's directory, then relative to the root.
func ExpandReference(run, name string) []string {
	return []string{path.Join(path.Dir(run), name), path.Clean(name)}
}

// ListBlobIDs returns each of paths followed by its blob ID in files, for use in a digest or a cache key.
func ListBlobIDs(files *source.Snapshot, paths []string) []string {
	var fields []string
	for _, file := range paths {
		fields = append(fields, file, files.InputID(file))
	}
	return fields
}

// ListRunPaths lists the run file at run and its {run} inputs. The order is the same for every run of spec.
func ListRunPaths(spec *gate.Spec, run string) []string {
	paths := []string{run}
	for _, ref := range spec.ListRunRefs(run) {
		paths = append(paths, ref.Path)
	}
	return paths
}

// IsMove reports whether the run at newRun is the one at oldRun with the same bytes, given the blob IDs before and after.
func IsMove(spec *gate.Spec, oldRun, newRun string, getOldID, getNewID func(path string) string) bool {
	if getOldID(oldRun) != getNewID(newRun) {
		return false
	}
	oldRefs, newRefs := spec.ListRefs(oldRun), spec.ListRefs(newRun)
	return slices.EqualFunc(oldRefs, newRefs, func(oldRef, newRef source.Ref) bool {
		return oldRef.Role != source.Candidate || getOldID(oldRef.Path) == getNewID(newRef.Path)
	})
}
