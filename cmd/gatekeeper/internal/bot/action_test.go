package bot

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// TestMain raises the default of -parallel, because tests wait for retry delays and subprocesses.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestJobFailsOnlyIfItMayBeRequiredOrCheckIsUnpublished(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", failingRMSE))
	event := f.Events.NewPullEvent(pullNumber, "opened")
	event.Name = "pull_request_target"
	if result := f.mustRunAction(event); result.isBlocked || result.outputs["verdict"] != "blocked" {
		t.Errorf("under pull_request_target, got %+v", result)
	}
	if f.mustRunAction(f.Events.NewCommentEvent(f.Comments.Add(pullNumber, "member", "/rerun-seed 0"), "created")).isBlocked {
		t.Error("a command failed its job, whose result applies to the default branch")
	}
	f.Checks.ReplaceSuite(head)
	f.AssertConclusion(head, "failure")
	commit := f.Repo.RunGit("log", "-1", "--format=%ae %ce %s", ledger.Branch)
	assertContains(t, commit, "gatekeeper@gatekeeper.invalid gatekeeper@gatekeeper.invalid", "[skip ci]")

	f.DenyOperations("repos/create-commit-status", "checks/create")
	if !f.mustRunAction(event).isBlocked {
		t.Error("neither a check nor the job reports the verdict")
	}
}

// The workflow of v1.0 has no `statuses: write`.
func TestTokenWithoutStatusPermissionPublishesRequiredCheckRun(t *testing.T) {
	f := newFixture(t)
	f.DenyOperations("repos/create-commit-status", "repos/get-combined-status-for-ref")
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")
	_, event := f.pushToMain(newTightenedContract())
	f.mustRunAction(event)
	f.AssertConclusion(head, "failure")
	if checks := f.Checks.List(head); len(checks) != 2 || checks[1].Name != CheckName || len(checks[1].Output.Annotations) == 0 {
		t.Errorf("expected one annotated check run for each verdict, got %+v", checks)
	}
}

func TestJobPerformsTheWorkOfTheJobThatItDisplaced(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", newProtectedEdit())
	var queue githubtest.JobQueue
	runDisplacingJob := func(action string, queuedEvent githubtest.Event, author string) {
		t.Helper()
		queue.Enqueue(action, queuedEvent)
		if !queue.Enqueue(action, f.Events.NewCommentEvent(f.Comments.Add(pullNumber, author, "See docs/README.md"), action)) {
			t.Fatal("no job was displaced")
		}
		for _, event := range queue.Drain() {
			f.mustRunAction(event)
		}
	}
	id := f.Comments.Add(pullNumber, "maintainer", "/ratify "+head+" a typo")
	runDisplacingJob("created", f.Events.NewCommentEvent(id, "created"), "coverage[bot]")
	f.AssertConclusion(head, "success")

	statusCount := len(f.Checks.ListStatuses())
	for _, action := range []string{"created", "edited"} {
		f.mustRunAction(f.Events.NewCommentEvent(f.Comments.Add(pullNumber, "member", "See docs/README.md"), action))
	}
	if len(f.Checks.ListStatuses()) != statusCount {
		t.Error("a comment triggered an evaluation, although no command was pending")
	}

	deleteEvent := f.Events.NewCommentEvent(id, "deleted")
	f.Comments.Delete(id)
	runDisplacingJob("deleted", deleteEvent, "member")
	f.AssertConclusion(head, "failure")
}

func TestErrorsStateTheirCause(t *testing.T) {
	f := newFixture(t)
	changedFiles := bottest.NewRunFiles("a", passingRMSE)
	changedFiles["runs/a/seed-0.csv"] = f.Storage.AddLFSObject(bottest.FormatPredictions(passingRMSE))
	pullNumber, head := f.OpenPull("topic", changedFiles)
	f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation == githubtest.LFSBatch || operation == "repos/get-collaborator-permission-level" {
			githubtest.WriteError(w, http.StatusForbidden, "Refused by "+operation)
			return
		}
		next.ServeHTTP(w, r)
	})
	assertContains(t, fmt.Sprint(f.runAction(f.Events.NewPullEvent(pullNumber, "opened")).err), "Refused by git/lfs")
	_, reply := f.postCommand(pullNumber, "maintainer", "/ratify "+head+" fine")
	assertContains(t, reply, "may not read your role", "Refused by")

	f.SetPullHead(pullNumber, strings.Repeat("a", 64))
	assertContains(t, fmt.Sprint(f.runAction(f.Events.NewPullEvent(pullNumber, "opened")).err), "SHA-256 object IDs")
}
