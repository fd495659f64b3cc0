package history

import (
	"path"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxLoggedFiles is the number of fixed inputs above which their directories are logged instead.
const maxLoggedFiles = 100

// watchedPaths is the files that some version of a gate reads, for any run.
type watchedPaths struct {
	specs map[*gate.Spec]bool
	files map[string]bool
	// patterns has the elements of files that are patterns.
	patterns []source.FileSet
	runGlobs []string
	// globs has runGlobs and the globs of {run} tables.
	globs []string
}

// add includes the files of spec, which may be nil.
func (w *watchedPaths) add(spec *gate.Spec) {
	if spec == nil || w.specs[spec] {
		return
	}
	if w.specs == nil {
		w.specs, w.files = map[*gate.Spec]bool{}, map[string]bool{}
	}
	w.specs[spec] = true
	paths := spec.ListFrozenFiles()
	if spec.Runs != "" {
		runFiles := spec.ListRunFiles("")
		paths = slices.Concat(paths, spec.ListBaseFiles(""), slices.DeleteFunc(spec.ListCandidateFiles(""), func(file string) bool { return slices.Contains(runFiles, file) }))
		w.runGlobs = sortUnique(append(w.runGlobs, spec.Runs))
		w.globs = sortUnique(slices.Concat(w.globs, spec.ListRunFileGlobs(), w.runGlobs))
	}
	for _, file := range paths {
		if !w.files[file] && source.IsPattern(file) {
			w.patterns = append(w.patterns, source.NewFileSet(file))
		}
		w.files[file] = true
	}
}

func (w *watchedPaths) match(file string) bool {
	for ancestor := file; ancestor != "."; ancestor = path.Dir(ancestor) {
		if w.files[ancestor] {
			return true
		}
	}
	return change.MatchAny(w.globs, file) || slices.ContainsFunc(w.patterns, func(set source.FileSet) bool { return set.Contains(file) })
}

// listLogPaths returns the files and directories whose log has the history of a gate in the contract at contractPath.
func (w *watchedPaths) listLogPaths(contractPath string) []string {
	paths := []string{contractPath, settings.Path}
	for file := range w.files {
		if source.IsPattern(file) {
			file = source.NewFileSet(file).Directory
		} else if len(w.files) > maxLoggedFiles {
			file = path.Dir(file)
		}
		paths = append(paths, file)
	}
	for _, glob := range w.globs {
		paths = append(paths, source.GetGlobPrefix(glob))
	}
	return sortUnique(paths)
}

func sortUnique(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
