package gatekeeper_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestProposalIsPreviewedButNotApplied(t *testing.T) {
	repo := newModelFixture(t, "on_fail: record")
	repo.merge(newRun("a", 0.375), newRun("b", 0.25))
	result := repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.5)))
	expected := []report.Reevaluation{
		{Run: "runs/model/a/run.json", RecordedVerdict: report.Failed, AmendedVerdict: report.Passed},
		{Run: "runs/model/a/run.json", Rule: "fit", RecordedVerdict: report.Failed, AmendedVerdict: report.Passed},
	}
	if !slices.Equal(result.Amendments[0].Reevaluations, expected) || result.Amendments[0].Effects[0].Kind != report.Loosens {
		t.Errorf("amendments = %+v, expected a loosening with the re-evaluations %+v", result.Amendments, expected)
	}
	repo.check(newRun("c", 0.4375)).assertWarnings(report.GateFailed)
	if result := repo.check(repo.applyAmendment(newBoundAmendment(0.3, 0.5))).assertBlockedBy(report.AmendmentUnratified); !slices.Equal(result.Amendments[0].Reevaluations, expected) {
		t.Errorf("amendments = %+v, expected the re-evaluations %+v", result.Amendments, expected)
	}
}

func TestTighteningNeedsNoRatification(t *testing.T) {
	repo := newModelFixture(t)
	before := repo.main
	repo.check(repo.proposeAmendment(amendment{id: "typo", patch: "{op: add, path: /seed, value: 1}"})).assertBlockedBy(report.ContractInvalid)
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
	repo.merge(repo.applyAmendment(newBoundAmendment(0.3, 0.2)))
	repo.check(newRun("a", 0.125)).assertPasses()
	repo.check(newRun("a", 0.25, formatCommitKey(before))).assertBlockedBy(report.GateFailed)
}

func TestFlipMayReplacePinnedTable(t *testing.T) {
	const other = "id,y\n1,1\n2,0\n"
	swap := amendment{"swap", "{op: add, path: /tables/real/sha256, value: " + hashText(other) + "}", "labels.csv", "labels.csv, sha256: " + hashText(other)}
	repo := newModelFixture(t)
	old := repo.main
	repo.merge(repo.proposeAmendment(swap))
	repo.check(files{"labels.csv": other}).assertBlockedBy(report.DataFrozen)
	repo.check(repo.applyAmendment(swap), files{"labels.csv": other + "3,1\n"}).assertBlockedBy(report.AmendmentUnratified, report.DataFrozen, report.DigestMismatch)
	repo.mergeRatifiedChange(repo.applyAmendment(swap), files{"labels.csv": other})
	repo.check(newRun("a", 0.75, formatCommitKey(repo.main))).assertPasses()
	repo.check(newRun("a", 0.75, formatCommitKey(old))).assertBlockedBy(report.RunSelfRescue)
}

func TestNoSelfRescue(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	beforeLock := repo.main
	repo.check(newContractFiles(modelGate), newRun("a", 0.25)).assertBlockedBy(report.RunSelfRescue)
	repo.merge(newContractFiles(modelGate + indentKeys("on_fail: record")))
	old := repo.merge(newRun("failed", 0.375)).Head
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.5)))
	ratifiedRequest := gatekeeper.Request{AssumeRatified: true}
	repo.checkWithRequest(ratifiedRequest, repo.applyAmendment(newBoundAmendment(0.3, 0.5)), newRun("a", 0.4375)).assertBlockedBy(report.RunSelfRescue)
	repo.mergeRatifiedChange(repo.applyAmendment(newBoundAmendment(0.3, 0.5)))

	repo.check(newRun("a", 0.4375, formatCommitKey(repo.main))).assertPasses().assertWarnings()
	repo.check(newRun("a", 0.4375, formatCommitKey(strings.ToUpper(repo.main[:7])))).assertPasses().assertWarnings()
	repo.check(newRun("a", 0.25, formatCommitKey(old))).assertPasses()
	repo.check(newRun("a", 0.75)).assertPasses().assertWarnings(report.GateFailed)
	repo.checkWithRequest(ratifiedRequest, newRun("a", 0.4375, formatCommitKey(old))).assertBlockedBy(report.RunSelfRescue).assertMessageContains("fit")
	repo.check(newRun("a", 0.4375, formatCommitKey(beforeLock))).assertBlockedBy(report.RunSelfRescue)
	repo.check(newRun("a", 0.4375, formatCommitKey(repo.commit(repo.editContract("0.5}", "0.9}"))))).assertBlockedBy(report.RunSelfRescue)
	for _, claim := range []string{`"seed": 1`, formatCommitKey("abcdef0"), formatCommitKey("main")} {
		repo.check(newRun("a", 0.4375, claim)).assertBlockedBy(report.RunUnproven)
	}

	repeatRun := newRun("again", 0.375, formatCommitKey(repo.main))
	repo.check(repeatRun).assertBlockedBy(report.RunUnproven).assertWarnings(report.RunRepeated)
	repo.check(repeatRun, files{"runs/model/again/predictions.csv": "p;id\r\n0,625;2\r\n0,375;1\r\n"}).assertBlockedBy(report.RunUnproven)
	repo.mergeRatifiedChange(removeFiles(newRun("failed", 0)))
	repo.check(repeatRun).assertBlockedBy(report.RunUnproven)
	repo.mergeRatifiedChange(repeatRun)
}

func TestRunIsEvaluatedUnderGateVersionAtItsCommit(t *testing.T) {
	repo := newModelFixture(t)
	repo.loosenBound()
	middle := repo.main
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.5, 0.8)))
	repo.mergeRatifiedChange(repo.applyAmendment(newBoundAmendment(0.5, 0.8)))
	repo.check(newRun("a", 0.4375, formatCommitKey(middle))).assertPasses()
	repo.check(newRun("a", 0.625, formatCommitKey(middle))).assertBlockedBy(report.RunSelfRescue)
}

func TestAmendmentProcessCannotBeBypassed(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	repo.merge(newContractFiles(modelGate + "        at_least: 2\n" + indentKeys("seeds: 0..1")))
	ratifiedRequest := gatekeeper.Request{AssumeRatified: true}
	loosening := newBoundAmendment(0.3, 0.5)
	for name, change := range map[string]files{
		"flip with no proposal":       repo.applyAmendment(loosening),
		"propose and flip at once":    newContractFiles(repo.applyAmendment(loosening)["gates.yaml"] + loosening.formatProposal()),
		"move the contract":           {"gates.yaml": removed, "other.yaml": repo.readFile("gates.yaml"), settings.Path: "contracts: [other.yaml]"},
		"a new lock around the old":   repo.editContract("gates:\n", "gates:\n  locked: true\n"),
		"retire without an amendment": repo.editContract(retirement.from, retirement.to),
	} {
		blocking := repo.checkWithRequest(ratifiedRequest, change).listCodes(func(f report.Finding) bool { return f.Severity == report.Error })
		if !slices.Contains(blocking, report.LockChanged) && !slices.Contains(blocking, report.AmendmentNotAdditive) {
			t.Errorf("%s: the errors are %v", name, blocking)
		}
	}

	moreSeeds := amendment{"more-seeds", "{op: replace, path: /seeds, value: 0..19}", "0..1", "0..19"}
	repo.merge(repo.proposeAmendment(moreSeeds))
	repo.check(repo.applyAmendment(moreSeeds)).assertBlockedBy(report.AmendmentUnratified)
	extra := moreSeeds
	extra.to = "0..99"
	repo.checkWithRequest(ratifiedRequest, repo.applyAmendment(extra)).assertBlockedBy(report.AmendmentMismatch)
	repo.checkWithRequest(ratifiedRequest, newContractFiles(strings.Replace(repo.applyAmendment(moreSeeds)["gates.yaml"], "0.3", "0.5", 1))).assertBlockedBy(report.AmendmentMismatch)
}

func TestSecondGateCannotRescueRun(t *testing.T) {
	lenient := strings.NewReplacer("gates:\n", "", "  model:", "  lenient:", "0.3", "0.5").Replace(modelGate)
	repo := newModelFixture(t)
	repo.merge(newContractFiles(modelGate + lenient)).assertWarnings(report.LockAdded).assertMessageContains("overlap")
	repo.check(newRun("a", 0.375)).assertBlockedBy(report.GateFailed)

	repo = newModelFixture(t, "on_fail: record")
	repo.merge(newRun("a", 0.375))
	repo.merge(repo.proposeAmendment(retirement))
	repo.mergeRatifiedChange(repo.applyAmendment(retirement))
	repo.check(newRun("b", 0.25)).assertBlockedBy(report.RunNotAllowed).assertMessageContains("retired")
	repo.merge(newContractFiles(repo.readFile("gates.yaml") + strings.Replace(lenient, "runs/model", "runs/lenient", 1))).assertWarnings(report.LockAdded).assertMessageContains("is retired")
	repo.check(files{"runs/lenient/a/run.json": "{}", "runs/lenient/a/predictions.csv": formatPredictions(0.375)}).assertPasses().assertWarnings(report.RunRepeated)
}

func TestListingAContractLocksItsGates(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": "version: 1\n", "more.yaml": modelGate})
	listed := files{settings.Path: "contracts: [more.yaml]"}
	repo.check(listed, newRun("a", 0.25)).assertBlockedBy(report.RunSelfRescue)
	repo.merge(listed)
	repo.check(newRun("a", 0.375)).assertBlockedBy(report.GateFailed)
}

// With no ratification, no sequence of passing changes lets a run merge as passed that the
// gate, as first locked, would fail.
func TestNoSequenceOfChangesRescuesARun(t *testing.T) {
	var passedRuns, flips, blocked int
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		repo := newModelFixture(t, []string{"on_fail: block", "on_fail: record"}[seed%2])
		bound, pending, residualByTable := 0.3, amendment{}, map[string]float64{}
		for step := range 25 {
			var changes []files
			proposedAmendment, flipped := pending, false
			for range 1 + random.IntN(2) {
				to := []float64{0.2, 0.28, 0.45, 0.9}[random.IntN(4)]
				name := fmt.Sprint("r", random.IntN(step+1))
				switch random.IntN(12) {
				case 0, 1, 2:
					residual := float64(1+random.IntN(15)) / 32
					residualByTable[formatPredictions(residual)] = residual
					changes = append(changes, newRun(name, residual, formatCommitKey([]string{repo.main, repo.getFirstParent(repo.main), "abcdef0"}[random.IntN(3)])))
				case 3, 4:
					proposedAmendment = newBoundAmendment(bound, to)
					proposedAmendment.id += fmt.Sprint("-", step)
					changes = append(changes, repo.proposeAmendment(proposedAmendment))
				case 5, 6:
					changes, flipped = append(changes, repo.applyAmendment(pending)), true
				case 7:
					extra := pending
					extra.from, extra.to = newBoundAmendment(bound, to).from, newBoundAmendment(bound, to).to
					changes, flipped = append(changes, repo.applyAmendment(extra)), true
				case 8:
					changes = append(changes, newContractFiles(strings.Replace(repo.readFile("gates.yaml"), pending.formatProposal(), "", 1)))
				case 9:
					edits := [][2]string{{"max: 0", "max: 1"}, {"locked: true", "locked: false"}, {"  model:", "  other:"}, {"rmse", "log_loss"}, {"runs/model/*", "runs/x/*"}}
					edit := edits[random.IntN(len(edits))]
					changes = append(changes, newContractFiles(strings.Replace(repo.readFile("gates.yaml"), edit[0], edit[1], 1)))
				case 10:
					changes = append(changes, []files{{"labels.csv": "id,y\n1,0.2\n2,0.8\n"}, removeFiles(newRun(name, 0)), newContractFiles(removed)}[random.IntN(3)])
				case 11:
					changes = append(changes, files{settings.Path: []string{`contracts: ["!gates.yaml"]`, `append_only: ["!runs/**"]`, `frozen: [README.md]`}[random.IntN(3)]})
				}
			}
			result := repo.check(changes...)
			if result.Verdict != report.Pass {
				blocked++
				continue
			}
			before := repo.trees[repo.main]
			repo.main = result.Head
			if strings.Contains(repo.readFile("gates.yaml"), proposedAmendment.formatProposal()) {
				pending = proposedAmendment
			}
			if _, after, _ := strings.Cut(repo.readFile("gates.yaml"), "{max: "); flipped && !strings.HasPrefix(after, fmt.Sprint(bound, "}")) {
				flips++
				if _, err := fmt.Sscanf(after, "%g", &bound); err != nil {
					t.Fatal(err)
				}
			}
			for path, entry := range repo.trees[repo.main] {
				residual, isCandidate := residualByTable[repo.blobs[entry.ID]]
				if !isCandidate || before[path] == entry {
					continue
				}
				i := slices.IndexFunc(result.Runs, func(r report.Run) bool { return r.Run == strings.Replace(path, "predictions.csv", "run.json", 1) })
				if i < 0 || result.Runs[i].Verdict == report.Passed && residual > 0.3 {
					t.Fatalf("seed %d: %s merged with an error of %g, as %+v, under\n%s", seed, path, residual, result.Runs, repo.readFile("gates.yaml"))
				}
				if result.Runs[i].Verdict == report.Passed {
					passedRuns++
				}
			}
		}
	}
	if passedRuns < 30 || flips < 10 || blocked < 300 {
		t.Errorf("insufficient coverage: %d runs passed, %d flips merged, %d changes were blocked", passedRuns, flips, blocked)
	}
}
