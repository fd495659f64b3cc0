package gatekeeper_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func formatLFSPointer(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hashText(content), len(content))
}

func TestDanglingLFSPointerCannotReplaceAFrozenFile(t *testing.T) {
	for name, c := range map[string]struct{ base, change files }{
		"unpinned":        {files{"gates.yaml": modelGate, "labels.csv": labels}, nil},
		"pinned":          {files{"gates.yaml": hiddenGate, "labels.csv": labels}, nil},
		"outside git":     {newContractFiles(hiddenGate), nil},
		"with a new lock": {files{"README.md": ""}, newContractFiles(hiddenGate)},
	} {
		repo := newRepository(t, c.base)
		request := gatekeeper.Request{Base: repo.main, Head: repo.commit(c.change, files{"labels.csv": formatLFSPointer(labels)})}
		if result, err := gatekeeper.Check(t.Context(), emptyLFSRepository{repo}, request); err == nil {
			t.Errorf("%s: Check = %+v, expected an error", name, result)
		}
	}
}

// emptyLFSRepository has no Git LFS object.
type emptyLFSRepository struct{ *fakeRepository }

func (emptyLFSRepository) OpenLFS(context.Context, string, int64) (io.ReadCloser, error) {
	return nil, errInjected
}

func TestWorkflowCannotMoveIntoLFS(t *testing.T) {
	const path, workflow = ".github/workflows/gatekeeper.yml", "name: Gatekeeper\n"
	repo := newModelFixture(t)
	repo.merge(files{path: workflow})
	repo.check(files{path: formatLFSPointer(workflow)}).assertBlockedBy(report.EvidenceChanged)
}

func TestLinksAtOrAboveWatchedPathsAreFindings(t *testing.T) {
	repo := newModelFixture(t, `requires_run: ["model/**/*.py"]`)
	for _, link := range []string{symlink, submodule} {
		for _, path := range []string{"runs", "runs/model", "runs/model/b", "runs/other/x", ".github"} {
			repo.check(files{path: link}).assertBlockedBy(report.DataInvalid)
		}
		repo.check(files{"vendor/library": link}).assertPasses().assertWarnings()
		repo.check(files{"model/core": link}).assertBlockedBy(report.RunMissing)
	}
	repo.mergeUncheckedChange(files{"runs/model/b": symlink, "trials": symlink})
	repo.check(files{"README.md": "Edited."}).assertPasses().assertWarnings(report.DataInvalid)
	repo.check(newContractFiles(repo.readFile("gates.yaml") + formatProbeGate("candidate", "{run}/p.csv", "runs: trials/*/run.json"))).assertBlockedBy(report.DataInvalid)
}

func TestLateTableNeedsRatificationAfterItsPathIsAmended(t *testing.T) {
	const table = "runs/model/a/predictions.csv"
	repo := newStagedFixture(t, modelGate+indentKeys("on_fail: record"))
	request := gatekeeper.Request{Data: newDataDirectory(t, files{table: formatPredictions(0.5)})}
	repo.main = repo.checkWithRequest(request, files{"runs/model/a/run.json": fmt.Sprintf(`{"files": {"predictions.csv": %q}}`, hashText(formatPredictions(0.5)))}).assertPasses().Head
	base := repo.main
	repo.mergeRatifiedChange(files{table: formatPredictions(0.25)})
	repo.checkWithRequest(request, confirmation).assertBlockedBy(report.RunNotAllowed)

	repo.main = base
	rename := amendment{"rename", `{op: replace, path: /tables/candidate/path, value: "{run}/p.csv"}`, "{run}/predictions.csv", "{run}/p.csv"}
	repo.merge(repo.proposeAmendment(rename))
	repo.mergeRatifiedChange(repo.applyAmendment(rename))
	repo.mergeRatifiedChange(files{table: formatPredictions(0.25)}).assertMessageContains("runs/model/a/run.json")
	repo.checkWithRequest(request, confirmation).assertBlockedBy(report.RunNotAllowed)
}

func TestArtifactCannotSatisfyAPinOfARemovedFile(t *testing.T) {
	repo := newRepository(t, files{"gates.yaml": gateWithoutRuns, "labels.csv": labels, "train.csv": "1", "SHA256SUMS": hashText("1") + "  train.csv\n"})
	request := gatekeeper.Request{Artifact: newDataDirectory(t, files{"train.csv": "1", "predictions.csv": formatPredictions(0.25)})}
	repo.checkWithRequest(request).assertPasses()
	repo.checkWithRequest(request, files{"train.csv": removed}).assertBlockedBy(report.DigestMissing)
}

func TestLockedContractInASubdirectoryMustBeListed(t *testing.T) {
	repo := newModelFixture(t)
	nested := files{"models/b/gates.yaml": modelGate}
	repo.check(nested).assertBlockedBy(report.ContractInvalid).assertMessageContains("models/b/gates.yaml")
	repo.check(files{"models/b/gates.yaml": strings.Replace(modelGate, "true", "false", 1)}).assertPasses()
	repo.check(nested, files{settings.Path: `contracts: ["!models/**"]`}).assertPasses()
	listed := files{settings.Path: "contracts: [models/*/gates.yaml]"}
	repo.check(nested, listed).assertBlockedBy(report.ContractInvalid).assertMessageContains("unique name")
	repo.check(files{"models/b/gates.yaml": strings.ReplaceAll(modelGate, "model", "other")}, listed).assertPasses()
}
