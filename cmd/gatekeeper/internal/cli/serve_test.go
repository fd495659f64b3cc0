//go:build unix

package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
)

// runAppUntilIdle starts the App with one worker, lets it reconcile, and asserts that it is still running then.
func runAppUntilIdle(t *testing.T, fixture *bottest.Fixture, flags ...string) {
	t.Helper()
	app := startAppWithFlags(t, fixture, fixture.Accounts.InstallApp(), t.TempDir(), "job failed", append(flags, "--workers", "1")...)
	app.waitUntilIdle(t)
	if err := errors.Join(app.Process.Signal(syscall.SIGTERM), app.waitForExit()); err != nil {
		t.Errorf("the App exited with %v", err)
	}
}

func assertFailureNamesLimit(t *testing.T, fixture *bottest.Fixture, pullNumber int, head, flag string) {
	t.Helper()
	fixture.AssertConclusion(head, "failure")
	if body := strings.ReplaceAll(fixture.GetScorecard(pullNumber).Body, `\`, ""); !strings.Contains(body, flag) {
		t.Errorf("the scorecard does not name %s:\n%s", flag, body)
	}
}

func TestAppServesOtherPullRequestsAfterMemoryLimit(t *testing.T) {
	t.Parallel()
	compressText := func(text string) string {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		_, _ = writer.Write([]byte(text)) // a bytes.Buffer returns no error
		writer.Close()
		return compressed.String()
	}
	fixture := bottest.New(t)
	files := bottest.NewRunFiles("a", 0.25)
	for path, content := range files {
		if header, _, _ := strings.Cut(content, "\n"); strings.HasSuffix(path, ".csv") {
			files[path] = compressText(header+"\n") + strings.Repeat(compressText(strings.Repeat("0,0\n", 100_000)), 150)
		}
	}
	_, firstHead := fixture.OpenPull("first", bottest.NewRunFiles("b", 0.25))
	largePull, largeHead := fixture.OpenPull("large", files)
	_, lastHead := fixture.OpenPull("last", bottest.NewRunFiles("c", 0.25))
	runAppUntilIdle(t, fixture, "--job-memory", "100")
	assertFailureNamesLimit(t, fixture, largePull, largeHead, "--job-memory")
	fixture.AssertConclusion(firstHead, "success")
	fixture.AssertConclusion(lastHead, "success")
}

func TestAppKillsJobAfterTimeout(t *testing.T) {
	t.Parallel()
	fixture := bottest.New(t)
	pullNumber, head := fixture.OpenPull("topic", bottest.NewRunFiles("a", 0.25))
	// The first fetch is that of the job that lists merge groups. A later one ends only when its git process is killed.
	var hasStartedCheck atomic.Bool
	fixture.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation == "checks/create" {
			hasStartedCheck.Store(true)
		} else if operation == githubtest.GitFetch && hasStartedCheck.Load() {
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(w, r)
	})
	runAppUntilIdle(t, fixture, "--job-timeout", "1s")
	assertFailureNamesLimit(t, fixture, pullNumber, head, "--job-timeout")
}
