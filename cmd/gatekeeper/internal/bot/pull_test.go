package bot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

func TestActionIgnoresCheckout(t *testing.T) {
	f := newFixture(t)
	f.CommitToBranch("passing", "main", bottest.NewRunFiles("a", passingRMSE))
	workspace := filepath.Join(t.TempDir(), "checkout")
	f.Repo.RunGit("clone", "--quiet", "--depth=1", "file://"+filepath.ToSlash(f.Repo.Dir), workspace)
	_ = os.Chown(filepath.Join(workspace, ".git"), 12345, 12345) // only root can change the owner
	f.env["GITHUB_WORKSPACE"] = workspace

	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", failingRMSE))
	if !f.synchronizePull(pullNumber).isBlocked {
		t.Error("the checkout was evaluated")
	}
	f.AssertConclusion(head, "failure")
}

func TestStaleHeadDoesNotReplaceScorecard(t *testing.T) {
	f := newFixture(t)
	pullNumber, oldHead := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	delayedEvent := f.Events.NewPullEvent(pullNumber, "opened")
	forcePushedHead := f.SetPullHead(pullNumber, f.CommitToBranch("topic", "main", bottest.NewRunFiles("a", failingRMSE)))
	f.synchronizePull(pullNumber)
	scorecard := f.GetScorecard(pullNumber).Body
	f.mustRunAction(delayedEvent)
	f.AssertConclusion(oldHead, "success")
	f.AssertConclusion(forcePushedHead, "failure")
	if f.GetScorecard(pullNumber).Body != scorecard {
		t.Error("a delayed event replaced the scorecard")
	}

	// The same applies if the push occurs during the evaluation of oldHead.
	f.SetPullHead(pullNumber, oldHead)
	f.runBeforeRequest("issues/list-comments", 1, func() { f.SetPullHead(pullNumber, forcePushedHead) })
	f.synchronizePull(pullNumber)
	if f.GetScorecard(pullNumber).Body != scorecard || len(f.ReadLedger()) != 2 {
		t.Error("a slow job replaced the scorecard, or recorded its verdict again")
	}
}

func TestStackedDraftUsesItsBaseBranchUntilRetargeted(t *testing.T) {
	f := newFixture(t)
	f.CommitToBranch("lax", "main", files{"gates.yaml": strings.Replace(bottest.Contract, "max: 0.5", "max: 9", 1)})
	head := f.CommitToBranch("topic", "lax", files{"README.md": "A model.\n"})
	pullNumber := f.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "lax", Head: head, IsDraft: true})
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")

	f.runBeforeRequest("issues/list-comments", 1, func() {
		if got := f.Checks.GetRequiredState(head, CheckName); got != "pending" {
			t.Errorf("during the re-evaluation, the check status is %s", got)
		}
		f.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.BaseBranch = "main" })
	})
	f.mustRunAction(f.Events.NewPullEvent(pullNumber, "edited"))
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "lock.changed", "history (2)", "a new base branch")

	// A second pull request with the same head must not unblock the first.
	duplicateNumber := f.Pulls.Open(githubtest.Pull{Author: "reader", BaseBranch: "lax", Head: head})
	assertContains(t, fmt.Sprint(f.runAction(f.Events.NewPullEvent(duplicateNumber, "opened")).err), "also the head of pull request 1")
	f.AssertConclusion(head, "failure")
}

func TestRuleChangeReevaluatesOpenPullRequests(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	initialTip := f.Repo.RunGit("rev-parse", "main")
	unrelatedTip := f.CommitToBranch("main", "main", files{"README.md": "A model.\n"})
	f.mustRunAction(f.Events.NewPushEvent("main", initialTip, unrelatedTip))
	if len(f.Checks.List(head)) != 0 {
		t.Error("a push that changes no rule triggered an evaluation")
	}

	amendedTip := f.CommitToBranch("main", "main", newTightenedContract())
	if f.mustRunAction(f.Events.NewPushEvent("main", unrelatedTip, amendedTip)).isBlocked {
		t.Error("a pull request's verdict failed the push")
	}
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "≤ 0.1")
	assertNotContains(t, f.GetScorecard(pullNumber).Body, "lock.changed")
	if got := f.ReadLedger()[0].Base; got != amendedTip {
		t.Errorf("the base is %s, expected the current tip", got)
	}
}

func TestConcurrentRuleChangeAppliesToRunningJob(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	f.runBeforeRequest("issues/list-comments", 1, func() { f.CommitToBranch("main", "main", newTightenedContract()) })
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
}

// buildMergeGroup squash-merges heads onto main, as a merge queue does.
func (f *fixture) buildMergeGroup(heads ...string) (parent, head string) {
	f.Repo.RunGit("checkout", "--quiet", "-B", "queue", "main")
	for _, memberHead := range heads {
		f.Repo.RunGit("merge", "--quiet", "--squash", memberHead)
		parent, head = f.Repo.RunGit("rev-parse", "HEAD"), f.Repo.Commit("Queue", nil)
	}
	return parent, head
}

func TestMergeGroupIsEvaluatedAsOneChange(t *testing.T) {
	for conclusion, rmse := range map[string]float64{"success": passingRMSE, "failure": failingRMSE} {
		t.Run(conclusion, func(t *testing.T) {
			f := newFixture(t)
			_, firstHead := f.OpenPull("one", bottest.NewRunFiles("a", rmse))
			lastNumber, secondHead := f.OpenPull("two", bottest.NewRunFiles("b", 0.125))
			parent, groupHead := f.buildMergeGroup(firstHead, secondHead)
			if isBlocked := f.mustRunAction(f.Events.NewMergeGroupEvent("main", lastNumber, parent, groupHead)).isBlocked; isBlocked != (rmse == failingRMSE) {
				t.Errorf("the job may be required, and isBlocked is %t", isBlocked)
			}
			f.AssertConclusion(groupHead, conclusion)
			if entry := f.ReadLedger()[0]; !entry.Queued || len(entry.Report.Runs) != 2 || len(f.Comments.List(lastNumber)) != 0 {
				t.Errorf("got %+v", entry)
			}
		})
	}
}

func TestScorecardListsUnmergedAttempts(t *testing.T) {
	f := newFixture(t)
	// A run with a missing seed is an attempt, because the other seed's value is published.
	incompleteRun := bottest.NewRunFiles("abandoned", failingRMSE)
	delete(incompleteRun, "runs/abandoned/seed-1.csv")
	abandonedNumber, _ := f.OpenPull("one", incompleteRun)
	f.synchronizePull(abandonedNumber)
	mergedNumber, head := f.OpenPull("two", bottest.NewRunFiles("merged", passingRMSE))
	f.synchronizePull(mergedNumber)
	f.CommitToBranch("main", head, nil)
	pullNumber, _ := f.OpenPull("three", bottest.NewRunFiles("new", 0.125))
	f.synchronizePull(pullNumber)

	scorecard := f.GetScorecard(pullNumber).Body
	assertContains(t, scorecard, "unmerged pull requests (1)", "runs/abandoned/run.json", f.ServerURL+"/lab/model/pull/1")
	links := regexp.MustCompile(`https?://[^/]*`).FindAllString(scorecard+f.Checks.GetLatest(head).DetailsURL, -1)
	for _, link := range links {
		if link != f.ServerURL {
			t.Errorf("unexpected link to %s", link)
		}
	}
	entry := regexp.MustCompile(`/blob/gatekeeper-audit/([\w/.-]+)`).FindStringSubmatch(scorecard)
	assertContains(t, f.Repo.RunGit("show", "gatekeeper-audit:"+entry[1]), "runs/new/run.json", fmt.Sprintf("%x", sha256.Sum256([]byte(bottest.FormatPredictions(0.125)))))
}

func TestNewGateReadsDataInputOnlyAfterRatification(t *testing.T) {
	f := newFixture(t)
	workspace := gittest.New(t)
	workspace.WriteFiles(files{"restricted/scores.csv": bottest.FormatPredictions(0.375)})
	f.env["GITHUB_WORKSPACE"], f.env["INPUT_DATA"] = workspace.Dir, "restricted"
	pullNumber, head := f.OpenPull("topic", files{"gates.yaml": bottest.Contract + `  restricted:
    locked: true
    tables: {candidate: {path: scores.csv}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {small: {bounds: {error: {max: 0.5}}}}
`})
	assertNotContains(t, f.synchronizePull(pullNumber).summary, "0.375")
	f.AssertConclusion(head, "failure")
	f.postCommand(pullNumber, "maintainer", "/ratify "+head+" it shows one aggregate")
	f.AssertConclusion(head, "success")
	assertContains(t, f.GetScorecard(pullNumber).Body, "0.375")

	f.env["INPUT_DATA"] = "mistyped"
	assertContains(t, fmt.Sprint(f.runAction(f.Events.NewPullEvent(pullNumber, "edited")).err), "the input data")
	f.AssertConclusion(head, "failure")
}

func TestInvalidConfigurationIsAnError(t *testing.T) {
	f := newFixture(t)
	event := f.Events.NewPullEvent(f.Pulls.Open(githubtest.Pull{Head: strings.Repeat("1", 40)}), "opened")
	for _, env := range []map[string]string{
		{"GITHUB_EVENT_NAME": ""}, {"GITHUB_EVENT_NAME": "workflow_dispatch"}, {"GITHUB_EVENT_PATH": ""},
		{"INPUT_GITHUB-TOKEN": " "}, {"GITHUB_REPOSITORY": "model"},
	} {
		f.env = env
		if result := f.runAction(event); !errors.Is(result.err, ErrConfiguration) || len(f.DrainRequests()) > 0 {
			t.Errorf("%v: got %v", env, result.err)
		}
	}
}
