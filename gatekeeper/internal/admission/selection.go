package admission

import (
	"context"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkNewVersion validates a gate that the change locks or flips against the files of the head.
func (a *checker) checkNewVersion(ctx context.Context, g *change.Gate) error {
	spec := g.HeadSpec
	if spec == nil || !g.IsLockedOrFlipped() || g.Inherited || g.After.Retired || !a.IsSelected(g) {
		return nil
	}
	if spec.Runs != "" && !strings.ContainsAny(spec.Runs, "*?[{") && len(a.Head.Files.Glob(spec.Runs+"/**/*")) > 0 {
		a.result.Add(g.NewFinding(report.ContractInvalid, report.Error, "", "`runs` names the directory %s, so it would match no file. Write a glob of run files, such as %[1]s/*/run.json.", spec.Runs).AddedIn(report.Revision1))
	}
	// The groups of a later stage may depend on the selection, and a gate without runs has been scored.
	if spec.Runs != "" && spec.After == "" {
		findings, err := scoring.NewEvaluator(a.NewSources(g, spec, ""), nil).CheckGroups(ctx, change.NewJob(g.After, spec, "", ""))
		if err != nil {
			return err
		}
		a.result.Add(findings...)
	}
	for _, t := range spec.Tables {
		columns, err := a.listUnfrozenColumns(ctx, g, t)
		if err != nil {
			return err
		}
		for _, column := range columns {
			if isExistingDependency(g, t, column) {
				continue
			}
			finding := g.NewFinding(report.ContractInvalid, report.Warning, "", "%s", scoring.DescribeUnfrozenColumn(spec, t, column))
			a.result.Findings = slices.DeleteFunc(a.result.Findings, func(f report.Finding) bool { return f == finding })
			finding.Severity = report.Error
			a.result.Add(finding.AddedIn(report.Revision1))
		}
	}
	return nil
}

// listUnfrozenColumns reads the frozen table of t only if this change has not scored the head's version of g.
func (a *checker) listUnfrozenColumns(ctx context.Context, g *change.Gate, t *gate.Table) ([]string, error) {
	i := slices.IndexFunc(a.scorer.Evaluations, func(e Evaluation) bool { return e.Job.Spec == g.HeadSpec })
	if i < 0 {
		return scoring.NewEvaluator(a.NewSources(g, g.HeadSpec, ""), nil).FindUnfrozenColumns(ctx, g.HeadSpec, t)
	}
	return a.scorer.Evaluations[i].Result.UnfrozenColumns[t.Name], nil
}

// isExistingDependency reports whether the base's version of g already required column of the same frozen file.
func isExistingDependency(g *change.Gate, t *gate.Table, column string) bool {
	if g.BaseSpec == nil {
		return false
	}
	old := g.BaseSpec.Table(t.Name)
	return old != nil && slices.Contains(g.BaseSpec.ListFrozenColumns(old), column) &&
		g.BaseSpec.Table(old.SameRows.As).Path == g.HeadSpec.Table(t.SameRows.As).Path
}

// checkUnfrozenColumns requires ratification if a candidate of run changes a column that should be frozen, compared
// with the base's copy or with the last merged run.
func (a *checker) checkUnfrozenColumns(ctx context.Context, g *change.Gate, run *report.Run) error {
	_, spec := g.Effective()
	evaluator := scoring.NewEvaluator(a.NewSources(g, spec, run.Run), nil)
	for _, file := range run.Inputs {
		t := spec.Table(file.Table)
		columns := slices.DeleteFunc(slices.Clone(run.UnfrozenColumns[file.Table]), func(column string) bool {
			return spec == g.HeadSpec && g.IsLockedOrFlipped() && !isExistingDependency(g, t, column)
		})
		if len(columns) == 0 || !file.External && !a.IsModified(file.Path) {
			continue
		}
		earlierRun, err := a.findLastMergedRun(ctx, g)
		if err != nil {
			return err
		}
		seeds := gate.GetSeedsOrDefault(t.Seeds)
		seed := seeds[slices.IndexFunc(seeds, func(seed int) bool { return t.NewRef(run.Run, seed).Path == file.Path })]
		earlier := t.NewRef(earlierRun, seed)
		earlier.Role = source.Baseline
		same := false
		// Without a merged run, a path with {run} has no earlier version.
		if earlierRun != "" || !slices.Contains(spec.ListRunFiles(run.Run), file.Path) {
			if same, err = evaluator.HasSameColumns(ctx, t, t.NewRef(run.Run, seed), earlier, columns); err != nil {
				return err
			}
		}
		if !same {
			finding := g.NewFinding(report.DataRegrouped, report.NeedsRatification, file.Path, "This candidate chooses %q, by which `%s` selects, groups, weights or labels rows, "+
				"and the base has no candidate with the same values. Restore them, or ask a maintainer to ratify the change.", strings.Join(columns, ", "), g.Latest().Name).AddedIn(report.Revision1)
			finding.Subject = a.ComputeSubject(finding, file.SHA256)
			a.result.Add(finding)
		}
	}
	return nil
}

// findLastMergedRun returns the path of the latest run of g that is still on the base, or "".
func (a *checker) findLastMergedRun(ctx context.Context, g *change.Gate) (string, error) {
	if g.BaseSpec == nil || g.BaseSpec.Runs == "" {
		return "", nil
	}
	h, err := a.histories.Read(ctx, g)
	if err != nil {
		return "", err
	}
	for _, run := range slices.Backward(h.Runs) {
		if a.Base.Files.Has(run.CurrentPath) {
			return run.CurrentPath, nil
		}
	}
	return "", nil
}
