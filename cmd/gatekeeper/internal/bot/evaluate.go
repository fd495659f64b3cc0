package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxEvaluationAttempts bounds the evaluations of a pull request whose base changes concurrently.
const maxEvaluationAttempts = 3

// evaluator checks a change and executes its comment commands. It publishes no verdict.
type evaluator struct {
	pulls         forge.PullRequestService
	mirror        *mirror
	inputs        *inputLoader
	checker       *checker
	ledger        *ledgerStore
	authorizer    *authorizer
	threads       *threadService
	history       *historyLoader
	ratifications *ratificationService
	reruns        *rerunService
	holdouts      *holdoutService
	warn          warnFunc
}

// pullEvaluation is the report of a pull request, with the state that the publisher needs.
type pullEvaluation struct {
	report  *report.Report
	thread  *commentThread
	ledger  *ledger.Ledger
	entries []*ledger.Entry // the ledger entries of this pull request
	history []verdictSummary
	// isSuperseded is true if the pull request has a newer head than report.Head.
	isSuperseded bool
}

// evaluatePull evaluates head as a change to the base branch of pull.
func (e *evaluator) evaluatePull(ctx context.Context, pull forge.PullRequest, head string) (*pullEvaluation, error) {
	evaluation, err := e.evaluateUntilStable(ctx, pull, head)
	if err == nil && evaluation.report.Verdict == report.Pass {
		err = e.requireDuplicatesPass(ctx, evaluation)
	}
	return evaluation, err
}

// evaluateUntilStable repeats evaluateOnce until neither the base branch nor the verdict's dependencies changed during the evaluation.
func (e *evaluator) evaluateUntilStable(ctx context.Context, pull forge.PullRequest, head string) (*pullEvaluation, error) {
	for range maxEvaluationAttempts {
		evaluation, err := e.evaluateOnce(ctx, pull, head)
		if err != nil {
			return nil, err
		}
		current, err := e.pulls.GetPullRequest(ctx, pull.Number)
		if err != nil {
			return nil, err
		}
		isStale, err := e.checker.isVerdictStale(ctx, current.BaseBranch, evaluation.report)
		if err != nil {
			return nil, err
		}
		if current.BaseBranch == pull.BaseBranch && !isStale {
			evaluation.isSuperseded = current.Head != head
			return evaluation, nil
		}
		pull = current
	}
	return nil, fmt.Errorf("the base branch or the verdict's inputs changed during each of %d evaluations", maxEvaluationAttempts)
}

func (e *evaluator) evaluateOnce(ctx context.Context, pull forge.PullRequest, head string) (_ *pullEvaluation, err error) {
	if e.inputs.hasRestrictedData() || e.inputs.key != nil {
		if e.inputs.isUntrusted, err = e.authorizer.isUntrusted(ctx, pull); err != nil {
			return nil, err
		}
	}
	unratifiedReport, err := e.checker.checkWithoutRatifications(ctx, pull.BaseBranch, head, pull.HeadRepositoryID)
	if err != nil {
		return nil, err
	}
	ledger, entries := e.ledger.readEntries(ctx, pull.Number)
	// The comments are read after the slow check, to minimize their staleness.
	thread, err := e.threads.loadThread(ctx, pull)
	if err != nil {
		return nil, err
	}
	evaluation := &pullEvaluation{thread: thread, ledger: ledger, entries: entries, history: e.history.loadHistory(ctx, thread, entries)}
	if head != pull.Head {
		// New commands refer to the current head, so the job for that head replies to them.
		thread.commands = slices.DeleteFunc(thread.commands, (*commandComment).needsReply)
	}
	if err := e.authorizer.authorizeCommands(ctx, thread); err != nil {
		return nil, err
	}
	thread.restoreRatifiedBases(entries)
	if evaluation.report, err = e.ratifications.applyFromThreads(ctx, unratifiedReport, thread); err != nil {
		return nil, err
	}
	if evaluation.report, err = e.ratifications.processCommands(ctx, evaluation); err != nil {
		return nil, err
	}
	err = e.holdouts.processCommands(ctx, evaluation, func() (*report.Report, error) {
		return e.checker.checkCommits(ctx, commitPair{unratifiedReport.Base, unratifiedReport.Head}, evaluation.report.Ratifications)
	})
	if err != nil {
		return nil, err
	}
	return evaluation, e.reruns.processCommands(ctx, evaluation)
}

// requireDuplicatesPass returns an error if another pull request with the same head is blocked,
// either against another base branch or with another artifact than a fork's. A check belongs to
// a commit, so publishing a pass would unblock that pull request too.
func (e *evaluator) requireDuplicatesPass(ctx context.Context, evaluation *pullEvaluation) error {
	openPulls, err := e.pulls.ListOpenPullRequests(ctx)
	if err != nil {
		return e.warn.downgradePermissionError(err)
	}
	e.inputs.shards = nil // they contain only the seeds of this pull request
	// A duplicate may have the same commits, and would overwrite their inputs.
	pull, commits := evaluation.thread.pull, commitPair{evaluation.report.Base, evaluation.report.Head}
	defer func(original changeInputs) { e.inputs.byCommits[commits] = original }(e.inputs.byCommits[commits])
	for _, duplicate := range openPulls {
		usesOtherArtifact := e.inputs.dataWorkflow != "" && pull.IsFork && duplicate.HeadRepositoryID != pull.HeadRepositoryID
		if duplicate.Head != commits.head || duplicate.BaseBranch == pull.BaseBranch && !usesOtherArtifact {
			continue
		}
		unratifiedReport, err := e.checker.checkWithoutRatifications(ctx, duplicate.BaseBranch, duplicate.Head, duplicate.HeadRepositoryID)
		if err != nil {
			return err
		}
		duplicateReport, err := e.ratifications.applyFromPulls(ctx, unratifiedReport, duplicate)
		if err != nil {
			return err
		}
		if duplicateReport.Verdict != report.Pass {
			return fmt.Errorf("this commit is also the head of pull request %d, which is blocked, and both use the same check. "+
				"Close that pull request, or push a commit to either", duplicate.Number)
		}
	}
	return nil
}
