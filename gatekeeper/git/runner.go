package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// runner starts git subprocesses for one repository.
type runner struct {
	env []string
	// tempDirectory receives all writes that would otherwise modify a user's repository.
	tempDirectory string
}

// pinnedSettings overrides the user configuration that could execute a program or change a result.
var pinnedSettings = []string{
	// The caller chose this repository explicitly, and in a container another user owns it.
	"safe.directory=*",
	"core.fsmonitor=false",
	"core.hooksPath=" + os.DevNull,
	"core.splitIndex=false",
	"core.fsync=none",
	// Before git 2.42, this setting overrides GIT_NO_REPLACE_OBJECTS.
	"core.useReplaceRefs=false",
	"advice.graftFileDeprecated=false",
	"core.looseCompression=0",
	// Git would otherwise map entire packfiles into memory to stream one blob.
	"core.packedGitWindowSize=8m",
	"core.packedGitLimit=32m",
	"diff.orderFile=" + os.DevNull,
	"gc.auto=0",
	"maintenance.auto=false",
	"user.name=Gatekeeper",
	// No account can verify an address in the reserved domain .invalid, so none is credited.
	"user.email=gatekeeper@gatekeeper.invalid",
}

// buildEnvironment passes settings as environment variables, so that no token appears on the command line.
// Inherited GIT_ variables may select another repository or enable tracing, so they are removed,
// except those that locate git, its configuration and its certificates. So are the Action's inputs, which include its key.
func buildEnvironment(settings []string) []string {
	allowedPrefixes := []string{"GIT_EXEC_PATH=", "GIT_SSL_", "GIT_SSH", "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_CEILING_DIRECTORIES="}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "INPUT_") || strings.HasPrefix(variable, "GIT_") &&
			!slices.ContainsFunc(allowedPrefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	env = append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE="+os.DevNull,
		"GIT_LITERAL_PATHSPECS=1", "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)))
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return env
}

// commandOptions configures one git subprocess.
type commandOptions struct {
	// dir defaults to the temporary directory, where no .gitattributes can affect a merge.
	dir   string
	env   []string
	stdin io.Reader
}

func (r *runner) newCommand(ctx context.Context, options commandOptions, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = options.dir, slices.Concat(r.env, options.env), options.stdin
	if options.dir == "" {
		cmd.Dir = r.tempDirectory
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+r.tempDirectory)
	}
	return cmd
}

// runCommand returns git's standard output, even if the command fails.
func (r *runner) runCommand(ctx context.Context, options commandOptions, args ...string) ([]byte, error) {
	cmd := r.newCommand(ctx, options, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, &commandError{args: args, stderr: strings.TrimSpace(stderr.String()), cause: errors.Join(ctx.Err(), err)}
	}
	return out, nil
}

// readLine runs a command that prints one line, and returns that line.
func (r *runner) readLine(ctx context.Context, options commandOptions, args ...string) (string, error) {
	out, err := r.runCommand(ctx, options, args...)
	if err == nil && len(out) == 0 {
		err = fmt.Errorf("git %s printed no output", args[0])
	}
	return strings.TrimSpace(string(out)), err
}

type commandError struct {
	args   []string
	stderr string
	cause  error
}

func (e *commandError) Error() string {
	subcommand := e.args
	for subcommand[0] == "-c" {
		subcommand = subcommand[2:]
	}
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", subcommand[0], e.cause)
	}
	return fmt.Sprintf("git %s: %s", subcommand[0], e.stderr)
}

func (e *commandError) Unwrap() error { return e.cause }

// isNegativeResult reports whether git exited with status 1 and an empty stderr, which means "false" or "not found".
func isNegativeResult(err error) bool {
	e, isCommandError := errors.AsType[*commandError](err)
	exitErr, isExitError := errors.AsType[*exec.ExitError](err)
	return isCommandError && isExitError && exitErr.ExitCode() == 1 && e.stderr == ""
}

// splitRecords splits the output of a command run with -z.
func splitRecords(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
