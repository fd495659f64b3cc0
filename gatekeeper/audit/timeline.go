package audit

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// extendTimelines appends the events in result to the timeline of each affected gate.
func (a *auditor) extendTimelines(commit gatekeeper.Commit, result, previous *report.Report) {
	addEvent := func(gate string, event report.Event) {
		event.Commit, event.Time = commit.ID, commit.Time
		for _, finding := range result.Findings {
			if finding.Gate == gate && (event.Run == "" || finding.Path == event.Run) {
				event.Blocked = event.Blocked || finding.Severity.IsBlocking()
				event.RatifiedBy = max(event.RatifiedBy, finding.RatifiedBy)
			}
		}
		i := slices.IndexFunc(a.result.Timelines, func(t report.Timeline) bool { return t.Gate == gate })
		if i < 0 {
			i, a.result.Timelines = len(a.result.Timelines), append(a.result.Timelines, report.Timeline{Gate: gate})
		}
		if t := &a.result.Timelines[i]; len(t.Events) == 0 || t.Events[len(t.Events)-1] != event {
			t.Events = append(t.Events, event)
		}
	}
	for _, finding := range result.Findings {
		switch {
		case finding.Gate == "":
		case finding.Code == report.LockAdded:
			addEvent(finding.Gate, report.Event{Kind: report.EventLocked})
		case slices.Contains([]report.Code{report.LockChanged, report.AmendmentMismatch, report.AmendmentNotAdditive, report.DataFrozen}, finding.Code):
			addEvent(finding.Gate, report.Event{Kind: report.EventLockViolated})
		}
	}
	for _, amendment := range result.Amendments {
		addEvent(amendment.Gate, report.Event{Kind: getEventKind(amendment), Amendment: &amendment})
	}
	for _, run := range result.Runs {
		// A gate without runs is evaluated on every change, but only changed inputs count as an attempt.
		if run.Run == "" && slices.ContainsFunc(previous.Runs, func(previousRun report.Run) bool { return hasSameCandidate(previousRun, run) }) {
			continue
		}
		addEvent(run.Gate, report.Event{Kind: report.EventAttempt, Run: run.Run, Attempt: run.Attempt, Supersedes: run.Supersedes, Verdict: run.Verdict})
	}
}

func getEventKind(amendment report.Amendment) report.EventKind {
	switch {
	case amendment.Step == report.Proposed:
		return report.EventProposed
	case amendment.Step == report.Withdrawn:
		return report.EventWithdrawn
	case slices.ContainsFunc(amendment.Effects, func(e report.Effect) bool { return e.Kind == report.Retires }):
		return report.EventRetired
	}
	return report.EventAmended
}

func hasSameCandidate(a, b report.Run) bool {
	listHeadInputs := func(run report.Run) []report.Input {
		return slices.DeleteFunc(slices.Clone(run.Inputs), func(input report.Input) bool { return input.AtBase })
	}
	return a.Gate == b.Gate && a.Run == b.Run && slices.Equal(listHeadInputs(a), listHeadInputs(b))
}
