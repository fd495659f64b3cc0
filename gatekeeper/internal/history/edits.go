package history

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// runEdit is a change to the files of a run that is already in the history.
type runEdit struct {
	index int
	// newPath is where the run file is after the step, or "" if it is removed.
	newPath string
	moves   bool
	// completes is set if the run, as first committed, could not have passed a check. That commit
	// was then part of a larger pull request, and the edit belongs to it.
	completes bool
}

// listRunEdits lists the runs whose files t changes, in order.
func (b *builder) listRunEdits(ctx context.Context, t *transition) ([]runEdit, error) {
	var indexes []int
	for _, path := range t.paths {
		indexes = append(indexes, b.findRunsReading(path)...)
	}
	// A candidate at a fixed path belongs to the latest runs until another run is added.
	runs := b.history.Runs
	for i := len(runs) - 1; i >= 0 && runs[i].Commit == runs[len(runs)-1].Commit; i-- {
		spec := runs[i].Version.Spec
		if runs[i].CurrentPath != "" && slices.ContainsFunc(spec.ListCandidateFiles(runs[i].Path), func(path string) bool { return t.modifies(path) && !b.addsRunReading(t, spec, path) }) {
			indexes = append(indexes, i)
		}
	}
	slices.Sort(indexes)
	var edits []runEdit
	var added []string
	if len(indexes) > 0 && !t.changesDefinition() {
		added = t.listAddedRuns(t.newLock.spec())
	}
	for _, index := range slices.Compact(indexes) {
		run := runs[index]
		edit := runEdit{index: index, newPath: run.CurrentPath}
		if t.getNewEntry(run.CurrentPath).ID == "" {
			edit.newPath = ""
			getOldID, getNewID := func(path string) string { return b.getOldID(t, path) }, func(path string) string { return b.getNewID(t, path) }
			if i := slices.IndexFunc(added, func(path string) bool {
				return change.IsMove(run.Version.Spec, run.CurrentPath, path, getOldID, getNewID)
			}); i >= 0 {
				edits, added = append(edits, runEdit{index: index, newPath: added[i], moves: true}), slices.Delete(added, i, i+1)
				continue
			}
		}
		var err error
		if edit.completes, err = b.completesRun(ctx, t, run, edit.newPath == ""); err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// completesRun reports whether run could not have passed a check before t edited or removed it.
func (b *builder) completesRun(ctx context.Context, t *transition, run *Run, removes bool) (bool, error) {
	spec := run.Version.Spec
	if run.Path != run.CurrentPath || t.changesDefinition() || run.Version != b.getActiveVersion(t.oldLock) {
		return false, nil
	}
	if missing := slices.DeleteFunc(spec.ListCandidateFiles(run.Path), run.Files.HasInput); len(missing) > 0 {
		// Either the tables were outside git, or they are committed by this step.
		if removes || !slices.ContainsFunc(missing, t.modifies) {
			return false, nil
		}
		completedRun, err := b.readRun(ctx, t, run)
		if err != nil {
			return false, err
		}
		mismatch, err := b.hasDigestMismatch(ctx, completedRun)
		return !mismatch, err
	}
	if mismatch, err := b.hasDigestMismatch(ctx, run); mismatch || err != nil {
		return true, err
	}
	result, blocked, err := b.scoreInGit(ctx, run)
	if result == nil {
		// Under `on_fail: block` only passing runs merge, so an edit that follows a check turns no failure into a pass.
		return !removes && !spec.AllowsFailures(), err
	}
	return blocked, err
}

// scoreInGit scores run, and reports whether it has an error. The result is nil if an input was not in git.
func (r *gateReader) scoreInGit(ctx context.Context, run *Run) (result *report.Run, blocked bool, err error) {
	type outcome struct {
		result  *report.Run
		blocked bool
	}
	scoredOutcome, err := r.scores.Get(run, func() (outcome, error) {
		if run.HasExternalInputs() {
			return outcome{}, nil
		}
		sources := source.Sources{Head: source.Layers{Git: run.Files}, Base: source.Layers{Git: run.BaseFiles}}
		result, findings, err := scoring.NewEvaluator(sources, nil).Score(ctx, run.NewJob())
		return outcome{&result, slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Severity == report.Error })}, err
	})
	return scoredOutcome.result, scoredOutcome.blocked, err
}

// hasDigestMismatch reports whether the run file pins one of the run's tables in git to other bytes.
func (r *Reader) hasDigestMismatch(ctx context.Context, run *Run) (bool, error) {
	recorded, err := r.readRecordedDigests(ctx, run)
	if err != nil {
		return false, err
	}
	for _, path := range slices.Sorted(maps.Keys(recorded)) {
		if run.Files.HasInput(path) {
			if digest, err := run.Files.Digest(ctx, path); err != nil || digest.SHA256 != recorded[path] {
				return true, input.IgnoreError(err)
			}
		}
	}
	return false, nil
}

// readRecordedDigests returns the SHA-256 that the run file records for each of its candidates.
func (r *Reader) readRecordedDigests(ctx context.Context, run *Run) (map[string]string, error) {
	document := manifest.Document{Path: run.Path, Directories: run.Version.Spec.PinDirectories}
	return manifest.ReadPins(ctx, run.Files, document, run.Version.Spec.ListCandidateFiles(run.Path), r.change.Head.Files)
}

// applyRunEdits applies t to the runs that it edits, moves or removes. If it drops a run that
// could not have passed a check, it returns that run.
func (b *builder) applyRunEdits(ctx context.Context, t *transition) (dropped *Run, err error) {
	edits, err := b.listRunEdits(ctx, t)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	for _, edit := range edits {
		run := new(*b.history.Runs[edit.index])
		run.CurrentPath = edit.newPath
		switch {
		case edit.moves:
			run = relocateRun(b.loader.Store, run)
		case edit.completes && edit.newPath == "":
			dropped, run = run, nil
		case edit.completes:
			if run, err = b.readRun(ctx, t, run); err != nil {
				return nil, err
			}
		default:
			b.rewriteCount++
		}
		b.history.Runs[edit.index] = run
	}
	b.history.Runs = slices.DeleteFunc(b.history.Runs, func(run *Run) bool { return run == nil })
	clear(b.runIndexByFile)
	for index := range b.history.Runs {
		b.indexRun(index)
	}
	return dropped, nil
}

// relocateRun returns run with its files, as first merged, under its current path.
func relocateRun(store source.Store, run *Run) *Run {
	spec, entries := run.Version.Spec, map[string]source.Entry{}
	for _, path := range spec.ListInputFiles(run.Path) {
		for _, file := range run.Files.ListInputFiles(path) {
			entries[file] = run.Files.Entry(file)
		}
	}
	oldPaths, newPaths := change.ListRunPaths(spec, run.Path), change.ListRunPaths(spec, run.CurrentPath)
	for _, path := range oldPaths {
		for _, file := range run.Files.ListInputFiles(path) {
			delete(entries, file)
		}
	}
	for i, path := range newPaths {
		entries[path] = run.Files.Entry(oldPaths[i])
		oldSet, newDirectory := source.NewFileSet(oldPaths[i]), source.NewFileSet(path).Directory
		for _, file := range run.Files.ListInputFiles(oldPaths[i]) {
			if file != oldPaths[i] {
				entries[strings.TrimPrefix(newDirectory+"/", "./")+oldSet.GetRelativeName(file)] = run.Files.Entry(file)
			}
		}
	}
	maps.DeleteFunc(entries, func(_ string, entry source.Entry) bool { return entry.ID == "" })
	run.Path, run.Files = run.CurrentPath, source.New(store, entries)
	return run
}

// readRun returns a copy of run with the files and metadata that it has after t.
func (b *builder) readRun(ctx context.Context, t *transition, run *Run) (_ *Run, err error) {
	run = new(*run)
	spec := run.Version.Spec
	run.CurrentPath, run.Commit = run.Path, t.commit
	// A baseline that the base did not have is read from the head.
	paths := slices.Concat([]string{run.Path}, b.listFrozenFiles(spec), spec.ListCandidateFiles(run.Path), slices.DeleteFunc(spec.ListBaseFiles(run.Path), run.BaseFiles.HasInput))
	run.Files = b.selectNewFiles(t, paths)
	run.Metadata, err = b.loader.LoadRunMetadata(ctx, run.Files, spec, run.Path)
	return run, err
}

func (b *builder) indexRun(index int) {
	if run := b.history.Runs[index]; run.CurrentPath != "" {
		keys := []string{run.CurrentPath}
		for _, ref := range run.Version.Spec.ListRunRefs(run.CurrentPath) {
			keys = append(keys, ref.Path, source.NewFileSet(ref.Path).Directory+"/")
		}
		for _, key := range keys {
			b.runIndexByFile[key] = append(slices.Clip(b.runIndexByFile[key]), index)
		}
	}
}
