// Package history reconstructs a gate's versions and merged runs from commits. The result
// depends only on git, and not on how each pull request was merged.
package history

import (
	"bytes"
	"encoding/json/jsontext"
	"path"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// History is the versions and runs of one gate. Deleting a run does not remove it from History.
type History struct {
	Versions []*Version
	Runs     []*Run
}

// Version is one definition of a locked gate.
type Version struct {
	Gate *contract.Gate
	// Spec is nil if the gate is not scored or not valid.
	Spec *gate.Spec
	// FrozenFiles has the version's frozen tables that are in git.
	FrozenFiles *source.Snapshot
	text        jsontext.Value
	// loosened is set unless the version is provably as strict as the previous one.
	loosened bool
}

// Run is a run that was merged under a locked gate.
type Run struct {
	// Path is where the run file is in Files. CurrentPath is where it is now, or "" if it was removed.
	Path, CurrentPath string
	Commit            string
	Version           *Version
	Metadata          *scoring.RunFile
	// Files has the run file and the inputs that were in git, and BaseFiles has the baselines that were.
	Files, BaseFiles *source.Snapshot
	// Inherited is set on a run that was merged into a protected branch and is not yet on the base.
	Inherited bool
}

// NewJob returns the job that evaluates the run under the gate version that it was merged under.
func (r *Run) NewJob() scoring.Job {
	return change.NewJob(r.Version.Gate, r.Version.Spec, r.Path, r.Metadata.Selected)
}

// HasExternalInputs reports whether an input of the run was sealed or not in git when the run merged.
func (r *Run) HasExternalInputs() bool {
	return slices.ContainsFunc(r.Version.Spec.ListRefs(r.Path), func(ref source.Ref) bool {
		if ref.Role == source.Baseline {
			return !r.BaseFiles.HasInput(ref.Path)
		}
		return ref.Sealed || !r.Files.HasInput(ref.Path)
	})
}

// IsLoosenedSince reports whether any version after version may be less strict than its predecessor.
func (h *History) IsLoosenedSince(version *Version) bool {
	return slices.ContainsFunc(h.Versions[slices.Index(h.Versions, version)+1:], func(laterVersion *Version) bool { return laterVersion.loosened })
}

// IsLoosened reports whether the gate has been loosened since it was locked.
func (h *History) IsLoosened() bool { return len(h.Versions) > 0 && h.IsLoosenedSince(h.Versions[0]) }

// FindStrictest returns the last version before the first loosening after definition. If
// definition is nil or was never in force, it starts at the first version.
func (h *History) FindStrictest(definition *contract.Gate) *Version {
	index := 0
	if definition != nil {
		text := definition.JSON()
		for i, version := range h.Versions {
			if bytes.Equal(version.text, text) {
				index = i
			}
		}
	}
	for index+1 < len(h.Versions) && !h.Versions[index+1].loosened {
		index++
	}
	return h.Versions[index]
}

// Attempts is the runs that count. A correction replaces the run that it supersedes.
type Attempts struct {
	// Runs has one run for each attempt, in order.
	Runs []*Run
	// indexByRun maps every run, superseded or not, to the index of its attempt.
	indexByRun map[*Run]int
	all        []*Run
}

// ListAttempts groups the runs into attempts.
func (h *History) ListAttempts() *Attempts {
	attempts := &Attempts{indexByRun: map[*Run]int{}}
	for i, run := range h.Runs {
		if supersededRun, number := attempts.FindSuperseded(run.Path, run.Metadata.Supersedes); supersededRun != nil {
			attempts.indexByRun[run], attempts.Runs[number-1] = number-1, run
		} else {
			attempts.indexByRun[run], attempts.Runs = len(attempts.Runs), append(attempts.Runs, run)
		}
		attempts.all = h.Runs[:i+1]
	}
	return attempts
}

// FindSuperseded returns the latest run whose file or directory is named by supersedes, a value
// in the run file at runPath, and its 1-based attempt number. The run is nil if there is none.
func (a *Attempts) FindSuperseded(runPath, supersedes string) (*Run, int) {
	if supersedes == "" {
		return nil, 0
	}
	names := change.ExpandReference(runPath, supersedes)
	isNamed := func(file string) bool {
		hasOwnDirectory := path.Dir(file) != path.Dir(runPath) && path.Base(file) == path.Base(runPath)
		return slices.Contains(names, file) || hasOwnDirectory && slices.Contains(names, path.Dir(file))
	}
	for _, run := range slices.Backward(a.all) {
		if isNamed(run.Path) || run.CurrentPath != "" && isNamed(run.CurrentPath) {
			return run, a.indexByRun[run] + 1
		}
	}
	return nil, 0
}

// FindByPath returns the latest run whose file is now at currentPath, and its 1-based attempt number.
func (a *Attempts) FindByPath(currentPath string) (*Run, int) {
	for _, run := range slices.Backward(a.all) {
		if run.CurrentPath == currentPath {
			return run, a.indexByRun[run] + 1
		}
	}
	return nil, 0
}
