//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

// failingGitScript wraps git and injects $FAULT into call number $FAIL_AT. It counts calls with
// mkdir, which is atomic.
const failingGitScript = `#!/bin/sh
n=1
until mkdir "$CALLS/$n" 2>/dev/null; do n=$((n + 1)); done
[ "$n" = "$FAIL_AT" ] || exec "$REAL_GIT" "$@"
eval "$FAULT"
`

func TestCheckFailsClosedOnEachGitFailure(t *testing.T) {
	t.Parallel()
	realGit, err := exec.LookPath("git")
	bin := t.TempDir()
	if err != nil || os.WriteFile(filepath.Join(bin, "git"), []byte(failingGitScript), 0o755) != nil {
		t.Fatal(err)
	}
	// Only history blocks this change: its run passes, but a deleted run used the only attempt.
	repo := gittest.New(t)
	repo.Commit("Lock", gittest.Files{"gates.yaml": bottest.Contract + "    attempts: 1\n    on_fail: record\n"})
	repo.RunGit("branch", "topic")
	repo.Commit("Fail", bottest.NewRunFiles("a", 0.75))
	repo.RunGit("rm", "-r", "runs")
	repo.Commit("Delete the run", nil)
	repo.RunGit("switch", "topic")
	repo.Commit("Add a README", gittest.Files{"README.md": "An example.\n"})
	repo.WriteFiles(bottest.NewRunFiles("b", 0.25))

	runCheck := func(failAt int, failureCommand string) (code int, report string, callCount int) {
		dir := t.TempDir()
		cmd := newGatekeeperProcess(t, t.TempDir(), map[string]string{
			"PATH": bin + ":" + os.Getenv("PATH"), "REAL_GIT": realGit, "CALLS": dir, "FAIL_AT": fmt.Sprint(failAt), "FAULT": failureCommand,
		}, "check", "-C", repo.Dir, "--format", "json")
		out, _ := cmd.Output()
		callDirectories, _ := os.ReadDir(dir)
		return cmd.ProcessState.ExitCode(), string(out), len(callDirectories)
	}
	code, expected, callCount := runCheck(0, "")
	if code != exitBlocked || !strings.Contains(expected, "attempt") || callCount < 5 {
		t.Fatalf("without an injected failure: exit %d after %d calls\n%s", code, callCount, expected)
	}
	failureCommands := []string{"echo fatal >&2; exit 128", "kill -KILL $$", `"$REAL_GIT" "$@"; exit 128`}
	for _, failureCommand := range failureCommands {
		for call := 1; call <= callCount; call++ {
			if code, got, _ := runCheck(call, failureCommand); code != exitNotEvaluated && (code != exitBlocked || got != expected) {
				t.Errorf("%q at call %d: exit %d\n%s", failureCommand, call, code, got)
			}
		}
	}
	t.Logf("%d injected failures", len(failureCommands)*callCount)
}
