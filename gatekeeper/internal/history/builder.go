package history

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxJoinedSteps limits how many later steps may complete an invalid one.
const maxJoinedSteps = 250

// builder applies steps, in order, to the history of one gate.
type builder struct {
	*gateReader
	state   state
	history History
	// bypassCount is the number of steps that no check could have passed.
	bypassCount int
	// rewriteCount is the number of valid steps that edited or removed a run.
	rewriteCount int
	// inherit marks the runs that are added from now on as Inherited.
	inherit bool
	// runIndexByFile maps the run file and {run} tables of each run that still exists to its index in history.Runs.
	// A key that ends in a slash is the directory of a table's source.FileSet.
	runIndexByFile map[string][]int
}

// clone returns an independent copy. Runs and versions are shared, since a builder replaces them instead of modifying them.
func (b *builder) clone() *builder {
	copiedBuilder := *b
	copiedBuilder.state.files, copiedBuilder.runIndexByFile = maps.Clone(b.state.files), maps.Clone(b.runIndexByFile)
	copiedBuilder.history = History{slices.Clone(b.history.Versions), slices.Clone(b.history.Runs)}
	return &copiedBuilder
}

// applySteps applies each step. One that no check could have passed is first expanded, if it is a
// merge, or else joined with later steps until the net change is valid. Otherwise it is a bypass.
func (b *builder) applySteps(ctx context.Context, steps []step) error {
	for len(steps) > 0 {
		t := newTransition(b.state, steps[0])
		valid, err := b.isValid(ctx, t)
		if err != nil {
			return err
		}
		if expanded, err := b.expandMerge(ctx, t, valid); err != nil {
			return err
		} else if expanded {
			steps = steps[1:]
			continue
		}
		stepCount := 1
		// A root commit was never part of a pull request.
		for joinedStep, i := steps[0], 1; !valid && len(joinedStep.parents) > 0 && i < min(len(steps), maxJoinedSteps); i++ {
			joinedStep = joinedStep.join(steps[i])
			net := newTransition(b.state, joinedStep)
			if valid, err = b.isValid(ctx, net); err != nil {
				return err
			} else if valid {
				t, stepCount = net, i+1
			}
		}
		if !valid {
			b.bypassCount++
		}
		if err := b.applyTransition(ctx, t); err != nil {
			return err
		}
		steps = steps[stepCount:]
	}
	return nil
}

// expandMerge applies the steps of a merge's second parent instead of the merge, if they are all valid.
// A valid merge is expanded only if it may have combined separately checked runs, as when the base
// is merged into a branch that is then fast-forwarded, and only if those steps rewrite no run.
func (b *builder) expandMerge(ctx context.Context, t *transition, valid bool) (bool, error) {
	if t.loadSide == nil || valid && !t.combinesRuns() {
		return false, nil
	}
	side, err := t.loadSide(ctx)
	if err != nil || len(side) == 0 {
		return false, err
	}
	expandedBuilder := b.clone()
	if err := expandedBuilder.applySteps(ctx, append(slices.Clip(side), b.newResidualStep(t, side))); err != nil {
		return false, err
	}
	if expandedBuilder.bypassCount > b.bypassCount || valid && expandedBuilder.rewriteCount > b.rewriteCount {
		return false, nil
	}
	*b = *expandedBuilder
	return true, nil
}

// combinesRuns reports whether the step adds several runs, or a run and a baseline that is not a candidate.
func (t *transition) combinesRuns() bool {
	spec := t.newLock.spec()
	runs := t.listAddedRuns(spec)
	return len(runs) > 1 || len(runs) == 1 && slices.ContainsFunc(spec.ListBaseFiles(runs[0]), func(path string) bool {
		return t.modifies(path) && !slices.Contains(spec.ListCandidateFiles(runs[0]), path)
	})
}

// newResidualStep returns the step that leads from the result of side to the result of t.
func (b *builder) newResidualStep(t *transition, side []step) step {
	target := t.applyLock(b.state)
	residual := step{commit: t.commit, parents: t.parents, lock: &update[*lock]{new: target.lock}, listed: &update[bool]{new: target.listed},
		files: map[string]update[source.Entry]{}}
	for _, s := range append(slices.Clip(side), t.step) {
		for path := range s.files {
			residual.files[path] = update[source.Entry]{new: t.getNewEntry(path)}
		}
	}
	return residual
}

func (b *builder) applyTransition(ctx context.Context, t *transition) error {
	replacedRun, err := b.applyRunEdits(ctx, t)
	if err != nil {
		return err
	}
	oldVersion := b.getActiveVersion(t.oldLock)
	b.applyDefinition(t)
	version := b.getActiveVersion(t.newLock)
	for _, path := range t.listAddedRuns(t.oldLock.spec(), t.newLock.spec()) {
		runVersion := version
		// A bypass that both amends the gate and adds a run counts under the stricter version.
		if oldVersion != nil && change.IsRun(oldVersion.Spec, path) && (version == nil || version.loosened && t.changesDefinition() || !change.IsRun(version.Spec, path)) {
			runVersion = oldVersion
		}
		if len(b.runIndexByFile[path]) > 0 {
			continue // It moved here.
		}
		run := &Run{Path: path, Version: runVersion, BaseFiles: b.selectOldFiles(t, runVersion.Spec.ListBaseFiles(path)), Inherited: b.inherit}
		if replacedRun != nil && replacedRun.Version == runVersion {
			run.BaseFiles = replacedRun.BaseFiles
		}
		if run, err = b.readRun(ctx, t, run); err != nil {
			return err
		}
		b.history.Runs = append(b.history.Runs, run)
		b.indexRun(len(b.history.Runs) - 1)
	}
	if t.newLock == nil && len(b.history.Runs) == 0 {
		// A lock that was removed before any run has no effect on a later one.
		b.history.Versions = nil
	}
	b.state = t.apply(b.state)
	return nil
}

func (b *builder) getActiveVersion(active *lock) *Version {
	if active == nil {
		return nil
	}
	return b.history.Versions[len(b.history.Versions)-1]
}

// applyDefinition appends a version if the step changes the gate, and updates the frozen files of one that has no run yet.
func (b *builder) applyDefinition(t *transition) {
	if t.newLock == nil {
		return
	}
	version := &Version{Gate: t.newLock.gate, Spec: t.newLock.spec(), text: t.newLock.text}
	var frozenPaths []string
	if version.Spec != nil {
		frozenPaths = b.listFrozenFiles(version.Spec)
	}
	versions, runs := b.history.Versions, b.history.Runs
	if last := len(versions) - 1; last >= 0 && bytes.Equal(versions[last].text, version.text) {
		if !slices.ContainsFunc(frozenPaths, t.modifies) || len(runs) > 0 {
			return
		}
		version.loosened, versions = versions[last].loosened, versions[:last]
	} else if last >= 0 {
		version.loosened = !amendment.OnlyTightens(amendment.ComputeEffects(versions[last].text, version.text))
	}
	version.FrozenFiles = b.selectNewFiles(t, frozenPaths)
	versions = append(versions, version)
	b.history.Versions = versions
}
