package bot

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
)

func TestLaggingRunListDoesNotLeaveCheckPending(t *testing.T) {
	for name, runJSON := range map[string]string{"missing": "", "in progress": `{"id":%d,"event":"pull_request","status":"in_progress","head_repository":{"id":1}}`} {
		t.Run(name, func(t *testing.T) {
			f, _ := newDataWorkflowFixture(t)
			_, head := f.OpenPull("topic", files{"model.py": "better"})
			runID := f.runDataWorkflow("pull_request", head, passingRMSE)
			f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
				if operation == "actions/list-workflow-runs" && r.URL.Query().Get("head_sha") == head {
					fmt.Fprintf(w, `{"workflow_runs":[%s]}`, strings.Replace(runJSON, "%d", fmt.Sprint(runID), 1))
					return
				}
				next.ServeHTTP(w, r)
			})
			f.mustRunAction(f.Events.NewWorkflowRunEvent(runID))
			f.AssertConclusion(head, "success")
		})
	}
}

func TestOlderArtifactIsReportedAndBlocksAfterRelevantChange(t *testing.T) {
	f := newFixture(t, files{"gates.yaml": baselineContract + "    requires_run: [src/**]\n"})
	f.env["INPUT_DATA-WORKFLOW"] = "predict.yml"
	advanceMain := func(changedFiles files) (tip string, runID int64) {
		tip, _ = f.pushToMain(changedFiles)
		return tip, f.runDataWorkflow("push", tip, 0.5)
	}
	pullNumber, head := f.OpenPull("topic", files{"src/model.py": "better"})
	// The artifact includes this commit, although the head does not.
	artifactBase, _ := advanceMain(files{"src/features.py": "1"})
	f.runDataWorkflow("pull_request", head, passingRMSE)

	advanceMain(files{"README.md": "A model.\n"})
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")
	assertContains(t, f.GetScorecard(pullNumber).Body, "older merge", "--artifact-base "+artifactBase, "| artifact |", "| artifact, at the base |")

	_, runID := advanceMain(files{"src/features.py": "2"})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(runID))
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "run.unproven", "src/features.py")
}

func TestRatificationCoversOnlyReviewedArtifact(t *testing.T) {
	f := newFixture(t, bottest.NewRunFiles("a", passingRMSE))
	f.env["INPUT_DATA-WORKFLOW"] = "predict.yml"
	f.pushToMain(bottest.NewRunFiles("b", 0.125))
	pullNumber, head := f.OpenPull("topic", files{"runs/c/run.json": `{"supersedes": "runs/b/run.json"}`})
	uploadArtifact := func(commit string, rmse float64, delay time.Duration) {
		runID := f.startDataWorkflow("pull_request", commit)
		f.Workflows.UploadArtifact(runID, dataArtifactName, bottest.NewRunFiles("c", rmse))
		f.Workflows.UpdateRun(runID, func(run *githubtest.Run) { run.Artifacts[0].CreatedAt = time.Now().Add(delay) })
	}
	uploadArtifact(head, 0.375, -time.Minute)
	id, _ := f.postCommand(pullNumber, "maintainer", "/ratify "+head+" a correction")
	f.AssertConclusion(head, "success")

	// "Update branch" gives a new base, head and artifact, with the same tables.
	f.pushToMain(files{"README.md": "A model.\n"})
	f.Repo.RunGit("merge", "--quiet", "--no-ff", "--no-commit", head)
	updatedHead := f.SetPullHead(pullNumber, f.CommitToBranch("topic", "HEAD", files{"runs/c/run.json": `{"supersedes": "runs/b/run.json"}`}))
	uploadArtifact(updatedHead, 0.375, time.Minute)
	f.synchronizePull(pullNumber)
	f.AssertConclusion(updatedHead, "success")

	// Removing the subjects from the reply does not extend the ratification to a later artifact.
	f.SetPullHead(pullNumber, head)
	uploadArtifact(head, 0.0625, time.Minute)
	f.Comments.Update(f.getReply(pullNumber, id).ID, func(c *githubtest.Comment) { c.EditBody(strings.Replace(c.Body, "<!-- subjects", "<!-- none", 1)) })
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "run.unproven")
}
