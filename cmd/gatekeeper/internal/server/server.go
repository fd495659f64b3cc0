// Package server runs the bot as a GitHub App: a webhook server, a job queue with its workers,
// a process for each job, and reconciliation at startup.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// shutdownGracePeriod is the time in which running jobs may finish. Together with
	// cancellationTimeout, it is below the 30 seconds that orchestrators commonly allow.
	shutdownGracePeriod = 15 * time.Second
	readTimeout         = 30 * time.Second
)

// Server is the GitHub App. It stores no state: reconciliation repeats the jobs that a shutdown discards.
type Server struct {
	App           *github.App
	WebhookSecret []byte
	Jobs          JobOptions
	WorkerCount   int
	Log           *slog.Logger

	queue        *queue
	isReconciled atomic.Bool
}

// Serve handles webhooks on listener until ctx is cancelled, and then waits for the running jobs.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.queue = newQueue()
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.handleWebhook)
	mux.HandleFunc("GET /healthz", s.handleHealthCheck)
	httpServer := &http.Server{Handler: mux, ReadTimeout: readTimeout, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn)}

	ctx, stopServer := context.WithCancel(ctx)
	defer stopServer()
	jobCtx, cancelJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelJobs()
	workers := &workerPool{app: s.App, options: s.Jobs, queue: s.queue, log: s.Log, pollCtx: ctx}
	var group sync.WaitGroup
	for range s.WorkerCount {
		group.Go(func() { workers.processJobs(jobCtx) })
	}
	group.Go(func() { s.isReconciled.Store(newReconciler(s.App, s.queue, s.Log).reconcilePulls(ctx)) })
	var serveErr error
	group.Go(func() {
		if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
		stopServer()
	})
	s.Log.Info("listening", "address", listener.Addr().String())

	<-ctx.Done()
	s.Log.Info("stopping")
	s.queue.close()
	defer time.AfterFunc(shutdownGracePeriod, cancelJobs).Stop()
	shutdownErr := httpServer.Shutdown(jobCtx)
	group.Wait()
	workers.pollers.Wait()
	s.Log.Info("stopped")
	return errors.Join(serveErr, shutdownErr)
}

// handleWebhook only verifies and enqueues a delivery, because GitHub's response timeout is ten seconds.
func (s *Server) handleWebhook(w http.ResponseWriter, r *http.Request) {
	event, err := github.ReadDelivery(r, s.WebhookSecret)
	status := http.StatusAccepted
	switch {
	case errors.Is(err, github.ErrSignature):
		status = http.StatusUnauthorized
	case errors.Is(err, github.ErrUnknownEvent), err == nil && !isSubscribed(event):
		status = http.StatusOK
	case err != nil:
		status = http.StatusBadRequest
	case !s.queue.enqueueJob(job{Event: event}):
		status = http.StatusServiceUnavailable
	}
	const maxHeaderBytes = 64
	s.Log.Info("delivery", "id", report.Truncate(r.Header.Get("X-GitHub-Delivery"), maxHeaderBytes),
		"event", report.Truncate(r.Header.Get("X-GitHub-Event"), maxHeaderBytes), "status", status)
	w.WriteHeader(status)
}

// isSubscribed filters the App's events, as the `on` key of a workflow does for the Action.
func isSubscribed(event forge.Event) bool {
	if event.Kind == forge.PullChanged {
		return slices.Contains([]string{"opened", "synchronize", "reopened", "edited", "ready_for_review"}, event.Action)
	}
	return bot.IsRelevant(event) && event.Workflow == "" && (event.Kind != forge.BranchPushed || event.Branch != ledger.Branch)
}

func (s *Server) handleHealthCheck(w http.ResponseWriter, _ *http.Request) {
	isReconciled := s.isReconciled.Load()
	waitingCount, runningCount := s.queue.countJobs()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"status":"ok","reconciled":%t,"waiting":%d,"running":%d}`+"\n", isReconciled, waitingCount, runningCount)
}
