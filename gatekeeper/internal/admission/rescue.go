package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkSelfRescue blocks a run that passes only because its gate was loosened after the run was produced.
func (r *addedRun) checkSelfRescue(ctx context.Context) error {
	commitFiles, err := r.checkLineage(ctx)
	if err != nil {
		return err
	}
	identicalRuns := r.checkRepeatedCandidate()
	if !r.history.IsLoosened() || r.outcome.Verdict != report.Passed {
		return nil
	}
	if commitFiles == nil {
		r.requireRatification("`%s` has been loosened, and this run names no commit that exists, so it may predate the amendment. "+
			"Give the commit that produced it at %s, or ask a maintainer to ratify it.", r.gate.Latest().Name, r.spec.ReportedCommit)
	} else if err := r.checkEarlierVersion(ctx, commitFiles); err != nil {
		return err
	}
	return r.checkRepeatedFailures(ctx, identicalRuns)
}

// checkEarlierVersion evaluates the run under the last version of the gate before the first loosening after commitFiles.
func (r *addedRun) checkEarlierVersion(ctx context.Context, commitFiles *source.Snapshot) error {
	document, err := r.Loader.LoadDocument(ctx, commitFiles, r.gate.Latest().Path)
	if err != nil {
		return err
	}
	earlierVersion := r.history.FindStrictest(change.FindGate(document, r.gate.Latest().Pointer))
	if !r.history.IsLoosenedSince(earlierVersion) {
		return nil
	}
	if earlierVersion.Spec == nil || !r.canScore(ctx, earlierVersion) {
		r.requireRatification("This run was produced at %.7s, before `%s` was loosened, and that version of the gate cannot be evaluated here. "+
			"Make a new run, or ask a maintainer to ratify this one.", r.outcome.Commit, r.gate.Latest().Name)
		return nil
	}
	result, err := r.scoreUnderVersion(ctx, earlierVersion)
	if err == nil && result.Verdict != report.Passed {
		r.addFinding(report.RunSelfRescue, report.Error, "This run was produced at %.7s, before `%s` was loosened, and does not pass that version of the gate%s. "+
			"An amendment applies only to later runs: make a new one from the amended base.", r.outcome.Commit, r.gate.Latest().Name, formatFailedRules(result))
	}
	return err
}

// canScore reports whether the run can be scored under version without reading a restricted file or spending a query.
func (r *addedRun) canScore(ctx context.Context, version *history.Version) bool {
	sources, refs := r.newVersionSources(version), version.Spec.ListRefs(r.path)
	return !sources.IsRestricted(ctx, refs) && !sources.HidesAny(refs)
}

func formatFailedRules(run report.Run) string {
	var names []string
	for _, rule := range run.Rules {
		if rule.Verdict != report.Passed {
			names = append(names, "`"+rule.Name+"`")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s)", strings.Join(names, ", "))
}

// scoreUnderVersion scores the run under an earlier version of its gate, with that version's frozen tables.
func (r *addedRun) scoreUnderVersion(ctx context.Context, version *history.Version) (report.Run, error) {
	return change.ComputeResult(ctx, r.newVersionSources(version), change.NewJob(version.Gate, version.Spec, r.path, r.selected))
}

func (r *addedRun) newVersionSources(version *history.Version) source.Sources {
	sources := r.NewHistoricalSources(r.gate, change.NewJob(version.Gate, version.Spec, r.path, r.selected), version.FrozenFiles)
	sources.Head.Git = sources.Head.Git.With(version.FrozenFiles, version.Spec.ListFrozenFiles())
	return sources
}

// checkRepeatedFailures requires ratification if a loosened gate passes a candidate that it failed
// earlier. A candidate is recognized by its bytes (identicalRuns) or, if it was re-encoded, by its values.
func (r *addedRun) checkRepeatedFailures(ctx context.Context, identicalRuns []*history.Run) error {
	resultByVersion := map[*history.Version]report.Run{}
	for _, mergedRun := range r.history.Runs {
		if !r.history.IsLoosenedSince(mergedRun.Version) {
			continue
		}
		failures, err := r.listFailedResults(ctx, mergedRun)
		if err != nil {
			return err
		}
		if failures == nil {
			continue
		}
		rescoredRun, ok := resultByVersion[mergedRun.Version]
		if !ok {
			if rescoredRun, err = r.scoreUnderVersion(ctx, mergedRun.Version); err != nil {
				return err
			}
			resultByVersion[mergedRun.Version] = rescoredRun
		}
		if rescoredRun.Withheld && !slices.Contains(identicalRuns, mergedRun) {
			r.requireRatification("%s is not shown to have passed `%s` before the gate was loosened, and on a hidden table this run's values cannot be compared with it. "+
				"Ask a maintainer to ratify that this is a new candidate.", mergedRun.Path, r.gate.Latest().Name)
		} else if slices.Contains(identicalRuns, mergedRun) || slices.ContainsFunc(failures, func(failure report.Run) bool { return hasSameGatedValues(failure, rescoredRun) }) {
			r.requireRatification("This run repeats the candidate of %s, which is not shown to have passed `%s` before the gate was loosened. "+
				"Make a new run, or ask a maintainer to ratify this one.", mergedRun.Path, r.gate.Latest().Name)
		}
	}
	return nil
}

// listFailedResults returns nil if merged provably passed. Otherwise it returns the run's result and, if
// the gate has a baseline, also its result against the current baseline, which a new run uses.
func (r *addedRun) listFailedResults(ctx context.Context, merged *history.Run) ([]report.Run, error) {
	evaluation, err := r.histories.Evaluate(ctx, r.gate, merged)
	if err != nil || evaluation.Result.Verdict == report.Passed && len(evaluation.Unproven) == 0 {
		return nil, err
	}
	if len(merged.Version.Spec.ListBaseFiles(merged.Path)) == 0 {
		return []report.Run{evaluation.Result}, nil
	}
	sources := r.NewHistoricalSources(r.gate, merged.NewJob(), merged.Files)
	sources.Head = evaluation.Sources.Head
	current, err := change.ComputeResult(ctx, sources, merged.NewJob())
	return []report.Run{evaluation.Result, current}, err
}

// hasSameGatedValues reports whether two results under one gate agree on every gated value.
func hasSameGatedValues(a, b report.Run) bool {
	values := history.ListGatedValues(&a)
	return len(values) > 0 && slices.Equal(values, history.ListGatedValues(&b))
}
