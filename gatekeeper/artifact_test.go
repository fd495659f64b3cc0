package gatekeeper_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const baselineStages = `gates:
  develop:
    locked: true
    runs: runs/develop/*/run.json
    on_fail: record
    tables:
      candidate: {path: "{run}/p.csv"}
      main: {path: predictions.csv, at: base}
    metrics:
      error: {compute: rmse, table: candidate, label: y, score: p}
      before: {compute: rmse, table: main, label: y, score: p}
      rise: {compute: formula, expression: error - before}
    rules: {steady: {bounds: {rise: {max: 0}}}}
  confirm:
    locked: true
    after: develop
    runs: runs/confirm/*/run.json
    metrics: {error: {}}
    rules: {fit: {bounds: {error: {max: 0.3}}}}
`

func TestWorseBaselineDoesNotRescueMergedRun(t *testing.T) {
	worse := newDataDirectory(t, files{"predictions.csv": "y,p\n1,0.1\n0,0.9\n"})
	mergeFirstStage := func(runFile string) *fakeRepository {
		repo := newRepository(t, newContractFiles(baselineStages))
		repo.mergeUncheckedChange(files{"runs/develop/1/run.json": runFile, "runs/develop/1/p.csv": uninformativeTable})
		return repo
	}
	mergeFirstStage("{}").checkWithRequest(gatekeeper.Request{BaseArtifact: worse}, confirmingRun).assertBlockedBy(report.RunNotAllowed)
	mergeFirstStage(`{"metrics": {"before": 0.125}}`).checkWithRequest(gatekeeper.Request{BaseData: worse}, confirmingRun).assertBlockedBy(report.RunNotAllowed)
	mergeFirstStage("{}").checkWithRequest(gatekeeper.Request{BaseData: worse}, confirmingRun).assertBlockedBy(report.RunUnproven).assertMessageContains("records no digest of predictions.csv")
}

func TestArtifactCannotMaskReplacedTableOfMergedRun(t *testing.T) {
	const table = "runs/develop/1/scores.csv"
	failing, passing := newTrial("develop/1", 1, 0, 0, "")[table], newTrial("develop/1", 1, 2, 0, "")[table]
	repo := newRepository(t, newContractFiles(stages))
	repo.mergeUncheckedChange(files{"runs/develop/1/run.json": fmt.Sprintf(`{"files": [{"path": "scores.csv", "sha256": "%x"}]}`, sha256.Sum256([]byte(failing)))})
	request := gatekeeper.Request{Data: newDataDirectory(t, files{table: passing}), Artifact: newDataDirectory(t, files{"scores.csv": failing})}
	repo.checkWithRequest(request, newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)).assertBlockedBy(report.RunNotAllowed)
}

func TestFrozenVocabularyMustBeInGit(t *testing.T) {
	const drift = `gates:
  meanings:
    locked: true
    metrics:
      shift: {compute: drift, vectors: "vectors-{year}.npy", items: items.txt, anchor: {year: 1}, by: {year: [2], item: [a]}}
    rules: {stable: {bounds: {shift.distance: {max: 0.1}}}}
`
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2)}\n"
	array := "\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header + "\x01\x02"
	arrays, vocabulary := files{"vectors-1.npy": array, "vectors-2.npy": array}, files{"items.txt": "a\n"}
	repo := newRepository(t, newContractFiles(drift))
	repo.checkWithRequest(gatekeeper.Request{Artifact: newDataDirectory(t, vocabulary)}, arrays).assertBlockedBy(report.DataInvalid)
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, vocabulary)}, arrays).assertBlockedBy(report.DigestMissing)
	repo.mergeUncheckedChange(vocabulary)
	repo.checkWithRequest(gatekeeper.Request{Artifact: newDataDirectory(t, arrays)}, files{"model.py": "new"}).assertPasses()
}

const (
	uninformativeTable = "y,p\n1,0.5\n0,0.5\n"
	accurateTable      = "y,p\n1,0.9\n0,0.1\n"
)

var confirmingRun = files{"runs/confirm/1/run.json": `{"metrics": {"error": 0.1}}`}

func TestMergedRunWithMissingBaselineOpensNoStage(t *testing.T) {
	const poor = "y,p\n1,0.4\n0,0.6\n"
	mergeFirstStage := func(runFile string) *fakeRepository {
		repo := newRepository(t, newContractFiles(baselineStages))
		repo.mergeUncheckedChange(files{"runs/develop/1/run.json": runFile, "runs/develop/1/p.csv": uninformativeTable, "predictions.csv": poor})
		return repo
	}
	artifact, empty := newDataDirectory(t, files{"model.txt": ""}), newDataDirectory(t, nil)
	mergeFirstStage("{}").checkWithRequest(gatekeeper.Request{Artifact: artifact, BaseArtifact: artifact}, confirmingRun).assertBlockedBy(report.RunUnproven)
	mergeFirstStage("{}").checkWithRequest(gatekeeper.Request{Artifact: artifact, BaseData: empty}, confirmingRun).assertBlockedBy(report.RunUnproven)
	mergeFirstStage(`{"metrics": {"before": 0.1}}`).checkWithRequest(gatekeeper.Request{BaseData: empty}, confirmingRun).assertBlockedBy(report.RunNotAllowed)

	mergeFirstStage("{}").checkWithRequest(gatekeeper.Request{Artifact: artifact, BaseData: newDataDirectory(t, files{"predictions.csv": poor})}, confirmingRun).assertBlockedBy(report.RunUnproven)
	mergeFirstStage("{}").check(confirmingRun).assertPasses().assertWarnings()
}

func TestMergedCandidateAtFixedPathCannotBeReplaced(t *testing.T) {
	contract := strings.NewReplacer(`"{run}/p.csv"`, "p.csv", ", at: base", "", "rise: {max: 0}", "error: {max: 0.3}").Replace(baselineStages)
	mergeFirstStage := func(table string) *fakeRepository {
		repo := newRepository(t, files{"gates.yaml": contract, "predictions.csv": uninformativeTable})
		repo.mergeUncheckedChange(files{"runs/develop/1/run.json": fmt.Sprintf(`{"path": "p.csv", "sha256": %q}`, hashText(table))})
		return repo
	}
	request := gatekeeper.Request{Data: newDataDirectory(t, files{"p.csv": accurateTable})}
	mergeFirstStage(uninformativeTable).checkWithRequest(request, confirmingRun).assertBlockedBy(report.RunNotAllowed)
	mergeFirstStage(accurateTable).checkWithRequest(request, confirmingRun).assertPasses().assertWarnings()
}

func TestArtifactCannotSatisfyPinOnDataDirectory(t *testing.T) {
	const table = "runs/develop/1/scores.csv"
	pinned, evaluated := newTrial("develop/1", 1, 0, 0, "")[table], newTrial("develop/1", 1, 2, 0, "")[table]
	request := gatekeeper.Request{Data: newDataDirectory(t, files{table: evaluated}), Artifact: newDataDirectory(t, files{"scores.csv": pinned})}
	formatPin := func(content string) files {
		return files{"runs/develop/1/run.json": fmt.Sprintf(`{"path": "scores.csv", "sha256": %q}`, hashText(content))}
	}
	repo := newRepository(t, newContractFiles(stages))
	repo.checkWithRequest(request, formatPin(pinned)).assertBlockedBy(report.DigestMismatch)
	repo.checkWithRequest(request, formatPin(evaluated)).assertPasses()
}

func TestRepeatedFailureIsDetectedWithAnyBaseline(t *testing.T) {
	strict := strings.Replace(baselineStages, "{max: 0}", "{max: 0.3}", 1)
	base := files{"predictions.csv": accurateTable}
	for name, c := range map[string]struct {
		first, withRun, laterFiles files
		request                    gatekeeper.Request
	}{
		"an artifact":                {request: gatekeeper.Request{BaseArtifact: newDataDirectory(t, base)}},
		"an artifact, then a commit": {withRun: files{"predictions.csv": uninformativeTable}, laterFiles: base, request: gatekeeper.Request{Artifact: newDataDirectory(t, nil)}},
		"a table that has changed":   {first: files{"predictions.csv": "y,p\n1,1\n0,0\n"}, laterFiles: base},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepository(t, c.first)
			repo.mergeUncheckedChange(newContractFiles(strict))
			repo.mergeUncheckedChange(files{"runs/develop/1/run.json": "{}", "runs/develop/1/p.csv": uninformativeTable}, c.withRun)
			repo.mergeUncheckedChange(newContractFiles(strings.Replace(strict, "{max: 0.3}", "{max: 0.5}", 1)), c.laterFiles)
			repeatRun := func(table string) checkResult {
				return repo.checkWithRequest(c.request, files{"runs/develop/2/run.json": "{" + formatCommitKey(repo.main) + "}", "runs/develop/2/p.csv": table})
			}
			repeatRun(strings.ReplaceAll(uninformativeTable, "0.5", "0.50")).assertBlockedBy(report.RunUnproven).assertMessageContains("repeats the candidate")
			repeatRun("y,p\n1,0.6\n0,0.5\n").assertPasses()
		})
	}
}
