package gatekeeper_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// confirmGate is a second stage for modelGate. Its runs report their own value.
const confirmGate = `  confirm:
    locked: true
    runs: runs/confirm/*/run.json
    after: model
    seeds: [1]
    metrics: {error: {}}
    rules: {holds: {bounds: {error: {max: 1}}}}
`

var confirmation = files{"runs/confirm/a/run.json": `{"metrics": {"error": {"1": 0.5}}}`}

// newStagedFixture returns a repository with confirmGate and the gate in contract, which is last, so that it can be amended.
func newStagedFixture(t *testing.T, contract string, initial ...files) *fakeRepository {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": strings.Replace(contract, "gates:\n", "gates:\n"+confirmGate, 1)})
	repo.mergeUncheckedChange(initial...)
	return repo
}

// commitEach makes one commit for each of changes, starting at main, and returns the last.
func (repo *fakeRepository) commitEach(changes ...files) string {
	head := repo.main
	for _, change := range changes {
		head = repo.createChildCommit(head, change)
	}
	return head
}

func joinFiles(changes ...files) files {
	joined := files{}
	for _, change := range changes {
		maps.Copy(joined, change)
	}
	return joined
}

func (result checkResult) listBlockingCodes() []report.Code {
	return result.listCodes(func(f report.Finding) bool { return f.Severity.IsBlocking() })
}

// forEachMergeMethod lands head by each method that can, and calls verify with main at the result.
func (repo *fakeRepository) forEachMergeMethod(head string, verify func(method string)) {
	base := repo.main
	for _, method := range mergeMethods {
		if repo.main = repo.land(base, head, method); repo.main != "" {
			verify(method)
		}
	}
	repo.main = base
}

func TestIntermediateCommitsThatWouldChangeHistoryAreAmbiguous(t *testing.T) {
	laxGate := strings.NewReplacer("gates:\n", "", "  model:", "  later:", "runs/model", "runs/later", "0.3", "0.9").Replace(modelGate)
	repo := newStagedFixture(t, modelGate+indentKeys("on_fail: record"))
	contract := newContractFiles(repo.readFile("gates.yaml"))
	for name, commits := range map[string][]files{
		"a run that is removed":            {newRun("a", 0.25), joinFiles(removeFiles(newRun("a", 0)), files{"README.md": "typo"})},
		"a recorded failure that is fixed": {newRun("a", 0.375), newRun("a", 0.25)},
		"a pass that becomes a failure":    {newRun("a", 0.25), newRun("a", 0.375)},
		"a lock that is removed after a run": {
			newContractFiles(contract["gates.yaml"] + laxGate), {"runs/later/a/run.json": "{}", "runs/later/a/predictions.csv": formatPredictions(0.5)}, contract},
		"a contract that is listed for one run": {
			{settings.Path: "contracts: [more.yaml]", "more.yaml": "gates:\n" + laxGate},
			{"runs/later/a/run.json": "{}", "runs/later/a/predictions.csv": formatPredictions(0.5)}, {settings.Path: removed, "more.yaml": removed}},
	} {
		t.Run(name, func(t *testing.T) {
			repo.t = t
			head := repo.commitEach(commits...)
			repo.checkCommit(gatekeeper.Request{}, head).assertBlockedBy(report.HistoryAmbiguous).assertMessageContains("Squash")
			repo.checkCommit(gatekeeper.Request{AssumeRatified: true}, head).assertPasses()
			repo.checkCommit(gatekeeper.Request{}, repo.land(repo.main, head, "squash")).assertPasses()
		})
	}
}

func TestOrdinaryCommitSequencesLandAlike(t *testing.T) {
	const table, runFile = "runs/model/a/predictions.csv", "runs/model/a/run.json"
	recording := modelGate + indentKeys("on_fail: record", "attempts: 2")
	edit := func(contract, from, to string) files {
		return newContractFiles(strings.Replace(strings.Replace(contract, "gates:\n", "gates:\n"+confirmGate, 1), from, to, 1))
	}
	for name, c := range map[string]struct {
		contract   string
		commits    []files
		opensStage bool
	}{
		"a bound lowered for a run and restored": {recording, []files{joinFiles(edit(recording, "0.3", "0.9"), newRun("a", 0.375)), edit(recording, "", "")}, false},
		"a bound edited and restored":            {recording, []files{edit(recording, "0.3", "0.9"), edit(recording, "", ""), newRun("a", 0.25)}, true},
		"labels edited for a run and restored":   {recording, []files{joinFiles(files{"labels.csv": "id,y\n1,0.4\n2,0.6\n"}, newRun("a", 0.375)), {"labels.csv": labels}}, false},
		"a renamed run":                          {recording, []files{newRun("b", 0.25), joinFiles(removeFiles(newRun("b", 0)), newRun("a", 0.25))}, true},
		"a run file before its table":            {recording, []files{{runFile: "{}"}, {table: formatPredictions(0.25)}}, true},
		"a table before its run file":            {recording, []files{{table: formatPredictions(0.25)}, {runFile: "{}"}}, true},
		"claims added later":                     {recording, []files{newRun("a", 0.25), {runFile: `{"passed": true}`}}, true},
		"an invalid table that is fixed":         {recording, []files{{runFile: "{}", table: "id,p\n1,NaN\n2,1\n"}, newRun("a", 0.25)}, true},
		"a misreported run that is fixed":        {recording, []files{newRun("a", 0.375, `"passed": true`), newRun("a", 0.25)}, true},
		"a blocked failure that is fixed":        {modelGate, []files{newRun("a", 0.375), newRun("a", 0.25)}, true},
		"a blocked failure that is replaced":     {modelGate, []files{newRun("b", 0.375), joinFiles(removeFiles(newRun("b", 0)), newRun("a", 0.25))}, true},
		"a candidate before its run":             {improvingGate, []files{{"predictions.csv": formatPredictions(0.5)}, {runFile: "{}"}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newStagedFixture(t, c.contract, files{"predictions.csv": formatPredictions(0.125)})
			head := repo.commitEach(c.commits...)
			repo.checkCommit(gatekeeper.Request{}, head).assertPasses()
			repo.forEachMergeMethod(head, func(method string) {
				if result := repo.check(confirmation); (result.Verdict == report.Pass) != c.opensStage {
					t.Errorf("%s: next stage findings = %+v, expected none", method, result.Findings)
				}
				if result := repo.check(files{"runs/model/next/run.json": "{}", "runs/model/next/predictions.csv": formatPredictions(0.0625)}).assertPasses(); result.Runs[0].Attempt != 2 {
					t.Errorf("%s: the next run is attempt %d", method, result.Runs[0].Attempt)
				}
			})
		})
	}
}

func TestNewLockMayBeCompletedInLaterCommits(t *testing.T) {
	repo := newRepository(t, files{"README.md": ""})
	for _, commits := range [][]files{
		{newContractFiles(modelGate), {"labels.csv": labels}},
		{{"gates.yaml": modelGate, "labels.csv": "id,y\n1,1\n2,1\n"}, {"labels.csv": labels}},
		{{"gates.yaml": strings.Replace(modelGate, "0.3", "0.4", 1), "labels.csv": labels}, newContractFiles(modelGate)},
	} {
		head := repo.commitEach(commits...)
		repo.checkCommit(gatekeeper.Request{}, head).assertPasses()
		repo.forEachMergeMethod(head, func(string) { repo.check(newRun("a", 0.25)).assertPasses().assertWarnings() })
	}
}

func TestMovedRunIsTheSameRun(t *testing.T) {
	repo := newStagedFixture(t, modelGate+indentKeys("on_fail: record", "attempts: 2"))
	repo.merge(newRun("a", 0.25))
	if result := repo.mergeRatifiedChange(removeFiles(newRun("a", 0)), newRun("b", 0.25)); len(result.Runs) != 0 {
		t.Errorf("a moved run was evaluated as a new one: %+v", result.Runs)
	}
	repo.check(confirmation).assertPasses()
	if result := repo.check(newRun("c", 0.125)).assertPasses(); result.Runs[0].Attempt != 2 {
		t.Errorf("attempt = %d, expected 2", result.Runs[0].Attempt)
	}
	repo.mergeRatifiedChange(removeFiles(newRun("b", 0)))
	repo.check(confirmation).assertBlockedBy(report.RunNotAllowed)
}

func TestRunFromBeforeTheLockIsEvaluatedWhenMoved(t *testing.T) {
	repo := newRepository(t, joinFiles(files{"labels.csv": labels}, newRun("pilot", 0.375)))
	repo.merge(newContractFiles(modelGate))
	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, removeFiles(newRun("pilot", 0)), newRun("a", 0.375)).assertBlockedBy(report.GateFailed)
}

func TestRunUnderUnlistedContractOpensNoStage(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": "version: 1\n"})
	repo.merge(files{"more.yaml": strings.Replace(modelGate, "0.3", "0.9", 1)})
	repo.merge(newRun("a", 0.5))
	repo.mergeUncheckedChange(files{"more.yaml": modelGate + confirmGate})
	repo.merge(files{settings.Path: "contracts: [more.yaml]"})
	repo.check(confirmation).assertBlockedBy(report.RunNotAllowed)
}

func TestFastForwardOfAnUpdatedBranchPreservesHistory(t *testing.T) {
	repo := newStagedFixture(t, modelGate+indentKeys("on_fail: record"))
	branch := repo.commit(files{"README.md": "Edited."})
	repo.merge(newRun("a", 0.375))
	repo.loosenBound()
	head := repo.land(branch, repo.main, "merge")
	repo.checkCommit(gatekeeper.Request{}, head).assertPasses()
	repo.forEachMergeMethod(head, func(string) {
		repo.check(confirmation).assertBlockedBy(report.RunNotAllowed)
		repo.check(newRun("b", 0.375)).assertBlockedBy(report.RunUnproven)
	})
}

func TestEditInAMergeCommitCannotHideALooseningFromARebase(t *testing.T) {
	repo := newModelFixture(t)
	loosened := repo.commit(repo.editContract("0.3", "0.9"))
	head := repo.commitTree(repo.trees[repo.main], loosened, repo.commit())
	repo.checkCommit(gatekeeper.Request{}, head).assertBlockedBy(report.HistoryAmbiguous)
}

func TestStepsOfAProtectedBranchCountInOrder(t *testing.T) {
	draft := strings.Replace(modelGate, "true", "false", 1)
	for name, c := range map[string]struct {
		contract string
		develop  func(*fakeRepository)
		// unprotected has the codes that block if the branch is not protected.
		unprotected, protected []report.Code
	}{
		"a lock and a run": {draft, func(repo *fakeRepository) {
			repo.merge(newContractFiles(modelGate))
			repo.merge(newRun("a", 0.25))
		}, []report.Code{report.RunSelfRescue}, nil},
		"a tightening and a run": {modelGate, func(repo *fakeRepository) {
			repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
			repo.merge(repo.applyAmendment(newBoundAmendment(0.3, 0.2)))
			repo.merge(newRun("a", 0.125))
		}, []report.Code{report.LockChanged}, nil},
		"a loosening": {modelGate, (*fakeRepository).loosenBound, []report.Code{report.LockChanged}, []report.Code{report.AmendmentUnratified}},
		"a bypass": {modelGate, func(repo *fakeRepository) { repo.mergeUncheckedChange(repo.editContract("0.3", "0.9")) },
			[]report.Code{report.LockChanged}, []report.Code{report.LockChanged}},
		"a failing run that bypassed the check": {modelGate, func(repo *fakeRepository) { repo.mergeUncheckedChange(newRun("a", 0.375)) },
			[]report.Code{report.GateFailed}, []report.Code{report.GateFailed}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": c.contract})
			release := repo.main
			c.develop(repo)
			develop := repo.main
			repo.main = release
			repo.checkCommit(gatekeeper.Request{}, develop).assertBlockedBy(c.unprotected...)
			repo.checkCommit(gatekeeper.Request{DefaultTip: develop}, develop).assertBlockedBy(c.protected...)
			protectedRequest := gatekeeper.Request{ProtectedTips: []string{develop}}
			repo.checkCommit(protectedRequest, develop).assertBlockedBy(c.protected...)
			edited := repo.createChildCommit(develop, newContractFiles(regexp.MustCompile(`max: [\d.]+`).ReplaceAllString(repo.blobs[repo.trees[develop]["gates.yaml"].ID], "max: 7")))
			protectedRequest.AssumeRatified = true
			if result := repo.checkCommit(protectedRequest, edited); result.Verdict == report.Pass {
				t.Error("an unchecked edit on top of the protected branch passed")
			}
		})
	}
}

func TestAddingAProtectedBranchNeedsRatification(t *testing.T) {
	repo := newModelFixture(t)
	repo.check(files{settings.Path: "protected_branches: [develop]"}).assertBlockedBy(report.SettingsLoosened)
	repo.check(files{settings.Path: "protected_branches: ['release/*']"}).assertBlockedBy(report.ContractInvalid)
}

// commitGenerator draws the commits of a pull request, and the later changes that probe its history.
type commitGenerator struct {
	*rand.Rand
	repo *fakeRepository
}

func (g commitGenerator) drawChange(parent string) files {
	contract, name := g.repo.blobs[g.repo.trees[parent]["gates.yaml"].ID], fmt.Sprint("r", g.IntN(3))
	directory, residual := "runs/model/"+name+"/", []float64{0.125, 0.25, 0.375, 0.5}[g.IntN(4)]
	switch g.IntN(13) {
	case 0, 1, 2:
		return joinFiles(newRun(name, residual), []files{nil, {"predictions.csv": formatPredictions(residual)}}[g.IntN(2)])
	case 3:
		return files{directory + "run.json": []string{"{}", `{"passed": true}`, `{"passed": false}`, `{"supersedes": "runs/model/r0"}`}[g.IntN(4)]}
	case 4:
		return files{[]string{directory + "predictions.csv", "predictions.csv"}[g.IntN(2)]: formatPredictions(residual)}
	case 5:
		return removeFiles(newRun(name, 0))
	case 6:
		moved := removeFiles(newRun(name, 0))
		for path := range newRun(name, 0) {
			if entry, ok := g.repo.trees[parent][path]; ok {
				moved[strings.Replace(path, name, name+"m", 1)] = g.repo.blobs[entry.ID]
			}
		}
		return moved
	case 7:
		return newContractFiles(strings.Replace(contract, "{max: 0.3}", []string{"{max: 0.9}", "{max: 0.2}"}[g.IntN(2)], 1))
	case 8:
		return files{"labels.csv": "id,y\n1,0.4\n2,0.6\n"}
	case 9:
		return files{"README.md": fmt.Sprint(g.Int())}
	case 10:
		// The next step of an amendment.
		change := newBoundAmendment(0.3, []float64{0.2, 0.9}[g.IntN(2)])
		if strings.Contains(contract, "change: {max") {
			change.patch = strings.Replace(change.patch, "error", "change", 1)
		}
		if !strings.Contains(contract, "amendment_proposed") {
			return newContractFiles(contract + change.formatProposal())
		}
		return newContractFiles(strings.Replace(strings.Replace(contract, change.formatProposal(), "", 1), change.from, change.to, 1) + indentKeys("amendment_history: [{id: "+change.id+"}]"))
	}
	return files{"gates.yaml": g.repo.readFile("gates.yaml"), "labels.csv": labels}
}

// summarizeLaterChecks checks changes whose verdicts depend on the history of main.
func (repo *fakeRepository) summarizeLaterChecks() (summary []string) {
	probe := func(change files) {
		result := repo.check(change)
		summary = append(summary, fmt.Sprint(result.listBlockingCodes(), result.Gates))
	}
	probe(confirmation)
	for _, residual := range []float64{0.25, 0.375} {
		probe(joinFiles(newRun("next", residual), files{"predictions.csv": formatPredictions(residual)}))
	}
	tip := repo.main
	repo.mergeUncheckedChange(newContractFiles(regexp.MustCompile(`\{max: 0\.\d}`).ReplaceAllString(repo.readFile("gates.yaml"), "{max: 0.95}")))
	for _, residual := range []float64{0.375, 0.5} {
		probe(joinFiles(newRun("next", residual, formatCommitKey(repo.main)), files{"predictions.csv": formatPredictions(residual)}))
	}
	repo.main = tip
	return summary
}

var propertySeeds = flag.Uint64("seeds", 160, "number of seeds in each property test")

// A pull request that passes without ratification leaves the same later verdicts under every merge method.
func TestMergeMethodsGiveTheSameLaterVerdicts(t *testing.T) {
	t.Parallel()
	var passedCount, withRunCount, ambiguousCount, fastForwardCount int
	for seed := range *propertySeeds {
		contracts := []string{modelGate, modelGate + indentKeys("on_fail: record", "attempts: 3"), improvingGate, strings.Replace(improvingGate, "    on_fail: record\n", "", 1)}
		repo := newStagedFixture(t, contracts[seed%4], files{"predictions.csv": formatPredictions(0.125)})
		generator := commitGenerator{rand.New(rand.NewPCG(seed, 2)), repo}
		advanceMain := func() {
			for range generator.IntN(4) {
				if result := repo.checkCommit(gatekeeper.Request{AssumeRatified: true}, repo.commit(generator.drawChange(repo.main))); result.Verdict == report.Pass {
					repo.main = result.Head
				}
			}
		}
		advanceMain()
		head := repo.main
		for range 2 + generator.IntN(3) {
			head = repo.createChildCommit(head, generator.drawChange(head))
			if generator.IntN(5) == 0 {
				advanceMain()
				head = cmp.Or(repo.land(head, repo.main, "merge"), head)
			}
		}
		if generator.IntN(4) == 0 {
			advanceMain()
		}
		result := repo.checkCommit(gatekeeper.Request{}, head)
		if slices.Equal(result.listBlockingCodes(), []report.Code{report.HistoryAmbiguous}) {
			ambiguousCount++
		}
		if result.Verdict != report.Pass {
			continue
		}
		passedCount, withRunCount = passedCount+1, withRunCount+min(1, len(result.Runs))
		var expected []string
		repo.forEachMergeMethod(head, func(method string) {
			actual := repo.summarizeLaterChecks()
			if method == "fast-forward" {
				fastForwardCount++
			}
			if expected == nil {
				expected = actual
			} else if !slices.Equal(actual, expected) {
				t.Errorf("seed %d: after %s\n%q\nafter a merge commit\n%q", seed, method, actual, expected)
			}
		})
	}
	t.Logf("%d passed, %d with a run, %d fast-forwards, %d ambiguous", passedCount, withRunCount, fastForwardCount, ambiguousCount)
	if total := int(*propertySeeds); passedCount < total/4 || withRunCount < total/10 || fastForwardCount < total/10 || ambiguousCount == 0 {
		t.Error("insufficient coverage")
	}
}

func TestFastForwardCannotHideARemovedRunOfTheBase(t *testing.T) {
	repo := newModelFixture(t, "on_fail: record", "attempts: 1")
	branch := repo.commit(files{"README.md": "Edited."})
	repo.merge(newRun("a", 0.375))
	repo.mergeRatifiedChange(removeFiles(newRun("a", 0)))
	repo.checkCommit(gatekeeper.Request{}, branch).assertPasses()
	repo.checkCommit(gatekeeper.Request{}, repo.land(branch, repo.main, "merge")).assertBlockedBy(report.HistoryAmbiguous)
}
