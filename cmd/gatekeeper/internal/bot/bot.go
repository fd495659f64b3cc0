// Package bot converts forge events and comment commands into published verdicts, for both the
// Action and the App. Each event goes through three steps: a handler selects the change, an
// evaluator runs gatekeeper.Check on it, and the publisher writes the result.
//
// An event is only a trigger. The base tip, the comments and their authors' roles are read
// again for every event, so a lost, delayed or duplicate event cannot cause a wrong verdict.
package bot

import (
	"context"
	"errors"
	"sync"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// CheckName is the name of the required check.
const CheckName = "gatekeeper"

// Options configures a Bot.
type Options struct {
	// RunURL is the web page of the current workflow run, if there is one.
	RunURL string
	// Warn receives the errors that do not affect the verdict.
	Warn func(error)
	// LedgerMutex serializes the ledger writes of one process to one repository.
	LedgerMutex sync.Locker
	// SigningKey signs the ledger of a repository whose `signers` list it. It may be nil.
	SigningKey *seal.Key
}

// Bot runs one job in one repository. The caller must call Close.
type Bot struct {
	client      forge.Client
	warn        warnFunc
	workspace   *workspace
	mirror      *mirror
	inputs      *inputLoader
	authorizer  *authorizer
	threads     *threadService
	evaluator   *evaluator
	publisher   *publisher
	regenerator *regenerator
}

// New returns a Bot that uses client.
func New(client forge.Client, options Options) *Bot {
	warn := warnFunc(options.Warn)
	workspace := &workspace{}
	mirror := &mirror{remote: client, workspace: workspace}
	artifacts := &artifactCache{service: client, workspace: workspace, warn: warn, byID: map[int64]extractedArtifact{}, byRunID: map[int64][]forge.Artifact{}}
	inputs := &inputLoader{workflows: client, mirror: mirror, artifacts: artifacts, warn: warn, byCommits: map[commitPair]changeInputs{}}
	checker := &checker{mirror: mirror, inputs: inputs}
	ledger := &ledgerStore{mirror: mirror, inputs: inputs, mutex: options.LedgerMutex, warn: warn, settings: client, signingKey: options.SigningKey}
	inputs.ledger = ledger
	authorizer := &authorizer{roles: client, comments: client, mirror: mirror, cachedRoles: map[string]forge.Role{}}
	threads := &threadService{comments: client, warn: warn}
	history := &historyLoader{comments: client, mirror: mirror, ledger: ledger}
	regenerator := &regenerator{
		pulls: client, comments: client, workflows: client, mirror: mirror, inputs: inputs, artifacts: artifacts, ledger: ledger, warn: warn,
	}
	return &Bot{
		client: client, warn: warn, workspace: workspace, mirror: mirror, inputs: inputs, authorizer: authorizer, threads: threads, regenerator: regenerator,
		evaluator: &evaluator{
			pulls: client, mirror: mirror, inputs: inputs, checker: checker, ledger: ledger, authorizer: authorizer, threads: threads, history: history, warn: warn,
			ratifications: &ratificationService{mirror: mirror, inputs: inputs, checker: checker, ledger: ledger, authorizer: authorizer, threads: threads},
			holdouts:      &holdoutService{mirror: mirror, inputs: inputs, ledger: ledger},
			reruns:        &rerunService{mirror: mirror, inputs: inputs, ledger: ledger, regenerator: regenerator, warn: warn},
		},
		publisher: &publisher{pulls: client, threads: threads, ledger: ledger, history: history, runURL: options.RunURL, warn: warn},
	}
}

// Close deletes the mirror and the downloaded artifacts.
func (b *Bot) Close() {
	b.inputs.artifacts.evictExcept(nil)
	if err := b.workspace.Close(); err != nil {
		b.warn(err)
	}
}

// Result is the result of handling one change. If Report and Err are both nil, nothing was evaluated.
type Result struct {
	Report *report.Report
	Err    error
	// IsUnrecorded is true if the verdict could not be appended to the ledger.
	IsUnrecorded bool

	pullNumber    int
	renderOptions comment.Options
	// isPublished is true if the check has the verdict.
	isPublished bool
	// isPending is true if the check stays pending until the data workflow completes.
	isPending bool
	// regenerations contains the rerun entries for which this job dispatched a workflow.
	regenerations []*ledger.Entry
}

// IsRelevant reports whether event itself requires any work.
func IsRelevant(event forge.Event) bool {
	switch event.Kind {
	case forge.CommentAdded:
		return parseCommand(event.Body) != nil
	case forge.CommentChanged:
		return parseCommand(event.Body).isRatify() || parseCommand(event.OldBody).isRatify()
	default:
		return event.Kind != forge.Irrelevant
	}
}

// HandleEvent evaluates the one change that event identifies, and publishes the result.
func (b *Bot) HandleEvent(ctx context.Context, event forge.Event) Result {
	b.inputs.observeEvent(event)
	if event.Kind == forge.MergeGroupQueued {
		return b.handleMergeGroup(ctx, event)
	}
	if event.Kind == forge.CommentChanged && IsRelevant(event) {
		b.authorizer.changedCommentID = event.CommentID
	}
	return b.handlePull(ctx, event)
}

// WaitForRegenerations polls the workflows that were dispatched for result and posts their
// comparisons, until all have completed or regenerationTimeout expires.
func (b *Bot) WaitForRegenerations(ctx context.Context, result Result) {
	if len(result.regenerations) > 0 {
		b.regenerator.pollRuns(ctx, result.regenerations, result.Report.Ratifications)
	}
}

// startCheck sets check to pending, and reports whether that succeeded. isPending is true
// if another job is known to have left it pending.
func (b *Bot) startCheck(ctx context.Context, check forge.CheckRun, isPending bool) bool {
	start := check.Start
	if isPending || b.inputs.spansJobs() {
		start = check.Resume
	}
	err := start(ctx)
	// ErrDenied is reported once, when publishing the verdict fails with it too.
	if err != nil && !errors.Is(err, forge.ErrDenied) {
		b.warn(err)
	}
	return err == nil
}

// warnFunc reports an error that does not affect the verdict.
type warnFunc func(error)

// downgradePermissionError reports err as a warning and returns nil if it is forge.ErrDenied. Otherwise it returns err.
func (warn warnFunc) downgradePermissionError(err error) error {
	if errors.Is(err, forge.ErrDenied) {
		warn(err)
		return nil
	}
	return err
}
