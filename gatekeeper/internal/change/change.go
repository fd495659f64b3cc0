// Package change defines the input that the steps of a check share, and the result that each returns.
package change

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Change is a pull request or a local change. The steps of a check do not modify it.
type Change struct {
	revision.Pair
	Loader *revision.Loader
	// BaseCommit is empty in a repository with no commits.
	BaseCommit, HeadCommit string
	// Contracts lists the contracts of either revision, and Gates the gates that are locked in either.
	Contracts []string
	Gates     []*Gate

	// Sources contains the data origins of the base and the head. Its Policy and Key are unset.
	Sources source.Sources
	// RestrictData is set if the author of the change may not see the data directories.
	RestrictData bool
	Holdouts     Holdouts
	// DefaultTip and DefaultGates describe the default branch. They are zero if that is the base.
	DefaultTip   string
	DefaultGates *BranchGates
	// ProtectedTips has the tips of the other branches whose commits were checked there.
	ProtectedTips []string
	// OnlyGates, if it is not empty, names the only gates whose runs are admitted and scored.
	OnlyGates []string
	// Merged is set if the change has landed, so that its merge method is no longer a question.
	Merged bool

	Ratifications  []report.Ratification
	AssumeRatified bool
}

// Result is what one step contributes to the report.
type Result struct {
	Findings                    []report.Finding
	Locks, Derivations, Digests report.CheckCounts
	Gates                       []report.Gate
	Amendments                  []report.Amendment
	Runs                        []report.Run
	// PinnedPaths lists the paths at which a pinned file was looked up.
	PinnedPaths []string
	// Attempts has the attempt count of each gate to which the change adds a run.
	Attempts map[*Gate]int
}

// Add appends findings.
func (r *Result) Add(findings ...report.Finding) { r.Findings = append(r.Findings, findings...) }

// IsSelected reports whether the runs of g are to be admitted and scored.
func (c *Change) IsSelected(g *Gate) bool {
	return len(c.OnlyGates) == 0 || slices.Contains(c.OnlyGates, g.Latest().Name)
}

// IsModified reports whether the change adds, edits or removes the file at path, or a member of the source.FileSet there.
func (c *Change) IsModified(path string) bool {
	return c.Base.Files.InputID(path) != c.Head.Files.InputID(path)
}

// ListAddedRuns lists the files that the change adds and that match the `runs` of one of specs.
func (c *Change) ListAddedRuns(specs ...*gate.Spec) []string {
	return slices.DeleteFunc(slices.Clone(c.ChangedPaths), func(path string) bool {
		return c.Base.Files.Has(path) || !slices.ContainsFunc(specs, func(spec *gate.Spec) bool { return IsRun(spec, path) })
	})
}

// ListRunGlobs returns the globs that match the run files and {run} tables of the gates locked on the base.
func (c *Change) ListRunGlobs() []string {
	var specs []*gate.Spec
	for _, g := range c.Gates {
		specs = append(specs, g.BaseSpec)
	}
	return ListSpecRunGlobs(specs)
}

// ListSpecRunGlobs returns the globs that match the run files and {run} tables of specs, which may contain nil.
func ListSpecRunGlobs(specs []*gate.Spec) (globs []string) {
	for _, spec := range specs {
		if spec != nil && spec.Runs != "" {
			globs = append(append(globs, spec.Runs), spec.ListRunFileGlobs()...)
		}
	}
	return globs
}
