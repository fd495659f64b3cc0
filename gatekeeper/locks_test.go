package gatekeeper_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func formatPinnedLock(content string) files {
	return newContractFiles(fmt.Sprintf("fraction: 0.2\ngates:\n  g:\n    thresholds:\n      locked: true\n      pins:\n        data/a.json: {sha256: %s}\n    rule: strict\n", hashText(content)))
}

func TestPinsInsideALockAreVerified(t *testing.T) {
	repo := newRepository(t, files{"data/a.json": "1"})
	repo.check(formatPinnedLock("2")).assertBlockedBy(report.DigestMismatch)
	repo.merge(formatPinnedLock("1"))
	repo.check(files{"data/a.json": "2"}).assertBlockedBy(report.DigestMismatch)
	repo.check(files{"data/a.json": removed}).assertBlockedBy(report.DigestMismatch)
	repo.check(files{"data/b.json": "2"}).assertPasses().assertWarnings()

	repo.mergeUncheckedChange(files{"data/a.json": "2"})
	repo.check(files{"data/b.json": "2"}).assertPasses().assertWarnings(report.DigestMismatch)
	repo.mergeUncheckedChange(files{"data/a.json": removed})
	repo.check(files{"data/b.json": "2"}).assertPasses().assertWarnings(report.DigestMissing)
	repo.check(files{"data/a.json": "2"}).assertBlockedBy(report.DigestMismatch)
}

func TestChangeOutsideLocksIsANoticeWithItsDiff(t *testing.T) {
	repo := newRepository(t, files{"data/a.json": "1"})
	repo.merge(formatPinnedLock("1"))
	findNotice := func(result checkResult) int {
		return slices.IndexFunc(result.Findings, func(f report.Finding) bool { return f.Code == report.ContractUnlockedChanged })
	}
	result := repo.check(repo.editContract("rule: strict", "rule: lenient")).assertPasses()
	if i := findNotice(result); i < 0 || result.Findings[i].Line != 8 || strings.TrimSpace(result.Findings[i].Before) != "rule: strict" {
		t.Errorf("Findings = %+v, expected the diff of line 8", result.Findings)
	}
	repo = newModelFixture(t)
	if result := repo.check(repo.proposeAmendment(newBoundAmendment(0.3, 0.2))); findNotice(result) >= 0 {
		t.Errorf("Findings = %+v, expected no notice for a proposal", result.Findings)
	}
}

func TestRequiredLineageBlocks(t *testing.T) {
	repo := newModelFixture(t, "lineage: required", `requires_run: ["model/**"]`)
	repo.check(newRun("a", 0.25)).assertBlockedBy(report.RunLineage)
	repo.check(newRun("a", 0.25, formatCommitKey(strings.Repeat("a", 40)))).assertBlockedBy(report.RunLineage)
	repo.check(newRun("a", 0.25, formatCommitKey(repo.main)), files{"model/a.py": ""}).assertBlockedBy(report.RunLineage)
	repo.check(newRun("a", 0.25, formatCommitKey(repo.main))).assertPasses()
}
