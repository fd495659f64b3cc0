package gatekeeper_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// referenceGate compares the candidate with a frozen copy of an earlier one, and accepts exceptions.
const referenceGate = `gates:
  model:
    locked: true
    requires_run: [train.py]
    tables:
      real: {path: labels.csv, append_only: true}
      candidate: {path: predictions.csv, same_rows: {as: real, keys: [id]}}
      reference: {path: reference.csv, updated_from: candidate}
    metrics:
      error: {compute: rmse, label: y, score: p}
      first: {compute: summary, table: reference, value: p, where: {id: 1}}
      increase: {compute: formula, expression: error - first.mean}
    rules:
      no_regression: {on_fail: ratify, bounds: {increase: {max: 0}}}
      fit: {bounds: {error: {max: 0.4}}}
`

func newReferenceFixture(t *testing.T) *fakeRepository {
	repo := newRepository(t, files{"train.py": "1"})
	repo.merge(files{"gates.yaml": referenceGate, "labels.csv": labels, "predictions.csv": formatPredictions(0.25), "reference.csv": formatPredictions(0.25)})
	return repo
}

func TestRatifiedExceptionCoversOneCandidateAndOneRule(t *testing.T) {
	repo, worse := newReferenceFixture(t), files{"predictions.csv": formatPredictions(0.3125)}
	ratifiedRequest := gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: repo.check(worse).assertBlockedBy(report.GateFailed).ListUnratifiedSubjects()}}}
	repo.checkWithRequest(ratifiedRequest, files{"predictions.csv": formatPredictions(0.375)}).assertBlockedBy(report.GateFailed)
	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, files{"predictions.csv": formatPredictions(0.5)}).assertBlockedBy(report.GateFailed)
	if result := repo.mergeRatifiedChange(worse).assertMessageContains("copy predictions.csv to reference.csv"); result.Runs[0].Verdict != report.Failed {
		t.Errorf("an exception changed the verdict to %s", result.Runs[0].Verdict)
	}
	repo.check(files{"README.md": "Edited."}).assertPasses().assertWarnings(report.GateFailed)

	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, files{"reference.csv": formatPredictions(0.375)}).assertBlockedBy(report.DataFrozen)
	repo.mergeRatifiedChange(files{"reference.csv": worse["predictions.csv"]}).assertWarnings()
}

func TestRatifiedExceptionCoversOneRunAndItsCandidate(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": modelGate + "        on_fail: ratify\n"})
	ratifiedRequest := gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: repo.check(newRun("a", 0.5)).ListUnratifiedSubjects()}}}
	repo.checkWithRequest(ratifiedRequest, newRun("a", 0.5)).assertPasses()
	repo.checkWithRequest(ratifiedRequest, newRun("a", 0.75)).assertBlockedBy(report.GateFailed)
}

func TestRuleMayBlockUnderARecordingGate(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": modelGate + "      invariant: {on_fail: block, bounds: {error: {max: 0.4}}}\n" + indentKeys("on_fail: record")})
	repo.check(newRun("a", 0.375)).assertPasses().assertWarnings(report.GateFailed)
	repo.check(newRun("a", 0.5)).assertBlockedBy(report.GateFailed)
	newRepository(t, files{"labels.csv": labels}).check(newContractFiles(modelGate + indentKeys("on_fail: ratify"))).assertBlockedBy(report.ContractInvalid)

	repo.merge(repo.proposeAmendment(amendment{id: "record", patch: "{op: replace, path: /rules/invariant/on_fail, value: record}"}))
	repo.check(repo.applyAmendment(amendment{"record", "{op: replace, path: /rules/invariant/on_fail, value: record}", "on_fail: block", "on_fail: record"})).assertBlockedBy(report.AmendmentUnratified)
}

func TestAppendOnlyTableMayOnlyGainRows(t *testing.T) {
	repo, predictions := newReferenceFixture(t), files{"predictions.csv": formatPredictions(0.25) + "3,0.75\n"}
	ratifiedRequest := gatekeeper.Request{AssumeRatified: true}
	for _, table := range []string{labels + "3,1\n", "y;id\r\n1;3\r\n1;2\r\n0;1\r\n"} {
		repo.check(files{"labels.csv": table}, predictions).assertBlockedBy(report.DataFrozen)
		repo.checkWithRequest(ratifiedRequest, files{"labels.csv": table}, predictions).assertPasses()
	}
	for _, table := range []string{"id,y\n1,0.25\n2,1\n3,1\n", "id,y\n2,1\n3,1\n4,0\n", "id,y\n1,1\n2,0\n3,1\n", "id,label\n1,0\n2,1\n3,1\n", removed} {
		if result := repo.checkWithRequest(ratifiedRequest, files{"labels.csv": table}, predictions); !slices.Contains(result.listBlockingCodes(), report.DataFrozen) {
			t.Errorf("table %q: findings = %+v, expected data.frozen", table, result.Findings)
		}
	}
}

func TestSourceChangeWithUnchangedCandidateNeedsRatification(t *testing.T) {
	repo := newReferenceFixture(t)
	if result := repo.check(files{"README.md": "Edited."}).assertPasses(); !result.Runs[0].Unchanged {
		t.Error("the run is not marked as unchanged")
	}
	if result := repo.check(files{"train.py": "2", "predictions.csv": formatPredictions(0.125)}).assertPasses(); result.Runs[0].Unchanged {
		t.Error("the run is marked as unchanged")
	}
	ratifiedRequest := gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: repo.check(files{"train.py": "2"}).assertBlockedBy(report.RunMissing).ListUnratifiedSubjects()}}}
	repo.checkWithRequest(ratifiedRequest, files{"train.py": "2"}).assertPasses()
	repo.checkWithRequest(ratifiedRequest, files{"train.py": "3"}).assertBlockedBy(report.RunMissing)
}

func TestUnchangedCandidateAtAFixedPathIsRepeated(t *testing.T) {
	repo := newBaselineFixture(t, baselineGate)
	repo.merge(files{"runs/model/a/run.json": "{}", "predictions.csv": formatPredictions(0.0625)}).assertWarnings()
	repo.check(files{"runs/model/b/run.json": "{}"}).assertPasses().assertWarnings(report.RunRepeated)
}
