package audit_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/audit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

func newDataDirectory(t *testing.T, files gittest.Files) *source.Directory {
	root := t.TempDir()
	for path, content := range files {
		must(0, os.MkdirAll(filepath.Join(root, filepath.Dir(path)), 0o755))
		must(0, os.WriteFile(filepath.Join(root, path), []byte(content), 0o644))
	}
	directory := must(source.OpenDirectory(root))
	t.Cleanup(func() { directory.Close() })
	return directory
}

// cloneEntry returns a deep copy of entry for another pull request, after calling mutate on it.
func cloneEntry(entry *ledger.Entry, pull int, mutate func(*ledger.Entry)) *ledger.Entry {
	clone := must(ledger.ParseEntry(must(report.EncodeJSON(entry))))
	clone.Pull = pull
	mutate(clone)
	return clone
}

// toRevision0 makes entry a passing verdict of v1.0, which has no ratification and no origins.
func toRevision0(entry *ledger.Entry) {
	entry.Version, entry.RulesRevision = "v1.0.0", 0
	entry.Report.Verdict, entry.Report.Findings, entry.Report.Ratifications, entry.Report.Origins = report.Pass, nil, nil, report.Origins{}
	for _, run := range entry.Report.Runs {
		for i := range run.Inputs {
			run.Inputs[i].Origin = ""
		}
	}
}

func assertStatuses(t *testing.T, result *report.Audit, expected map[*ledger.Entry]report.EntryStatus) {
	t.Helper()
	for entry, status := range expected {
		i := slices.IndexFunc(result.Ledger.Entries, func(e report.AuditedEntry) bool { return e.Path == must(entry.Path()) })
		if got := result.Ledger.Entries[i]; got.Status != status {
			t.Errorf("%s is %s (%s), expected %s", got.Path, got.Status, got.Reason, status)
		}
	}
}

func formatGate(table, metric string) string {
	return fmt.Sprintf("  new:\n    locked: true\n    tables: {candidate: {path: %s}}\n    metrics: {error: {compute: rmse, label: y, score: p}%s}\n"+
		"    rules: {fit: {bounds: {error: {max: 0.3}}}}\n", table, metric)
}

func TestOlderRulesExplainOnlyWhatWasFixed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.data = newDataDirectory(t, gittest.Files{"good.csv": "y,p\n0,0.25\n", "bad.csv": "y,p\n0,0.75\n"})
	lock := f.openPull(gittest.Files{"gates.yaml": lockedGate + formatGate("good.csv", "")})
	failing := f.openPull(gittest.Files{"gates.yaml": lockedGate + formatGate("bad.csv", "")})
	unratifiedEntry := f.openPull(gittest.Files{"gates.yaml": amendedGate})
	passing := f.openPull(newRunFiles("a", 0.25))
	constant := f.openPull(gittest.Files{"gates.yaml": lockedGate + formatGate("good.csv", ", gap: {compute: formula, expression: error - error}")})
	misspelledEntry := f.openPull(gittest.Files{"gates.yaml": lockedGate + formatGate("good.csv", ", gap: {compute: rsme}")})
	f.squashMerge(lock, "locked")

	newOldEntry := func(entry *ledger.Entry, pull int, mutate func(*report.Report)) *ledger.Entry {
		return cloneEntry(entry, pull, func(e *ledger.Entry) { toRevision0(e); mutate(e.Report) })
	}
	block := func(code report.Code) func(*report.Report) {
		return func(r *report.Report) {
			r.Verdict, r.Findings = report.Blocked, []report.Finding{{Code: code, Severity: report.NeedsRatification, Subject: "old " + string(code)}}
		}
	}
	newRatification := func(pull int, subject string) *ledger.Entry {
		return &ledger.Entry{Format: ledger.EntryFormat, Kind: ledger.KindRatification, Pull: pull, Base: passing.Base, Head: passing.Head, RestrictData: true,
			Ratification: &report.Ratification{Head: passing.Head, Subjects: []string{subject}}}
	}
	expected := map[*ledger.Entry]report.EntryStatus{
		cloneEntry(lock, 1, toRevision0):                                                                  report.EntryNotReplayable,
		cloneEntry(passing, 2, toRevision0):                                                               report.EntryVerified,
		cloneEntry(constant, 3, toRevision0):                                                              report.EntryNotReplayable,
		newOldEntry(passing, 4, block(report.RunUnproven)):                                                report.EntryNotReplayable,
		newRatification(5, "old run.unproven"):                                                            report.EntryNotReplayable,
		newRatification(6, "old lock.changed"):                                                            report.EntryRefuted,
		newOldEntry(passing, 7, block(report.LockChanged)):                                                report.EntryRefuted,
		cloneEntry(failing, 8, toRevision0):                                                               report.EntryRefuted,
		cloneEntry(unratifiedEntry, 9, toRevision0):                                                       report.EntryRefuted,
		cloneEntry(misspelledEntry, 10, toRevision0):                                                      report.EntryRefuted,
		newOldEntry(lock, 11, func(r *report.Report) { r.Runs[0].Values[0].Recomputed = 0.125 }):          report.EntryRefuted,
		newOldEntry(lock, 12, func(r *report.Report) { r.Runs[0].Values = nil }):                          report.EntryRefuted,
		newOldEntry(failing, 13, func(r *report.Report) { r.Runs = nil }):                                 report.EntryRefuted,
		cloneEntry(lock, 14, func(e *ledger.Entry) { e.Version, e.Report.Ratifications = "v1.0.0", nil }): report.EntryRefuted,
	}
	f.recordEntries(slices.Collect(maps.Keys(expected))...)

	result := replayRepository(t, f.Repo, audit.Request{Data: f.data})
	assertStatuses(t, result, expected)
	assertChanges(t, result, report.Blocked, "lock: pass", "locked: not_replayable recorded")
	if reason := result.Changes[1].Reason; !strings.Contains(reason, string(report.DataRestricted)) || !strings.Contains(reason, "v1.0.0") {
		t.Errorf("the reason %q names neither the finding nor the version", reason)
	}
}

// baselineGates has a gate that compares a candidate with its baseline, and a stage that depends on a merged run.
const baselineGates = `gates:
  first:
    locked: true
    runs: runs/*/run.json
    tables: {candidate: {path: "{run}/p.csv"}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {fit: {bounds: {error: {max: 0.3}}}}
  second:
    locked: true
    after: first
    runs: final/*/run.json
    tables: {candidate: {path: "{run}/p.csv"}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {fit: {bounds: {error: {max: 0.3}}}}
  regression:
    locked: true
    tables: {candidate: {path: model.csv}, old: {path: model.csv, at: base}}
    metrics:
      error: {compute: rmse, label: y, score: p}
      old_error: {compute: rmse, table: old, label: y, score: p}
      gain: {compute: formula, expression: old_error - error}
    rules: {fit: {bounds: {gain: {above: 0}}}}
`

func formatPredictions(predictionError float64) string {
	return fmt.Sprintf("y,p\n0,%g\n", predictionError)
}

func newBaselineFixture(t *testing.T) *fixture {
	f := &fixture{Repo: gittest.New(t), t: t}
	f.Commit("lock", gittest.Files{"gates.yaml": baselineGates})
	f.Commit("first stage", gittest.Files{"runs/a/run.json": "{}"})
	return f
}

func TestFilesAreResolvedByRecordedDigestAndOrigin(t *testing.T) {
	t.Parallel()
	f := newBaselineFixture(t)
	from := f.RunGit("rev-parse", "main")
	candidate, baseline := newDataDirectory(t, gittest.Files{"model.csv": formatPredictions(0.25)}), newDataDirectory(t, gittest.Files{"model.csv": formatPredictions(0.5)})
	f.origins = gatekeeper.Request{Artifact: candidate, BaseData: baseline, RestrictData: true}
	honest := f.openPull(gittest.Files{"a": "b"})
	f.squashMerge(honest, "merged")
	forgedValue := cloneEntry(honest, 2, func(e *ledger.Entry) { e.Report.Runs[0].Values[0].Recomputed = 0.125 })
	// A missing input excuses neither a finding nor a run that depends only on git.
	forgedLock := cloneEntry(f.openPull(gittest.Files{"gates.yaml": strings.Replace(baselineGates, "0.3", "0.9", 1)}), 3, func(e *ledger.Entry) { e.Report.Verdict = report.Pass })
	forgedRun := cloneEntry(f.openPull(newRunFiles("b", 0.75)), 4, func(e *ledger.Entry) { e.Report.Verdict, e.Report.Runs[0].Verdict = report.Pass, report.Passed })
	f.recordEntries(honest, forgedValue, forgedLock, forgedRun)

	for _, test := range []struct {
		data, baseData      *source.Directory
		honest, forgedValue report.EntryStatus
		change              string
	}{
		{candidate, baseline, report.EntryVerified, report.EntryRefuted, "merged: pass recorded"},
		{baseline, candidate, report.EntryVerified, report.EntryRefuted, "merged: pass recorded"},
		{candidate, nil, report.EntryNotReplayable, report.EntryNotReplayable, "merged: not_replayable recorded"},
	} {
		result := replayRepository(t, f.Repo, audit.Request{From: from, Data: test.data, BaseData: test.baseData})
		assertStatuses(t, result, map[*ledger.Entry]report.EntryStatus{honest: test.honest, forgedValue: test.forgedValue, forgedLock: report.EntryRefuted, forgedRun: report.EntryRefuted})
		assertChanges(t, result, report.Blocked, test.change)
	}
}

var propertySeedCount = flag.Int("property-seeds", 1, "number of random ledgers in TestMissingInputsNeverRefuteAnHonestEntry")

// Each ledger has verdicts on files that are in a random origin or in none. Each audit has a random subset of them, some with other content.
func TestMissingInputsNeverRefuteAnHonestEntry(t *testing.T) {
	t.Parallel()
	counts := map[report.EntryStatus]int{}
	for seed := range *propertySeedCount {
		random := rand.New(rand.NewPCG(uint64(seed), 13))
		newContent := func() string { return formatPredictions([]float64{0.125, 0.25, 0.25, 0.5}[random.IntN(4)]) }
		headFiles := gittest.Files{"model.csv": newContent(), "runs/a/p.csv": newContent(), "runs/b/p.csv": newContent(), "final/a/p.csv": newContent()}
		baseFiles := gittest.Files{"model.csv": newContent()}
		// sampleFiles includes each file with probability 2/3, and then replaces its content with probability replacementRate.
		sampleFiles := func(files gittest.Files, replacementRate float64) *source.Directory {
			sample := gittest.Files{}
			for _, path := range slices.Sorted(maps.Keys(files)) {
				if random.IntN(3) > 0 {
					if sample[path] = files[path]; random.Float64() < replacementRate {
						sample[path] = newContent()
					}
				}
			}
			if random.IntN(5) == 0 {
				return nil
			}
			return newDataDirectory(t, sample)
		}
		f := newBaselineFixture(t)
		from := f.RunGit("rev-parse", "main")
		head := f.openPull(gittest.Files{"runs/b/run.json": "{}", "final/a/run.json": "{}"})
		var entries []*ledger.Entry
		for pull := range 6 {
			request := gatekeeper.Request{Base: head.Base, Head: head.Head,
				Data: sampleFiles(headFiles, 0), Artifact: sampleFiles(headFiles, 0), BaseData: sampleFiles(baseFiles, 0), BaseArtifact: sampleFiles(baseFiles, 0)}
			request.RestrictData = request.Data != nil || request.BaseData != nil
			verdict := f.newVerdictEntry(request)
			verdict.Pull = pull
			entries = append(entries, verdict)
			if ratifications := verdict.Report.Ratifications; len(ratifications) > 0 {
				entries = append(entries, cloneEntry(verdict, pull, func(e *ledger.Entry) {
					e.Kind, e.Report, e.Ratification = ledger.KindRatification, nil, &ratifications[0]
				}))
			}
		}
		f.recordEntries(entries...)
		for _, request := range []audit.Request{
			{Data: newDataDirectory(t, headFiles), BaseData: newDataDirectory(t, baseFiles)},
			{Data: sampleFiles(headFiles, 0), BaseData: sampleFiles(baseFiles, 0)},
			{Data: sampleFiles(headFiles, 0.5), BaseData: sampleFiles(baseFiles, 0.5)},
		} {
			request.From = from
			for _, entry := range replayRepository(t, f.Repo, request).Ledger.Entries {
				if counts[entry.Status]++; entry.Status == report.EntryRefuted {
					t.Errorf("seed %d: %s is refuted: %s", seed, entry.Path, entry.Reason)
				}
			}
		}
	}
	if t.Log(counts); counts[report.EntryVerified] == 0 || counts[report.EntryNotReplayable] == 0 {
		t.Errorf("the status counts are %v, expected both verified and not replayable entries", counts)
	}
}

func TestRebasedCommitsAreJoinedWithoutLedger(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Commit("run file", gittest.Files{"runs/a/run.json": "{}"})
	f.Commit("table", newRunFiles("a", 0.25))
	f.Commit("bypass", gittest.Files{"gates.yaml": strings.Replace(lockedGate, "0.3", "0.9", 1)})
	f.Commit("revert", gittest.Files{"gates.yaml": lockedGate})

	result := replayRepository(t, f.Repo, audit.Request{})
	assertChanges(t, result, report.Blocked, "lock: pass", "table: pass", "bypass: blocked", "revert: blocked")
	if joinedAuditedChange := result.Changes[1]; joinedAuditedChange.Base != result.Changes[0].Commit || !strings.Contains(joinedAuditedChange.Reason, string(report.DataInvalid)) {
		t.Errorf("the joined change is %+v, expected the lock as its base and a reason that names data.invalid", joinedAuditedChange)
	}
}

func TestAbridgedEntryIsVerifiedByItsDigest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	entry := f.openPull(newRunFiles("a", 0.25))
	abridge := func(e *ledger.Entry) { e.Report.Runs[0] = ledger.CompactRun(e.Report.Runs[0]) }
	honest, forgedEntry := cloneEntry(entry, 1, abridge), cloneEntry(entry, 2, func(e *ledger.Entry) { e.Report.Runs[0].Values[0].Recomputed = 0.125; abridge(e) })
	f.recordEntries(honest, forgedEntry)
	assertStatuses(t, replayRepository(t, f.Repo, audit.Request{}), map[*ledger.Entry]report.EntryStatus{honest: report.EntryVerified, forgedEntry: report.EntryRefuted})
}
