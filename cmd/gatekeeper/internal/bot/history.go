package bot

import (
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	scorecardMarker = "<!-- gatekeeper:scorecard -->"
	// maxEmbeddedHistoryBytes bounds the history that is embedded in the scorecard comment.
	maxEmbeddedHistoryBytes = 24_000
	maxHeadlineBytes        = 200
)

// verdictSummary is one row of a pull request's verdict history. It can be forged, so it never
// causes a pass.
type verdictSummary struct {
	Time              time.Time      `json:"time"`
	Branch            string         `json:"branch"`
	Base              string         `json:"base"`
	Head              string         `json:"head"`
	Verdict           report.Verdict `json:"verdict"`
	Headline          string         `json:"headline"`
	RatificationCount int            `json:"ratified,omitzero"`
	// entryURL is the URL of the ledger entry. If it is empty, the summary is embedded in the scorecard.
	entryURL string
}

func newVerdictSummary(entry *ledger.Entry, entryURL string) verdictSummary {
	return verdictSummary{
		Time: entry.Time, Branch: entry.Branch, Base: entry.Base, Head: entry.Head, Verdict: entry.Report.Verdict,
		Headline: report.Truncate(comment.FormatHeadline(entry.Report), maxHeadlineBytes), RatificationCount: len(entry.Report.Ratifications), entryURL: entryURL,
	}
}

// isDuplicate reports whether v equals other, ignoring Time and entryURL.
func (v verdictSummary) isDuplicate(other verdictSummary) bool {
	v.Time, v.entryURL = other.Time, other.entryURL
	return v == other
}

// precedes reports whether v is no later than commentTime, which has a resolution of one second.
func (v verdictSummary) precedes(commentTime time.Time) bool {
	return !v.Time.Truncate(time.Second).After(commentTime)
}

// historyLoader reads the earlier verdicts and attempts that a scorecard lists.
type historyLoader struct {
	comments forge.CommentService
	mirror   *mirror
	ledger   *ledgerStore
}

// loadHistory merges the verdicts in entries with those embedded in the scorecard of thread, oldest first.
func (l *historyLoader) loadHistory(ctx context.Context, thread *commentThread, entries []*ledger.Entry) []verdictSummary {
	var history []verdictSummary
	for _, entry := range entries {
		if entry.Kind == ledger.KindVerdict && !entry.Queued {
			history = append(history, newVerdictSummary(entry, l.ledger.getEntryURL(entry)))
		}
	}
	scorecard, _ := l.comments.FindMarkedComment(ctx, thread.comments, scorecardMarker)
	for _, embeddedVerdictSummary := range parseEmbeddedHistory(scorecard.Body) {
		if !slices.ContainsFunc(history, embeddedVerdictSummary.isDuplicate) {
			history = append(history, embeddedVerdictSummary)
		}
	}
	slices.SortStableFunc(history, func(a, b verdictSummary) int { return a.Time.Compare(b.Time) })
	return history
}

func parseEmbeddedHistory(scorecard string) []verdictSummary {
	match := regexp.MustCompile(`^[^\n]*<!-- history ([\w+/=]+) -->`).FindStringSubmatch(scorecard)
	if match == nil {
		return nil
	}
	var history []verdictSummary
	data, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil || json.Unmarshal(data, &history) != nil {
		return nil
	}
	return history
}

// formatScorecardHeader returns the hidden first line of the scorecard: its marker, and the
// newest verdicts in history that have no ledger entry.
func formatScorecardHeader(history []verdictSummary) string {
	embeddedVerdictSummaries := slices.DeleteFunc(slices.Clone(history), func(v verdictSummary) bool { return v.entryURL != "" })
	for ; len(embeddedVerdictSummaries) > 0; embeddedVerdictSummaries = embeddedVerdictSummaries[1:] {
		if data, err := json.Marshal(embeddedVerdictSummaries); err == nil && base64.StdEncoding.EncodedLen(len(data)) <= maxEmbeddedHistoryBytes {
			return scorecardMarker + "<!-- history " + base64.StdEncoding.EncodeToString(data) + " -->\n"
		}
	}
	return scorecardMarker + "\n"
}

func buildHistoryRows(history []verdictSummary) []comment.HistoryEntry {
	var rows []comment.HistoryEntry
	for i, v := range history {
		rows = append(rows, comment.HistoryEntry{
			Time: v.Time, Head: v.Head, Base: v.Base, Verdict: v.Verdict, Headline: v.Headline, Trigger: describeTrigger(history[:i], v), URL: v.entryURL,
		})
	}
	return rows
}

// describeTrigger infers the event that triggered current by comparing it with the last of earlier.
func describeTrigger(previousVerdicts []verdictSummary, current verdictSummary) string {
	if len(previousVerdicts) == 0 {
		return "opening"
	}
	switch previous := previousVerdicts[len(previousVerdicts)-1]; {
	case current.Branch != previous.Branch:
		return "a new base branch"
	case current.Head != previous.Head:
		return "a push"
	case current.RatificationCount > previous.RatificationCount:
		return "a ratification"
	case current.Base != previous.Base:
		return "a change to the base"
	case current.RatificationCount < previous.RatificationCount:
		return "a revoked ratification"
	}
	return "a re-evaluation"
}

// listUnmergedAttempts returns the attempts of other pull requests on the gates in evaluation,
// excluding those that are on the base.
func (l *historyLoader) listUnmergedAttempts(ctx context.Context, evaluation *pullEvaluation) ([]comment.Attempt, error) {
	var gates []string
	for _, run := range evaluation.report.Runs {
		gates = append(gates, run.Gate)
	}
	slices.Sort(gates)
	var unmergedAttempts []comment.Attempt
	for _, gate := range slices.Compact(gates) {
		attempts, err := evaluation.ledger.ListAttempts(ctx, gate)
		if err != nil {
			return nil, err
		}
		base, err := source.Load(ctx, l.mirror.repository, evaluation.report.Base)
		if err != nil {
			return nil, err
		}
		for _, a := range attempts {
			if a.Pull != evaluation.thread.pull.Number && !a.IsContainedIn(base) {
				url := fmt.Sprintf("%s/pull/%d", l.mirror.remote.RepositoryURL(), a.Pull)
				unmergedAttempts = append(unmergedAttempts, comment.Attempt{Gate: a.Gate, Run: a.Run, Verdict: a.Verdict, PullNumber: a.Pull, Head: a.Head, URL: url})
			}
		}
	}
	return unmergedAttempts, nil
}
