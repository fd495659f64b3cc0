package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
)

// reconciler enqueues every open pull request and merge group, to replace the events that were lost while the App was not running.
type reconciler struct {
	app   *github.App
	queue *queue
	log   *slog.Logger
	// completed contains the repositories that a retry skips.
	completed map[forge.RepositoryName]bool
}

func newReconciler(app *github.App, queue *queue, log *slog.Logger) *reconciler {
	return &reconciler{app: app, queue: queue, log: log, completed: map[forge.RepositoryName]bool{}}
}

// reconcilePulls reports whether the pull requests of every repository were enqueued within maxRetries.
func (r *reconciler) reconcilePulls(ctx context.Context) bool {
	retryCount := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := r.enqueueInstallations(ctx)
		if err != nil {
			r.log.Error("reconciling failed", "error", err.Error(), "retries", retryCount)
			retryCount++
		}
		return struct{}{}, err
	}, backoff.WithBackOff(newRetryPolicy()), backoff.WithMaxTries(maxRetries+1), backoff.WithMaxElapsedTime(0))
	if err == nil {
		r.log.Info("reconciled", "repositories", len(r.completed))
	}
	return err == nil
}

func (r *reconciler) enqueueInstallations(ctx context.Context) error {
	installationIDs, err := r.app.ListInstallations(ctx)
	errs := []error{err}
	for _, installationID := range installationIDs {
		repositories, err := r.app.ListRepositories(ctx, installationID)
		errs = append(errs, err)
		for _, repository := range repositories {
			if r.completed[repository] {
				continue
			}
			if err := r.enqueueRepository(ctx, installationID, repository); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", repository, err))
				continue
			}
			r.completed[repository] = true
		}
	}
	return errors.Join(errs...)
}

func (r *reconciler) enqueueRepository(ctx context.Context, installationID int64, repository forge.RepositoryName) error {
	client, err := r.app.NewClient(installationID, repository)
	if err != nil {
		return err
	}
	events, err := listPullEvents(ctx, client, installationID, repository)
	events = slices.Insert(events, 0, forge.Event{Kind: forge.AppStarted, InstallationID: installationID, Repository: repository})
	return errors.Join(err, r.queue.enqueueEvents(events))
}

// listPullEvents returns an event for each open pull request of the client's repository.
func listPullEvents(ctx context.Context, client *github.Client, installationID int64, repository forge.RepositoryName) (events []forge.Event, err error) {
	pulls, err := client.ListOpenPullRequests(ctx)
	for _, pull := range pulls {
		events = append(events, forge.NewPullEvent(installationID, repository, pull))
	}
	return events, err
}
