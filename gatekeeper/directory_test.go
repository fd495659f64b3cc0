package gatekeeper_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func prefixPaths(directory string, content files) files {
	moved := files{}
	for path, text := range content {
		moved[directory+"/"+path] = text
	}
	return moved
}

func TestNestedContractIsEnforcedInItsDirectory(t *testing.T) {
	for _, contract := range []string{"working_directory: a\n" + modelGate, "working_directory: b\n" + modelGate + indentKeys("working_directory: a")} {
		repo := newRepository(t, files{"README.md": "A monorepo.", "labels.csv": "id,y\n1,0.5\n2,0.5\n"})
		lock := prefixPaths("a", files{"gates.yaml": contract + indentKeys("requires_run: [src/**]", "attempts: 1", "on_fail: record"), "labels.csv": labels})
		repo.check(lock).assertBlockedBy(report.ContractInvalid)
		repo.merge(lock, files{".github/gatekeeper.yaml": "contracts: ['*/gates.yaml']\n"})
		repo.check(files{"a/labels.csv": labels + "3,1\n"}).assertBlockedBy(report.DataFrozen)
		repo.check(files{"a/src/train.py": "1"}).assertBlockedBy(report.RunMissing)
		repo.check(files{"src/train.py": "1", "labels.csv": labels}).assertPasses()
		repo.merge(prefixPaths("a", newRun("first", 0.5))).assertWarnings(report.GateFailed, report.RunLineage)
		repo.check(prefixPaths("a", newRun("second", 0.25))).assertBlockedBy(report.RunNotAllowed)
	}
}

func TestWorkingDirectoryChangesOnlyByAmendment(t *testing.T) {
	tables := files{"labels.csv": labels, "a/labels.csv": labels, "b/labels.csv": labels}
	repo := newRepository(t, tables)
	repo.merge(newContractFiles(modelGate))
	repo.check(newContractFiles("working_directory: a\n" + modelGate)).assertBlockedBy(report.LockChanged)

	repo = newRepository(t, tables)
	repo.merge(newContractFiles("directory: &d a\nworking_directory: *d\n" + modelGate))
	repo.check(repo.editContract("&d a", "&d b")).assertBlockedBy(report.LockChanged)
	repo.check(repo.editContract("working_directory: *d\n", "")).assertBlockedBy(report.LockChanged)
	repo.check(repo.editContract("*d", "a # the model's directory")).assertPasses()

	move := amendment{"move", "{op: replace, path: /working_directory, value: b}", "*d", "b"}
	repo.merge(repo.proposeAmendment(move))
	repo.check(repo.applyAmendment(move)).assertBlockedBy(report.AmendmentUnratified)
	inGate := move
	inGate.from, inGate.to = "    runs:", "    working_directory: b\n    runs:"
	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, repo.applyAmendment(inGate)).assertPasses()
	repo.mergeRatifiedChange(repo.applyAmendment(move))
	repo.check(prefixPaths("b", newRun("first", 0.5))).assertBlockedBy(report.GateFailed)
}

func TestInvalidGateBlocksARunInItsDirectory(t *testing.T) {
	repo := newRepository(t, files{"a/labels.csv": labels, "gates.yaml": "working_directory: a\n" + strings.Replace(modelGate, "rmse", "unknown", 1)})
	repo.check(files{"README.md": "Edited."}).assertPasses()
	repo.check(prefixPaths("a", newRun("first", 0.5))).assertBlockedBy(report.ContractInvalid)
}

func TestFloorFileStartsAtTheWorkingDirectory(t *testing.T) {
	const unscored = "gates:\n  fit:\n    thresholds:\n      locked: true\n      error_max: 0.3\n      derivations: {floor_run: floor.json, rules: {error_max: {key: error, k: 2}}}\n"
	const floor = `{"error": {"mean": 0.1, "sd": 0.1}}`
	scored := modelGate + "        derivations: {floor_run: floor.json, rules: {error: {key: error, k: 2}}}\n"
	for _, contract := range []string{scored, unscored} {
		repo := newRepository(t, files{"a/labels.csv": labels, "a/floor.json": floor})
		if result := repo.merge(newContractFiles("working_directory: a\n" + contract)); result.Derivations != (report.CheckCounts{Checked: 1}) {
			t.Errorf("derivations = %+v, expected one that is verified", result.Derivations)
		}
		repo.check(files{"a/floor.json": floor + "\n"}).assertBlockedBy(report.DataFrozen)
		repo.check(repo.editContract("directory: a", "directory: b"), files{"b/floor.json": floor, "b/labels.csv": labels}).assertBlockedBy(report.LockChanged)
	}
}
