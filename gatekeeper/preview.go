package gatekeeper

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// previewAmendments reports each amendment, with the merged runs whose verdicts it would change.
func previewAmendments(ctx context.Context, c *change.Change, histories *history.Reader) (result change.Result, err error) {
	for _, g := range c.Gates {
		if g.Amendment == nil {
			continue
		}
		preview := *g.Amendment
		amendedSpec, findings := decodeAmendedGate(g)
		result.Add(findings...)
		if amendedSpec != nil && g.BaseSpec != nil && !amendedSpec.Retired {
			if preview.Reevaluations, findings, err = reevaluateRuns(ctx, c, histories, g, amendedSpec); err != nil {
				return result, err
			}
			result.Add(findings...)
		}
		result.Amendments = append(result.Amendments, preview)
	}
	return result, nil
}

// decodeAmendedGate returns the spec that g's amendment produces, or nil if that is unknown.
// A patch that produces an invalid gate is rejected now, because a merged proposal cannot be edited.
func decodeAmendedGate(g *change.Gate) (amended *gate.Spec, findings []report.Finding) {
	if g.Kind == amendment.Flipped {
		return g.HeadSpec, nil
	}
	if g.Kind != amendment.Proposed || g.Patched == nil || g.BaseSpec == nil {
		return nil, nil
	}
	amended, problems := gate.Decode(g.Patched)
	for _, problem := range problems {
		findings = append(findings, g.NewFinding(report.ContractInvalid, report.Error, "", "The proposed patch would make `%s` invalid. %s", g.After.Name, problem.Message))
	}
	return amended, findings
}

func reevaluateRuns(ctx context.Context, c *change.Change, histories *history.Reader, g *change.Gate, amended *gate.Spec) ([]report.Reevaluation, []report.Finding, error) {
	h, err := histories.Read(ctx, g)
	if err != nil {
		return nil, nil, err
	}
	var differences []report.Reevaluation
	unknownCount := 0
	for _, run := range h.Runs {
		// The verdicts of rules that are not in force could encode restricted data.
		sources := c.NewSources(g, amended, run.Path)
		if g.Kind != amendment.Flipped && c.RestrictData {
			sources.Policy = source.Unratified
		}
		sources.Head = source.Layers{Git: run.Files.With(c.Head.Files, amended.ListFrozenFiles()), Data: sources.Head.Data}
		sources.Base = source.Layers{Git: run.BaseFiles, Data: sources.Base.Data}
		// The amended gate may read files that the run has and its own gate did not read.
		sources.Head.Git = sources.Head.Git.With(c.Base.Files, slices.DeleteFunc(amended.ListRunFiles(run.Path), run.Files.HasInput))
		newResult, err := change.ComputeResult(ctx, sources, change.NewJob(g.After, amended, run.Path, run.Metadata.Selected))
		if err != nil {
			return nil, nil, err
		}
		if !newResult.Verdict.IsKnown() {
			unknownCount++
			continue
		}
		evaluation, err := histories.Evaluate(ctx, g, run)
		if err != nil {
			return nil, nil, err
		}
		oldResult := &evaluation.Result
		if oldResult.Withheld || !oldResult.Verdict.IsKnown() {
			unknownCount++
			continue
		}
		differences = append(differences, compareVerdicts(oldResult, &newResult)...)
	}
	if unknownCount == 0 {
		return differences, nil, nil
	}
	code := map[amendment.Kind]report.Code{amendment.Proposed: report.AmendmentProposed, amendment.Flipped: report.AmendmentApplied}[g.Kind]
	return differences, []report.Finding{g.NewFinding(code, report.Warning, "", "The effect of this amendment on %d of the %d merged runs of `%s` is unknown: "+
		"it needs data that they do not have, or that is missing, restricted or hidden here. Review that manually before you merge it.", unknownCount, len(h.Runs), g.After.Name)}, nil
}

// compareVerdicts lists the verdicts that differ. A rule that only one result has counts as passed in the other.
func compareVerdicts(oldResult, newResult *report.Run) []report.Reevaluation {
	getVerdict := func(run *report.Run, name string) report.Outcome {
		if i := slices.IndexFunc(run.Rules, func(rule report.Rule) bool { return rule.Name == name }); i >= 0 {
			return run.Rules[i].Verdict
		}
		return report.Passed
	}
	pairs := []report.Reevaluation{{Run: oldResult.Run, RecordedVerdict: oldResult.Verdict, AmendedVerdict: newResult.Verdict}}
	for _, rule := range slices.Concat(oldResult.Rules, newResult.Rules) {
		pair := report.Reevaluation{Run: oldResult.Run, Rule: rule.Name, RecordedVerdict: getVerdict(oldResult, rule.Name), AmendedVerdict: getVerdict(newResult, rule.Name)}
		if !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	return slices.DeleteFunc(pairs, func(pair report.Reevaluation) bool { return pair.RecordedVerdict == pair.AmendedVerdict })
}
