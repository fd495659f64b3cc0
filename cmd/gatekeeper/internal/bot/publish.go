package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// reservedMarkerBytes is reserved in a reply for its hidden markers.
	reservedMarkerBytes = 200
	maxErrorBytes       = 2000
	// shutdownTimeout bounds the time in which a cancelled job publishes its failure.
	shutdownTimeout = 10 * time.Second

	failureTitle   = "Could not evaluate"
	unrecordedNote = "\n\n⚠️ This verdict could not be added to the `" + ledger.Branch + "` branch.\n"
)

// publisher writes verdicts and failures to the ledger, the check and the comments.
type publisher struct {
	pulls   forge.PullRequestService
	threads *threadService
	ledger  *ledgerStore
	history *historyLoader
	runURL  string
	warn    warnFunc
}

// publishPull writes the ledger entries, the check, the scorecard and the replies. The replies
// are last, so that the next job repeats the commands of a job that crashed.
func (p *publisher) publishPull(ctx context.Context, check forge.CheckRun, evaluation *pullEvaluation) Result {
	thread, history := evaluation.thread, evaluation.history
	var commandEntries []*ledger.Entry
	for _, command := range thread.commands {
		if command.entry != nil {
			commandEntries = append(commandEntries, command.entry)
		}
	}
	entry := p.ledger.newVerdictEntry(thread.pull, evaluation.report)
	result := p.recordVerdict(ctx, entry, commandEntries...)

	current := newVerdictSummary(entry, "")
	if !result.IsUnrecorded {
		current.entryURL = p.ledger.getEntryURL(entry)
	}
	if len(history) == 0 || !current.isDuplicate(history[len(history)-1]) {
		history = append(history, current)
	}
	result.renderOptions.History = buildHistoryRows(history)
	var err error
	if result.renderOptions.UnmergedAttempts, err = p.history.listUnmergedAttempts(ctx, evaluation); err != nil {
		p.warn(fmt.Errorf("reading the ledger: %w", err))
	}

	result.isPublished, result.Err = p.finishCheck(ctx, check, result)
	if !evaluation.isSuperseded {
		// Only the check names the ledger's commit, so that an unchanged verdict leaves the comment unchanged.
		result.renderOptions.LedgerCommit = ""
		header := formatScorecardHeader(history)
		result.Err = errors.Join(result.Err, p.threads.postScorecard(ctx, thread, header+result.renderMarkdown(forge.MaxCommentBytes-len(header))))
	}
	if result.Err == nil {
		result.Err = p.threads.postReplies(ctx, thread)
	}
	return result
}

// publishMergeGroup writes the ledger entry and the check of the merge group in event.
func (p *publisher) publishMergeGroup(ctx context.Context, check forge.CheckRun, event forge.Event, checkReport *report.Report) Result {
	entry := p.ledger.newVerdictEntry(forge.PullRequest{Number: event.PullNumber, BaseBranch: event.Branch}, checkReport)
	entry.Queued = true
	result := p.recordVerdict(ctx, entry)
	result.isPublished, result.Err = p.finishCheck(ctx, check, result)
	return result
}

// recordVerdict appends commandEntries and verdictEntry to the ledger, and returns a Result with
// the URL of the full report. It precedes finishCheck, so that every published verdict has an
// entry unless the append failed.
func (p *publisher) recordVerdict(ctx context.Context, verdictEntry *ledger.Entry, commandEntries ...*ledger.Entry) Result {
	result := Result{pullNumber: verdictEntry.Pull, Report: verdictEntry.Report, renderOptions: comment.Options{ReportURL: p.runURL}}
	commit, err := p.ledger.appendEntries(ctx, append(commandEntries, verdictEntry)...)
	if errors.Is(err, ledger.ErrNoSigner) && verdictEntry.Queued {
		return result // a merge queue's job has no key, and each of its pull requests has a signed verdict
	}
	if err != nil {
		p.warn(fmt.Errorf("appending the verdict to the ledger, which requires `contents: write`: %w", err))
		result.IsUnrecorded = true
		return result
	}
	result.renderOptions.LedgerCommit = commit
	result.renderOptions.ReportURL = cmp.Or(p.runURL, p.ledger.getEntryURL(verdictEntry))
	return result
}

func (p *publisher) finishCheck(ctx context.Context, check forge.CheckRun, result Result) (isPublished bool, err error) {
	err = check.Finish(ctx, forge.CheckResult{
		Passed:      result.Report.Verdict == report.Pass,
		Title:       comment.FormatHeadline(result.Report),
		Summary:     result.renderMarkdown(forge.MaxCommentBytes),
		URL:         result.renderOptions.ReportURL,
		Annotations: buildAnnotations(result.Report),
	})
	if errors.Is(err, forge.ErrIncomplete) {
		p.warn(err)
		return true, nil
	}
	return err == nil, p.warn.downgradePermissionError(err)
}

// publishFailure fails check, because cause prevented the evaluation of head.
func (p *publisher) publishFailure(ctx context.Context, check forge.CheckRun, head string, cause error) {
	ctx, cancel := newShutdownContext(ctx)
	defer cancel()
	if err := check.Finish(ctx, forge.CheckResult{Title: failureTitle, Summary: formatFailure(head, cause), URL: p.runURL}); err != nil {
		p.warn(err)
	}
}

// publishPullFailure calls publishFailure and replaces the scorecard, which would otherwise display a stale verdict.
func (p *publisher) publishPullFailure(ctx context.Context, check forge.CheckRun, pullNumber int, head string, cause error) Result {
	ctx, cancel := newShutdownContext(ctx)
	defer cancel()
	p.publishFailure(ctx, check, head, cause)
	result := Result{pullNumber: pullNumber, Err: cause}
	pull, err := p.pulls.GetPullRequest(ctx, pullNumber)
	if err != nil || pull.Head != head {
		return result
	}
	thread, err := p.threads.loadThread(ctx, pull)
	if err == nil {
		err = p.threads.postScorecard(ctx, thread, formatScorecardHeader(p.history.loadHistory(ctx, thread, nil))+formatFailure(head, cause))
	}
	if err != nil {
		p.warn(err)
	}
	return result
}

// newShutdownContext returns a child of ctx. If ctx is already cancelled, the child expires after shutdownTimeout.
func newShutdownContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() == nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
}

// renderMarkdown renders the scorecard in at most maxBytes.
func (r Result) renderMarkdown(maxBytes int) string {
	note := ""
	if r.IsUnrecorded {
		note = unrecordedNote
	}
	r.renderOptions.MaxBytes = maxBytes - len(note)
	return comment.RenderMarkdown(r.Report, r.renderOptions) + note
}

func buildAnnotations(checkReport *report.Report) []forge.Annotation {
	var annotations []forge.Annotation
	for _, finding := range checkReport.Findings {
		level := forge.Failure
		switch finding.Severity {
		case report.Warning:
			level = forge.Warning
		case report.Notice:
			level = forge.Notice
		}
		annotations = append(annotations, forge.Annotation{Level: level, Path: finding.Path, Line: finding.Line, Title: string(finding.Code), Message: finding.Message})
	}
	return annotations
}

func formatFailure(subject string, cause error) string {
	return fmt.Sprintf("### ❌ %s %s\n\n%s\n\nThere is no verdict, so the change cannot merge. Fix the error, then re-run the check.\n",
		failureTitle, subject, formatError(cause))
}

// formatError returns the message of err, truncated and escaped for Markdown, because it may quote the change.
func formatError(err error) string {
	return comment.EscapeMarkdown(report.Truncate(err.Error(), maxErrorBytes))
}
