package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/audit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const lockedGate = `gates:
  model:
    locked: true
    runs: runs/*/run.json
    on_fail: record
    tables: {candidate: {path: "{run}/p.csv"}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {fit: {bounds: {error: {max: 0.3}}}}
`

const proposal = `    amendment_proposed:
      id: wider
      patch: [{op: replace, path: /rules/fit/bounds/error/max, value: 0.5}]
`

var amendedGate = strings.Replace(lockedGate, "0.3", "0.5", 1) + "    amendment_history: [{id: wider}]\n"

func newRunFiles(name string, predictionError float64) gittest.Files {
	return gittest.Files{"runs/" + name + "/run.json": "{}", "runs/" + name + "/p.csv": fmt.Sprintf("y,p\n0,%g\n", predictionError)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func replayRepository(t *testing.T, origin *gittest.Repo, request audit.Request) *report.Audit {
	t.Helper()
	repo := must(git.Open(t.Context(), origin.Dir))
	defer repo.Close()
	request.To, request.Ledger = origin.RunGit("rev-parse", "main"), must(repo.ResolveBranch(t.Context(), ledger.Branch))
	return must(audit.Replay(t.Context(), repo, request))
}

func assertChanges(t *testing.T, result *report.Audit, verdict report.Verdict, expected ...string) {
	t.Helper()
	var got []string
	for _, change := range result.Changes {
		got = append(got, strings.TrimSpace(fmt.Sprint(change.Subject, ": ", change.Verdict, " ", change.LedgerStatus)))
	}
	if !slices.Equal(got, expected) || result.Verdict != verdict {
		t.Errorf("%s, with changes %q; expected %s, with %q\n%+v", result.Verdict, got, verdict, expected, result.Ledger)
	}
}

func TestReplayWithoutLedger(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("start", gittest.Files{"README.md": "x"})
	origin.Commit("lock", gittest.Files{"gates.yaml": lockedGate})
	first := origin.Commit("fail", newRunFiles("a", 0.375))
	origin.RunGit("switch", "--quiet", "--create", "topic")
	origin.Commit("partial", gittest.Files{"runs/b/run.json": "{}"})
	origin.Commit("complete", newRunFiles("b", 0.25))
	origin.RunGit("switch", "--quiet", "main")
	origin.Commit("propose", gittest.Files{"gates.yaml": lockedGate + proposal})
	origin.RunGit("merge", "--quiet", "--message", "pass", "topic")
	origin.Commit("flip", gittest.Files{"gates.yaml": amendedGate})
	origin.Commit("tamper", gittest.Files{"gates.yaml": strings.Replace(amendedGate, "0.5", "0.9", 1)})

	result := replayRepository(t, origin, audit.Request{})
	assertChanges(t, result, report.Blocked, "start: no_contract", "lock: pass", "fail: pass", "propose: pass", "pass: pass", "flip: blocked", "tamper: blocked")
	formatEvents := func(result *report.Audit) (events []string) {
		for _, e := range result.Timelines[0].Events {
			events = append(events, fmt.Sprintf("%s %d %s %t", e.Kind, e.Attempt, e.Verdict, e.Blocked))
		}
		return events
	}
	expected := []string{"locked 0  false", "attempt 1 fail false", "proposed 0  false", "attempt 2 pass false", "amended 0  true", "broken 0  true"}
	if got := formatEvents(result); !slices.Equal(got, expected) {
		t.Errorf("timeline %q, expected %q", got, expected)
	}
	if got := formatEvents(replayRepository(t, origin, audit.Request{From: first})); !slices.Equal(got, expected[2:]) {
		t.Errorf("timeline of a range %q, expected %q", got, expected[2:])
	}
}

// fixture is a repository that records verdicts in a ledger, as the bot does.
type fixture struct {
	*gittest.Repo
	t         *testing.T
	pullCount int
	data      *source.Directory
	// origins has the directories of each check, if data is nil.
	origins gatekeeper.Request
}

// openPull creates a branch with one commit per element of changes, and returns its verdict entry
// with every pending subject ratified.
func (f *fixture) openPull(changes ...gittest.Files) *ledger.Entry {
	f.pullCount++
	base := f.RunGit("rev-parse", "main")
	f.RunGit("switch", "--quiet", "--create", fmt.Sprint("pull-", f.pullCount))
	request := f.origins
	if request.Base = base; f.data != nil {
		request.Data, request.RestrictData = f.data, true
	}
	for i, change := range changes {
		request.Head = f.Commit(fmt.Sprint("part ", i), change)
	}
	f.RunGit("switch", "--quiet", "main")
	return f.newVerdictEntry(request)
}

func (f *fixture) newVerdictEntry(request gatekeeper.Request) *ledger.Entry {
	repo := must(git.Open(f.t.Context(), f.Dir))
	defer repo.Close()
	checker := gatekeeper.NewChecker(repo)
	subjects := must(checker.Check(f.t.Context(), request)).ListUnratifiedSubjects()
	request.Ratifications = []report.Ratification{{Author: "maintainer", Head: request.Head, Subjects: subjects}}
	return &ledger.Entry{Format: ledger.EntryFormat, Kind: ledger.KindVerdict, Version: gatekeeper.Version(), RulesRevision: report.CurrentRulesRevision,
		Pull: f.pullCount, Base: request.Base, Head: request.Head, RestrictData: request.RestrictData, Report: must(checker.Check(f.t.Context(), request))}
}

func (f *fixture) recordEntries(entries ...*ledger.Entry) {
	files := gittest.Files{}
	for _, entry := range entries {
		files[must(entry.Path())] = string(must(report.EncodeJSON(entry)))
	}
	f.RunGit("switch", "--quiet", "--orphan", ledger.Branch)
	f.Commit("record", files)
	f.RunGit("switch", "--quiet", "main")
}

func (f *fixture) squashMerge(entry *ledger.Entry, subject string) {
	f.RunGit("merge", "--quiet", "--squash", entry.Head)
	f.Commit(subject, nil)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Repo: gittest.New(t), t: t}
	f.Commit("lock", gittest.Files{"gates.yaml": lockedGate, "notes": "1\n2\n3\n4\n5\n"})
	return f
}

func listStatuses(result *report.Audit) (statuses []report.EntryStatus) {
	for _, entry := range result.Ledger.Entries {
		statuses = append(statuses, entry.Status)
	}
	slices.Sort(statuses)
	return statuses
}

func TestReplayMatchesEntriesForEveryMergeMethod(t *testing.T) {
	f := newFixture(t)
	top, bottom := f.openPull(gittest.Files{"notes": "one\n2\n3\n4\n5\n"}), f.openPull(gittest.Files{"notes": "1\n2\n3\n4\nfive\n"})
	f.RunGit("merge", "--quiet", "--no-ff", "--message", "merged", top.Head)
	f.squashMerge(bottom, "base moved (#2)")
	rebasedEntry := f.openPull(gittest.Files{"runs/a/run.json": "{}"}, newRunFiles("a", 0.25))
	pushed := f.Commit("pushed", gittest.Files{"gates.yaml": lockedGate + proposal})
	f.RunGit("cherry-pick", rebasedEntry.Base+".."+rebasedEntry.Head)
	ratifiedEntry := f.openPull(gittest.Files{"gates.yaml": amendedGate})
	f.squashMerge(ratifiedEntry, "squashed")
	ratification := &ledger.Entry{Format: ledger.EntryFormat, Kind: ledger.KindRatification, Pull: 4, Base: ratifiedEntry.Base, Head: ratifiedEntry.Head, Ratification: &ratifiedEntry.Report.Ratifications[0]}
	alteredEntry := f.openPull(gittest.Files{"a": "reviewed"})
	f.Commit("altered (#5)", gittest.Files{"a": "other"})
	f.recordEntries(top, bottom, rebasedEntry, ratifiedEntry, ratification, alteredEntry)

	result := replayRepository(t, f.Repo, audit.Request{})
	assertChanges(t, result, report.Blocked, "lock: pass", "merged: pass recorded", "base moved (#2): pass recorded",
		"pushed: pass unrecorded", "part 1: pass recorded", "squashed: pass recorded", "altered (#5): pass unrecorded")
	if got := listStatuses(result); !slices.Equal(got, slices.Repeat([]report.EntryStatus{report.EntryVerified}, 6)) {
		t.Errorf("entries: %+v", result.Ledger.Entries)
	}
	assertChanges(t, replayRepository(t, f.Repo, audit.Request{From: pushed}), report.Blocked, "part 1: pass recorded", "squashed: pass recorded", "altered (#5): pass unrecorded")
}

func TestReplayRefutesForgedEntries(t *testing.T) {
	f := newFixture(t)
	verdict := f.openPull(gittest.Files{"gates.yaml": amendedGate})
	verdict.Report.Verdict = report.Pass
	value := f.openPull(newRunFiles("a", 0.25))
	value.Report.Runs[0].Values[0].Recomputed = 0.125
	ratification := &ledger.Entry{Format: ledger.EntryFormat, Kind: ledger.KindRatification, Pull: 2, Base: value.Base, Head: value.Head,
		Ratification: &report.Ratification{Head: value.Head, Subjects: []string{"invented"}}}
	rerun := &ledger.Entry{Format: ledger.EntryFormat, Kind: ledger.KindRerun, Pull: 2, Base: value.Base, Head: value.Head, Rerun: &ledger.Rerun{Seeds: []int{0}}}
	deletedEntry := f.openPull(newRunFiles("b", 0.375))
	f.squashMerge(verdict, "forged (#1)")
	f.recordEntries(verdict, value, ratification, rerun, deletedEntry)
	f.RunGit("switch", "--quiet", ledger.Branch)
	f.Commit("erase", gittest.Files{must(deletedEntry.Path()): gittest.Remove, "pulls/9/verdict-x.json": "{}"})

	result := replayRepository(t, f.Repo, audit.Request{})
	assertChanges(t, result, report.Blocked, "lock: pass", "forged (#1): blocked unrecorded")
	if got := listStatuses(result); !slices.Equal(got, slices.Repeat([]report.EntryStatus{report.EntryRefuted}, 6)) {
		t.Errorf("entries: %+v", result.Ledger.Entries)
	}
}

func TestMissingInputsAreNotReplayable(t *testing.T) {
	f := newFixture(t)
	data := newDataDirectory(t, gittest.Files{"runs/a/p.csv": "y,p\n0,0.25\n"})
	f.data = data
	external := f.openPull(gittest.Files{"runs/a/run.json": "{}"})
	f.squashMerge(external, "artifact")
	missingHead := f.openPull(gittest.Files{"a": "b"})
	f.squashMerge(missingHead, "head missing (#2)")
	missingHead.Head = strings.Repeat("1", 40)
	missingHead.Report.Head = missingHead.Head
	f.recordEntries(external, missingHead)

	result := replayRepository(t, f.Repo, audit.Request{})
	assertChanges(t, result, report.Pass, "lock: pass", "artifact: not_replayable recorded", "head missing (#2): pass claimed")
	if got := listStatuses(result); !slices.Equal(got, []report.EntryStatus{report.EntryNotReplayable, report.EntryNotReplayable}) {
		t.Errorf("entries: %+v", result.Ledger.Entries)
	}
	result = replayRepository(t, f.Repo, audit.Request{Data: data})
	assertChanges(t, result, report.Pass, "lock: pass", "artifact: pass recorded", "head missing (#2): pass claimed")
	if got := listStatuses(result); !slices.Equal(got, []report.EntryStatus{report.EntryNotReplayable, report.EntryVerified}) {
		t.Errorf("entries: %+v", result.Ledger.Entries)
	}
}
