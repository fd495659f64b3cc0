//go:build unix

package cli

import (
	"encoding/json/v2"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// The base is not the default branch and has moved since the artifact. The first ratification leaves a finding unratified.
func TestScorecardCommandReproducesVerdict(t *testing.T) {
	t.Parallel()
	fixture, data, artifact := bottest.New(t), gittest.New(t), gittest.New(t)
	data.WriteFiles(gittest.Files{"scores.csv": bottest.FormatPredictions(0.75)})
	artifact.WriteFiles(bottest.NewRunFiles("a", 0.25))
	fixture.CommitToBranch("other", "main", gittest.Files{"gates.yaml": bottest.Contract + `  external:
    locked: true
    tables: {candidate: {path: scores.csv}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {small: {on_fail: ratify, bounds: {error: {max: 0.5}}}}
`})
	head := fixture.CommitToBranch("topic", "other", gittest.Files{"runs/a/run.json": "{}"})
	pullNumber := fixture.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "other", Head: head})
	runID := fixture.Workflows.StartRun(githubtest.Run{Workflow: "predict.yml", Event: "pull_request", Head: head})
	fixture.Workflows.UploadArtifact(runID, "gatekeeper-data", bottest.NewRunFiles("a", 0.25))
	baseRun := githubtest.Run{Workflow: "predict.yml", Event: "push", Conclusion: "failure", Head: fixture.CommitToBranch("other", "other", gittest.Files{"README.md": ""})}
	fixture.Workflows.StartRun(baseRun)

	listSeverities := func(checkReport *report.Report) map[report.Code]report.Severity {
		severities := map[report.Code]report.Severity{}
		for _, finding := range checkReport.Findings {
			severities[finding.Code] = finding.Severity
		}
		return severities
	}
	for _, expectedFlag := range []string{"--artifact-base", "--ratified-subject"} {
		env := fixture.Events.PrepareRunner(fixture.Events.NewPullEvent(pullNumber, "edited"), t.TempDir())
		maps.Copy(env, map[string]string{"INPUT_DATA": data.Dir, "INPUT_DATA-WORKFLOW": "predict.yml"})
		if _, err := bot.RunAction(t.Context(), github.NewRunner(func(name string) string { return env[name] }, io.Discard)); err != nil {
			t.Fatal(err)
		}
		command := regexp.MustCompile(`(?m)^gatekeeper (check .*)$`).FindStringSubmatch(fixture.GetScorecard(pullNumber).Body)[1]
		arguments := strings.Fields(command + " --format json")
		for i, argument := range arguments {
			if directory, ok := map[string]string{"DATA_DIR": data.Dir, "ARTIFACT_DIR": artifact.Dir}[argument]; ok {
				arguments[i] = directory
			}
		}
		var output, log strings.Builder
		var reproducedReport report.Report
		code := Run(t.Context(), append(arguments, "-C", fixture.Repo.Dir), &output, &log)
		if err := json.Unmarshal([]byte(output.String()), &reproducedReport); err != nil || code != exitBlocked || !strings.Contains(command, expectedFlag) {
			t.Fatalf("%s: exit code %d, %v\n%s", command, code, err, &log)
		}
		entries := fixture.ReadLedger()
		if publishedReport := entries[len(entries)-1].Report; !reflect.DeepEqual(listSeverities(&reproducedReport), listSeverities(publishedReport)) || len(reproducedReport.Runs) != len(publishedReport.Runs) {
			t.Errorf("%s: got %+v, expected %+v", command, reproducedReport.Findings, publishedReport.Findings)
		}
		fixture.Comments.Add(pullNumber, "maintainer", "/ratify "+head+" reviewed")
	}
}

func TestRestartedAppEvaluatesMergeGroupsAndRemovesTemporaryFiles(t *testing.T) {
	t.Parallel()
	fixture := bottest.New(t)
	key, directory := fixture.Accounts.InstallApp(), t.TempDir()
	killedApp := startAppInDirectory(t, fixture, key, directory)
	killedApp.waitUntilIdle(t)
	_, _ = syscall.Kill(-killedApp.Process.Pid, syscall.SIGKILL), killedApp.waitForExit()
	appDirectories, _ := filepath.Glob(filepath.Join(directory, "*"))
	if len(appDirectories) != 1 {
		t.Fatalf("the temporary directory contains %q", appDirectories)
	}
	abandonedPath, unrelatedPath := filepath.Join(appDirectories[0], "gatekeeper-1"), filepath.Join(directory, "gatekeeper-2")
	for _, path := range []string{abandonedPath, unrelatedPath} {
		if err := os.Mkdir(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}

	groupHead := fixture.CommitToBranch("gh-readonly-queue/main/pr-1-0", "main", bottest.NewRunFiles("a", 0.25))
	app := startAppInDirectory(t, fixture, key, directory)
	app.waitUntilIdle(t)
	fixture.AssertConclusion(groupHead, "success")
	if pathExists(abandonedPath) || !pathExists(unrelatedPath) {
		t.Error("the App retained its own temporary files, or removed another process's")
	}
	_, _ = app.Process.Signal(syscall.SIGTERM), app.waitForExit()
}
