package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	seedsArtifactName   = "gatekeeper-seeds"
	regenerationTimeout = 20 * time.Minute
	initialPollInterval = 100 * time.Millisecond
	maxPollInterval     = 30 * time.Second
)

// regenerator dispatches the rerun_workflow and compares its artifact with the committed seeds.
//
// The completion of a run that GITHUB_TOKEN dispatched may trigger no workflow, so the job polls
// the run until regenerationTimeout. After that, the pull request's next job reads the run ID
// from the ledger and polls again.
type regenerator struct {
	pulls     forge.PullRequestService
	comments  forge.CommentService
	workflows forge.WorkflowService
	mirror    *mirror
	inputs    *inputLoader
	artifacts *artifactCache
	ledger    *ledgerStore
	warn      warnFunc
}

func formatRegenerationMarker(commentID int64) string {
	return fmt.Sprintf("<!-- gatekeeper:regenerated %d -->", commentID)
}

// startRegeneration dispatches the default branch's rerun_workflow, if it is set, and returns a paragraph for the reply to command.
func (r *regenerator) startRegeneration(ctx context.Context, command *commandComment, history []verdictSummary) string {
	entry := command.entry
	settings, err := gatekeeper.ReadSettings(ctx, r.mirror.repository, cmp.Or(entry.DefaultTip, entry.Base))
	if err == nil && settings.RerunWorkflow == "" {
		return ""
	}
	// The workflow executes the pull request's code, so it must not run a commit that was pushed after the command.
	if err == nil && findEvaluatedHead(history, command.CreatedAt) != entry.Head {
		err = fmt.Errorf("commit %.7s was not the newest in the verdict history when the command was posted. Review its code, and repeat the command. "+
			"If the branch was reset to an earlier commit, push a new commit first", entry.Head)
	}
	if err == nil {
		entry.Rerun.WorkflowRun, err = r.dispatchWorkflow(ctx, settings.RerunWorkflow, entry)
	}
	if err != nil {
		return "\n\n⚠️ Nothing was regenerated: " + formatError(err) + "\n"
	}
	return fmt.Sprintf("\n\n[The workflow](%s) is regenerating the committed seeds. A separate comment will report whether it reproduces them. "+
		"If the workflow takes more than %d minutes, the next check of this pull request posts that comment.\n",
		r.workflows.WorkflowRunURL(entry.Rerun.WorkflowRun), int(regenerationTimeout.Minutes()))
}

// findEvaluatedHead returns the head of the last verdict in history that precedes commentTime.
func findEvaluatedHead(history []verdictSummary, commentTime time.Time) string {
	for _, verdict := range slices.Backward(history) {
		if verdict.precedes(commentTime) {
			return verdict.Head
		}
	}
	return ""
}

func (r *regenerator) dispatchWorkflow(ctx context.Context, workflow string, entry *ledger.Entry) (int64, error) {
	committed := slices.DeleteFunc(slices.Clone(entry.Rerun.Results), func(seed report.RerunSeed) bool { return len(seed.MissingFiles) > 0 })
	if len(committed) == 0 {
		return 0, errors.New("no seed has committed files to compare with")
	}
	var seeds []string
	for _, seed := range committed {
		if seed.Run != committed[0].Run {
			return 0, errors.New("this change has several runs. Specify one run file after the seeds")
		}
		if text := strconv.Itoa(seed.Seed); !slices.Contains(seeds, text) {
			seeds = append(seeds, text)
		}
	}
	inputs := map[string]any{"commit": committed[0].Commit, "run": committed[0].Run, "seeds": strings.Join(seeds, " ")}
	// The author of the pull request may have written the workflows of any other branch.
	defaultBranch, err := r.mirror.remote.GetDefaultBranch(ctx)
	if err != nil {
		return 0, err
	}
	runID, err := r.workflows.DispatchWorkflow(ctx, workflow, defaultBranch, inputs)
	if errors.Is(err, forge.ErrDenied) {
		err = fmt.Errorf("%w. The workflow must be on the default branch, and Gatekeeper requires the permission actions: write", err)
	}
	return runID, err
}

// resumeRegenerations polls each run that an earlier job dispatched once, and returns the
// entries of the runs that this job dispatched.
func (r *regenerator) resumeRegenerations(ctx context.Context, evaluation *pullEvaluation) (dispatched []*ledger.Entry) {
	hasWorkflowRun := func(entry *ledger.Entry) bool {
		return entry != nil && entry.Kind == ledger.KindRerun && entry.Rerun.WorkflowRun != 0
	}
	for _, command := range evaluation.thread.commands {
		if hasWorkflowRun(command.entry) {
			dispatched = append(dispatched, command.entry)
		}
		i := slices.IndexFunc(evaluation.entries, func(entry *ledger.Entry) bool { return hasWorkflowRun(entry) && entry.Comment == command.ID })
		if i < 0 || command.isPending {
			continue
		}
		if _, isPosted := r.comments.FindMarkedComment(ctx, evaluation.thread.comments, formatRegenerationMarker(command.ID)); !isPosted {
			r.pollRun(ctx, evaluation.entries[i], evaluation.report.Ratifications)
		}
	}
	return dispatched
}

// pollRuns calls pollRun for entries until all are done, ctx is cancelled or regenerationTimeout expires.
func (r *regenerator) pollRuns(ctx context.Context, entries []*ledger.Entry, ratifications []report.Ratification) {
	ticker := backoff.NewTicker(&backoff.ExponentialBackOff{InitialInterval: initialPollInterval, Multiplier: 2, MaxInterval: maxPollInterval})
	defer ticker.Stop()
	<-ticker.C // the first tick is immediate, and a new run may not be readable yet
	for deadline := time.Now().Add(regenerationTimeout); len(entries) > 0 && time.Now().Before(deadline); {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		entries = slices.DeleteFunc(entries, func(entry *ledger.Entry) bool { return r.pollRun(ctx, entry, ratifications) })
	}
}

// pollRun posts the comparison for entry if its workflow run has completed. It reports whether to stop polling.
func (r *regenerator) pollRun(ctx context.Context, entry *ledger.Entry, ratifications []report.Ratification) (isDone bool) {
	run, err := r.workflows.GetWorkflowRun(ctx, entry.Rerun.WorkflowRun)
	if err == nil && run.Conclusion == "" {
		return false
	}
	if err == nil {
		marker := formatRegenerationMarker(entry.Comment)
		footer := fmt.Sprintf("\n\nFrom [this workflow run](%s).\n", r.workflows.WorkflowRunURL(run.ID))
		body, compareErr := r.compareSeeds(ctx, run, *entry, ratifications, forge.MaxCommentBytes-reservedMarkerBytes-len(footer))
		if compareErr != nil {
			body = "### ⚠️ The regenerated seeds could not be compared\n\n" + formatError(compareErr)
		}
		err = r.comments.UpsertComment(ctx, entry.Pull, nil, marker, marker+"\n"+body+footer)
	}
	if err != nil {
		r.warn(err)
	}
	return true
}

// compareSeeds compares the artifact of run with the committed seeds, appends the result to the
// ledger, and returns it as at most maxBytes of Markdown.
func (r *regenerator) compareSeeds(ctx context.Context, run forge.WorkflowRun, entry ledger.Entry, ratifications []report.Ratification, maxBytes int) (string, error) {
	directory, artifactRecord, err := r.artifacts.openArtifact(ctx, run, seedsArtifactName, time.Time{})
	if err != nil {
		return "", err
	}
	tips, err := r.mirror.fetchTips(ctx, entry.Branch, entry.Base, entry.Head)
	if err != nil {
		return "", err
	}
	commits := commitPair{entry.Base, entry.Head}
	if _, isLoaded := r.inputs.byCommits[commits]; !isLoaded {
		pull, err := r.pulls.GetPullRequest(ctx, entry.Pull)
		if err != nil {
			return "", err
		}
		if err := r.inputs.loadCommitInputs(ctx, commits, tips.defaultTip, pull.HeadRepositoryID); err != nil {
			return "", err
		}
	}
	request := r.inputs.newRequest(commits, ratifications)
	request.Regenerated, request.Shards = directory, nil
	rerun, err := gatekeeper.RerunSeeds(ctx, r.mirror.repository, request, entry.Rerun.Seeds, entry.Rerun.RunFile)
	if err != nil {
		return "", err
	}
	entry.Kind, entry.Time, entry.Version = ledger.KindRegeneration, time.Now().UTC(), gatekeeper.Version()
	entry.Artifacts = append(slices.Clone(entry.Artifacts), artifactRecord)
	entry.Rerun = &ledger.Rerun{Seeds: entry.Rerun.Seeds, RunFile: entry.Rerun.RunFile, Results: rerun.Seeds, WorkflowRun: run.ID}
	if _, err := r.ledger.appendEntries(ctx, &entry); err != nil {
		r.warn(fmt.Errorf("appending the regeneration to the ledger: %w", err))
	}
	return comment.RenderRegenerationMarkdown(rerun.Seeds, comment.Options{MaxBytes: maxBytes}), nil
}
