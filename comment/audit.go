package comment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// BuildAudit builds the document for a replayed history. figures plots the timelines and may be nil.
func BuildAudit(a *report.Audit, figures func([]report.Timeline) document.Block) document.Document {
	var problems document.List
	changes := document.Table{Columns: document.NewColumns("Commit", "Date", "Verdict", "Ledger", "Change")}
	counts := map[report.Verdict]int{}
	unrecorded := 0
	for _, change := range a.Changes {
		counts[change.Verdict]++
		if change.LedgerStatus == report.Unrecorded {
			unrecorded++
		}
		if change.Verdict != report.NoContract || change.LedgerStatus == report.Unrecorded {
			changes.Rows = append(changes.Rows, buildChangeRow(change))
		}
		if item := buildChangeProblems(change); item.Status != document.NoStatus {
			problems = append(problems, item)
		}
	}
	entries, ledgerItems := summarizeLedger(a.Ledger)
	d := document.Document{Facts: buildAuditFacts(a, counts, entries)}
	d.Status, d.Title = buildAuditHeadline(len(a.Changes), counts, unrecorded, entries)
	if d.Status == document.Pass && slices.ContainsFunc(a.Changes, func(change report.AuditedChange) bool { return change.Reason != "" }) {
		d.Status, d.Title = document.Warn, buildLine("Audit: every change passes on replay, if some commits were merged together")
	}
	d.Blocks = []document.Block{problems, ledgerItems}
	if figures != nil && len(a.Timelines) > 0 {
		d.Blocks = append(d.Blocks, figures(a.Timelines))
	}
	for _, timeline := range a.Timelines {
		d.Blocks = append(d.Blocks, buildTimelineSection(timeline))
	}
	if len(changes.Rows) > 0 {
		d.Blocks = append(d.Blocks, document.Section{Title: buildLine("Each change"), Blocks: []document.Block{changes}})
	}
	d.Blocks = document.OmitEmpty(d.Blocks...)
	return d
}

func buildAuditHeadline(total int, counts map[report.Verdict]int, unrecorded int, entries map[report.EntryStatus]int) (document.Status, document.Line) {
	var failures []document.Line
	if n := counts[report.Blocked]; n > 0 {
		failures = append(failures, buildLine(document.FormatInteger(n), " of ", document.FormatCount(total, "change"), " would have been blocked"))
	}
	if unrecorded > 0 {
		failures = append(failures, buildLine(document.FormatCount(unrecorded, "change"), " merged with no passing verdict"))
	}
	if n := entries[report.EntryRefuted]; n > 0 {
		failures = append(failures, buildLine("the ledger is refuted in ", document.FormatCount(n, "file")))
	}
	switch {
	case len(failures) > 0:
		return document.Fail, buildLine("Audit: ", document.JoinLines("; ", failures...))
	case counts[report.NoContract] == total:
		return document.Warn, buildLine("Audit: nothing enforced, since no contract exists in ", document.FormatCount(total, "change"))
	case counts[report.NotReplayable]+entries[report.EntryNotReplayable] > 0:
		return document.Warn, buildLine("Audit: no error found, but not everything is replayable")
	}
	return document.Pass, buildLine("Audit: every change passes on replay")
}

func buildAuditFacts(a *report.Audit, counts map[report.Verdict]int, entries map[report.EntryStatus]int) []document.Line {
	facts := []document.Line{buildLine(document.FormatCount(len(a.Changes)-counts[report.NoContract]-counts[report.NotReplayable], "change"), " replayed")}
	if n := counts[report.NoContract]; n > 0 {
		facts = append(facts, buildLine(document.FormatInteger(n), " with no contract"))
	}
	if a.Ledger == nil {
		return append(facts, buildLine("no ledger, so no ratification is known"))
	}
	facts = append(facts, buildLine("ledger: ", document.FormatInteger(entries[report.EntryVerified]), " of ", document.FormatInteger(len(a.Ledger.Entries)), " verified"))
	if n := entries[report.EntryNotReplayable]; n > 0 {
		facts = append(facts, buildLine(document.FormatInteger(n), " not replayable"))
	}
	return facts
}

func formatDate(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func buildChangeRow(change report.AuditedChange) document.Row {
	row := document.Row{Status: document.Pass, Rank: document.Bulk}
	switch {
	case change.Verdict == report.Blocked, change.LedgerStatus == report.Unrecorded:
		row = document.Row{Status: document.Fail}
	case change.Verdict != report.Pass, change.LedgerStatus == report.Claimed:
		row = document.Row{Status: document.Warn}
	}
	ledgerText := map[report.LedgerStatus]string{
		report.Recorded:   fmt.Sprint("pull request ", change.PullNumber),
		report.Claimed:    fmt.Sprint("pull request ", change.PullNumber, ", by name only"),
		report.Unrecorded: "no passing verdict",
	}[change.LedgerStatus]
	row.Cells = document.NewCells(document.NewCommitSpan(change.Commit), formatDate(change.Time), strings.ReplaceAll(string(change.Verdict), "_", " "),
		ledgerText, report.Truncate(change.Subject, 72))
	return row
}

func buildChangeProblems(change report.AuditedChange) document.Item {
	item := document.Item{Line: buildLine(document.NewCommitSpan(change.Commit), " ", report.Truncate(change.Subject, 72))}
	var findings document.List
	if change.LedgerStatus == report.Unrecorded {
		findings = append(findings, document.Item{Status: document.Fail, Line: buildLine("The ledger has no passing verdict for this change: it was pushed directly, or its merge bypassed the check.")})
	}
	for _, finding := range change.Findings {
		if change.Verdict == report.Blocked && finding.Severity.IsBlocking() {
			findings = append(findings, buildFindingItem(finding))
		}
	}
	if len(findings) > 0 {
		item.Status = document.Fail
	} else if change.Reason != "" {
		item.Status, item.Rank = document.Warn, document.Detail
	}
	if change.Reason != "" {
		findings = append(findings, document.Item{Status: document.Warn, Line: buildLine(change.Reason)})
	}
	item.Body = []document.Block{findings}
	return item
}

func summarizeLedger(ledger *report.LedgerAudit) (counts map[report.EntryStatus]int, items document.List) {
	counts = map[report.EntryStatus]int{}
	if ledger == nil {
		return counts, nil
	}
	for _, entry := range ledger.Entries {
		counts[entry.Status]++
		switch entry.Status {
		case report.EntryVerified:
		case report.EntryNotReplayable:
			items = append(items, document.Item{Status: document.Warn, Rank: document.Detail, Line: buildLine(newCodeSpan(entry.Path), " is not replayable. ", entry.Reason)})
		default:
			var code document.Line
			if entry.Code != "" {
				code = buildLine(" (", newCodeSpan(string(entry.Code)), ")")
			}
			items = slices.Insert(items, counts[entry.Status]-1, document.Item{Status: document.Fail, Line: buildLine(newCodeSpan(entry.Path), " is refuted", code, ". ", entry.Reason)})
		}
	}
	if signedCount := countMatches(ledger.Entries, func(entry report.AuditedEntry) bool { return entry.Signed }); signedCount > 0 {
		items = append(items, document.Item{Status: document.Info, Line: buildLine("Signed ledger entries: ", signedCount, ". Unsigned: ", len(ledger.Entries)-signedCount, ".")})
	}
	for _, budget := range ledger.Budgets {
		items = append(items, document.Item{Status: document.Info, Line: buildLine("Queries on ", newCodeSpan(budget.Path), ": ", budget.Number, " of ", budget.Budget, ".")})
	}
	return counts, items
}

func buildTimelineSection(timeline report.Timeline) document.Section {
	events := document.Table{Columns: document.NewColumns("Date", "Commit", "Event", "Detail")}
	for _, event := range timeline.Events {
		name := string(event.Kind)
		if event.Attempt > 0 {
			name += " " + document.FormatInteger(event.Attempt)
		}
		events.Rows = append(events.Rows, document.Row{Status: ClassifyEvent(event), Rank: document.Main,
			Cells: document.NewCells(formatDate(event.Time), document.NewCommitSpan(event.Commit), name, describeEvent(event))})
	}
	return document.Section{Title: buildLine("Timeline of ", newCodeSpan(timeline.Gate)), Blocks: []document.Block{events}}
}

// ClassifyEvent returns the status of a timeline event.
func ClassifyEvent(event report.Event) document.Status {
	switch {
	case event.Blocked:
		return document.Fail
	case event.Kind == report.EventAttempt:
		return ToStatus(event.Verdict)
	}
	return document.Info
}

func describeEvent(event report.Event) document.Line {
	var parts []document.Line
	if event.Kind == report.EventAttempt {
		parts = append(parts, buildLine(string(event.Verdict)), buildLine(newCodeSpan(event.Run)))
	}
	if event.Supersedes != "" {
		parts = append(parts, buildLine("supersedes ", newCodeSpan(event.Supersedes)))
	}
	if a := event.Amendment; a != nil {
		parts = append(parts, buildLine(newCodeSpan(a.ID)))
		counts := map[report.EffectKind]int{}
		for _, effect := range a.Effects {
			counts[effect.Kind]++
		}
		for _, kind := range []report.EffectKind{report.Loosens, report.Demotes, report.Changes, report.Tightens, report.Adds} {
			if counts[kind] > 0 {
				parts = append(parts, buildLine(string(kind), " ", counts[kind]))
			}
		}
	}
	if event.RatifiedBy != "" {
		parts = append(parts, buildLine("ratified by ", newCodeSpan(event.RatifiedBy)))
	}
	if event.Blocked {
		parts = append(parts, buildLine("blocked"))
	}
	return document.JoinLines(", ", parts...)
}
