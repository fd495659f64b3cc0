package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestLaterDataCannotPassAnEarlierStage(t *testing.T) {
	const table = "runs/develop/1/scores.csv"
	failing, passing := files{table: newTrial("develop/1", 1, 0, 0, "")[table]}, files{table: newTrial("develop/1", 1, 2, 0, "")[table]}
	confirmation := newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)
	newRequest := func(data files) gatekeeper.Request { return gatekeeper.Request{Data: newDataDirectory(t, data)} }
	mergeFirstStage := func(data files, runFile string) *fakeRepository {
		repo := newRepository(t, newContractFiles(stages))
		repo.main = repo.checkWithRequest(newRequest(data), files{"runs/develop/1/run.json": runFile}).assertPasses().Head
		return repo
	}
	formatPin := func(data files) string {
		return fmt.Sprintf(`{"path": "scores.csv", "sha256": %q}`, hashText(data[table]))
	}

	for _, runFile := range []string{formatPin(failing), `{"passed": false}`, `{"metrics": {"gain.mean": {"a": 0}}}`} {
		repo := mergeFirstStage(failing, runFile)
		repo.checkWithRequest(newRequest(passing), confirmation).assertBlockedBy(report.RunNotAllowed)
		repo.check(passing).assertBlockedBy(report.EvidenceChanged)
	}
	repo := mergeFirstStage(passing, formatPin(passing))
	repo.checkWithRequest(newRequest(passing), confirmation).assertPasses().assertWarnings()
	repo.mergeUncheckedChange(newTrial("develop/2", 1, 2, 0, "{}"))
	repo.check(confirmation).assertBlockedBy(report.RunNotAllowed).assertMessageContains("--data")
	mergeFirstStage(passing, "{}").checkWithRequest(newRequest(passing), confirmation).assertBlockedBy(report.RunUnproven)
}

// improvingGate's runs replace one file of predictions, and must beat the base's.
const improvingGate = `gates:
  model:
    locked: true
    runs: runs/model/*/run.json
    on_fail: record
    tables:
      real: {path: labels.csv}
      candidate: {path: predictions.csv, same_rows: {as: real, keys: [id]}}
      main: {path: predictions.csv, at: base, same_rows: {as: real, keys: [id]}}
    metrics:
      error: {compute: rmse, label: y, score: p}
      before: {compute: rmse, table: main, label: y, score: p}
      change: {compute: formula, expression: error - before}
    rules:
      fit:
        bounds:
          change: {max: 0.3}
`

func TestMergedRunUsesItsOriginalBaseline(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": improvingGate, "predictions.csv": formatPredictions(0.125)})
	worse := files{"predictions.csv": formatPredictions(0.5)}
	repo.check(worse).assertBlockedBy(report.RunMissing)
	repo.merge(worse, files{"runs/model/a/run.json": "{}"}).assertWarnings(report.GateFailed)
	loosening := newBoundAmendment(0.3, 0.4)
	loosening.patch = strings.Replace(loosening.patch, "error", "change", 1)
	if changedReevaluations := repo.check(repo.proposeAmendment(loosening)).assertPasses().Amendments[0].Reevaluations; len(changedReevaluations) == 0 || changedReevaluations[0].RecordedVerdict != report.Failed {
		t.Errorf("re-evaluations = %+v, expected the merged run", changedReevaluations)
	}
}

func TestRunAndValueLimitsPerChange(t *testing.T) {
	runs := func(count int) files {
		added := files{}
		for i := range count {
			added[fmt.Sprintf("runs/model/%d/run.json", i)] = `{"metrics": {"error": 0.25}}`
		}
		return added
	}
	reported := "gates:\n  model:\n    locked: true\n    runs: runs/model/*/run.json\n    metrics: {error: {}}\n    rules: {fit: {bounds: {error: {max: 0.3}}}}\n"
	repo := newRepository(t, newContractFiles(reported))
	repo.check(runs(1000)).assertPasses()
	repo.check(runs(1001)).assertBlockedBy(report.DataInvalid).assertMessageContains("limit of 1000")
	repo = newRepository(t, newContractFiles(strings.Replace(reported, "error: {}", "error: {by: {cell: 1..10000}}", 1)+indentKeys("seeds: 1..25")))
	repo.check(runs(5)).assertBlockedBy(report.DataInvalid).assertMessageContains("1000000 values")
}

func TestDuplicateGateNameCannotReplaceStage(t *testing.T) {
	develop, confirm, _ := strings.Cut(stages, "  confirm:")
	easy := strings.NewReplacer("runs/develop", "runs/easy", "min: 1", "min: -9").Replace(develop)
	repo := newRepository(t, files{"gates.yaml": develop, "later.yaml": "gates:\n  confirm:" + confirm, settings.Path: "contracts: ['*.yaml']"})
	duplicate := files{"later.yaml": repo.readFile("later.yaml") + strings.Replace(easy, "gates:", "more:", 1)}
	repo.check(duplicate).assertBlockedBy(report.ContractInvalid).assertMessageContains("unique name")
	repo.check(files{"third.yaml": easy}).assertBlockedBy(report.ContractInvalid)

	repo.mergeUncheckedChange(files{"third.yaml": easy})
	repo.merge(newTrial("easy/1", 1, 0, 0, "{}"))
	repo.check(newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)).assertBlockedBy(report.RunNotAllowed)

	// Names are unique across contracts.
	repo = newRepository(t, files{"gates.yaml": stages, settings.Path: "contracts: ['*.yaml']"})
	repo.check(files{"second.yaml": strings.ReplaceAll(stages, "runs/", "second/")}).assertBlockedBy(report.ContractInvalid)
}

func TestArtifactCannotOpenStage(t *testing.T) {
	const table = "runs/develop/1/scores.csv"
	passing := newDataDirectory(t, files{table: newTrial("develop/1", 1, 2, 0, "")[table]})
	confirmation := newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)
	withoutRuns := strings.NewReplacer("    runs: runs/develop/*/run.json\n    on_fail: record\n    tables: {candidate: {path: \"{run}/scores.csv\"}}",
		"    tables: {candidate: {path: "+table+"}}").Replace(stages)
	for _, contract := range []string{stages, withoutRuns} {
		repo := newRepository(t, newContractFiles(contract))
		repo.mergeUncheckedChange(files{"runs/develop/1/run.json": "{}"})
		repo.checkWithRequest(gatekeeper.Request{Data: passing}, confirmation).assertBlockedBy(report.RunUnproven)
		repo.checkWithRequest(gatekeeper.Request{Artifact: passing}, confirmation).assertBlockedBy(report.RunNotAllowed)
	}
}

func TestStageRejectsPairsOfEarlierVersions(t *testing.T) {
	repo := newRepository(t, newContractFiles(stages))
	repo.merge(newTrial("develop/1", 1, 2, 0, "{}"))
	repo.mergeUncheckedChange(repo.editContract("1..2", "3..4"))
	repo.mergeUncheckedChange(newTrial("develop/2", 3, 2, 0, "{}"))
	repo.check(newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)).assertBlockedBy(report.RunNotAllowed).assertMessageContains("reuses")
}
