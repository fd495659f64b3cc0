package history

import (
	"path"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// selectOldFiles returns a snapshot of the inputs at paths before the step.
func (b *builder) selectOldFiles(t *transition, paths []string) *source.Snapshot {
	return b.selectFiles(t, t.getOldEntry, paths)
}

// selectNewFiles returns a snapshot of the inputs at paths after the step.
func (b *builder) selectNewFiles(t *transition, paths []string) *source.Snapshot {
	return b.selectFiles(t, t.getNewEntry, paths)
}

// selectFiles returns a snapshot of the files of those inputs at paths that exist.
func (b *builder) selectFiles(t *transition, getEntry func(path string) source.Entry, paths []string) *source.Snapshot {
	entries := map[string]source.Entry{}
	addFile := func(file string) bool {
		entry := getEntry(file)
		if entry.ID != "" {
			entries[file] = entry
		}
		return entry.ID != ""
	}
	for _, input := range paths {
		if addFile(input) {
			continue
		}
		set := source.NewFileSet(input)
		if !b.directories[set.Directory] {
			continue
		}
		for _, file := range set.SelectMembers(t.paths) {
			addFile(file)
		}
		for file := range t.before.files {
			if set.Contains(file) {
				addFile(file)
			}
		}
	}
	return source.New(b.loader.Store, entries)
}

// recordDirectories adds the directories above file to r.directories.
func (r *gateReader) recordDirectories(file string) {
	for directory := path.Dir(file); !r.directories[directory]; directory = path.Dir(directory) {
		r.directories[directory] = true
	}
}

// getOldID and getNewID return the InputID of path before and after t.
func (b *builder) getOldID(t *transition, path string) string {
	return b.selectOldFiles(t, []string{path}).InputID(path)
}

func (b *builder) getNewID(t *transition, path string) string {
	return b.selectNewFiles(t, []string{path}).InputID(path)
}

// findRunsReading returns the index of each run of which file is the run file or part of a {run} table.
func (b *builder) findRunsReading(file string) []int {
	indexes := slices.Clone(b.runIndexByFile[file])
	for directory := file; directory != "."; {
		directory = path.Dir(directory)
		for _, index := range b.runIndexByFile[directory+"/"] {
			run := b.history.Runs[index]
			if slices.ContainsFunc(run.Version.Spec.ListRunRefs(run.CurrentPath), func(ref source.Ref) bool {
				return ref.AllowsSet && source.InputIncludes(ref.Path, file)
			}) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}
