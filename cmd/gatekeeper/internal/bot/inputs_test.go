package bot

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/audit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const baselineContract = `gates:
  fit:
    locked: true
    tables:
      candidate: {path: predictions.csv}
      main: {path: predictions.csv, at: base}
    metrics:
      error: {compute: rmse, table: candidate, label: y, score: p}
      before: {compute: rmse, table: main, label: y, score: p}
      increase: {compute: formula, expression: error - before}
    rules:
      no_regression:
        bounds:
          increase: {max: 0}
`

// newDataWorkflowFixture returns a fixture whose main branch has an artifact with an RMSE of 0.5.
func newDataWorkflowFixture(t *testing.T) (f *fixture, baseRunID int64) {
	f = newFixture(t, files{"gates.yaml": baselineContract})
	f.env["INPUT_DATA-WORKFLOW"] = "predict.yml"
	return f, f.runDataWorkflow("push", f.Repo.RunGit("rev-parse", "main"), 0.5)
}

func (f *fixture) startDataWorkflow(event, commit string) int64 {
	return f.Workflows.StartRun(githubtest.Run{Workflow: "predict.yml", Event: event, Branch: "main", Head: commit})
}

func (f *fixture) runDataWorkflow(event, commit string, rmse float64) int64 {
	run := f.startDataWorkflow(event, commit)
	f.Workflows.UploadArtifact(run, dataArtifactName, files{"predictions.csv": bottest.FormatPredictions(rmse)})
	return run
}

func TestDataWorkflowArtifactIsAwaitedEvaluatedAndRecorded(t *testing.T) {
	f, _ := newDataWorkflowFixture(t)
	pullNumber, head := f.OpenPull("topic", files{"model.py": "better"})
	f.synchronizePull(pullNumber)
	run := f.startDataWorkflow("pull_request", head)
	if result := f.synchronizePull(pullNumber); f.Checks.GetRequiredState(head, CheckName) != "pending" || result.outputs["verdict"] != "" {
		t.Fatalf("before the data workflow completes: %+v\n%s", f.Checks.GetLatest(head), result.log)
	}

	digest := f.Workflows.UploadArtifact(run, dataArtifactName, files{"predictions.csv": bottest.FormatPredictions(passingRMSE)})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(run))
	f.AssertConclusion(head, "success")
	if checks := f.Checks.List(head); len(checks) != 1 {
		t.Errorf("got %d check runs, expected 1", len(checks))
	}
	_, reply := f.postCommand(pullNumber, "member", "/rerun-seed 0")
	assertContains(t, reply, "0.25", "no value changed")
	for _, entry := range f.ReadLedger() {
		if len(entry.Artifacts) != 2 || entry.Artifacts[0].SHA256 != digest || !entry.Artifacts[1].AtBase {
			t.Errorf("the %s entry has %+v", entry.Kind, entry.Artifacts)
		}
	}

	audited := f.auditLedger(nil)
	if len(audited) != 2 {
		t.Fatalf("%+v", audited)
	}
	for _, entry := range audited {
		if entry.Status != report.EntryNotReplayable || !strings.Contains(entry.Reason, githubtest.ArtifactExpiryDate) {
			t.Errorf("got %+v", entry)
		}
	}

	f.mustRunAction(f.Events.NewWorkflowRunEvent(f.runDataWorkflow("pull_request", head, failingRMSE)))
	f.AssertConclusion(head, "failure")
}

// auditLedger audits main, and returns the result for each ledger entry.
func (f *fixture) auditLedger(data *source.Directory) []report.AuditedEntry {
	f.t.Helper()
	repo, err := git.Open(f.t.Context(), f.Repo.Dir)
	if err != nil {
		f.t.Fatal(err)
	}
	defer repo.Close()
	audited, err := audit.Replay(f.t.Context(), repo, audit.Request{To: f.Repo.RunGit("rev-parse", "main"), Ledger: f.Repo.RunGit("rev-parse", ledger.Branch), Data: data})
	if err != nil {
		f.t.Fatal(err)
	}
	return audited.Ledger.Entries
}

func TestBaseArtifactIsAwaited(t *testing.T) {
	f, _ := newDataWorkflowFixture(t)
	pullNumber, head := f.OpenPull("topic", files{"model.py": "better"})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(f.runDataWorkflow("pull_request", head, passingRMSE)))
	f.AssertConclusion(head, "success")

	run := f.startDataWorkflow("push", f.CommitToBranch("main", "main", files{"other.py": "better still"}))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "")
	f.Workflows.UploadArtifact(run, dataArtifactName, files{"predictions.csv": bottest.FormatPredictions(0.125)})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(run))
	f.AssertConclusion(head, "failure")
}

func TestMissingArtifactFailsCheck(t *testing.T) {
	expireArtifact := func(run *githubtest.Run) { run.Artifacts[0].IsExpired = true }
	for name, test := range map[string]struct {
		committedFiles files
		head, base     func(*githubtest.Run)
		artifactPath   string
		hasBaseData    bool
		expected       string
	}{
		"head run failed":                     {head: func(run *githubtest.Run) { run.Conclusion = "failure" }, expected: "Fix the workflow"},
		"wrong artifact name":                 {head: func(run *githubtest.Run) { run.Artifacts[0].Name = "out" }, expected: "no artifact named"},
		"head expired":                        {head: expireArtifact, expected: "has expired"},
		"base expired":                        {base: expireArtifact, expected: "--base-data"},
		"base expired with base-data":         {base: expireArtifact, hasBaseData: true, expected: "--base-data"},
		"base expired with committed table":   {base: expireArtifact, committedFiles: files{"predictions.csv": bottest.FormatPredictions(failingRMSE)}, expected: "--base-data"},
		"base expired with table only in git": {base: expireArtifact, committedFiles: files{"predictions.csv": bottest.FormatPredictions(failingRMSE)}, artifactPath: "other.csv", expected: "on the base branch"},
		"base run from pull request":          {base: func(run *githubtest.Run) { run.Event = "pull_request" }, expected: "--base-data"},
	} {
		t.Run(name, func(t *testing.T) {
			f, baseRunID := newDataWorkflowFixture(t)
			if test.hasBaseData {
				f.env["INPUT_BASE-DATA"] = t.TempDir()
			}
			pullNumber, head := f.OpenPull("topic", files{"model.py": "worse"})
			if test.committedFiles != nil {
				head = f.SetPullHead(pullNumber, f.CommitToBranch("topic", "topic", test.committedFiles))
			}
			run := f.startDataWorkflow("pull_request", head)
			f.Workflows.UploadArtifact(run, dataArtifactName, files{cmp.Or(test.artifactPath, "predictions.csv"): bottest.FormatPredictions(failingRMSE)})
			for id, change := range map[int64]func(*githubtest.Run){run: test.head, baseRunID: test.base} {
				if change != nil {
					f.Workflows.UpdateRun(id, change)
				}
			}
			f.runAction(f.Events.NewWorkflowRunEvent(run))
			f.AssertConclusion(head, "failure")
			assertContains(t, f.Checks.GetLatest(head).Output.Summary, test.expected)
		})
	}
}

func TestArtifactCannotShadowDataInput(t *testing.T) {
	f := newFixture(t)
	f.env["INPUT_DATA-WORKFLOW"], f.env["INPUT_DATA"] = "predict.yml", t.TempDir()
	if err := os.CopyFS(f.env["INPUT_DATA"], fstest.MapFS{"runs/a/seed-0.csv": {Data: []byte(bottest.FormatPredictions(failingRMSE))}}); err != nil {
		t.Fatal(err)
	}
	pullNumber, head := f.OpenPull("topic", files{"runs/a/run.json": "{}"})
	f.Workflows.UploadArtifact(f.startDataWorkflow("pull_request", head), dataArtifactName, bottest.NewRunFiles("a", passingRMSE))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	if err := os.Remove(filepath.Join(f.env["INPUT_DATA"], "runs/a/seed-0.csv")); err != nil {
		t.Fatal(err)
	}
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")
}

func TestGitLFSTablesAreDownloaded(t *testing.T) {
	f := newFixture(t)
	change := bottest.NewRunFiles("a", passingRMSE)
	change["runs/a/seed-1.csv"] = f.Storage.AddLFSObject(bottest.FormatPredictions(0.375))
	pullNumber, head := f.OpenPull("topic", change)
	assertContains(t, f.synchronizePull(pullNumber).summary, "0.375")
	f.AssertConclusion(head, "success")

	change["runs/a/seed-1.csv"] = "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 20\n"
	head = f.SetPullHead(pullNumber, f.CommitToBranch("topic", "main", change))
	f.runAction(f.Events.NewPullEvent(pullNumber, "synchronize"))
	f.AssertConclusion(head, "failure")
}

func TestDeniedRequestNeverCausesPass(t *testing.T) {
	f, _ := newDataWorkflowFixture(t)
	pullNumber, head := f.OpenPull("topic", files{"model.py": "worse"})
	f.runDataWorkflow("pull_request", head, failingRMSE)
	for deniedIndex := int64(1); ; deniedIndex++ {
		var requestCount atomic.Int64
		f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
			// A fetch has several requests, and fails if the first is denied.
			if (operation != githubtest.GitFetch || r.Method == http.MethodGet) && requestCount.Add(1) == deniedIndex {
				githubtest.WriteError(w, http.StatusNotFound, "Not Found")
				return
			}
			next.ServeHTTP(w, r)
		})
		if result := f.runAction(f.Events.NewPullEvent(pullNumber, "synchronize")); !result.isBlocked && result.err == nil || f.Checks.GetRequiredState(head, CheckName) == "success" {
			t.Errorf("with request %d denied, the change passed:\n%s", deniedIndex, result.log)
		}
		if requestCount.Load() < deniedIndex {
			t.Logf("%d injected errors", deniedIndex-1)
			break
		}
	}
	f.AssertConclusion(head, "failure")
}

func TestCommittedTableIsNotComparedWithItself(t *testing.T) {
	for _, artifactPath := range []string{"predictions.csv", "other.csv"} {
		t.Run(artifactPath, func(t *testing.T) {
			f, _ := newDataWorkflowFixture(t)
			f.env["INPUT_DATA"] = t.TempDir()
			_, head := f.OpenPull("topic", files{"predictions.csv": bottest.FormatPredictions(failingRMSE)})
			run := f.startDataWorkflow("pull_request", head)
			f.Workflows.UploadArtifact(run, dataArtifactName, files{artifactPath: bottest.FormatPredictions(failingRMSE)})
			f.runAction(f.Events.NewWorkflowRunEvent(run))
			f.AssertConclusion(head, "failure")
			assertContains(t, f.Checks.GetLatest(head).Output.Summary, "gate.failed", "artifact, at the base")
		})
	}
}

func TestForkRunOnSameCommitIsIgnored(t *testing.T) {
	f, _ := newDataWorkflowFixture(t)
	pullNumber, head := f.OpenPull("topic", files{"model.py": "worse"})
	f.runDataWorkflow("pull_request", head, failingRMSE)
	f.Workflows.UpdateRun(f.runDataWorkflow("pull_request", head, passingRMSE), func(run *githubtest.Run) { run.IsFork = true })
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	f.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.IsFork = true })
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")
}

func TestExpandedEventStoresOneHeadArtifactAtATime(t *testing.T) {
	f, baseRunID := newDataWorkflowFixture(t)
	var heads []string
	marker := rand.Text()
	for _, branch := range []string{"one", "two", "three"} {
		_, head := f.OpenPull(branch, files{"model.py": branch})
		f.Workflows.UploadArtifact(f.startDataWorkflow("pull_request", head), dataArtifactName, files{"predictions.csv": bottest.FormatPredictions(passingRMSE), marker: ""})
		heads = append(heads, head)
	}
	var downloadCount atomic.Int64
	f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation == "actions/download-artifact" {
			downloadCount.Add(1)
			if storedPaths, _ := filepath.Glob(filepath.Join(os.TempDir(), "gatekeeper-*", "*", marker)); len(storedPaths) > 1 {
				t.Errorf("still on disk: %q", storedPaths)
			}
		}
		next.ServeHTTP(w, r)
	})
	f.mustRunAction(f.Events.NewWorkflowRunEvent(baseRunID))
	for _, head := range heads {
		f.AssertConclusion(head, "success")
	}
	if got := downloadCount.Load(); got != 4 {
		t.Errorf("%d downloads, expected one for each head and one for the base", got)
	}
}

// openForkDuplicates opens two pull requests with the same head, one from a fork, each with a separate artifact.
func openForkDuplicates(t *testing.T, upstreamRMSE, forkRMSE float64) (f *fixture, pullNumber, duplicateNumber int, head string) {
	f, _ = newDataWorkflowFixture(t)
	pullNumber, head = f.OpenPull("topic", files{"model.py": "other"})
	f.runDataWorkflow("pull_request", head, upstreamRMSE)
	duplicateNumber, _ = f.OpenPull("copy", files{"notes.md": ""})
	f.SetPullHead(duplicateNumber, head)
	f.Pulls.Update(duplicateNumber, func(p *githubtest.Pull) { p.IsFork = true })
	f.Workflows.UpdateRun(f.runDataWorkflow("pull_request", head, forkRMSE), func(run *githubtest.Run) { run.IsFork = true })
	return f, pullNumber, duplicateNumber, head
}

func TestForkCannotPassSharedCheck(t *testing.T) {
	f, _, duplicateNumber, head := openForkDuplicates(t, failingRMSE, passingRMSE)
	assertContains(t, fmt.Sprint(f.runAction(f.Events.NewPullEvent(duplicateNumber, "synchronize")).err), "also the head of pull request 1")
	f.AssertConclusion(head, "failure")
}

func TestForkFailureDoesNotBlockUpstreamPull(t *testing.T) {
	f, pullNumber, _, head := openForkDuplicates(t, passingRMSE, failingRMSE)
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "success")
}

func TestForkDuplicatesRecordSeparateArtifacts(t *testing.T) {
	f, pullNumber, duplicateNumber, head := openForkDuplicates(t, passingRMSE, passingRMSE)
	f.synchronizePull(duplicateNumber)
	f.AssertConclusion(head, "success")
	f.synchronizePull(pullNumber)
	if entries := f.ReadLedger(); len(entries) != 2 || entries[0].Artifacts[0].Run == entries[1].Artifacts[0].Run {
		t.Errorf("the ledger contains %+v", entries)
	}
}

const stagedContract = `gates:
  develop:
    locked: true
    runs: runs/develop/*/run.json
    tables:
      candidate: {path: "{run}/p.csv"}
    metrics:
      error: {compute: rmse, label: y, score: p}
    rules: {fit: {bounds: {error: {max: 0.9}}}}
  confirm:
    locked: true
    after: develop
    runs: runs/confirm/*/run.json
    metrics: {error: {}}
    rules: {fit: {bounds: {error: {max: 0.3}}}}
`

func TestAuditPreservesArtifactRestrictions(t *testing.T) {
	f := newFixture(t, files{"gates.yaml": stagedContract})
	f.env["INPUT_DATA-WORKFLOW"] = "predict.yml"
	f.CommitToBranch("main", "main", files{"runs/develop/1/run.json": "{}"})
	pullNumber, head := f.OpenPull("confirm", files{"runs/confirm/1/run.json": `{"metrics": {"error": 0.1}}`})
	artifactFiles := files{"runs/develop/1/p.csv": bottest.FormatPredictions(passingRMSE)}
	f.Workflows.UploadArtifact(f.startDataWorkflow("pull_request", head), dataArtifactName, artifactFiles)
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")

	directory := t.TempDir()
	if err := os.CopyFS(directory, fstest.MapFS{"runs/develop/1/p.csv": {Data: []byte(artifactFiles["runs/develop/1/p.csv"])}}); err != nil {
		t.Fatal(err)
	}
	data, err := source.OpenDirectory(directory)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	if audited := f.auditLedger(data); len(audited) != 1 || audited[0].Status != report.EntryVerified {
		t.Errorf("%+v", audited)
	}
}
