package bot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// ExpandEvent converts an event for which NeedsExpansion is true into one event for each change
// that must be evaluated. If a branch has moved, it first sets the check of each affected pull
// request to pending, so that a job that fails or exhausts its rate limit leaves no stale pass.
func (b *Bot) ExpandEvent(ctx context.Context, event forge.Event) ([]forge.Event, error) {
	b.inputs.observeEvent(event)
	var pullEvents, groupEvents []forge.Event
	var pullErr, groupErr error
	if event.Kind != forge.AppStarted {
		pullEvents, pullErr = b.expandToPulls(ctx, event)
	}
	if event.Kind == forge.AppStarted || event.Kind == forge.BranchWorkflowCompleted {
		groupEvents, groupErr = b.expandToMergeGroups(ctx, event)
	}
	// Merge groups are first, because a queue has a timeout.
	return append(groupEvents, pullEvents...), errors.Join(pullErr, groupErr)
}

func (b *Bot) expandToPulls(ctx context.Context, event forge.Event) (events []forge.Event, err error) {
	pulls, err := b.client.ListOpenPullRequests(ctx)
	if err != nil || len(pulls) == 0 {
		return nil, err
	}
	defaultBranch, err := b.client.GetDefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	pulls = slices.DeleteFunc(pulls, func(pull forge.PullRequest) bool {
		// The default branch's gates and settings apply to every base branch.
		return pull.BaseBranch != event.Branch && pull.Head != event.Head && (event.Kind != forge.BranchPushed || event.Branch != defaultBranch)
	})
	if len(pulls) == 0 {
		return nil, nil
	}
	isAffected := b.newPullFilter(ctx, event, pulls)
	for _, pull := range pulls {
		if !isAffected(pull) {
			continue
		}
		pullEvent := forge.NewPullEvent(event.InstallationID, event.Repository, pull)
		if event.Kind != forge.CheckRequested {
			pullEvent.IsCheckPending = b.startCheck(ctx, b.client.NewCheckRun(CheckName, pull.Head), false)
		}
		events = append(events, pullEvent)
	}
	return events, nil
}

// pullFilter reports whether a pull request must be evaluated again.
type pullFilter func(forge.PullRequest) (bool, error)

// newPullFilter returns the predicate that selects those of pulls that event affects. An error selects a pull request.
func (b *Bot) newPullFilter(ctx context.Context, event forge.Event, pulls []forge.PullRequest) func(forge.PullRequest) bool {
	isPush := event.Kind == forge.BranchPushed
	if !isPush && (event.Kind != forge.BranchWorkflowCompleted || event.Workflow != b.inputs.dataWorkflow) {
		return func(forge.PullRequest) bool { return true }
	}
	var heads []string
	for _, pull := range pulls {
		heads = append(heads, pull.Head)
	}
	tips, fetchErr := b.mirror.fetchTips(ctx, event.Branch, slices.Compact(slices.Sorted(slices.Values(heads)))...)
	filter := func(forge.PullRequest) (bool, error) { return true, fetchErr }
	switch {
	case fetchErr != nil:
	case isPush:
		filter = b.newPushFilter(ctx, event, tips)
	default:
		filter = b.newBaselineFilter(ctx, tips)
	}
	return func(pull forge.PullRequest) bool {
		isAffected, err := filter(pull)
		if err != nil {
			b.warn(fmt.Errorf("determining whether the change to %s affects pull request %d: %w", event.Branch, pull.Number, err))
		}
		return isAffected || err != nil
	}
}

// newPushFilter selects a pull request if event changed one of its dependencies. It sends no API request.
func (b *Bot) newPushFilter(ctx context.Context, event forge.Event, tips branchTips) pullFilter {
	return func(pull forge.PullRequest) (bool, error) {
		oldBase := event.OldTip
		if pull.BaseBranch != event.Branch {
			var err error
			if oldBase, err = b.mirror.resolveBranch(ctx, pull.BaseBranch); oldBase == "" {
				return true, err
			}
		}
		return b.mirror.isChangeAffected(ctx, commitPair{oldBase, pull.Head}, event.OldTip, tips.base)
	}
}

// newBaselineFilter selects a pull request unless its check has the ledger's last verdict, and
// that verdict read the same bytes as the base and its new artifact have.
func (b *Bot) newBaselineFilter(ctx context.Context, tips branchTips) pullFilter {
	snapshot := b.evaluator.ledger.fetchLedger(ctx)
	return func(pull forge.PullRequest) (bool, error) {
		entries, err := snapshot.ReadEntries(ctx, pull.Number)
		entries = slices.DeleteFunc(entries, func(entry *ledger.Entry) bool {
			return entry.Kind != ledger.KindVerdict || entry.Queued || entry.Head != pull.Head || entry.Branch != pull.BaseBranch
		})
		if len(entries) == 0 {
			return true, err
		}
		verdict := entries[len(entries)-1].Report
		if isAffected, err := b.mirror.isChangeAffected(ctx, commitPair{verdict.Base, verdict.Head}, verdict.Base, tips.base); isAffected || err != nil {
			return true, err
		}
		if isChanged, err := b.inputs.isBaselineChanged(ctx, verdict, tips.base); isChanged || err != nil {
			return true, err
		}
		expectedState := forge.CheckFailed
		if verdict.Verdict == report.Pass {
			expectedState = forge.CheckPassed
		}
		return b.client.NewCheckRun(CheckName, pull.Head).GetState(ctx) != expectedState, nil
	}
}

// isChangeAffected reports whether moving a branch from oldTip to newTip may change the verdict on commits.
func (m *mirror) isChangeAffected(ctx context.Context, commits commitPair, oldTip, newTip string) (bool, error) {
	dependencies, err := gatekeeper.ListDependencies(ctx, m.repository, gatekeeper.Request{Base: commits.base, Head: commits.head})
	if err != nil {
		return true, err
	}
	return gatekeeper.IsAffected(ctx, m.repository, dependencies, oldTip, newTip)
}

// expandToMergeGroups returns an event for each merge group whose check is incomplete. If
// event.Branch is set, it includes only that branch's queue.
func (b *Bot) expandToMergeGroups(ctx context.Context, event forge.Event) (events []forge.Event, err error) {
	if strings.HasPrefix(event.Branch, forge.QueueBranchPrefix) {
		return nil, nil
	}
	tips, err := b.mirror.listBranches(ctx, forge.QueueBranchPrefix)
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		group := forge.NewMergeGroupEvent(name, tips[name])
		if group.PullNumber == 0 || event.Branch != "" && group.Branch != event.Branch {
			continue
		}
		if b.client.NewCheckRun(CheckName, group.Head).GetState(ctx) == forge.CheckIncomplete {
			group.InstallationID, group.Repository, group.IsCheckPending = event.InstallationID, event.Repository, true
			events = append(events, group)
		}
	}
	return events, err
}
