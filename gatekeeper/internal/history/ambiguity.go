package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// CheckAmbiguity reports each gate whose history would depend on how the change is merged.
func (r *Reader) CheckAmbiguity(ctx context.Context) (result change.Result, err error) {
	c := r.change
	if c.BaseCommit == "" || c.Merged {
		return result, nil
	}
	// A single commit lands in the same way under every merge method.
	if parents, err := r.loader.Repository.ListParents(ctx, c.HeadCommit); err != nil || slices.Equal(parents, []string{c.BaseCommit}) {
		return result, err
	}
	commits, err := r.listCommits(ctx, c.BaseCommit, c.HeadCommit)
	if err != nil || len(commits) < 2 {
		return result, err
	}
	displaced, err := r.listDisplacedCommits(ctx, commits)
	if err != nil {
		return result, err
	}
	nameByID, err := r.listTouchedGates(ctx, slices.Concat(displaced, commits))
	if err != nil {
		return result, err
	}
	if len(nameByID) > maxTouchedGates {
		result.Add(report.Finding{Code: report.HistoryAmbiguous, Severity: report.NeedsRatification, Subject: c.ComputeSubject(report.Finding{Code: report.HistoryAmbiguous}, c.HeadCommit),
			Message: fmt.Sprintf("The commits of this change modify more than %d gates, which is too many to compare merge methods for. Squash the branch into one commit.", maxTouchedGates)}.AddedIn(report.Revision1))
		return result, nil
	}
	for _, id := range slices.SortedFunc(maps.Keys(nameByID), func(a, b gateID) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.pointer, b.pointer)) }) {
		reader, err := r.loadGate(ctx, id, commits)
		if err != nil {
			return result, err
		}
		method, difference, err := reader.compareMergeMethods(ctx, commits)
		if err != nil {
			return result, err
		}
		if difference != "" {
			result.Add(reader.newAmbiguityFinding(nameByID[id], method, difference, commits))
		}
	}
	return result, nil
}

// listDisplacedCommits lists the base's commits that a fast-forward would remove from its
// first-parent chain, because the branch has merged the base into itself.
func (r *Reader) listDisplacedCommits(ctx context.Context, commits []revision.Commit) ([]revision.Commit, error) {
	c := r.change
	chain := newGraph(commits).extractChain(c.HeadCommit)
	hasBaseParent := func(commit revision.Commit) bool { return slices.Contains(commit.Parents, c.BaseCommit) }
	if len(chain) == 0 || len(chain[0].Parents) == 0 || chain[0].Parents[0] == c.BaseCommit || !slices.ContainsFunc(commits, hasBaseParent) {
		return nil, nil
	}
	return r.listCommits(ctx, chain[0].Parents[0], c.BaseCommit)
}

// maxTouchedGates limits the number of histories that CheckAmbiguity reads.
const maxTouchedGates = 500

func (r *gateReader) newAmbiguityFinding(name, method, difference string, commits []revision.Commit) report.Finding {
	advice := "Squash the branch into one commit on top of the base and push it, or ask a maintainer to ratify this and to squash when merging."
	if r.checked != r.base {
		advice = "These commits come from a protected branch, so do not squash them: ask a maintainer to ratify this and to merge with a merge commit."
	}
	finding := report.Finding{Code: report.HistoryAmbiguous, Severity: report.NeedsRatification, Gate: name, Path: r.id.path, Message: fmt.Sprintf(
		"If this change were merged by %s, later checks would read a different history of `%s` than the one checked here: %s. %s", method, name, difference, advice)}.AddedIn(report.Revision1)
	var fields []string
	for _, commit := range commits {
		if len(commit.Parents) < 2 && !r.convertCommit(commit).isEmpty() {
			fields = append(fields, commit.ID)
		}
	}
	finding.Subject = r.change.ComputeSubject(finding, append(fields, method, difference)...)
	return finding
}

// listTouchedGates returns the name of each gate that more than one of commits modifies, or a
// merge among them does. That includes a gate that is locked only in intermediate commits.
func (r *Reader) listTouchedGates(ctx context.Context, commits []revision.Commit) (map[gateID]string, error) {
	c := r.change
	if err := r.cacheBlobs(ctx, commits, ""); err != nil {
		return nil, err
	}
	contractGlobs, changedPaths := []settings.Globs{c.Base.Settings.Contracts, c.Head.Settings.Contracts}, map[string]bool{}
	for _, commit := range commits {
		for _, file := range commit.Changes {
			if changedPaths[file.Path] = true; file.Path == settings.Path {
				contractGlobs = append(contractGlobs, r.cache.getContractGlobs(file.After))
			}
		}
	}
	nameByID := map[gateID]string{}
	for _, g := range c.Gates {
		nameByID[gateID{g.Latest().Path, g.Latest().Pointer}] = g.Latest().Name
	}
	specsByID := map[gateID][]*gate.Spec{}
	for path, entries := range r.listContractVersions(commits, contractGlobs) {
		if err := r.cacheBlobs(ctx, []revision.Commit{{Changes: entries}}, path); err != nil {
			return nil, err
		}
		for _, file := range entries {
			for pointer, locked := range r.cache.contracts[revision.Blob{Path: path, ID: file.After.ID}] {
				id := gateID{path, pointer}
				nameByID[id], specsByID[id] = locked.gate.Name, append(specsByID[id], locked.spec())
			}
		}
	}
	maps.DeleteFunc(nameByID, func(id gateID, _ string) bool {
		reader, touchCount := r.newGateReader(id), 0
		for _, spec := range specsByID[id] {
			reader.watched.add(spec)
		}
		for _, commit := range commits {
			if !reader.convertCommit(commit).isEmpty() {
				touchCount += max(1, len(commit.Parents))
			}
		}
		return touchCount < 2
	})
	return nameByID, nil
}

// listContractVersions returns the versions of each file that one of contractGlobs matches: those
// in commits and, if an intermediate commit changes the settings, the base's.
func (r *Reader) listContractVersions(commits []revision.Commit, contractGlobs []settings.Globs) map[string][]revision.FileChange {
	versions := map[string][]revision.FileChange{}
	for _, globs := range contractGlobs[2:] {
		for _, path := range globs.ListMatches(r.change.Base.Files) {
			versions[path] = []revision.FileChange{{Path: path, After: r.change.Base.Files.Entry(path)}}
		}
	}
	for _, commit := range commits {
		for _, file := range commit.Changes {
			if slices.ContainsFunc(contractGlobs, func(globs settings.Globs) bool { return globs.Match(file.Path) }) {
				versions[file.Path] = append(versions[file.Path], file)
			}
		}
	}
	return versions
}

// compareMergeMethods returns the first merge method that gives another history than the one
// that the check assumes, with a description of the difference. Both are empty if there is none.
func (r *gateReader) compareMergeMethods(ctx context.Context, commits []revision.Commit) (method, difference string, err error) {
	c := r.change
	target, err := r.loadMergedState(ctx, commits)
	if err != nil {
		return "", "", err
	}
	expected := r.checked.clone()
	if err := expected.applySteps(ctx, []step{expected.state.diff(target, c.HeadCommit)}); err != nil {
		return "", "", err
	}
	squash := r.base.state.diff(target, c.HeadCommit)
	merge := squash
	merge.loadSide = func(context.Context) ([]step, error) {
		return r.convertChain(newGraph(commits).extractChain(c.HeadCommit)), nil
	}
	applyToBase := func(steps ...step) (*builder, error) {
		b := r.base.clone()
		return b, b.applySteps(ctx, steps)
	}
	for _, landing := range []struct {
		method string
		build  func() (*builder, error)
	}{
		{"rebase", func() (*builder, error) { return applyToBase(r.listRebaseSteps(commits, target)...) }},
		{"a merge commit", func() (*builder, error) { return applyToBase(merge) }},
		{"squash", func() (*builder, error) { return applyToBase(squash) }},
		{"fast-forward", func() (*builder, error) {
			if !slices.ContainsFunc(commits, func(commit revision.Commit) bool { return len(commit.Parents) > 1 }) {
				return expected, nil // It equals a rebase.
			}
			if possible, err := r.loader.Repository.IsAncestor(ctx, c.BaseCommit, c.HeadCommit); err != nil || !possible {
				return expected, err
			}
			return r.readBranch(ctx, c.HeadCommit, nil)
		}},
	} {
		actual, err := landing.build()
		if err != nil {
			return "", "", err
		}
		if difference, err := r.describeDifference(ctx, expected, actual); err != nil || difference != "" {
			return landing.method, difference, err
		}
	}
	return "", "", nil
}

// loadMergedState returns the state of the gate in the head merged into the base.
func (r *gateReader) loadMergedState(ctx context.Context, commits []revision.Commit) (state, error) {
	c := r.change
	var net revision.Commit
	for _, path := range c.ChangedPaths {
		net.Changes = append(net.Changes, revision.FileChange{Path: path, Before: c.Base.Files.Entry(path), After: c.Head.Files.Entry(path)})
	}
	if err := r.loadBlobs(ctx, append(slices.Clip(commits), net)); err != nil {
		return state{}, err
	}
	return r.convertCommit(net).apply(r.base.clone().state), nil
}

// listRebaseSteps returns the steps that a rebase lands: every commit except the merges. If one of
// them conflicts with the base, the conflict is taken to be resolved as in target.
func (r *gateReader) listRebaseSteps(commits []revision.Commit, target state) []step {
	var steps []step
	current, hasConflict := r.base.clone().state, false
	for _, commit := range commits {
		if s := r.convertCommit(commit); len(commit.Parents) < 2 && !s.isEmpty() {
			s.parents, hasConflict = []string{""}, hasConflict || current.conflictsWith(s)
			steps, current = append(steps, s), s.apply(current)
		}
	}
	if hasConflict {
		steps = append(steps, current.diff(target, r.change.HeadCommit))
	}
	return steps
}
