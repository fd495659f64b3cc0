package admission

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// resolveGateName returns the scored gate that name refers to in g's `after`: the one in g's
// contract, or else the one in any other. It returns nil if there is none, or several.
func resolveGateName(gates []*change.Gate, g *change.Gate, name string) *change.Gate {
	var local, others []*change.Gate
	for _, other := range gates {
		switch {
		case other == g || other.Latest().Name != name || other.BaseSpec == nil && other.HeadSpec == nil:
		case other.Latest().Path == g.Latest().Path:
			local = append(local, other)
		default:
			others = append(others, other)
		}
	}
	if local == nil {
		local = others
	}
	if len(local) != 1 {
		return nil
	}
	return local[0]
}

// checkUniqueName rejects locking a scored gate under the name of another, which `after` and the scorecard could not tell apart.
func checkUniqueName(gates []*change.Gate, g *change.Gate) []report.Finding {
	if g.HeadSpec == nil {
		return nil
	}
	for _, other := range gates {
		if other == g || other.HeadSpec == nil || other.After.Name != g.After.Name || g.BaseSpec != nil && (other.BaseSpec == nil || g.After.Retired || other.After.Retired) {
			continue
		}
		if g.BaseSpec != nil {
			return []report.Finding{g.NewFinding(report.ContractInvalid, report.Warning, "", "Another gate is also named `%s`, at %s:%d. "+
				"Retire one of them, and lock its replacement under a unique name.", g.After.Name, other.After.Path, other.After.Line)}
		}
		return []report.Finding{g.NewFinding(report.ContractInvalid, report.Error, "", "Another gate is also named `%s`, at %s:%d. Give this gate a unique name.",
			g.After.Name, other.After.Path, other.After.Line).AddedIn(report.Revision1)}
	}
	return nil
}

// checkStageChain rejects locking or flipping g if its chain of `after` keys is broken or cyclic.
func checkStageChain(gates []*change.Gate, g *change.Gate) []report.Finding {
	if !g.IsLockedOrFlipped() || g.HeadSpec == nil || g.HeadSpec.After == "" {
		return nil
	}
	stage := g
	for range gates {
		if stage = resolveGateName(gates, stage, stage.HeadSpec.After); stage == nil || stage.HeadSpec == nil {
			break
		}
		if stage.HeadSpec.After == "" {
			return nil
		}
	}
	return []report.Finding{g.NewFinding(report.ContractInvalid, report.Error, "", "`after: %s` does not resolve to exactly one locked, scored gate that can run first. "+
		"Name the gate of the previous stage, and lock it first or in this change.", g.HeadSpec.After)}
}

// checkEarlierStage checks the `after` key of spec. It returns the selection of the earlier
// stage's first passing run, and whether there is such a run.
func (a *checker) checkEarlierStage(ctx context.Context, g *change.Gate, spec *gate.Spec, runPath string) (selected string, open bool, err error) {
	if spec.After == "" {
		return "", true, nil
	}
	earlierStage := resolveGateName(a.Gates, g, spec.After)
	var passedEvaluation *history.Evaluation
	var usedSpecs []*gate.Spec
	if earlierStage != nil && (earlierStage.BaseSpec != nil || earlierStage.Inherited && earlierStage.HeadSpec != nil) {
		if passedEvaluation, usedSpecs, err = a.findFirstPass(ctx, earlierStage); err != nil {
			return "", false, err
		}
	}
	if passedEvaluation == nil {
		a.result.Add(g.NewFinding(report.RunNotAllowed, report.Error, runPath, "`%s` comes after `%s`, which has no passing run on the base. "+
			"Merge one first. If its runs' tables are not in git, pass the ones that they were evaluated on with --data and --base-data.", g.Latest().Name, spec.After))
		return "", false, nil
	}
	for _, earlierSpec := range usedSpecs {
		if reused := spec.FindReusedSample(earlierSpec); reused != "" {
			a.result.Add(g.NewFinding(report.RunNotAllowed, report.Error, runPath, "`%s` needs unused data, but it reuses %s of `%s`. "+
				"Propose an amendment that changes them.", g.Latest().Name, reused, spec.After))
		}
	}
	if len(passedEvaluation.Unproven) > 0 {
		finding := g.NewFinding(report.RunUnproven, report.NeedsRatification, runPath, "`%s` comes after `%s`, whose passing run records no digest of %s, which is not in git. "+
			"Ask a maintainer to compare that file's SHA-256 with the one in that run's report, and to ratify this. `gatekeeper score --write` records digests in new runs.",
			g.Latest().Name, spec.After, passedEvaluation.Unproven[0]).AddedIn(report.Revision1)
		finding.Subject = a.ComputeSubject(finding, change.ListInputFields(&passedEvaluation.Result)...)
		a.result.Add(finding)
	}
	if passedEvaluation.Result.Selected != nil {
		selected = *passedEvaluation.Result.Selected
	}
	return selected, true, nil
}

// findFirstPass returns the first passing run of g that is still on the base, and each version of g that a run used.
func (a *checker) findFirstPass(ctx context.Context, g *change.Gate) (passed *history.Evaluation, usedSpecs []*gate.Spec, err error) {
	if definition, spec := cmp.Or(g.Before, g.After), cmp.Or(g.BaseSpec, g.HeadSpec); spec.Runs == "" {
		job := change.NewJob(definition, spec, "", "")
		evaluation := &history.Evaluation{}
		evaluation.Result, _, err = a.ScoreMerged(ctx, a.NewMergedSources(g, job, a.Base.Files, a.Base.Files, nil), job, nil)
		if err != nil || evaluation.Result.Verdict != report.Passed {
			return nil, nil, err
		}
		evaluation.Unproven = a.ListUnprovenInputs(spec, &evaluation.Result, nil)
		return evaluation, []*gate.Spec{spec}, nil
	}
	h, err := a.histories.Read(ctx, g)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range h.Runs {
		usedSpecs = append(usedSpecs, run.Version.Spec)
	}
	// With `select`, removing an earlier run or replacing its data must not change which run passed first.
	ordered := h.HasSelection()
	var skippedEvaluation history.Evaluation
	for _, run := range h.ListAttempts().Runs {
		evaluation, err := a.histories.Evaluate(ctx, g, run)
		if err != nil {
			return nil, nil, err
		}
		passes := evaluation.Result.Verdict == report.Passed
		switch unknown := hasUnknownVerdict(run, evaluation); {
		case ordered && (unknown || passes && run.CurrentPath == ""):
			return nil, nil, nil
		case ordered && !passes:
			skippedEvaluation.Unproven, skippedEvaluation.Result.Inputs = append(skippedEvaluation.Unproven, evaluation.Unproven...), append(skippedEvaluation.Result.Inputs, evaluation.Result.Inputs...)
		case unknown || !passes || run.CurrentPath == "":
		case ordered || len(evaluation.Unproven) == 0:
			passed = &history.Evaluation{Result: evaluation.Result, Unproven: slices.Concat(evaluation.Unproven, skippedEvaluation.Unproven)}
			passed.Result.Inputs = slices.Concat(passed.Result.Inputs, skippedEvaluation.Result.Inputs)
			return passed, slices.Compact(usedSpecs), nil
		default:
			passed = cmp.Or(passed, evaluation)
		}
	}
	return passed, slices.Compact(usedSpecs), nil
}

// hasUnknownVerdict reports whether a merged run has inputs outside git that are missing, or that contradict its claims.
func hasUnknownVerdict(run *history.Run, evaluation *history.Evaluation) bool {
	result := evaluation.Result
	if result.Withheld {
		return !result.Verdict.IsKnown()
	}
	return run.HasExternalInputs() && (result.Verdict == report.Errored || result.Claimed != nil && *result.Claimed != (result.Verdict == report.Passed) ||
		slices.ContainsFunc(result.Values, func(v report.Value) bool { return v.Misreported }))
}
