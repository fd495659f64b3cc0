package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

var labelParts = files{"labels/a.csv": "id,y\n1,0\n", "labels/b.csv": "id,y\n2,1\n"}

// formatPartsGate returns modelGate with other paths for its two tables.
func formatPartsGate(realPath, candidatePath string) string {
	return strings.NewReplacer("labels.csv", realPath, "{run}/predictions.csv", candidatePath).Replace(modelGate)
}

func newPartsRun(name string, residual float64) files {
	directory := "runs/model/" + name
	return files{directory + "/run.json": "{}", directory + "/out/.a.crc": "",
		directory + "/out/a.csv": fmt.Sprintf("id,p\n1,%g\n", residual), directory + "/out/b.csv": fmt.Sprintf("id,p\n2,%g\n", 1-residual)}
}

func computeSetDigest(t *testing.T, content files, path string) string {
	digest, err := sourcetest.NewSnapshot(content).Digest(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return digest.SHA256
}

func forEachSetSyntax(t *testing.T, test func(t *testing.T, contract string)) {
	t.Run("directory", func(t *testing.T) { test(t, formatPartsGate("labels", "{run}/out")) })
	t.Run("pattern", func(t *testing.T) { test(t, formatPartsGate(`"labels/{part}.csv"`, "{run}/out/*.csv")) })
}

func TestFrozenSetCannotGainLoseOrChangeAFile(t *testing.T) {
	forEachSetSyntax(t, func(t *testing.T, contract string) {
		repo := newRepository(t, labelParts)
		repo.merge(newContractFiles(contract))
		for path, content := range (files{"labels/c.csv": "id,y\n3,1\n", "labels/a.csv": removed, "labels/b.csv": "id,y\n2,0\n"}) {
			if result := repo.check(files{path: content}).assertBlockedBy(report.DataFrozen); result.Findings[0].Path != path {
				t.Errorf("the finding is at %s, expected %s", result.Findings[0].Path, path)
			}
		}
		repo.check(files{"labels/a.csv": removed, "labels/c.csv": labelParts["labels/a.csv"]}).assertBlockedBy(report.DataFrozen)
		repo.check(files{"labels.txt": "", "labels/.keep": ""}).assertPasses()
	})
}

func TestMergedRunsFilesAreAppendOnlyAndLandAlike(t *testing.T) {
	forEachSetSyntax(t, func(t *testing.T, contract string) {
		repo := newStagedFixture(t, contract+indentKeys("on_fail: record", "attempts: 2"), labelParts)
		repo.check(joinFiles(newPartsRun("a", 0.25), files{"runs/model/a/run.json": removed})).assertBlockedBy(report.RunMissing)
		head := repo.commitEach(newPartsRun("a", 0.375), newPartsRun("a", 0.25))
		repo.checkCommit(gatekeeper.Request{}, head).assertBlockedBy(report.HistoryAmbiguous)

		head = repo.commitEach(joinFiles(newPartsRun("a", 0.25), files{"runs/model/a/out/b.csv": removed}), newPartsRun("a", 0.25))
		repo.checkCommit(gatekeeper.Request{}, head).assertPasses()
		repo.forEachMergeMethod(head, func(string) { repo.check(confirmation).assertPasses() })

		repo.merge(newPartsRun("a", 0.25))
		for path, content := range (files{"runs/model/a/out/c.csv": "id,p\n", "runs/model/a/out/a.csv": removed, "runs/model/a/out/b.csv": "id,p\n2,1\n"}) {
			repo.check(files{path: content}).assertBlockedBy(report.EvidenceChanged)
		}
		if result := repo.mergeRatifiedChange(removeFiles(newPartsRun("a", 0)), newPartsRun("b", 0.25)); len(result.Runs) != 0 {
			t.Errorf("a moved run is evaluated again: %+v", result.Runs)
		}
		repo.check(confirmation).assertPasses()
	})
}

func TestMergedFailureKeepsTheFilesThatItHad(t *testing.T) {
	forEachSetSyntax(t, func(t *testing.T, contract string) {
		repo := newStagedFixture(t, contract+indentKeys("on_fail: record"), labelParts)
		repo.merge(newPartsRun("a", 0.375))
		repo.mergeRatifiedChange(newPartsRun("a", 0.25))
		repo.check(confirmation).assertBlockedBy(report.RunNotAllowed)
	})
}

func TestRunFilePinsAWholeSet(t *testing.T) {
	repo := newRepository(t, joinFiles(labelParts, newContractFiles(formatPartsGate("labels", "{run}/out/*.csv"))))
	const pattern = "runs/model/a/out/*.csv"
	pin := files{"runs/model/a/run.json": fmt.Sprintf(`{"inputs_sha256": {%q: %q}}`, pattern, computeSetDigest(t, newPartsRun("a", 0.25), pattern))}
	repo.check(newPartsRun("a", 0.25), pin).assertPasses()
	repo.check(newPartsRun("a", 0.125), pin).assertBlockedBy(report.DigestMismatch)
}

func TestBaselineSetChangesOnlyToAnEvaluatedCandidate(t *testing.T) {
	repo := newRepository(t, files{"gates.yaml": strings.ReplaceAll(baselineGate, "predictions.csv", `"out/*.csv"`), "labels.csv": labels, "out/a.csv": formatPredictions(0.125)})
	runFile := files{"runs/model/a/run.json": "{}"}
	repo.check(runFile, files{"out/a.csv": "id,p\n1,0\n", "out/b.csv": "id,p\n2,1\n"}).assertPasses()
	repo.check(runFile, files{"out/a.csv": "id,p\n1,1\n", "out/b.csv": "id,p\n2,0\n"}).assertBlockedBy(report.GateFailed)
	repo.check(files{"out/a.csv": removed}).assertBlockedBy(report.EvidenceChanged)
	repo.check(files{"out/b.csv": "id,p\n"}).assertBlockedBy(report.RunMissing)
}

func TestFrozenSetHasOneOrigin(t *testing.T) {
	pinned := formatPartsGate(fmt.Sprintf(`"labels/*.csv", sha256: %q`, computeSetDigest(t, labelParts, "labels")), "{run}/out")
	repo, run, extra := newRepository(t, newContractFiles(pinned)), newPartsRun("a", 0.25), files{"labels/c.csv": "id,y\n3,1\n"}
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, labelParts), Artifact: newDataDirectory(t, extra)}, run).assertPasses()
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, joinFiles(labelParts, extra))}, run).assertBlockedBy(report.DigestMismatch)
	repo.checkWithRequest(gatekeeper.Request{Artifact: newDataDirectory(t, labelParts)}, run).assertBlockedBy(report.DataInvalid)
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, labelParts)}, extra).assertBlockedBy(report.DataFrozen)
}

func TestRunDirectoryIsNeverAPattern(t *testing.T) {
	repo := newModelFixture(t)
	repo.merge(newRun("a", 0.25))
	request := newRestrictedRequest(t, files{"runs/model/secret/predictions.csv": formatPredictions(0.125)})
	for _, name := range []string{"*", "{x}"} {
		repo.checkWithRequest(request, files{"runs/model/" + name + "/run.json": "{}"}).assertBlockedBy(report.DataInvalid)
	}
	repo.merge(newRun("*", 0.125))
	repo.check(newRun("b", 0.0625)).assertPasses()
}

func TestUnratifiedPatternRevealsNoFileName(t *testing.T) {
	repo, request := newModelFixture(t), newRestrictedRequest(t, files{"secret.csv": labels})
	for _, pattern := range []string{"s*.csv", "x*.csv"} {
		repo.checkWithRequest(request, newContractFiles(modelGate+formatProbeGate("candidate", pattern))).assertBlockedBy(report.DataRestricted)
	}
}

func TestSetDoesNotDiscloseAHiddenFile(t *testing.T) {
	hidden := strings.Replace(hiddenGate, "labels.csv", "private/labels.csv", 1)
	data := files{"private/labels.csv": labels}
	disclosing := strings.Replace(formatProbeGate("real", "private/*.csv"), `"}}`, fmt.Sprintf(`", disclose: values, sha256: %q}}`, computeSetDigest(t, data, "private")), 1)
	f := newHoldoutFixture(t, newContractFiles(hidden+disclosing), data)
	if result := f.checkWithRequest(f.request, files{"README.md": ""}); len(result.Runs) != 1 || result.Runs[0].Query == nil || len(result.Runs[0].Values) > 0 {
		t.Errorf("runs = %+v, expected one without values", result.Runs)
	}

	f = newHoldoutFixture(t, newContractFiles(hidden+formatProbeGate("candidate", "{run}/*.csv", `runs: "*/probe.json"`)), data)
	if result := f.checkWithRequest(f.request, files{"private/probe.json": "{}"}).assertBlockedBy(report.DataInvalid); len(result.Runs[0].Values) > 0 {
		t.Errorf("values = %+v, expected none", result.Runs[0].Values)
	}
}

func TestCandidateSetMayNotIncludeAFrozenFile(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	repo.check(newContractFiles(formatPartsGate("labels.csv", "*.csv"))).assertBlockedBy(report.ContractInvalid)
}
