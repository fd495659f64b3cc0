package bot

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// pushToMain commits changedFiles to main, and returns the new tip and the push event.
func (f *fixture) pushToMain(changedFiles files) (string, githubtest.Event) {
	oldTip := f.Repo.RunGit("rev-parse", "main")
	newTip := f.CommitToBranch("main", "main", changedFiles)
	return newTip, f.Events.NewPushEvent("main", oldTip, newTip)
}

func TestPushWithdrawsPassOfRunThatPinsChangedFile(t *testing.T) {
	f := newFixture(t, files{"model.py": "1"})
	run := bottest.NewRunFiles("a", passingRMSE)
	run["runs/a/run.json"] = fmt.Sprintf(`{"sources": {"model.py": "%x"}}`, sha256.Sum256([]byte("1")))
	pullNumber, head := f.OpenPull("pinned", run)
	_, unaffectedHead := f.OpenPull("other", files{"README.md": "A model.\n"})
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")

	_, event := f.pushToMain(files{"model.py": "2"})
	f.mustRunAction(event)
	f.AssertConclusion(head, "failure")
	if state := f.Checks.GetRequiredState(unaffectedHead, CheckName); state != "expected" {
		t.Errorf("a pull request that does not depend on the file has the state %s", state)
	}
}

func TestRateLimitLeavesNoStalePass(t *testing.T) {
	f := newFixture(t)
	var heads []string
	for i := range 3 {
		_, head := f.OpenPull(fmt.Sprint("topic", i), bottest.NewRunFiles(fmt.Sprint(i), passingRMSE))
		f.Checks.AddStatus(githubtest.Status{Head: head, Context: CheckName, State: "success"})
		heads = append(heads, head)
	}
	_, event := f.pushToMain(newTightenedContract())
	f.SetRateLimit(1 + len(heads))
	assertContains(t, fmt.Sprint(f.runAction(event).err), "rate limit")
	for _, head := range heads {
		f.AssertConclusion(head, "")
	}
}

func TestIrrelevantPushEvaluatesNothing(t *testing.T) {
	f, baseRunID := newDataWorkflowFixture(t)
	var heads []string
	for _, branch := range []string{"one", "two"} {
		_, head := f.OpenPull(branch, files{"model.py": branch})
		f.runDataWorkflow("pull_request", head, passingRMSE)
		heads = append(heads, head)
	}
	f.mustRunAction(f.Events.NewWorkflowRunEvent(baseRunID))
	ledgerTip := f.Repo.RunGit("rev-parse", ledger.Branch)

	tip, pushEvent := f.pushToMain(files{"README.md": "A model.\n"})
	f.DrainRequests()
	f.mustRunAction(pushEvent)
	f.mustRunAction(f.Events.NewWorkflowRunEvent(f.runDataWorkflow("push", tip, 0.5)))
	if requests := f.DrainRequests(); len(requests) > 3*len(heads) || f.Repo.RunGit("rev-parse", ledger.Branch) != ledgerTip {
		t.Errorf("the ledger has a new commit, or there are more than 3 requests for each pull request: %v", requests)
	}
	f.AssertConclusion(heads[1], "success")

	// No dependency changes, but the baseline does.
	tip, _ = f.pushToMain(files{"features.py": "better"})
	f.Pulls.Update(1, func(p *githubtest.Pull) { p.IsClosed = true })
	f.mustRunAction(f.Events.NewWorkflowRunEvent(f.runDataWorkflow("push", tip, 0.125)))
	f.AssertConclusion(heads[1], "failure")
}

func TestMergeGroupIsEvaluatedWhenBaseArtifactCompletes(t *testing.T) {
	f, _ := newDataWorkflowFixture(t)
	tip, _ := f.pushToMain(files{"ahead.py": "merged"})
	baseRunID := f.startDataWorkflow("push", tip)
	queueBranch := "gh-readonly-queue/main/pr-1-" + tip
	groupHead := f.CommitToBranch(queueBranch, "main", files{"model.py": "better"})
	groupRunID := f.runDataWorkflow("merge_group", groupHead, passingRMSE)
	f.Workflows.UpdateRun(groupRunID, func(run *githubtest.Run) { run.Branch = queueBranch })
	f.mustRunAction(f.Events.NewWorkflowRunEvent(groupRunID))
	f.AssertConclusion(groupHead, "")

	f.Workflows.UploadArtifact(baseRunID, dataArtifactName, files{"predictions.csv": bottest.FormatPredictions(0.5)})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(baseRunID))
	f.AssertConclusion(groupHead, "success")
	if entry := f.ReadLedger()[0]; entry.DefaultTip != "" || !entry.Queued {
		t.Errorf("got %+v", entry)
	}
}
