package gatekeeper_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestRunsAreScoredFromTheirTables(t *testing.T) {
	repo := newModelFixture(t)
	if result := repo.check(newRun("a", 0.25)).assertPasses().assertWarnings(); len(result.Runs) != 1 || result.Runs[0].Values[0].Recomputed != 0.25 || result.Locks != (report.CheckCounts{Checked: 1}) {
		t.Errorf("report = %+v, expected one run with its recomputed value", result.Report)
	}
	repo.check(newRun("a", 0.375)).assertBlockedBy(report.GateFailed)
	repo.check(newRun("a", 0.25), newRun("b", 0.375)).assertBlockedBy(report.GateFailed)
	repo.check(newRun("a", 0.25, `"metrics": {"error": 0.125}`)).assertBlockedBy(report.RunMisreported)
	repo.check(newRun("a", 0.25), files{"runs/model/a/predictions.csv": "id,p\n1,NaN\n2,1\n"}).assertBlockedBy(report.DataInvalid)
	repo.check(newRun("a", 0.25), files{"runs/model/a/run.json": "{"}).assertBlockedBy(report.DataInvalid)
	repo.check(files{"runs/model/a/predictions.csv": formatPredictions(0.375)}).assertBlockedBy(report.RunMissing)
	if result := repo.check(files{"README.md": "Edited."}).assertPasses(); len(result.Runs) != 0 || !result.IsEnforced() {
		t.Errorf("report = %+v, expected an enforced gate and no run", result.Report)
	}
}

func TestRecordedFailureRequiresAccurateClaims(t *testing.T) {
	repo := newModelFixture(t, "on_fail: record")
	repo.check(newRun("a", 0.375, `"passed": false`)).assertPasses().assertWarnings(report.GateFailed)
	repo.check(newRun("a", 0.375, `"passed": true`)).assertBlockedBy(report.RunMisreported)
}

func TestChangeCannotLoosenItsOwnGate(t *testing.T) {
	repo := newModelFixture(t)
	result := repo.check(repo.editContract("0.3", "0.5"), newRun("a", 0.375)).assertBlockedBy(report.LockChanged, report.GateFailed)
	if result.Locks != (report.CheckCounts{Checked: 1, Failed: 1}) {
		t.Errorf("lock counts = %+v, expected 1 checked and 1 failed", result.Locks)
	}
	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, repo.editContract("0.3", "0.5")).assertBlockedBy(report.LockChanged)
	repo.check(files{"labels.csv": "id,y\n1,1\n2,0\n"}, newRun("a", 0.875)).assertBlockedBy(report.DataFrozen)
	repo.check(files{"labels.csv": removed}).assertBlockedBy(report.DataFrozen)
	repo.check(newContractFiles(removed), newRun("a", 0.375)).assertBlockedBy(report.LockChanged, report.GateFailed)
	repo.check(files{settings.Path: `contracts: ["!gates.yaml"]`}, newRun("a", 0.375)).assertBlockedBy(report.SettingsLoosened, report.GateFailed)
}

func TestIneffectiveContractsAreInvalid(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	repo.check(files{"a": "b"}).assertBlockedBy(report.ContractInvalid).assertMessageContains("gatekeeper init")
	repo.check(newContractFiles("gates: [")).assertBlockedBy(report.ContractInvalid)
	repo.check(newContractFiles(strings.Replace(modelGate, "locked", "lokced", 1))).assertBlockedBy(report.ContractInvalid)
	repo.check(newContractFiles(modelGate), files{settings.Path: "contracts: [more.yml]"}).assertBlockedBy(report.ContractInvalid).assertMessageContains("matches no file")
	repo.check(newContractFiles(modelGate), files{"labels.csv": removed}).assertBlockedBy(report.DataInvalid).assertMessageContains("sha256")
	repo.check(newContractFiles(strings.Replace(modelGate, "labels.csv", "labels.csv, sha256: "+hashText("other"), 1))).assertBlockedBy(report.DigestMismatch)
	if result := repo.merge(newContractFiles(strings.Replace(modelGate, "true", "false", 1)), newRun("a", 0.375)); result.IsEnforced() || len(result.Runs) > 0 {
		t.Errorf("a draft was enforced: %+v", result.Report)
	}
}

func TestInvalidBaseGateBlocksRuns(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": modelGate + indentKeys("seed: 3")})
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.ContractInvalid)
	repo.check(newRun("a", 0.25)).assertBlockedBy(report.ContractInvalid)

	repo = newRepository(t, files{"labels.csv": labels, "gates.yaml": strings.Replace(modelGate, "runs:", "run:", 1)})
	repo.check(newRun("a", 0.375)).assertBlockedBy(report.ContractInvalid)
	correction := amendment{"mend", "{op: move, from: /run, path: /runs}", "    run:", "    runs:"}
	repo.check(repo.proposeAmendment(correction), newRun("a", 0.375)).assertBlockedBy(report.ContractInvalid)
	repo.merge(repo.proposeAmendment(correction))
	repo.mergeRatifiedChange(repo.applyAmendment(correction))

	repo = newRepository(t, newContractFiles("protocol:\n  locked: true\n  metrics: [auc, brier]\n"))
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.ContractInvalid)
	repo = newRepository(t, newContractFiles("protocol:\n  locked: true\n  metrics: [auc, brier]\n  rules: Report both.\n"))
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.ContractInvalid).assertMessageContains("amendment")
}

func TestMisnamedSettingsFileBlocks(t *testing.T) {
	newModelFixture(t).check(files{".github/gatekeeper.yml": "frozen: [a]"}).assertBlockedBy(report.ContractInvalid).assertMessageContains("Rename")
}

func TestContractCountAndSizeLimits(t *testing.T) {
	repo, many := newModelFixture(t), files{settings.Path: "contracts: [more/*]"}
	for i := range 199 {
		many[fmt.Sprint("more/", i)] = "a: 1"
	}
	repo.check(many).assertPasses()
	repo.check(many, files{"more/last": "a: 1"}).assertBlockedBy(report.ContractInvalid).assertMessageContains("200 files")
	repo.check(many, files{"more/0": strings.Repeat("#", 2<<20), "more/1": strings.Repeat("#", 2<<20)}).assertBlockedBy(report.ContractInvalid).assertMessageContains("4 MB")
}

const gateWithoutRuns = `gates:
  model:
    locked: true
    tables:
      real: {path: labels.csv}
      candidate: {path: predictions.csv, same_rows: {as: real, keys: [id]}}
    metrics:
      error: {compute: rmse, label: y, score: p}
    rules:
      fit:
        bounds:
          error: {max: 0.3}
`

func TestGateWithoutRunsEvaluatesEveryChange(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "predictions.csv": formatPredictions(0.375)})
	repo.check(newContractFiles(gateWithoutRuns)).assertBlockedBy(report.GateFailed)
	repo.mergeUncheckedChange(newContractFiles(gateWithoutRuns))
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.GateFailed)
	repo.check(files{"predictions.csv": formatPredictions(0.3125)}).assertBlockedBy(report.GateFailed)
	repo.check(files{"predictions.csv": removed}).assertBlockedBy(report.DataInvalid)
	repo.merge(files{"predictions.csv": formatPredictions(0.25)})
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
	repo.check(repo.applyAmendment(newBoundAmendment(0.3, 0.2))).assertBlockedBy(report.GateFailed)

	repo = newRepository(t, files{"labels.csv": labels, "gates.yaml": gateWithoutRuns})
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, files{"predictions.csv": formatPredictions(0.375)})}, files{"a": "b"}).assertBlockedBy(report.GateFailed)
	repo.check(files{"a": "b"}).assertBlockedBy(report.DataInvalid)
}

func TestUnmergedGatesCannotReadRestrictedData(t *testing.T) {
	pinned := strings.Replace(modelGate, "labels.csv", "labels.csv, sha256: "+hashText(labels), 1)
	const probeGate = `  spy:
    locked: true
    tables: {candidate: {path: labels.csv}}
    metrics: {one: {compute: summary, value: y, where: {id: 2}}}
    rules: {any: {bounds: {one.mean: {min: 0}}}}
`
	data := newDataDirectory(t, files{"labels.csv": labels})
	repo := newRepository(t, newContractFiles(pinned))
	repo.checkWithRequest(gatekeeper.Request{Data: data}, newRun("a", 0.25)).assertPasses()
	for _, result := range []checkResult{
		repo.checkWithRequest(gatekeeper.Request{Data: data}, newContractFiles(pinned+probeGate)).assertBlockedBy(report.DataRestricted),
		repo.checkWithRequest(gatekeeper.Request{Data: data}, newContractFiles(pinned+strings.Replace(probeGate, "true", "false", 1))).assertPasses(),
		repo.checkWithRequest(gatekeeper.Request{Data: data}, newContractFiles(pinned+probeGate+indentKeys("runs: spy/*.json")), files{"spy/a.json": "{}"}).assertBlockedBy(report.RunSelfRescue, report.DataRestricted),
		newRepository(t, nil).checkWithRequest(gatekeeper.Request{Data: data, RestrictData: true}, newContractFiles("gates:\n"+probeGate)).assertBlockedBy(report.DataRestricted),
	} {
		if len(result.Runs) > 0 {
			t.Errorf("restricted data was read: %+v", result.Runs)
		}
	}
	if result := repo.checkWithRequest(gatekeeper.Request{Data: data, AssumeRatified: true}, newContractFiles(pinned+probeGate)).assertPasses(); len(result.Runs) != 1 {
		t.Errorf("a ratified gate was not evaluated: %+v", result.Report)
	}

	repo.mergeUncheckedChange(newRun("a", 0.25))
	probe := amendment{id: "probe", patch: "{op: add, path: /metrics/error/where, value: {id: 2}}, {op: replace, path: /rules/fit/bounds/error/max, value: 0.1}"}
	if result := repo.checkWithRequest(gatekeeper.Request{Data: data}, repo.proposeAmendment(probe)).assertPasses().assertMessageContains("is unknown"); len(result.Amendments[0].Reevaluations) > 0 {
		t.Errorf("a proposal probed restricted data: %+v", result.Amendments)
	}
	if result := repo.checkWithRequest(gatekeeper.Request{Data: data}, repo.proposeAmendment(newBoundAmendment(0.3, 0.1))).assertPasses(); len(result.Amendments[0].Reevaluations) > 0 {
		t.Errorf("a proposal's bound probed restricted data: %+v", result.Amendments)
	}
	repo.mergeUncheckedChange(repo.proposeAmendment(newBoundAmendment(0.3, 0.1)))
	if result := repo.checkWithRequest(gatekeeper.Request{Data: data, AssumeRatified: true}, repo.applyAmendment(newBoundAmendment(0.3, 0.1))); len(result.Amendments[0].Reevaluations) == 0 {
		t.Error("a ratified flip was not previewed")
	}
}

func TestEvidenceIsAppendOnly(t *testing.T) {
	repo := newModelFixture(t)
	repo.merge(newRun("a", 0.25), files{
		settings.Path: "append_only: [logs/, \"!logs/*.tmp\"]\nfrozen: [protocol/**, \"notes.yaml#/plan\"]\n",
		"logs/1":      "x", "logs/1.tmp": "x", "protocol/a": "x", "notes.yaml": "plan: 1\nother: 1\n", ".github/workflows/gatekeeper.yml": "x",
	})
	for _, change := range []files{
		newRun("a", 0.125), removeFiles(newRun("a", 0)), {"logs/1": "y"}, {"protocol/a": removed}, {"protocol/b": "y"},
		{"notes.yaml": "plan: 2\nother: 1\n"}, {"notes.yaml": removed}, {".github/workflows/gatekeeper.yml": "y"},
	} {
		repo.check(change).assertBlockedBy(report.EvidenceChanged)
	}
	repo.check(files{"logs/2": "y", "logs/1.tmp": "y", "notes.yaml": "other: 2\nplan: 1\n"}).assertPasses()
	repo.check(files{settings.Path: removed, "logs/1": "y"}).assertBlockedBy(report.SettingsLoosened, report.EvidenceChanged)
	repo.check(files{settings.Path: repo.readFile(settings.Path) + "frozn: [x]\n"}).assertBlockedBy(report.ContractInvalid)
	repo.check(files{settings.Path: strings.Replace(repo.readFile(settings.Path), "protocol/**", `protocol/**, "notes.yaml#/plna"`, 1)}).assertBlockedBy(report.ContractInvalid)

	repo.mergeRatifiedChange(files{settings.Path: `append_only: ["!runs/**"]`})
	repo.check(newRun("a", 0.125)).assertBlockedBy(report.EvidenceChanged)
}

func TestMovingFileToLFSIsNotAnEdit(t *testing.T) {
	pointer := func(content string) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hashText(content), len(content))
	}
	repo := newModelFixture(t)
	repo.merge(newRun("a", 0.25))
	repo.check(files{"labels.csv": pointer(labels), "runs/model/a/predictions.csv": pointer(formatPredictions(0.25))}, newRun("b", 0.125)).assertPasses()
	repo.check(files{"labels.csv": pointer("other")}).assertBlockedBy(report.DataFrozen)
}

func TestRatificationLapsesWhenContentChanges(t *testing.T) {
	repo := newModelFixture(t)
	repo.merge(newRun("a", 0.25))
	edit := files{"runs/model/a/run.json": `{"note": "typo"}`}
	ratifiedRequest := gatekeeper.Request{Ratifications: []report.Ratification{
		{Author: "other", Subjects: []string{hashText("something else")}},
		{Author: "maintainer", Subjects: repo.check(edit).ListUnratifiedSubjects()},
	}}
	repo.mergeUncheckedChange(files{"README.md": "The base moved."})
	if result := repo.checkWithRequest(ratifiedRequest, edit).assertPasses(); result.Findings[0].RatifiedBy != "maintainer" || len(result.Ratifications) != 1 || result.Ratifications[0].Author != "maintainer" {
		t.Errorf("report = %+v, expected one ratification by maintainer", result.Report)
	}
	repo.checkWithRequest(ratifiedRequest, files{"runs/model/a/run.json": `{"note": "more"}`}).assertBlockedBy(report.EvidenceChanged)
	repo.checkWithRequest(ratifiedRequest, edit, files{"runs/model/a/predictions.csv": formatPredictions(0)}).assertBlockedBy(report.EvidenceChanged)
}

func TestManifests(t *testing.T) {
	sums := func(content string) string { return hashText(content) + "  model.py\n" }
	repo := newModelFixture(t)
	repo.check(newRun("a", 0.25, fmt.Sprintf(`"files": {"predictions.csv": %q}`, hashText("other")))).assertBlockedBy(report.DigestMismatch)
	repo.check(files{"runs/manifest.json": "{}"}).assertBlockedBy(report.DigestMissing)

	// An append-only manifest is verified once, and any other on every change.
	repo.merge(files{"model.py": "1", "runs/SHA256SUMS": sums("1")})
	repo.merge(files{"model.py": "2"})
	if result := repo.merge(files{"SHA256SUMS": sums("2")}); result.Digests != (report.CheckCounts{Checked: 1}) {
		t.Errorf("digest counts = %+v, expected 1 checked", result.Digests)
	}
	repo.check(files{"model.py": "3"}).assertBlockedBy(report.DigestMismatch)
	repo.mergeUncheckedChange(files{"model.py": "3"})
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.DigestMismatch)
	repo.check(files{"model.py": "4"}).assertBlockedBy(report.DigestMismatch)
	repo.mergeUncheckedChange(files{"model.py": removed})
	repo.check(files{"a": "b"}).assertBlockedBy(report.DigestMissing)
}

func TestFloorFilesAreFrozen(t *testing.T) {
	const derivations = "        derivations: {floor_run: floor.json, rules: {error: {key: error, k: 2}}}\n"
	floor := files{"floor.json": `{"error": {"mean": 0.2, "sd": 0.05}}`}
	repo := newRepository(t, files{"labels.csv": labels})
	repo.check(newContractFiles(modelGate+derivations), files{"floor.json": `{"error": {"mean": 0.1, "sd": 0.05}}`}).assertBlockedBy(report.DerivationMismatch)
	repo.merge(newContractFiles(modelGate+derivations), floor)
	repo.check(files{"floor.json": `{"error": {"mean": 0.1, "sd": 0.1}}`}).assertBlockedBy(report.DataFrozen)
	result := repo.check(newRun("a", 0.25)).assertPasses()
	if floor := result.Runs[0].Rules[0].Bounds[0].Floor; result.Derivations != (report.CheckCounts{Checked: 1}) || floor == nil || floor.SD != 0.05 {
		t.Errorf("derivation counts = %+v and floor = %+v, expected 1 checked, with its floor", result.Derivations, floor)
	}
	repo.mergeUncheckedChange(files{"floor.json": `{"error": {"mean": 0.1, "sd": 0.05}}`})
	repo.check(files{"a": "b"}).assertPasses().assertWarnings(report.DerivationMismatch)
}

func TestReportListsGatesAndCountsBaseLocks(t *testing.T) {
	const others = "  prose: {locked: true}\n  draft: {locked: false}\n"
	repo := newModelFixture(t, "attempts: 2", "on_fail: record")
	result := repo.check(newContractFiles(repo.readFile("gates.yaml")+others), newRun("a", 0.25)).assertPasses()
	expected := []report.Gate{
		{Name: "model", Path: "gates.yaml", Line: 2, Status: report.Scored, Attempts: 1, AttemptsAllowed: 2},
		{Name: "prose", Path: "gates.yaml", Line: 16, Status: report.Locked},
		{Name: "draft", Path: "gates.yaml", Line: 17, Status: report.Draft},
	}
	if !slices.Equal(result.Gates, expected) || result.Locks != (report.CheckCounts{Checked: 1}) || result.Uncommitted {
		t.Errorf("gates = %+v, locks = %+v, uncommitted = %v; expected %+v, 1 lock and false", result.Gates, result.Locks, result.Uncommitted, expected)
	}
}

func TestInvalidGateWithoutRunsBlocksEveryChange(t *testing.T) {
	repo := newRepository(t, newContractFiles("gates:\n  g:\n    locked: true\n    runs: ''\n    tables: {candidate: {pth: a.csv}}\n    metrics: {y: {compute: summary, value: y}}\n"))
	repo.check(files{"a.csv": labels}).assertBlockedBy(report.ContractInvalid)
}

// conflictingRepository cannot merge one path, which for unrelated histories is ".".
type conflictingRepository struct {
	*fakeRepository
	path string
}

func (c conflictingRepository) Merge(context.Context, string, string) (string, []string, error) {
	return "", []string{c.path}, nil
}

func TestMergeConflictBlocks(t *testing.T) {
	repo := newModelFixture(t)
	for path, expected := range map[string]string{"a.csv": "resolve the conflict", ".": "common ancestor"} {
		result, err := gatekeeper.Check(t.Context(), conflictingRepository{repo, path}, gatekeeper.Request{Base: repo.main, Head: repo.commit()})
		if err != nil {
			t.Fatal(err)
		}
		checkResult{t, result}.assertBlockedBy(report.MergeConflict).assertMessageContains(expected)
	}
}

func TestCommitPrefixNeedsFourDigits(t *testing.T) {
	repo := newModelFixture(t)
	if result := repo.check(newRun("a", 0.25, formatCommitKey(repo.main[:4]))).assertPasses().assertWarnings(); result.Runs[0].Commit != repo.main {
		t.Errorf("run commit = %q, expected the full SHA of main", result.Runs[0].Commit)
	}
	if result := repo.check(newRun("a", 0.25, formatCommitKey(repo.main[:3]))); result.Runs[0].Commit == repo.main {
		t.Error("three digits named a commit")
	}
}
