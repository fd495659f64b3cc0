package gatekeeper_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestAttemptsSurviveRunsGlobChange(t *testing.T) {
	repo := newModelFixture(t, "on_fail: record", "attempts: 1")
	repo.merge(newRun("a", 0.375))
	move := amendment{"move", "{op: replace, path: /runs, value: trials/*/run.json}", "runs/model/*", "trials/*"}
	repo.merge(repo.proposeAmendment(move))
	repo.mergeRatifiedChange(repo.applyAmendment(move))
	second := files{"trials/b/run.json": "{" + formatCommitKey(repo.main) + "}", "trials/b/predictions.csv": formatPredictions(0.25)}
	repo.check(second).assertBlockedBy(report.RunNotAllowed).assertMessageContains("attempt 2")
}

func TestGateThatReturnsToAnEarlierDefinitionRetainsHistory(t *testing.T) {
	repo := newModelFixture(t, "on_fail: record")
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
	strict := repo.merge(repo.applyAmendment(newBoundAmendment(0.3, 0.2))).Head
	repo.mergeUncheckedChange(repo.editContract("{max: 0.2}", "{max: 0.3}"))
	repo.check(newRun("a", 0.25, formatCommitKey(strict))).assertBlockedBy(report.RunSelfRescue)
}

func measureHeapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestContractHistoryUsesBoundedMemory(t *testing.T) {
	const edits = 100
	repo := newModelFixture(t)
	text := repo.readFile("gates.yaml") + "notes:\n" + strings.Repeat("  - {id: note, text: "+strings.Repeat("word ", 100)+"}\n", 200)
	var requests []gatekeeper.Request
	for edit := range edits {
		base := repo.main
		text += fmt.Sprintf("rule_%d: {locked: true}\n", edit)
		repo.mergeUncheckedChange(newContractFiles(text))
		requests = append(requests, gatekeeper.Request{Base: base, Head: repo.main})
	}
	requests = append(requests, gatekeeper.Request{Base: repo.main, Head: repo.commit(newRun("a", 0.25))})

	checker, before := gatekeeper.NewChecker(repo), measureHeapBytes()
	for _, request := range requests {
		if result, err := checker.Check(t.Context(), request); err != nil || result.Verdict != report.Pass {
			t.Fatalf("Check = %+v, %v; expected a pass", result, err)
		}
	}
	if retainedBytes := measureHeapBytes() - before; retainedBytes > edits*len(text)/4 {
		t.Errorf("%d bytes are retained for %d texts of %d bytes", retainedBytes, edits, len(text))
	}
	runtime.KeepAlive(checker)
}

func TestExcludedContractIsNotRead(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + hashText("absent") + "\nsize 6\n"
	repo := newRepository(t, files{
		settings.Path: "contracts: [own.yaml, '!gates.yaml']\n", "own.yaml": modelGate, "gates.yaml": pointer, "labels.csv": labels,
	})
	repo.check(files{"README.md": "A study.\n"}).assertPasses()
}
