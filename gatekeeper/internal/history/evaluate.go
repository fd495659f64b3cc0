package history

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Evaluation is the result of a merged run, under the gate version and the files that it was merged with.
type Evaluation struct {
	Result   report.Run
	Findings []report.Finding
	// Sources is what Result was computed from.
	Sources source.Sources
	// Unproven lists the inputs that may differ from those that the run was evaluated on when it merged.
	Unproven []string
}

// Evaluate scores run again. No verdict is stored and then trusted.
func (r *Reader) Evaluate(ctx context.Context, g *change.Gate, run *Run) (*Evaluation, error) {
	return r.memo.Get(run, func() (*Evaluation, error) {
		recorded, err := r.readRecordedDigests(ctx, run)
		if err != nil {
			return nil, err
		}
		e := &Evaluation{Sources: r.change.NewMergedSources(g, run.NewJob(), run.Files, run.BaseFiles, recorded)}
		if e.Result, e.Findings, err = r.change.ScoreMerged(ctx, e.Sources, run.NewJob(), recorded); err != nil {
			return nil, err
		}
		e.Unproven = r.change.ListUnprovenInputs(run.Version.Spec, &e.Result, recorded)
		return e, nil
	})
}

// HasExistedInGit reports whether a commit of the base branch ever had a file of the input at path.
func (r *Reader) HasExistedInGit(ctx context.Context, path string) (bool, error) {
	if r.change.BaseCommit == "" {
		return false, nil
	}
	log, err := r.loader.Repository.Log(ctx, r.change.BaseCommit, []string{source.NewFileSet(path).Directory})
	return slices.ContainsFunc(log, func(commit revision.Commit) bool {
		return slices.ContainsFunc(commit.Changes, func(file revision.FileChange) bool { return source.InputIncludes(path, file.Path) })
	}), err
}
