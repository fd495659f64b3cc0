package bot

import (
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

type files = gittest.Files

const (
	passingRMSE = 0.25
	failingRMSE = 0.75
)

// fixture runs the Action in this process.
type fixture struct {
	*bottest.Fixture
	t   *testing.T
	ctx context.Context
	// env overrides the runner's variables.
	env map[string]string
}

func newFixture(t *testing.T, extraFiles ...files) *fixture {
	t.Parallel()
	return &fixture{bottest.New(t, extraFiles...), t, t.Context(), map[string]string{}}
}

// stepResult contains the results of one invocation of the Action.
type stepResult struct {
	isBlocked    bool
	err          error
	log, summary string
	outputs      map[string]string
}

// runAction runs the Action for event, and asserts that no output contains the token.
func (f *fixture) runAction(event githubtest.Event) stepResult {
	f.t.Helper()
	directory := f.t.TempDir()
	env := f.Events.PrepareRunner(event, directory)
	maps.Copy(env, f.env)
	var log strings.Builder
	result := stepResult{outputs: map[string]string{}}
	result.isBlocked, result.err = RunAction(f.ctx, github.NewRunner(func(name string) string { return env[name] }, &log))
	result.log, result.summary = log.String(), readFile(env["GITHUB_STEP_SUMMARY"])
	for line := range strings.Lines(readFile(env["GITHUB_OUTPUT"])) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		result.outputs[name] = value
	}
	allOutput := fmt.Sprint(result.log, result.err)
	err := filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error {
		allOutput += readFile(path)
		return err
	})
	encodedToken := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + githubtest.Token))
	if err != nil || strings.Contains(allOutput, githubtest.Token) || strings.Contains(allOutput, encodedToken) {
		f.t.Errorf("an output contains the token, or could not be read: %v", err)
	}
	return result
}

func readFile(path string) string {
	data, _ := os.ReadFile(path) // a missing file reads as empty
	return string(data)
}

// mustRunAction calls runAction, and fails the test on error.
func (f *fixture) mustRunAction(event githubtest.Event) stepResult {
	f.t.Helper()
	result := f.runAction(event)
	if result.err != nil {
		f.t.Fatalf("%v\n%s", result.err, result.log)
	}
	return result
}

// synchronizePull runs the Action for a synchronize event.
func (f *fixture) synchronizePull(pullNumber int) stepResult {
	f.t.Helper()
	return f.mustRunAction(f.Events.NewPullEvent(pullNumber, "synchronize"))
}

// postCommand posts text, runs the Action, and returns the comment ID and the bot's reply.
func (f *fixture) postCommand(pullNumber int, author, text string) (int64, string) {
	f.t.Helper()
	id := f.Comments.Add(pullNumber, author, text)
	f.mustRunAction(f.Events.NewCommentEvent(id, "created"))
	return id, f.getReply(pullNumber, id).Body
}

func (f *fixture) getReply(pullNumber int, commentID int64) githubtest.Comment {
	f.t.Helper()
	return f.GetMarkedComment(pullNumber, formatReplyMarker(commentID))
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("missing %q in:\n%.3000s", substring, text)
		}
	}
}

func assertNotContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if strings.Contains(text, substring) {
			t.Errorf("unexpected %q in:\n%.3000s", substring, text)
		}
	}
}

// runBeforeRequest calls callback once, before the server handles request number ordinal of operation.
func (f *fixture) runBeforeRequest(operation string, ordinal int64, callback func()) {
	var requestCount atomic.Int64
	f.SetInterceptor(func(requestOperation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requestOperation == operation && requestCount.Add(1) == ordinal {
			callback()
		}
		next.ServeHTTP(w, r)
	})
}

// newTightenedContract returns a contract whose bound is below the RMSE of every test run.
func newTightenedContract() files {
	return files{"gates.yaml": strings.Replace(bottest.Contract, "max: 0.5", "max: 0.1", 1)}
}
