package comment

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// BuildScorecard builds the document for r: the headline, the blocking findings, the runs, then the other sections.
func BuildScorecard(r *report.Report, options Options) document.Document {
	status, title := buildHeadline(r)
	findings := groupFindings(r)
	blocks := slices.Concat([]document.Block{findings.blocking}, buildRatifyPrompt(r), buildEvaluatePrompt(r))
	runs := sortRuns(r)
	for _, run := range runs {
		section := buildRunSection(r, run, findings.failures[runKey{run.Gate, run.Run}], options)
		if len(runs) == 1 && strings.Contains(title.String(), section.Title.String()) {
			blocks = append(blocks, section.Blocks...) // the headline already contains the section title
		} else {
			blocks = append(blocks, section)
		}
	}
	for _, amendment := range r.Amendments {
		blocks = append(blocks, buildAmendmentSection(amendment))
	}
	blocks = append(blocks,
		document.Section{Title: buildLine("Also note"), Rank: document.Main, Blocks: document.OmitEmpty(append(buildRatificationList(r), findings.nonBlocking...))},
		buildUnmergedSection(options.UnmergedAttempts),
		buildGatesSection(r.Gates),
		buildHistorySection(options.History),
		buildReproduceSection(r),
	)
	return document.Document{Status: status, Title: title, Facts: buildFacts(r, runs, options), Blocks: document.OmitEmpty(blocks...)}
}

// sortRuns returns r.Runs with failures first.
func sortRuns(r *report.Report) []report.Run {
	return SortByOutcome(r.Runs, func(run report.Run) report.Outcome { return run.Verdict })
}

// SortByOutcome returns a copy of items, stably sorted from the worst outcome to the best.
func SortByOutcome[T any](items []T, outcome func(T) report.Outcome) []T {
	order := []report.Outcome{report.Errored, report.Failed, report.Inconclusive, report.Unscored, report.Passed}
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int {
		return cmp.Compare(slices.Index(order, outcome(a)), slices.Index(order, outcome(b)))
	})
}

// ToStatus returns the status for outcome. An unknown outcome is a failure.
func ToStatus(outcome report.Outcome) document.Status {
	switch outcome {
	case report.Passed:
		return document.Pass
	case report.Inconclusive:
		return document.Inconclusive
	case report.Unscored:
		return document.Info
	}
	return document.Fail
}

// toRank returns the truncation rank for outcome, so that failures are omitted last.
func toRank(outcome report.Outcome) document.Rank {
	if outcome == report.Passed {
		return document.Main
	}
	return document.Essential
}

// buildFacts returns the summary of what was and was not verified.
func buildFacts(r *report.Report, runs []report.Run, options Options) []document.Line {
	var lines []document.Line
	addFact := func(count int, text string) {
		if count > 0 {
			lines = append(lines, buildLine(text))
		}
	}
	addCounts := func(t report.CheckCounts, noun, passedText, failedText string) {
		if t.Failed > 0 {
			addFact(t.Failed, document.FormatInteger(t.Failed)+" of "+document.FormatCount(t.Checked, noun)+" "+failedText)
		} else {
			addFact(t.Checked, document.FormatCount(t.Checked, noun)+" "+passedText)
		}
	}
	amended := countMatches(r.Amendments, func(a report.Amendment) bool { return a.Step == report.Applied })
	if r.Locks.Failed == 0 {
		addFact(r.Locks.Checked-amended, document.FormatCount(r.Locks.Checked-amended, "lock")+" intact")
	} else {
		addCounts(r.Locks, "lock", "intact", "broken")
	}
	addFact(amended, document.FormatCount(amended, "lock")+" amended")
	addCounts(r.Digests, "digest", "verified", "not verified")
	addCounts(r.Derivations, "threshold", "re-derived", "not re-derived")
	var claims report.CheckCounts
	for _, run := range runs {
		claims.Checked, claims.Failed = claims.Checked+run.Claims.Checked, claims.Failed+run.Claims.Failed
	}
	addCounts(claims, "claim", "checked", "incorrect")
	if claims.Checked == 0 && slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.RunUnchecked }) {
		lines = append(lines, buildLine("0 claims checked"))
	}
	recomputed, aggregated, reported := countBases(runs)
	addFact(recomputed, document.FormatCount(recomputed, "gated value")+" recomputed")
	addFact(aggregated, document.FormatCount(aggregated, "gated value")+" "+FormatBasis(report.Aggregated))
	addFact(reported, document.FormatCount(reported, "gated value")+" taken as reported")
	smallGroups := map[string]bool{}
	for _, run := range runs {
		for _, value := range filterItems(run.Values, func(v report.Value) bool { return v.BelowMinRows }) {
			smallGroups[FormatGroup(value.Group)] = true
		}
	}
	addFact(len(smallGroups), document.FormatCount(len(smallGroups), "group")+" under min_rows, not gated")
	unscored := countMatches(r.Gates, func(g report.Gate) bool { return g.Status == report.Locked })
	addFact(unscored, document.FormatCount(unscored, "gate")+" locked, not scored")
	drafts := countMatches(r.Gates, func(g report.Gate) bool { return g.Status == report.Draft })
	addFact(drafts, document.FormatCount(drafts, "draft gate")+", not enforced")
	if len(runs) == 1 && runs[0].Attempt > 0 {
		lines = append(lines, buildLine(formatAttempt(r, runs[0]), " on this gate"))
	}
	addFact(len(options.UnmergedAttempts), document.FormatCount(len(options.UnmergedAttempts), "attempt")+" in unmerged pull requests")
	if len(runs) == 0 && r.Verdict != report.Pass {
		lines = append(lines, buildLine("no run evaluated"))
	}
	if options.LedgerCommit != "" {
		lines = append(lines, buildLine("ledger at ", document.NewCommitSpan(options.LedgerCommit)))
	}
	if r.Uncommitted {
		lines = append(lines, buildLine("uncommitted files included"))
	}
	return lines
}

func filterItems[T any](items []T, predicate func(T) bool) []T {
	var matches []T
	for _, item := range items {
		if predicate(item) {
			matches = append(matches, item)
		}
	}
	return matches
}

func countMatches[T any](items []T, predicate func(T) bool) int {
	count := 0
	for _, item := range items {
		if predicate(item) {
			count++
		}
	}
	return count
}
