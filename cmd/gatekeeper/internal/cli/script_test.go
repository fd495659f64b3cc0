package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs each testscript scenario against the program and a real git repository.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "../../../../testdata/cli",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, newGitEnvironment(env.WorkDir)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": assertExitCode, "edit": editFile, "commit": commitAll, "fixture": createFixture,
		},
	})
}

func newGitEnvironment(dir string) []string {
	return []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
		"GIT_AUTHOR_NAME=maintainer", "GIT_AUTHOR_EMAIL=maintainer@example.com",
		"GIT_COMMITTER_NAME=maintainer", "GIT_COMMITTER_EMAIL=maintainer@example.com",
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=init.defaultBranch", "GIT_CONFIG_VALUE_0=main",
		"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false"}
}

// assertExitCode implements `exits CODE ARG...`: it runs gatekeeper and asserts its exit code.
func assertExitCode(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("gatekeeper", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, expected %s", code, args[0])
	}
}

// editFile implements `edit FILE OLD NEW`: it replaces the first occurrence of OLD.
func editFile(ts *testscript.TestScript, _ bool, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o666))
}

// commitAll implements `commit`: it commits every file in the working tree.
func commitAll(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message", "Change"))
}

// createFixture implements `fixture`: it creates a repository from testdata/cli/fixture, with the
// gate committed on main and the run uncommitted on a branch.
func createFixture(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS("../../../../testdata/cli/fixture")))
	for _, command := range []string{"init --quiet --template=", "add gates.yaml labels.csv", "commit --quiet --message Lock", "switch --quiet --create change"} {
		ts.Check(ts.Exec("git", strings.Fields(command)...))
	}
}
