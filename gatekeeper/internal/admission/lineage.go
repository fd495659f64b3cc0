package admission

import (
	"context"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkLineage adds a finding if the run's commit is unknown or does not match the change. It returns
// the files of that commit, or nil if the run names no commit that exists.
func (r *addedRun) checkLineage(ctx context.Context) (*source.Snapshot, error) {
	severity := report.Warning
	if r.spec.Lineage == "required" {
		severity = report.Error
	}
	addFinding := func(format string, args ...any) { r.addFinding(report.RunLineage, severity, format, args...) }
	if r.metadata.Commit == "" {
		if len(r.spec.RequiresRun) > 0 || severity == report.Error {
			addFinding("The run names no commit, so it cannot be linked to this source code. Give the commit that produced it at %s.", r.spec.ReportedCommit)
		}
		return nil, nil
	}
	commit, err := resolveCommitID(ctx, r.Loader.Repository, r.metadata.Commit)
	if err != nil {
		return nil, err
	}
	if commit == "" {
		r.outcome.Commit = r.metadata.Commit
		addFinding("The run's commit, `%s`, is not in this repository. Commit the source code before a run, push it, and record its SHA.", r.metadata.Commit)
		return nil, nil
	}
	r.outcome.Commit = commit
	files, err := r.Loader.ListFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	changedPaths := source.ListChanged(files, r.Head.Files)
	if i := slices.IndexFunc(changedPaths, settings.Globs(r.spec.RequiresRun).Match); i >= 0 {
		addFinding("%s differs between the run's commit, %.7s, and this change, so the run may not describe this source code. Run it again from this commit.", changedPaths[i], commit)
	}
	for _, tip := range []string{r.HeadCommit, r.BaseCommit} {
		if tip == "" {
			continue
		}
		if isAncestor, err := r.Loader.Repository.IsAncestor(ctx, commit, tip); isAncestor || err != nil {
			return files, err
		}
	}
	addFinding("The run's commit, %.7s, is not in this change's history. That is usual after a rebase or a squash merge; point a branch or tag at it so that it stays reachable.", commit)
	return files, nil
}

// resolveCommitID resolves a full or abbreviated SHA. It returns "" for a branch or tag name, which can move.
func resolveCommitID(ctx context.Context, repo revision.Repository, name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if len(name) < 4 || len(name) > 64 || strings.Trim(name, "0123456789abcdef") != "" {
		return "", nil
	}
	commit, err := repo.Resolve(ctx, name)
	if !strings.HasPrefix(commit, name) {
		return "", err
	}
	return commit, err
}

// checkRepeatedCandidate warns if a candidate file has the same bytes as one of a merged run
// of any gate. It returns the matching runs of this gate.
func (r *addedRun) checkRepeatedCandidate() []*history.Run {
	blobIDs := map[string]bool{}
	candidates := r.spec.ListCandidateFiles(r.path)
	// A gate may have several candidates at fixed paths, of which a new run changes only some.
	changesCandidate := slices.ContainsFunc(candidates, func(path string) bool { return r.IsModified(path) || !r.Head.Files.HasInput(path) })
	for _, path := range candidates {
		if id := r.Head.Files.InputID(path); id != "" && (r.IsModified(path) || !changesCandidate) {
			blobIDs[id] = true
		}
	}
	warnIfRepeated := func(files *source.Snapshot, paths []string) bool {
		i := slices.IndexFunc(paths, func(path string) bool { return blobIDs[files.InputID(path)] })
		if i >= 0 {
			r.addFinding(report.RunRepeated, report.Warning, "This run's candidate has the same bytes as %s had in an earlier run, so it is not new evidence. "+
				"If it should differ, generate it again.", paths[i])
		}
		return i >= 0
	}
	var matches []*history.Run
	for _, mergedRun := range r.history.Runs {
		if warnIfRepeated(mergedRun.Files, mergedRun.Version.Spec.ListCandidateFiles(mergedRun.Path)) {
			matches = append(matches, mergedRun)
		}
	}
	if len(matches) == 0 {
		for _, glob := range r.ListRunGlobs() {
			if warnIfRepeated(r.Base.Files, r.Base.Files.Glob(glob)) {
				break
			}
		}
	}
	return matches
}
