package cli

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// TestExamples commits each example in order: first the lock, then one run per commit.
func TestExamples(t *testing.T) {
	for name, runs := range map[string][]string{
		"predictions": nil,
		"panel":       {"ar1"},
		"experiment":  {"development", "confirmation"},
		"embeddings":  {"first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, exampleDirectory := gittest.New(t), "examples/"+name
			if err := os.CopyFS(filepath.Join(repo.Dir, exampleDirectory), os.DirFS(projectRoot+exampleDirectory)); err != nil {
				t.Fatal(err)
			}
			repo.RunGit("commit", "--allow-empty", "--message", "Start")
			repo.WriteFiles(gittest.Files{".github/gatekeeper.yaml": "contracts: [" + exampleDirectory + "/gates.yaml]\n"})
			if runCount := commitAndCheck(t, repo, ".", ":!"+exampleDirectory+"/runs"); (runCount == 1) != (runs == nil) {
				t.Errorf("the lock commit evaluated %d runs", runCount)
			}
			for _, directory := range runs {
				if runCount := commitAndCheck(t, repo, exampleDirectory+"/runs/"+directory); runCount != 1 {
					t.Errorf("%s: evaluated %d runs, expected 1", directory, runCount)
				}
			}
			runPageCommands(t, repo.Dir, exampleDirectory+"/README.md")
		})
	}
}

// commitAndCheck commits paths, asserts that the commit and its runs pass, and returns the run count.
func commitAndCheck(t *testing.T, repo *gittest.Repo, paths ...string) int {
	t.Helper()
	repo.RunGit(append([]string{"add"}, paths...)...)
	repo.RunGit("commit", "--message", "Change")
	var out bytes.Buffer
	code := Run(t.Context(), []string{"check", "-C", repo.Dir, "--base", "HEAD~", "--head", "HEAD", "--format", "json"}, &out, &out)
	var result struct {
		Runs []struct {
			Verdict report.Outcome `json:"verdict"`
		} `json:"runs"`
	}
	if err := json.Unmarshal(out.Bytes(), &result); code != exitMayMerge || err != nil {
		t.Fatalf("%v: exit code = %d, %v; expected 0:\n%.3000s", paths, code, err, &out)
	}
	for _, run := range result.Runs {
		if run.Verdict != report.Passed {
			t.Errorf("%v: a run's verdict is %s", paths, run.Verdict)
		}
	}
	return len(result.Runs)
}
