// Package gatekeeper evaluates one change. Its inputs are two revisions, their history and any
// ratifications, and its output is a report.
package gatekeeper

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/admission"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/citation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/protection"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/verification"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Checker evaluates changes to one repository, one at a time, and caches work between them.
type Checker struct {
	loader      *revision.Loader
	contracts   history.Cache
	derivations verification.DerivationCache
	scores      admission.ScoreCache
}

// NewChecker returns a Checker for repo.
func NewChecker(repo Repository) *Checker {
	return &Checker{loader: revision.NewLoader(repo)}
}

// Check evaluates one change. An error means that it could not be evaluated; anything invalid
// in the change itself is a finding.
func Check(ctx context.Context, repo Repository, request Request) (*report.Report, error) {
	return NewChecker(repo).Check(ctx, request)
}

// Check is like the function Check, and reuses what earlier calls parsed and computed.
func (k *Checker) Check(ctx context.Context, request Request) (*report.Report, error) {
	completed, err := k.runSteps(ctx, request)
	if err != nil {
		return nil, err
	}
	return completed.report, nil
}

// completedCheck is a report with the state that RerunSeeds needs. After a merge conflict, only report is set.
type completedCheck struct {
	report      *report.Report
	change      *change.Change
	histories   *history.Reader
	evaluations []admission.Evaluation
}

func (k *Checker) runSteps(ctx context.Context, request Request) (*completedCheck, error) {
	result := newReport(request)
	c, histories, contractResult, err := k.loadChange(ctx, request, result)
	if err != nil {
		return nil, err
	}
	if c == nil {
		result.Findings, result.Dependencies = contractResult.Findings, listConflictDependencies(contractResult.Findings)
		return &completedCheck{report: result}, nil
	}
	scorer := &admission.Scorer{Cache: &k.scores, Progress: request.Progress}
	if scorer.Shard, err = joinShards(request.Shards, c.HeadCommit); err != nil {
		return nil, err
	}
	for _, runStep := range []func() (change.Result, error){
		func() (change.Result, error) { return checkSettings(c), nil },
		func() (change.Result, error) { return contractResult, nil },
		func() (change.Result, error) { return checkUnlistedContracts(ctx, c) },
		func() (change.Result, error) { return protection.Check(ctx, c) },
		func() (change.Result, error) { return verification.CheckDerivations(ctx, c, &k.derivations) },
		func() (change.Result, error) { return verification.CheckDigests(ctx, c) },
		func() (change.Result, error) { return admission.Check(ctx, c, histories, scorer) },
		func() (change.Result, error) {
			return (&citation.Checker{Change: c, Histories: histories, Runs: result.Runs}).Check(ctx)
		},
		func() (change.Result, error) { return checkArtifactAge(ctx, c, request.ArtifactBase) },
		func() (change.Result, error) { return histories.CheckAmbiguity(ctx) },
		func() (change.Result, error) { return previewAmendments(ctx, c, histories) },
	} {
		stepResult, err := runStep()
		if err != nil {
			return nil, err
		}
		mergeResult(result, c, stepResult)
	}
	if result.Dependencies, err = listChangeDependencies(ctx, c, result.Dependencies.Paths); err != nil {
		return nil, err
	}
	setVerdict(result, c)
	return &completedCheck{result, c, histories, scorer.Evaluations}, nil
}

// loadChange merges the head into the base and compares their contracts. After a merge conflict
// it returns a nil Change, and the conflicts as findings.
func (k *Checker) loadChange(ctx context.Context, request Request, checkReport *report.Report) (*change.Change, *history.Reader, change.Result, error) {
	k.loader.RotateCaches()
	k.derivations.Rotate()
	k.scores.Rotate()
	c := &change.Change{
		Loader: k.loader, BaseCommit: request.Base, HeadCommit: cmp.Or(request.WorkingTree, request.Head),
		Merged: request.Merged, OnlyGates: request.OnlyGates,
		Ratifications: request.Ratifications, AssumeRatified: request.AssumeRatified,
	}
	merged, conflicts, err := mergeCommits(ctx, k.loader.Repository, c.BaseCommit, c.HeadCommit)
	if err != nil || merged == "" {
		return nil, nil, change.Result{Findings: conflicts}, err
	}
	if c.Pair, err = k.loader.LoadPair(ctx, c.BaseCommit, merged); err != nil {
		return nil, nil, change.Result{}, err
	}
	c.Sources = source.Sources{
		Head: source.Layers{Git: c.Head.Files, Data: request.Data, Artifact: request.Artifact},
		Base: source.Layers{Git: c.Base.Files, Data: request.BaseData, Artifact: request.BaseArtifact},
	}
	if err := loadOtherBranches(ctx, c, request); err != nil {
		return nil, nil, change.Result{}, err
	}
	histories := history.NewReader(c, &k.contracts)
	result, err := loadGates(ctx, c, histories)
	if err != nil {
		return nil, nil, result, err
	}
	for _, name := range c.OnlyGates {
		if !slices.ContainsFunc(c.Gates, func(g *change.Gate) bool { return g.Latest().Name == name }) {
			return nil, nil, result, input.Rejectf("There is no locked gate named %.200q. For a draft, use `gatekeeper score`.", name)
		}
	}
	findings, err := configureHoldouts(ctx, c, request, checkReport)
	if result.Add(findings...); err != nil {
		return nil, nil, result, err
	}
	authorization, err := admission.AuthorizeGates(ctx, c)
	result.Add(authorization.Findings...)
	return c, histories, result, err
}

// mergeCommits returns the revision of head merged into base, or "" and a finding for each conflict.
func mergeCommits(ctx context.Context, repo Repository, base, head string) (merged string, findings []report.Finding, err error) {
	if head == "" {
		return "", nil, errors.New("there is no commit and no file to check")
	}
	if base == "" {
		return head, nil, nil
	}
	merged, conflicts, err := repo.Merge(ctx, base, head)
	for _, path := range conflicts {
		finding := report.Finding{Code: report.MergeConflict, Severity: report.Error, Path: path,
			Message: "This file conflicts with the base, so there is no merge result to evaluate. Merge the base into this branch and resolve the conflict."}
		if path == "." {
			finding.Path, finding.Message = "", "The head has no common ancestor with the base. Create a branch from the base and commit the change there."
		}
		findings = append(findings, finding)
	}
	return merged, findings, err
}
