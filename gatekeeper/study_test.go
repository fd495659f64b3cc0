package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// cellGate compares a run's rates with frozen ones. Its limits are 0.05 + 4 × 0.01 and 0.1 + 4 × 0.02.
const cellGate = `gates:
  cells:
    locked: true
    runs: runs/*/run.json
    metrics:
      rate: {by: {cell: [young, old]}, reported: "$.rates['{cell}']", from: "{run}/rates.json"}
      reference: {by: {cell: [young, old]}, reported: "$.rates['{cell}']", from: reference.json}
      error: {compute: formula, expression: abs(rate - reference), reported: "$.errors['{cell}']"}
    rules:
      cells:
        bounds:
          error: {max: {young: 0.09, old: 0.18}}
        derivations:
          floor_run: floor.json
          rules:
            error: {key: "{cell}", k: 4, cap: 0.2}
`

func formatRates(young, old float64) string {
	return fmt.Sprintf(`{"rates": {"young": %v, "old": %v}}`, young, old)
}

func newCellFixture(t *testing.T) *fakeRepository {
	return newRepository(t, files{"reference.json": formatRates(0.5, 0.5), "floor.json": `{"young": {"mean": 0.05, "sd": 0.01}, "old": {"mean": 0.1, "sd": 0.02}}`})
}

func TestThresholdsAreDerivedPerGroup(t *testing.T) {
	repo := newCellFixture(t)
	for from, to := range map[string]string{"old: 0.18": "old: 0.19", "young: 0.09": "young: 0.18", "cap: 0.2": "cap: 0.1", `"{cell}", k`: "young, k", `"{cell}"`: `"{cell}.x"`} {
		repo.check(newContractFiles(strings.Replace(cellGate, from, to, 1))).assertBlockedBy(report.DerivationMismatch)
	}
	if result := repo.merge(newContractFiles(cellGate)); result.Derivations.Checked != 2 {
		t.Errorf("Derivations = %+v, expected 2 checked", result.Derivations)
	}
}

func TestRunCannotEditFrozenReferenceValues(t *testing.T) {
	repo := newCellFixture(t)
	repo.merge(newContractFiles(cellGate))
	repo.check(files{"runs/a/run.json": "{}", "runs/a/rates.json": formatRates(0.55, 0.65)}).assertPasses()
	repo.check(files{"runs/a/run.json": formatRates(0.5, 0.5)}).assertBlockedBy(report.DataInvalid)
	failing := files{"runs/a/run.json": formatRates(0.65, 0.5), "runs/a/rates.json": formatRates(0.65, 0.5)}
	repo.check(failing).assertBlockedBy(report.GateFailed)
	repo.check(failing, files{"reference.json": formatRates(0.65, 0.5)}).assertBlockedBy(report.DataFrozen)

	result := repo.check(files{"runs/a/run.json": `{"errors": {"young": 0.01, "old": 0}}`, "runs/a/rates.json": formatRates(0.5625, 0.5)}).assertBlockedBy(report.RunMisreported)
	for _, value := range result.Runs[0].Values {
		if value.Misreported && (value.Reported != 0.01 || value.Recomputed != 0.0625) {
			t.Errorf("value = %+v, expected 0.01 as reported and 0.0625 as recomputed", value)
		}
	}
}

func TestRunFileMustHaveExpectedValues(t *testing.T) {
	repo := newModelFixture(t, `expect: {$.numpy: "2.10", $.threads: 1}`)
	repo.check(newRun("a", 0.25, `"numpy": "2.10"`, `"threads": 1.0`)).assertPasses()
	for _, members := range []string{`"threads": 1`, `"numpy": "2.1", "threads": 1`, `"numpy": 2.10, "threads": 1`, `"numpy": "2.10", "threads": {}`} {
		repo.check(newRun("a", 0.25, members)).assertBlockedBy(report.RunNotAllowed)
	}
}

func TestPinsMayStartInAnotherDirectory(t *testing.T) {
	repo := newModelFixture(t, `pins: [{at: $.source_sha256, directory: src}]`)
	run := newRun("a", 0.25, fmt.Sprintf(`"source_sha256": {"train.py": %q}, "data": {"labels.csv": %q}`, hashText("1"), hashText(labels)))
	repo.check(run, files{"src/train.py": "1"}).assertPasses()
	repo.check(run, files{"src/train.py": "2", "train.py": "1"}).assertBlockedBy(report.DigestMismatch)
}
