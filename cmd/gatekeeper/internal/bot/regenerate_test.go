package bot

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	dispatchOperation = "actions/create-workflow-dispatch"
	getRunOperation   = "actions/get-workflow-run"
)

func newRegenerationFixture(t *testing.T) *fixture {
	return newFixture(t, files{gatekeeper.SettingsPath: "rerun_workflow: regenerate.yml\n"})
}

func (f *fixture) getRegenerationComment(pullNumber int, commentID int64) string {
	f.t.Helper()
	return f.GetMarkedComment(pullNumber, formatRegenerationMarker(commentID)).Body
}

func TestRerunWorkflowRegeneratesSeeds(t *testing.T) {
	f := newRegenerationFixture(t)
	changedFiles := bottest.NewRunFiles("a", passingRMSE)
	changedFiles["runs/a/seed-2.csv"], changedFiles["runs/a/seed-3.csv"] = bottest.FormatPredictions(passingRMSE), bottest.FormatPredictions(passingRMSE)
	changedFiles[gatekeeper.SettingsPath] = "rerun_workflow: regenerate.yml\nfrozen: [model.py]\n"
	pullNumber, head := f.OpenPull("topic", changedFiles)
	f.synchronizePull(pullNumber)
	f.runBeforeRequest(getRunOperation, 2, func() {
		f.Workflows.UploadArtifact(f.Workflows.ListRuns()[0].ID, seedsArtifactName, files{
			"runs/a/seed-0.csv": bottest.FormatPredictions(passingRMSE),
			"runs/a/seed-1.csv": strings.ReplaceAll(bottest.FormatPredictions(passingRMSE), "\n", "\r\n"),
			"runs/a/seed-2.csv": bottest.FormatPredictions(failingRMSE),
		})
	})
	id, reply := f.postCommand(pullNumber, "member", "/rerun-seed 0..4")

	run := f.Workflows.ListRuns()[0]
	if expected := map[string]string{"commit": head, "run": "runs/a/run.json", "seeds": "0 1 2 3"}; !maps.Equal(run.Inputs, expected) ||
		run.Workflow != "regenerate.yml" || run.Branch != "refs/heads/main" {
		t.Errorf("dispatched %+v", run)
	}
	assertContains(t, reply, "is regenerating")
	sections := strings.Split(f.getRegenerationComment(pullNumber, id), "Seed ")
	if len(sections) != 5 {
		t.Fatalf("got %q", sections)
	}
	assertContains(t, sections[0], "2 of 4")
	assertContains(t, sections[3], "0.25", "0.75")
	assertContains(t, sections[4], "runs/a/seed-3.csv")
	f.AssertConclusion(head, "success")

	f.synchronizePull(pullNumber)
	f.getRegenerationComment(pullNumber, id)
	entries := f.ReadLedger()
	i := slices.IndexFunc(entries, func(e *ledger.Entry) bool { return e.Kind == ledger.KindRegeneration && len(e.Artifacts) == 1 })
	if i < 0 {
		t.Fatal("the regeneration is not in the ledger")
	}
	for seed, expected := range []report.Reproduction{report.SameBytes, report.SameValues, report.DifferentValues, report.NotRegenerated} {
		if got := entries[i].Rerun.Results[seed].Regenerated.Reproduction; got != expected {
			t.Errorf("seed %d: got %v, expected %v", seed, got, expected)
		}
	}
}

func TestNextJobReportsRegenerationAfterCancellation(t *testing.T) {
	f := newRegenerationFixture(t)
	_, mergedHead := f.OpenPull("one", bottest.NewRunFiles("a", passingRMSE))
	f.CommitToBranch("main", mergedHead, files{"model.py": "since changed"})
	f.CommitToBranch("other", "main", files{gatekeeper.SettingsPath: "rerun_workflow: other.yml\n"})
	pullNumber := f.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "other", Head: f.CommitToBranch("two", "other", files{"README.md": "A model.\n"})})
	f.synchronizePull(pullNumber)
	dispatchAndCancel := func() int64 {
		var cancel context.CancelFunc
		f.ctx, cancel = context.WithCancel(t.Context())
		defer func() { f.ctx = t.Context() }()
		f.runBeforeRequest(getRunOperation, 1, cancel)
		id, _ := f.postCommand(pullNumber, "member", "/rerun-seed 1 runs/a/run.json")
		return id
	}
	reproducedID := dispatchAndCancel()
	f.Workflows.UploadArtifact(f.Workflows.ListRuns()[0].ID, seedsArtifactName, bottest.NewRunFiles("a", passingRMSE))
	f.synchronizePull(pullNumber)
	assertContains(t, f.getRegenerationComment(pullNumber, reproducedID), "Reproduced: 1 seed")
	if run := f.Workflows.ListRuns()[0]; run.Inputs["commit"] != mergedHead || run.Workflow != "regenerate.yml" || run.Branch != "refs/heads/main" {
		t.Errorf("expected the default branch's workflow at the run's commit, got %+v", run)
	}

	failedID := dispatchAndCancel()
	f.Workflows.UpdateRun(f.Workflows.ListRuns()[1].ID, func(run *githubtest.Run) { run.Conclusion = "failure" })
	f.synchronizePull(pullNumber)
	assertContains(t, f.getRegenerationComment(pullNumber, failedID), "could not be compared", "failure")
}

func TestReplyExplainsSkippedRegeneration(t *testing.T) {
	f := newRegenerationFixture(t)
	changedFiles := bottest.NewRunFiles("a", passingRMSE)
	maps.Copy(changedFiles, bottest.NewRunFiles("b", 0.375))
	pullNumber, head := f.OpenPull("topic", changedFiles)
	f.synchronizePull(pullNumber)
	f.SetInterceptor(func(requestOperation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requestOperation == dispatchOperation {
			http.Error(w, `{"message":"Resource not accessible by integration"}`, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	for command, expected := range map[string]string{"0": "Specify one run file", "9": "no seed has committed files", "0 runs/a/run.json": "actions: write"} {
		_, reply := f.postCommand(pullNumber, "member", "/rerun-seed "+command)
		assertContains(t, reply, "Nothing was regenerated", expected)
	}
	f.AssertConclusion(head, "success")
}

func TestCommitPushedAfterCommandIsNotDispatched(t *testing.T) {
	f := newRegenerationFixture(t)
	pullNumber, reviewedHead := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	f.synchronizePull(pullNumber)
	unreviewedHead := f.CommitToBranch("topic", "topic", files{"model.py": "unread"})
	for _, head := range []string{unreviewedHead, reviewedHead} {
		id := f.Comments.Add(pullNumber, "member", "/rerun-seed 0")
		f.SetPullHead(pullNumber, head)
		f.synchronizePull(pullNumber)
		assertContains(t, f.getReply(pullNumber, id).Body, "Nothing was regenerated", "repeat the command")
	}
	if runs := f.Workflows.ListRuns(); len(runs) > 0 {
		t.Fatalf("dispatched %+v", runs)
	}
	f.SetPullHead(pullNumber, f.CommitToBranch("topic", reviewedHead, files{"model.py": "read"}))
	f.synchronizePull(pullNumber)
	f.runBeforeRequest(getRunOperation, 1, func() {
		f.Workflows.UploadArtifact(f.Workflows.ListRuns()[0].ID, seedsArtifactName, bottest.NewRunFiles("a", passingRMSE))
	})
	_, reply := f.postCommand(pullNumber, "member", "/rerun-seed 0")
	assertContains(t, reply, "is regenerating")
}
