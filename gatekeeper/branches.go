package gatekeeper

import (
	"bytes"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// loadOtherBranches sets the tips of the default and protected branches in c, and the default branch's gates.
func loadOtherBranches(ctx context.Context, c *change.Change, request Request) (err error) {
	c.ProtectedTips = slices.Clone(request.ProtectedTips)
	for _, name := range c.Base.Settings.ProtectedBranches {
		if request.ResolveBranch == nil {
			break
		}
		tip, err := request.ResolveBranch(ctx, name)
		if err != nil {
			return err
		}
		if tip != "" && tip != c.BaseCommit {
			c.ProtectedTips = append(c.ProtectedTips, tip)
		}
	}
	if request.DefaultTip != "" && request.DefaultTip != c.BaseCommit {
		c.DefaultTip = request.DefaultTip
		c.DefaultGates, err = loadBranchGates(ctx, c.Loader, c.DefaultTip)
	}
	return err
}

// loadBranchGates returns the locked, scored gates at tip. An invalid contract there has none.
func loadBranchGates(ctx context.Context, loader *revision.Loader, tip string) (*change.BranchGates, error) {
	files, err := loader.ListFiles(ctx, tip)
	if err != nil {
		return nil, err
	}
	loadedRevision, err := loader.LoadSettings(ctx, files)
	if err != nil {
		return nil, err
	}
	gates := &change.BranchGates{Files: files, Specs: map[*contract.Gate]*gate.Spec{}}
	for _, path := range loadedRevision.Settings.Contracts.ListMatches(files) {
		document, err := loader.LoadDocument(ctx, files, path)
		if err != nil {
			return nil, err
		}
		for _, g := range document.Gates {
			if spec := loader.DecodeLockedGate(g); spec != nil {
				gates.Specs[g] = spec
			}
		}
	}
	return gates, nil
}

// inheritCheckedSteps lets the steps of g that were checked on a protected branch count in order,
// such as a proposal and its flip, or a lock and a run. It replaces the findings about g in result.
func inheritCheckedSteps(ctx context.Context, c *change.Change, histories *history.Reader, g *change.Gate, result *change.Result) error {
	if g.After == nil {
		return nil
	}
	inheritance, err := histories.ReadInheritance(ctx, g)
	if inheritance == nil {
		return err
	}
	headDocument, err := c.Loader.LoadDocument(ctx, c.Head.Files, g.After.Path)
	if err != nil {
		return err
	}
	transitions, findings := amendment.Compare(inheritance.Contract, headDocument)
	i := slices.IndexFunc(transitions, func(t amendment.Transition) bool { return t.After == g.After })
	if i < 0 || !slices.Contains([]amendment.Kind{amendment.Unchanged, amendment.Proposed, amendment.Withdrawn}, transitions[i].Kind) {
		return nil
	}
	for _, run := range inheritance.Runs {
		isUnchanged := !slices.ContainsFunc(change.ListRunPaths(run.Version.Spec, run.Path), func(path string) bool { return run.Files.InputID(path) != c.Head.Files.InputID(path) })
		if run.CurrentPath == run.Path && isUnchanged && !c.Base.Files.Has(run.Path) {
			g.InheritedRuns = append(g.InheritedRuns, run.Path)
		}
	}
	g.Inherited, g.AddedRuns = true, slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.AddedRuns, g.InheritedRuns))))
	if g.Kind != amendment.Invalid {
		return nil
	}
	isAboutGate := func(f report.Finding) bool {
		return f.Gate == g.After.Name && f.Path == g.After.Path && f.Code != report.ContractInvalid
	}
	result.Findings = slices.DeleteFunc(result.Findings, isAboutGate)
	result.Add(slices.DeleteFunc(findings, func(f report.Finding) bool { return !isAboutGate(f) })...)
	g.Kind, g.Amendment, g.Patched = transitions[i].Kind, transitions[i].Amendment, transitions[i].Patched
	if g.Before == nil {
		g.Kind = amendment.Locked
	} else if !bytes.Equal(g.Before.JSON(), g.After.JSON()) || inheritance.Loosened {
		g.Kind, g.Amendment = amendment.Flipped, nil
		finding := g.NewFinding(report.AmendmentApplied, report.Notice, "", "`%s` was amended on a protected branch, in steps that only tighten it.", g.After.Name)
		if inheritance.Loosened {
			finding = g.NewFinding(report.AmendmentUnratified, report.NeedsRatification, "", "`%s` was amended on a protected branch, in steps that may loosen it. "+
				"Ask a maintainer to ratify that for this branch too.", g.After.Name)
			finding.Subject = c.ComputeSubject(finding, change.ListBlobIDs(c.Head.Files, change.ListFrozenFiles(g.After, g.HeadSpec))...)
		}
		result.Add(finding)
	}
	return nil
}
