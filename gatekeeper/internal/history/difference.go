package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// describeDifference returns the first difference between two histories that could change a later verdict, or "".
func (r *gateReader) describeDifference(ctx context.Context, expected, actual *builder) (string, error) {
	if !expected.state.equals(actual.state) {
		return "a merge commit of the branch edits the gate or its files, and that edit would be lost", nil
	}
	if !slices.EqualFunc(expected.history.listStrictestVersions(), actual.history.listStrictestVersions(), func(a, b *Version) bool {
		return bytes.Equal(a.text, b.text) && len(source.ListChanged(a.FrozenFiles, b.FrozenFiles)) == 0
	}) {
		return "an intermediate commit locks another version of the gate", nil
	}
	expectedRuns, actualRuns := expected.history.sortRuns(), actual.history.sortRuns()
	for i := range max(len(expectedRuns), len(actualRuns)) {
		if i >= len(expectedRuns) || i >= len(actualRuns) || expectedRuns[i].Path != actualRuns[i].Path || expectedRuns[i].CurrentPath != actualRuns[i].CurrentPath {
			return fmt.Sprintf("its runs would be %s instead of %s", formatRuns(actualRuns[i:]), formatRuns(expectedRuns[i:])), nil
		}
		a, b := expectedRuns[i], actualRuns[i]
		same, err := r.areEquivalent(ctx, a, b)
		if err != nil {
			return "", err
		}
		if !same || expected.history.IsLoosenedSince(a.Version) != actual.history.IsLoosenedSince(b.Version) {
			return fmt.Sprintf("%s would be evaluated on the files or the gate of an intermediate commit", a.Path), nil
		}
	}
	if len(expected.history.ListAttempts().Runs) != len(actual.history.ListAttempts().Runs) {
		return "a correction would count as a separate attempt", nil
	}
	return "", nil
}

func formatRuns(runs []*Run) string {
	if len(runs) == 0 {
		return "no more"
	}
	if len(runs) == 1 {
		return runs[0].Path
	}
	return fmt.Sprintf("%s and %d more", runs[0].Path, len(runs)-1)
}

// listStrictestVersions lists the last version before each loosening, and the current one.
func (h *History) listStrictestVersions() (versions []*Version) {
	for i, version := range h.Versions {
		if i+1 == len(h.Versions) || h.Versions[i+1].loosened {
			versions = append(versions, version)
		}
	}
	return versions
}

// HasSelection reports whether a version of the gate has a `select` rule, which makes the order of its runs significant.
func (h *History) HasSelection() bool {
	return slices.ContainsFunc(h.Versions, func(version *Version) bool {
		return version.Spec != nil && slices.ContainsFunc(version.Spec.Rules, func(rule *gate.Rule) bool { return rule.Select != nil })
	})
}

// sortRuns returns the runs in a canonical order.
func (h *History) sortRuns() []*Run {
	if h.HasSelection() || slices.ContainsFunc(h.Runs, func(run *Run) bool { return run.Metadata.Supersedes != "" }) {
		return h.Runs
	}
	return slices.SortedStableFunc(slices.Values(h.Runs), func(a, b *Run) int { return cmp.Compare(a.Path, b.Path) })
}

// areEquivalent reports whether two records of the run at one path have the same effect on later checks.
func (r *gateReader) areEquivalent(ctx context.Context, a, b *Run) (bool, error) {
	if a == b {
		return true, nil
	}
	changedPaths := source.ListChanged(a.Files, b.Files)
	if a.Metadata.Supersedes != b.Metadata.Supersedes || a.Metadata.Selected != b.Metadata.Selected ||
		!slices.Equal(a.listBaselineIDs(), b.listBaselineIDs()) || slices.ContainsFunc(changedPaths, func(path string) bool { return path != a.Path }) {
		return false, nil
	}
	spec := a.Version.Spec
	sameVersion := bytes.Equal(a.Version.text, b.Version.text)
	// The verdict on candidates in git does not depend on the run file, unless a value is taken from it.
	ignoresRunFile := len(slices.DeleteFunc(spec.ListCandidateFiles(a.Path), a.Files.HasInput)) == 0 && !slices.Contains(a.listBaselineIDs(), "") &&
		!slices.ContainsFunc(spec.Metrics, func(m *gate.Metric) bool { return m.Computed == nil })
	if sameVersion && (len(changedPaths) == 0 || ignoresRunFile) {
		return true, nil
	}
	resultA, _, errA := r.scoreInGit(ctx, a)
	resultB, _, errB := r.scoreInGit(ctx, b)
	if err := errors.Join(errA, errB); err != nil || resultA == nil || resultB == nil {
		return false, err
	}
	return resultA.Verdict == resultB.Verdict && reflect.DeepEqual(resultA.Selected, resultB.Selected) &&
		(resultA.Verdict == report.Passed || slices.Equal(ListGatedValues(resultA), ListGatedValues(resultB))), nil
}

// listBaselineIDs returns the blob of each baseline in git. The run's own file is used where the base had none.
func (r *Run) listBaselineIDs() (ids []string) {
	for _, path := range r.Version.Spec.ListBaseFiles(r.Path) {
		ids = append(ids, cmp.Or(r.BaseFiles.InputID(path), r.Files.InputID(path)))
	}
	return ids
}

// ListGatedValues returns the finite values that decided the verdict of run.
func ListGatedValues(run *report.Run) (numbers []report.Number) {
	for _, value := range run.Values {
		number := value.Recomputed
		if value.Basis == report.AsReported && !number.IsFinite() {
			number = value.Reported
		}
		if value.Gated && number.IsFinite() {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
