package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
)

const (
	// MaxJobTimeout is shorter than the minimum lifetime of a job's installation token.
	MaxJobTimeout = 30 * time.Minute
	// maxRetries applies to jobs, because GitHub never redelivers an event automatically, and to reconciliation.
	maxRetries = 3
)

// newRetryPolicy returns the delays between retries: 30 seconds, 2 minutes and 8 minutes.
func newRetryPolicy() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 30 * time.Second, Multiplier: 4, MaxInterval: 8 * time.Minute}
}

// getRetryDelay returns the delay before the next retry of a job that has been retried retryCount times.
func getRetryDelay(retryCount int) time.Duration {
	policy := newRetryPolicy()
	for range retryCount {
		policy.NextBackOff()
	}
	return policy.NextBackOff()
}

// workerPool runs the jobs in queue, and contains the state that its workers share.
type workerPool struct {
	app           *github.App
	options       JobOptions
	queue         *queue
	log           *slog.Logger
	ledgerMutexes sync.Map // forge.RepositoryName to *sync.Mutex
	// pollers tracks the finished jobs that still poll a workflow run, until pollCtx is cancelled.
	pollers sync.WaitGroup
	pollCtx context.Context
}

// processJobs is the loop of one worker. It returns when the queue is closed.
func (p *workerPool) processJobs(ctx context.Context) {
	for j, ok := p.queue.dequeueJob(); ok; j, ok = p.queue.dequeueJob() {
		log := p.log.With("repository", j.Repository.String(), "pull", j.PullNumber)
		if err := p.runJob(ctx, j.Event, log); err != nil {
			log.Error("job failed", "error", err.Error(), "retries", j.retryCount)
			// A retry would occupy a worker until it reached the same limit.
			if j.retryCount < maxRetries && !errors.Is(err, errJobLimit) {
				time.AfterFunc(getRetryDelay(j.retryCount), func() { p.queue.enqueueJob(job{j.Event, j.retryCount + 1}) })
			}
		}
		p.queue.finishJob(j)
	}
}

// runJob runs the job for event in its own process, so that no pull request can exhaust the server's memory or crash it.
func (p *workerPool) runJob(ctx context.Context, event forge.Event, log *slog.Logger) error {
	credentials, err := p.app.NewCredentials(event.InstallationID)
	if err != nil {
		return err
	}
	startTime := time.Now()
	ledgerMutex, _ := p.ledgerMutexes.LoadOrStore(event.Repository, new(sync.Mutex))
	process, err := startJobProcess(p.options, jobRequest{event, credentials, p.options.SigningKey, p.options.MaxMemoryBytes}, ledgerMutex.(*sync.Mutex), log)
	if err != nil {
		return fmt.Errorf("starting the job's process: %w", err)
	}
	result, err := process.waitForResult(ctx)
	if err != nil {
		err = errors.Join(err, p.recoverJob(ctx, event, err, log))
		// The crash report is only logged, because it may contain the server's paths.
		if crashReport := process.getCrashReport(); crashReport != "" {
			err = fmt.Errorf("%w: %s", err, crashReport)
		}
		return err
	}
	// Polling continues in the process, so it blocks neither a worker nor the pull request's next job.
	p.pollers.Go(func() { process.waitForExit(p.pollCtx) })
	if result.Verdict != "" {
		log.Info("evaluated", "head", result.Head, "base", result.Base, "verdict", result.Verdict, "seconds", time.Since(startTime).Seconds())
	}
	if result.Error != "" {
		err = errors.New(result.Error)
	}
	return errors.Join(err, p.queue.enqueueEvents(result.Events))
}

// recoverJob handles a job that cause ended before its result. It fails the check of a single change. For
// an event that affects an unknown set of pull requests, it enqueues all, so that none keeps a stale pass.
func (p *workerPool) recoverJob(ctx context.Context, event forge.Event, cause error, log *slog.Logger) error {
	client, err := p.app.NewClient(event.InstallationID, event.Repository)
	switch {
	case err != nil, event.Kind == forge.AppStarted:
		return err
	case event.NeedsExpansion():
		events, err := listPullEvents(ctx, client, event.InstallationID, event.Repository)
		return errors.Join(err, p.queue.enqueueEvents(events))
	}
	b := bot.New(client, bot.Options{Warn: func(err error) { log.Warn("degraded", "error", err.Error()) }})
	defer b.Close()
	return b.PublishFailure(ctx, event, cause)
}
