package gatekeeper_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestAttemptsAreNeverReset(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	repo.mergeUncheckedChange(newRun("pilot", 0.5))
	repo.merge(newContractFiles(modelGate + indentKeys("on_fail: record", "attempts: 2")))
	repo.check(newRun("a", 0.375), newRun("b", 0.4375), newRun("c", 0.25)).assertBlockedBy(report.RunNotAllowed)
	repo.merge(newRun("a", 0.375))
	repo.mergeRatifiedChange(removeFiles(newRun("a", 0)))
	if result := repo.merge(newRun("b", 0.4375)); result.Runs[0].Attempt != 2 || result.Gates[0].Attempts != 2 || result.Gates[0].AttemptsAllowed != 2 {
		t.Errorf("report = %+v, expected attempt 2", result.Report)
	}
	ratifiedRequest := gatekeeper.Request{AssumeRatified: true}
	repo.checkWithRequest(ratifiedRequest, newRun("c", 0.25)).assertBlockedBy(report.RunNotAllowed).assertMessageContains("attempt 3")
	repo.checkWithRequest(ratifiedRequest, removeFiles(newRun("b", 0)), newRun("c", 0.25)).assertBlockedBy(report.RunNotAllowed)
	repo.checkWithRequest(ratifiedRequest, newRun("c", 0.25, `"supersedes": "runs/model/pilot/run.json"`)).assertBlockedBy(report.RunNotAllowed).assertMessageContains("`supersedes`")

	correction := newRun("c", 0.25, `"supersedes": "runs/model/b/run.json"`)
	ratifiedRequest = gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: repo.check(correction).assertBlockedBy(report.RunUnproven).ListUnratifiedSubjects()}}}
	repo.checkWithRequest(ratifiedRequest, correction, files{"runs/model/c/predictions.csv": formatPredictions(0.125)}).assertBlockedBy(report.RunUnproven)
	if result := repo.mergeRatifiedChange(correction); result.Runs[0].Attempt != 2 || result.Runs[0].Supersedes != "runs/model/b/run.json" {
		t.Errorf("run = %+v, expected attempt 2 superseding run b", result.Runs[0])
	}
	if result := repo.mergeRatifiedChange(newRun("d", 0.125, `"supersedes": "runs/model/c"`)); result.Gates[0].Attempts != 2 {
		t.Errorf("gate = %+v, expected 2 attempts", result.Gates[0])
	}
}

func TestSourceChangesNeedARun(t *testing.T) {
	repo := newModelFixture(t, "requires_run: [model/**]")
	old := repo.main
	origin := files{"model/fit.py": "2"}
	repo.check(origin).assertBlockedBy(report.RunMissing)
	repo.check(origin, newRun("a", 0.25, formatCommitKey(old))).assertPasses().assertWarnings(report.RunLineage).assertMessageContains("model/fit.py")
	repo.check(origin, newRun("a", 0.25)).assertPasses().assertWarnings(report.RunLineage)
	repo.check(origin, newRun("a", 0.25, formatCommitKey("abcdef0"))).assertPasses().assertWarnings(report.RunLineage).assertMessageContains("not in this repository")
	repo.check(origin, newRun("a", 0.25, formatCommitKey(repo.commit(origin)))).assertPasses().assertWarnings(report.RunLineage).assertMessageContains("squash")
	if result := repo.check(newRun("a", 0.25, formatCommitKey(old[:8]))).assertPasses().assertWarnings(); result.Runs[0].Commit != old {
		t.Errorf("run commit = %s, expected %s", result.Runs[0].Commit, old)
	}
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
	repo.check(origin, repo.applyAmendment(newBoundAmendment(0.3, 0.2))).assertBlockedBy(report.RunMissing)
}

func TestRunRequiresMergedRegistration(t *testing.T) {
	repo := newModelFixture(t, "registered: $.plan")
	registered := newRun("a", 0.25, `"plan": "plans/a.md"`)
	repo.check(newRun("a", 0.25)).assertBlockedBy(report.RunNotAllowed)
	repo.check(registered).assertBlockedBy(report.RunNotAllowed)
	repo.check(registered, files{"plans/a.md": "1"}).assertBlockedBy(report.RunNotAllowed)
	repo.merge(files{"plans/a.md": "1"})
	repo.check(registered, files{"plans/a.md": "2"}).assertBlockedBy(report.RunNotAllowed)
	repo.merge(files{"plans/a.md": "2"})
	repo.merge(registered)
	repo.check(files{"plans/a.md": "3"}).assertBlockedBy(report.EvidenceChanged)
}

const stages = `gates:
  develop:
    locked: true
    runs: runs/develop/*/run.json
    on_fail: record
    tables: {candidate: {path: "{run}/scores.csv"}}
    metrics:
      gain: {compute: paired_difference, value: score, arm: arm, treatment: [a, b], control: old, pair: {seed: 1..2}}
    rules:
      pick:
        select: {among: treatment, maximize: gain.mean}
        bounds: {gain.mean: {min: 1}}
  confirm:
    locked: true
    runs: runs/confirm/*/run.json
    after: develop
    tables: {candidate: {path: "{run}/scores.csv"}}
    metrics:
      gain: {compute: paired_difference, value: score, arm: arm, treatment: selected, control: old, pair: {seed: 3..4}}
    rules:
      holds:
        bounds: {gain.mean: {min: 1}}
`

func newTrial(directory string, firstSeed, gainA, gainB int, runFile string) files {
	scores := "arm,seed,score\n"
	for _, seed := range []int{firstSeed, firstSeed + 1} {
		scores += fmt.Sprintf("old,%d,0\na,%[1]d,%d\nb,%[1]d,%[3]d\n", seed, gainA, gainB)
	}
	return files{"runs/" + directory + "/run.json": runFile, "runs/" + directory + "/scores.csv": scores}
}

func TestStageConfirmsFirstSelection(t *testing.T) {
	const selectsA, selectsB = `{"selected": "a"}`, `{"selected": "b"}`
	repo := newRepository(t, nil)
	repo.check(newContractFiles(strings.Replace(stages, "after: develop", "after: devlop", 1))).assertBlockedBy(report.ContractInvalid)
	repo.check(newContractFiles(strings.Replace(stages, "on_fail: record", "after: confirm", 1))).assertBlockedBy(report.ContractInvalid)
	repo.merge(newContractFiles(stages))
	repo.check(newTrial("develop/1", 1, 2, 0, "{}"), newTrial("confirm/1", 3, 2, 0, selectsA)).assertBlockedBy(report.RunNotAllowed)
	repo.merge(newTrial("develop/0", 1, 0, 0, "{}"))
	repo.check(newTrial("confirm/1", 3, 2, 0, selectsA)).assertBlockedBy(report.RunNotAllowed)
	repo.merge(newTrial("develop/2", 1, 3, 2, "{}"))
	repo.merge(newTrial("develop/1", 1, 2, 3, "{}"))
	repo.mergeRatifiedChange(newTrial("develop/2", 1, 2, 4, "{}"))

	repo.check(newTrial("confirm/1", 3, 2, 0, selectsA)).assertPasses()
	repo.check(newTrial("confirm/1", 3, 0, 2, selectsA)).assertBlockedBy(report.GateFailed)
	repo.check(newTrial("confirm/1", 3, 2, 0, "{}")).assertBlockedBy(report.RunNotAllowed)
	if result := repo.check(newTrial("confirm/1", 3, 2, 2, selectsB)); !slices.Contains(result.listCodes(func(report.Finding) bool { return true }), report.RunNotAllowed) {
		t.Errorf("another arm was confirmed: %+v", result.Findings)
	}
	repo.mergeRatifiedChange(newTrial("develop/3", 1, 2, 5, `{"supersedes": "runs/develop/2/run.json"}`))
	repo.check(newTrial("confirm/1", 3, 0, 2, selectsB)).assertPasses()
}

func TestStageRejectsReusedPairs(t *testing.T) {
	repo := newRepository(t, newContractFiles(strings.Replace(stages, "3..4", "2..3", 1)))
	repo.merge(newTrial("develop/1", 1, 2, 0, "{}"))
	repo.check(newTrial("confirm/1", 2, 2, 0, `{"selected": "a"}`)).assertBlockedBy(report.RunNotAllowed).assertMessageContains("reuses")
}

func TestMissingDataDoesNotChangeSelection(t *testing.T) {
	repo := newRepository(t, newContractFiles(stages))
	first := newTrial("develop/1", 1, 3, 2, "{}")
	repo.mergeUncheckedChange(files{"runs/develop/1/run.json": "{}"})
	repo.mergeUncheckedChange(newTrial("develop/2", 1, 2, 3, "{}"))
	repo.check(newTrial("confirm/1", 3, 2, 2, `{"selected": "b"}`)).assertBlockedBy(report.RunNotAllowed)
	repo.checkWithRequest(gatekeeper.Request{Data: newDataDirectory(t, first)}, newTrial("confirm/1", 3, 2, 2, `{"selected": "a"}`)).assertBlockedBy(report.RunUnproven)
}

func TestRerunSeeds(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": strings.Replace(modelGate, "predictions.csv", "p-{seed}.csv", 1) + indentKeys("seeds: 0..1")})
	repo.check(files{"runs/model/a/run.json": "{}", "runs/model/a/p-0.csv": formatPredictions(0.125)}).assertBlockedBy(report.DataInvalid)
	repo.merge(files{"runs/model/a/run.json": "{}", "runs/model/a/p-0.csv": formatPredictions(0.125), "runs/model/a/p-1.csv": formatPredictions(0.25)})
	request := gatekeeper.Request{Base: repo.main, Head: repo.commit(files{"runs/model/a/p-5.csv": formatPredictions(0.75)})}
	result, err := gatekeeper.RerunSeeds(t.Context(), repo, request, []int{1, 5, 6}, "runs/model/a/run.json")
	if err != nil {
		t.Fatal(err)
	}
	listed, extra, missing := result.Seeds[0], result.Seeds[1], result.Seeds[2]
	if result.Report.Verdict != report.Pass ||
		listed.Diagnostic || listed.Values[0].Recomputed != 0.25 || listed.PreviousValues[0].Recomputed != 0.25 ||
		!extra.Diagnostic || extra.Values[0].Recomputed != 0.75 || extra.Rules[0].Verdict != report.Passed ||
		!slices.Equal(missing.MissingFiles, []string{"runs/model/a/p-6.csv"}) {
		t.Errorf("re-run = %+v, expected seed 6 to have one missing file", result)
	}
	for _, runFile := range []string{"", "runs/model/b/run.json"} {
		_, err := gatekeeper.RerunSeeds(t.Context(), repo, request, []int{1}, runFile)
		if _, rejected := errors.AsType[*input.RequestError](err); !rejected {
			t.Errorf("RerunSeeds(%q) error = %v, expected a RequestError", runFile, err)
		}
	}
}

func TestParseRerun(t *testing.T) {
	seeds, runFile, err := gatekeeper.ParseRerunArguments(strings.Fields("7, 2..4,3 `./runs/a b/run.json`"))
	if err != nil || !slices.Equal(seeds, []int{2, 3, 4, 7}) || runFile != "runs/a b/run.json" {
		t.Errorf("ParseRerunArguments = %v, %q, %v; expected [2 3 4 7] and the run file", seeds, runFile, err)
	}
	for _, arguments := range []string{"", "x", "-1", "1.5", "4..2", "0..200", "4294967296", "1 ../run.json"} {
		if _, _, err := gatekeeper.ParseRerunArguments(strings.Fields(arguments)); err == nil {
			t.Errorf("ParseRerunArguments accepted %q, expected an error", arguments)
		}
	}
}
