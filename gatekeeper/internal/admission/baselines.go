package admission

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// baselineContent is one version of a file that a gate reads `at: base`.
type baselineContent struct {
	gate         *change.Gate
	path, sha256 string
}

// recordCandidates accepts each candidate that g evaluated in run as the baseline at its own path, and
// the gate's primary candidate as any baseline of the same seed.
func (a *checker) recordCandidates(g *change.Gate, spec *gate.Spec, run *report.Run) {
	digestByPath := map[string]string{}
	for _, file := range run.Inputs {
		if !file.AtBase {
			digestByPath[file.Path] = file.SHA256
		}
	}
	for _, path := range spec.ListCandidateFiles(run.Run) {
		a.acceptedBaselines[baselineContent{g, path, digestByPath[path]}] = true
	}
	candidates := slices.DeleteFunc(slices.Clone(spec.Tables), func(t *gate.Table) bool { return t.Role != source.Candidate })
	primary := spec.Table(metric.Candidate)
	if len(candidates) == 1 {
		primary = candidates[0]
	}
	for _, t := range spec.Tables {
		if t.Role != source.Baseline || !slices.Contains(candidates, primary) {
			continue
		}
		for _, seed := range gate.GetSeedsOrDefault(primary.Seeds) {
			a.acceptedBaselines[baselineContent{g, t.NewRef(run.Run, seed).Path, digestByPath[primary.NewRef(run.Run, seed).Path]}] = true
		}
	}
}

// checkBaselines requires ratification if a file that a gate reads `at: base` changes to
// anything other than a candidate that the gate evaluated in this change.
func (a *checker) checkBaselines(ctx context.Context) error {
	for _, g := range a.Gates {
		if g.BaseSpec == nil || g.Latest().Retired || !a.IsSelected(g) {
			continue
		}
		for _, path := range g.BaseSpec.ListBaseFiles("") {
			hasError := func(f report.Finding) bool {
				return f.Path == path && f.Gate == g.Latest().Name && f.Severity == report.Error
			}
			if !a.IsModified(path) || slices.ContainsFunc(a.result.Findings, hasError) {
				continue
			}
			digest, err := a.Head.Files.Digest(ctx, path)
			if input.IgnoreError(err) != nil {
				return err
			}
			if err == nil && a.acceptedBaselines[baselineContent{g, path, digest.SHA256}] {
				continue
			}
			if same, err := a.HasSameContent(ctx, path); err != nil {
				return err
			} else if !same {
				a.result.Add(g.NewFinding(report.EvidenceChanged, report.NeedsRatification, path, "`%s` compares later changes with this file, and the change %s it "+
					"without that gate evaluating the new content as its candidate. Revert that, or ask a maintainer to ratify the new baseline.", g.Before.Name, a.DescribeOperation(path)).AddedIn(report.Revision1))
			}
		}
	}
	return nil
}

// escalateMissingBaselines makes each data.no_base in findings need ratification, unless the change is the first to add that baseline.
func (a *checker) escalateMissingBaselines(ctx context.Context, g *change.Gate, run *report.Run, findings []report.Finding) error {
	for i, finding := range findings {
		if finding.Code != report.DataNoBase {
			continue
		}
		if isNew, err := a.isNewBaseline(ctx, g, finding.Path); err != nil {
			return err
		} else if !isNew {
			findings[i].Severity, findings[i].Since = report.NeedsRatification, report.Revision1
			findings[i].Message = fmt.Sprintf("`%s` compares the candidate with the base's copy of this file, and the base has none, so nothing would detect a regression. "+
				"Provide that copy (with --base-data, or by running the data workflow on the base), or ask a maintainer to ratify this change as the new baseline.", g.Latest().Name)
			findings[i].Subject = a.ComputeSubject(finding, change.ListInputFields(run)...)
		}
	}
	return nil
}

// isNewBaseline reports whether the change adds the gate, its table for path, or the first version of that file.
func (a *checker) isNewBaseline(ctx context.Context, g *change.Gate, path string) (bool, error) {
	if g.BaseSpec == nil || !slices.Contains(g.BaseSpec.ListBaseFiles(""), path) {
		return true, nil
	}
	// A gate without runs evaluated the change that locked it, so an external origin had the file then.
	if !a.Head.Files.HasInput(path) || g.BaseSpec.Runs == "" && a.HasExternalOrigin() {
		return false, nil
	}
	h, err := a.histories.Read(ctx, g)
	if err != nil || slices.ContainsFunc(h.Runs, func(run *history.Run) bool { return slices.Contains(run.Version.Spec.ListBaseFiles(run.Path), path) }) {
		return false, err
	}
	existed, err := a.histories.HasExistedInGit(ctx, path)
	return !existed, err
}

// adviseReferenceUpdate says how to update a table with `updated_from` if a rule with `on_fail: ratify`
// fails. After an exception or a large real gain, that rule would otherwise keep failing.
func adviseReferenceUpdate(c *change.Change, g *change.Gate, run *report.Run) (findings []report.Finding) {
	if !slices.ContainsFunc(run.Rules, func(rule report.Rule) bool { return rule.OnFail == gate.Ratify && rule.Verdict == report.Failed }) {
		return nil
	}
	_, spec := g.Effective()
	for _, t := range spec.Tables {
		if t.UpdatedFrom != "" && !c.IsModified(t.Path) {
			findings = append(findings, g.NewFinding(report.DataFrozen, report.Notice, t.Path, "If this result is accepted, later changes are still compared with this reference. "+
				"To update it, copy %s to %s, in this pull request or a later one, and ask a maintainer to ratify that.", spec.Table(t.UpdatedFrom).Path, t.Path))
		}
	}
	return findings
}
