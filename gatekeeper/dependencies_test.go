package gatekeeper_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

func TestBaseChangeAffectsVerdictOnlyThroughDependencies(t *testing.T) {
	t.Parallel()
	repo := newModelFixture(t, "requires_run: [src/**]", "registered: $.specification")
	repo.mergeUncheckedChange(files{"model.py": "1", "data/SHA256SUMS": hashText("1") + "  train.csv\n", "data/train.csv": "1", "plan.md": ""})
	oldTip := repo.main
	head := repo.commit(newRun("a", 0.1, fmt.Sprintf(`"sources": {"model.py": %q}`, hashText("1")), `"specification": "plan.md"`), files{"notes.md": "Edited.\n"})
	request := gatekeeper.Request{Base: oldTip, Head: head}
	checkReport, err := gatekeeper.Check(t.Context(), repo, request)
	if err != nil {
		t.Fatal(err)
	}
	if listedDependencies, err := gatekeeper.ListDependencies(t.Context(), repo, request); err != nil || !reflect.DeepEqual(listedDependencies, checkReport.Dependencies) {
		t.Errorf("ListDependencies returned %+v, %v; Check returned %+v", listedDependencies, err, checkReport.Dependencies)
	}
	assertAffected := func(name, oldTip, newTip string, expected bool) {
		t.Helper()
		if got, err := gatekeeper.IsAffected(t.Context(), repo, checkReport.Dependencies, oldTip, newTip); got != expected || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
	for path, expected := range map[string]bool{
		"README.md": false, "data/other.csv": false, "runs/notes.txt": false,
		"gates.yaml": true, "nested/gates.yaml": true, gatekeeper.SettingsPath: true, "labels.csv": true, "runs/model/b/run.json": true,
		"model.py": true, "runs/model/a/model.py": true, "data/train.csv": true, "other/SHA256SUMS": true, "src/features.py": true, "plan.md": true, "notes.md": true,
	} {
		assertAffected(path, oldTip, repo.commit(files{path: "changed"}), expected)
	}
	otherRun := newRun("b", 0.1)
	assertAffected("a run that is added and removed", oldTip, repo.createChildCommit(repo.commit(otherRun), removeFiles(otherRun)), true)
	assertAffected("a force-push", repo.commit(files{"README.md": "1"}), repo.commit(files{"README.md": "2"}), true)
}
