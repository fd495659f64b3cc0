package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// handlePull evaluates and publishes event.Head, or the current head if event has none.
func (b *Bot) handlePull(ctx context.Context, event forge.Event) Result {
	pull, err := b.client.GetPullRequest(ctx, event.PullNumber)
	head := cmp.Or(event.Head, pull.Head)
	if head == "" {
		return Result{pullNumber: event.PullNumber, Err: cmp.Or(err, fmt.Errorf("pull request %d has no head commit", event.PullNumber))}
	}
	check := b.client.NewCheckRun(CheckName, head)
	if err != nil {
		return b.publisher.publishPullFailure(ctx, check, event.PullNumber, head, err)
	}
	isRequired := true
	if event.Kind == forge.CommentAdded {
		isRequired, err = b.receiveCommands(ctx, pull)
	} else if event.Kind == forge.CommentChanged && !IsRelevant(event) {
		isRequired, err = b.hasRevokedRatification(ctx, pull)
	}
	// A pull request can be closed after its shards have set the check to pending.
	if !isRequired || !pull.IsOpen && (b.inputs.shards == nil || check.GetState(ctx) != forge.CheckIncomplete) {
		return Result{pullNumber: pull.Number, Err: err}
	}
	isPending := b.startCheck(ctx, check, event.IsCheckPending)
	evaluation, err := b.evaluator.evaluatePull(ctx, pull, head)
	switch {
	case errors.Is(err, errDataPending) && isPending:
		return Result{pullNumber: pull.Number, isPending: true}
	case err != nil:
		return b.publisher.publishPullFailure(ctx, check, pull.Number, head, err)
	}
	result := b.publisher.publishPull(ctx, check, evaluation)
	result.regenerations = b.regenerator.resumeRegenerations(ctx, evaluation)
	return result
}

// receiveCommands acknowledges and authorizes the new commands on pull, and reports whether
// any was accepted. If none was, it posts the rejections.
func (b *Bot) receiveCommands(ctx context.Context, pull forge.PullRequest) (isAccepted bool, err error) {
	thread, err := b.threads.loadThread(ctx, pull)
	if err != nil {
		return false, err
	}
	b.threads.acknowledgeCommands(ctx, thread)
	if err := b.authorizer.authorizeCommands(ctx, thread); err != nil {
		return false, err
	}
	if slices.ContainsFunc(thread.commands, (*commandComment).needsReply) {
		return true, nil
	}
	return false, b.threads.postReplies(ctx, thread)
}

// hasRevokedRatification reports whether the comment of an accepted ratification on pull has been
// deleted or edited. The job for that event may have been displaced by the current one.
func (b *Bot) hasRevokedRatification(ctx context.Context, pull forge.PullRequest) (bool, error) {
	thread, err := b.threads.loadThread(ctx, pull)
	if err != nil {
		return false, err
	}
	acceptedCount := 0
	for _, comment := range thread.comments {
		if base, _ := parseRatifiedMarker(comment.Body); base != "" {
			if _, isReply := b.client.FindMarkedComment(ctx, []forge.Comment{comment}, replyMarkerPrefix); isReply {
				acceptedCount++
			}
		}
	}
	for _, command := range thread.commands {
		if command.ratifiedBase != "" && !b.client.IsEdited(ctx, command.Comment) {
			acceptedCount--
		}
	}
	return acceptedCount > 0, nil
}
