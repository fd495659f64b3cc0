// Package comment converts a report to a scorecard document and renders it as Markdown or terminal text.
package comment

import (
	"time"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// TextOptions configures terminal output.
type TextOptions = document.TextOptions

// Options contains a scorecard's size limit and the content that is not in the report.
type Options struct {
	// MaxBytes limits the Markdown; 0 means no limit.
	MaxBytes int
	// History contains the pull request's verdicts, oldest first.
	History []HistoryEntry
	// UnmergedAttempts contains attempts on the same gates in unmerged pull requests.
	UnmergedAttempts []Attempt
	// ReportURL is the URL of the full report.
	ReportURL string
	// LedgerCommit is the ledger's commit after this verdict was recorded.
	LedgerCommit string
	// Figures, if set, returns the plots of a run.
	Figures func(report.Run) []document.Block
}

// HistoryEntry is one verdict in a pull request's history.
type HistoryEntry struct {
	Time     time.Time
	Head     string
	Base     string
	Verdict  report.Verdict
	Headline string
	// Trigger is a short description of the triggering event, such as a push or a command.
	Trigger string
	URL     string
}

// Attempt is a run that was evaluated in another pull request.
type Attempt struct {
	Gate       string
	Run        string
	Verdict    report.Outcome
	PullNumber int
	Head       string
	URL        string
}

// FormatHeadline returns the verdict of r and its main reason as one line of unformatted text.
func FormatHeadline(r *report.Report) string {
	_, title := buildHeadline(r)
	return title.String()
}

// RenderText renders the scorecard of r for a terminal or a runner log.
func RenderText(r *report.Report, options TextOptions) string {
	return BuildScorecard(r, Options{}).RenderText(options)
}

// RenderMarkdown renders the scorecard of r for a comment, a check run or a job summary.
func RenderMarkdown(r *report.Report, options Options) string {
	return options.renderMarkdown(BuildScorecard(r, options))
}

// RenderRerunMarkdown renders the recomputed seeds of r as a reply comment.
func RenderRerunMarkdown(r *report.Rerun, options Options) string {
	return options.renderMarkdown(BuildRerun(r))
}

// RenderRegenerationMarkdown renders the comparison of regenerated seeds with the committed ones.
func RenderRegenerationMarkdown(seeds []report.RerunSeed, options Options) string {
	return options.renderMarkdown(buildRegeneration(seeds))
}

// EscapeMarkdown returns single-line Markdown that renders untrusted text literally.
func EscapeMarkdown(text string) string { return document.EscapeMarkdown(text) }

func (o Options) renderMarkdown(d document.Document) string {
	fullReportHint := buildLine("For the full report, run ", newCodeSpan("gatekeeper check --format html"), ".")
	if link := (document.Span{Text: "the full report"}).WithURL(o.ReportURL); link.URL != "" {
		fullReportHint = buildLine("See ", link, ".")
	}
	return d.RenderTruncatedMarkdown(o.MaxBytes, fullReportHint)
}

func buildLine(parts ...any) document.Line { return document.BuildLine(parts...) }

func newCodeSpan(text string) document.Span { return document.NewCodeSpan(text) }
