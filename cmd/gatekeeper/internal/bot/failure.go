package bot

import (
	"context"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// PublishFailure fails the check of the one change that event identifies, because cause ended the job that was evaluating it.
func (b *Bot) PublishFailure(ctx context.Context, event forge.Event, cause error) error {
	head := event.Head
	if head == "" {
		pull, err := b.client.GetPullRequest(ctx, event.PullNumber)
		if err != nil {
			return err
		}
		head = pull.Head
	}
	check := b.client.NewCheckRun(CheckName, head)
	b.startCheck(ctx, check, true)
	if event.Kind == forge.MergeGroupQueued {
		b.publisher.publishFailure(ctx, check, head, cause)
	} else {
		b.publisher.publishPullFailure(ctx, check, event.PullNumber, head, cause)
	}
	return nil
}
