package bot

import (
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// handleMergeGroup evaluates and publishes the merge group in event.
func (b *Bot) handleMergeGroup(ctx context.Context, event forge.Event) Result {
	check := b.client.NewCheckRun(CheckName, event.Head)
	isPending := b.startCheck(ctx, check, event.IsCheckPending)
	checkReport, err := b.evaluator.evaluateMergeGroup(ctx, event)
	switch {
	case errors.Is(err, errDataPending) && isPending:
		return Result{pullNumber: event.PullNumber, isPending: true}
	case err != nil:
		b.publisher.publishFailure(ctx, check, event.Head, err)
		return Result{pullNumber: event.PullNumber, Err: err}
	}
	return b.publisher.publishMergeGroup(ctx, check, event, checkReport)
}

// evaluateMergeGroup evaluates event.Head as one change to the current tip of event.Branch. The
// group's parent commit is not used as the base, because it may contain unevaluated changes.
func (e *evaluator) evaluateMergeGroup(ctx context.Context, event forge.Event) (*report.Report, error) {
	unratifiedReport, err := e.checker.checkWithoutRatifications(ctx, event.Branch, event.Head, 0)
	if err != nil || len(unratifiedReport.ListUnratifiedSubjects()) == 0 {
		return unratifiedReport, err
	}
	var members []forge.PullRequest
	for _, number := range e.listCandidateMembers(ctx, event, unratifiedReport) {
		pull, err := e.pulls.GetPullRequest(ctx, number)
		if e.warn.downgradePermissionError(err) != nil {
			return nil, err
		}
		if err == nil && pull.IsOpen && pull.BaseBranch == event.Branch {
			members = append(members, pull)
		}
	}
	return e.ratifications.applyFromPulls(ctx, unratifiedReport, members...)
}

// listCandidateMembers returns the numbers of the pull requests that may contain the group's
// ratifications. event has only the last number; the ledger identifies the other pull requests
// in which identical edits were ratified.
func (e *evaluator) listCandidateMembers(ctx context.Context, event forge.Event, unratified *report.Report) []int {
	numbers := []int{event.PullNumber}
	ledger, _ := e.ledger.readEntries(ctx, event.PullNumber)
	entries, err := ledger.ReadRatifications(ctx)
	if err != nil {
		e.warn(err)
	}
	pendingSubjects := unratified.ListUnratifiedSubjects()
	isPending := func(subject string) bool { return slices.Contains(pendingSubjects, subject) }
	for _, entry := range entries {
		if entry.Ratification != nil && slices.ContainsFunc(entry.Ratification.Subjects, isPending) {
			numbers = append(numbers, entry.Pull)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
