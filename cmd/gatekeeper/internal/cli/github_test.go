//go:build unix

package cli

import (
	"bufio"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// newGatekeeperProcess returns a command that runs gatekeeper in directory. It inherits only PATH and GOCOVERDIR.
func newGatekeeperProcess(t testing.TB, directory string, env map[string]string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "gatekeeper", args...)
	cmd.Dir, cmd.Env = directory, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + directory, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// runAction returns the exit code, and the verdict of the report in the step outputs.
func runAction(t testing.TB, fixture *bottest.Fixture, event githubtest.Event) (int, report.Verdict) {
	t.Helper()
	directory := t.TempDir()
	env := fixture.Events.PrepareRunner(event, directory)
	env["GITHUB_EVENT_NAME"] = "pull_request_target"
	env["GIT_TRACE"], env["GIT_TRACE_CURL"], env["GIT_TRACE_REDACT"] = "1", "1", "0"
	cmd := newGatekeeperProcess(t, directory, env, "action")
	log, _ := cmd.CombinedOutput()
	if strings.Contains(string(log), githubtest.Token) || strings.Contains(string(log), "Authorization") {
		t.Errorf("the log contains the token:\n%s", log)
	}
	outputs, _ := os.ReadFile(env["GITHUB_OUTPUT"])
	var verdict, path string
	_, _ = fmt.Sscanf(string(outputs), "verdict=%s\nreport=%s", &verdict, &path) // an error has no report
	var savedReport report.Report
	if data, err := os.ReadFile(path); err == nil && (json.Unmarshal(data, &savedReport) != nil || string(savedReport.Verdict) != verdict) {
		t.Errorf("the outputs are %q, and the report is %s", outputs, data)
	}
	return cmd.ProcessState.ExitCode(), savedReport.Verdict
}

func TestActionBlocksFailingHeadAndPassesFixedHead(t *testing.T) {
	t.Parallel()
	fixture := bottest.New(t)
	// During a push, no process may have the token in its arguments. Only Linux exposes them in /proc.
	fixture.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation == githubtest.GitPush {
			cmdlinePaths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, path := range cmdlinePaths {
				cmdline, _ := os.ReadFile(path)
				if text := string(cmdline); strings.Contains(text, githubtest.Token) || strings.Contains(text, r.Header.Get("Authorization")) {
					t.Errorf("the token is in %q", cmdline)
				}
			}
		}
		next.ServeHTTP(w, r)
	})
	pullNumber, failingHead := fixture.OpenPull("topic", bottest.NewRunFiles("a", 0.75))
	assertVerdict := func(head string, code int, verdict report.Verdict, conclusion string) {
		t.Helper()
		if gotCode, got := runAction(t, fixture, fixture.Events.NewPullEvent(pullNumber, "synchronize")); gotCode != code || got != verdict {
			t.Fatalf("exit %d with %q, expected %d with %q", gotCode, got, code, verdict)
		}
		fixture.AssertConclusion(head, conclusion)
		if requests := fixture.DrainRequests(); len(requests) > 10 || len(fixture.Comments.List(pullNumber)) != 1 {
			t.Errorf("%d comments after the requests %v, expected 1 after at most 10", len(fixture.Comments.List(pullNumber)), requests)
		}
	}
	assertVerdict(failingHead, exitMayMerge, report.Blocked, "failure")
	fixedHead := fixture.SetPullHead(pullNumber, fixture.CommitToBranch("topic", "main", bottest.NewRunFiles("a", 0.25)))
	assertVerdict(fixedHead, exitMayMerge, report.Pass, "success")
	if scorecard := fixture.GetScorecard(pullNumber).Body; !strings.Contains(scorecard, "history (2)") || !strings.Contains(scorecard, failingHead[:7]) {
		t.Errorf("the force-push lost a verdict:\n%s", scorecard)
	}
	assertVerdict(fixture.SetPullHead(pullNumber, strings.Repeat("1", 40)), exitNotEvaluated, "", "failure")
}

const webhookSecret = "a secret"

// appProcess is a running `gatekeeper serve`.
type appProcess struct {
	*exec.Cmd
	url string
	// logClosed is closed when standard error reaches EOF.
	logClosed chan struct{}
}

func startApp(t testing.TB, fixture *bottest.Fixture, key []byte) *appProcess {
	t.Helper()
	return startAppInDirectory(t, fixture, key, t.TempDir())
}

func startAppInDirectory(t testing.TB, fixture *bottest.Fixture, key []byte, temporaryDirectory string) *appProcess {
	t.Helper()
	return startAppWithFlags(t, fixture, key, temporaryDirectory, "")
}

// startAppWithFlags starts the App with flags. expectedError is the only message that it may log above the level INFO.
func startAppWithFlags(t testing.TB, fixture *bottest.Fixture, key []byte, temporaryDirectory, expectedError string, flags ...string) *appProcess {
	t.Helper()
	env := map[string]string{secretVariable: webhookSecret, keyVariable: string(key)}
	cmd := newGatekeeperProcess(t, temporaryDirectory, env, "serve", "--listen", "127.0.0.1:0", "--app-id", githubtest.AppID, "--server-url", fixture.ServerURL)
	cmd.Args = append(cmd.Args, flags...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	a, address := &appProcess{Cmd: cmd, logClosed: make(chan struct{})}, make(chan string, 1)
	go func() {
		defer close(a.logClosed)
		defer close(address)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var record map[string]any
			if json.Unmarshal(lines.Bytes(), &record) != nil || record["level"] != "INFO" && record["msg"] != expectedError || strings.Contains(lines.Text(), githubtest.Token) {
				t.Errorf("the App logged %s", lines.Text())
			}
			if record["msg"] == "listening" {
				address <- fmt.Sprint(record["address"])
			}
		}
	}()
	t.Cleanup(func() { <-a.logClosed })
	a.url = "http://" + <-address
	return a
}

func (a *appProcess) waitForExit() error {
	<-a.logClosed
	return a.Wait()
}

// waitUntilIdle returns when reconciliation has completed and the queue is empty.
func (a *appProcess) waitUntilIdle(t testing.TB) {
	t.Helper()
	for ; ; time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(a.url + "/healthz")
		if err != nil {
			t.Fatal(err)
		}
		var health map[string]any
		err = json.UnmarshalRead(response.Body, &health)
		response.Body.Close()
		if err != nil {
			t.Fatal(err)
		}
		if health["reconciled"] == true && health["waiting"] == 0.0 && health["running"] == 0.0 {
			return
		}
	}
}

func TestAppRecordsEachVerdictOnceAcrossCrash(t *testing.T) {
	t.Parallel()
	fixture := bottest.New(t)
	key := fixture.Accounts.InstallApp()
	firstApp := startApp(t, fixture, key)
	firstApp.waitUntilIdle(t)

	// Every job blocks until all events are delivered. The App is killed after the third verdict
	// is pushed to the ledger, while its check is still pending.
	var pushCount atomic.Int64
	allDelivered := make(chan struct{})
	fixture.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		<-allDelivered
		if operation != githubtest.GitPush || r.Method != http.MethodPost || pushCount.Add(1) != 3 {
			next.ServeHTTP(w, r)
			return
		}
		defer func() { _ = syscall.Kill(-firstApp.Process.Pid, syscall.SIGKILL) }() // each job exits when its pipe closes
		githubtest.DropResponse(r, next)
	})
	var heads []string
	for i := range 20 {
		file := []string{"README.md", bottest.ProtectedFile}[i%2]
		pullNumber, head := fixture.OpenPull(fmt.Sprint("topic", i), map[string]string{file: fmt.Sprint(i)})
		heads = append(heads, head)
		if status := fixture.Events.DeliverWebhook(firstApp.url+"/webhook", webhookSecret, fixture.Events.NewPullEvent(pullNumber, "opened")); status != http.StatusAccepted {
			t.Errorf("a delivery returned status %d", status)
		}
	}
	close(allDelivered)
	if err := firstApp.waitForExit(); err == nil || len(fixture.ReadLedger()) != 3 {
		t.Fatalf("the App exited with %v and %d entries", err, len(fixture.ReadLedger()))
	}
	missedCommand := "/ratify " + heads[1] + " given while the App was down"
	fixture.Comments.Add(2, "maintainer", missedCommand)

	secondApp := startApp(t, fixture, key)
	secondApp.waitUntilIdle(t)
	verdictCounts := map[string]int{}
	for _, entry := range fixture.ReadLedger() {
		if entry.Report != nil && len(entry.Report.Ratifications) == 0 {
			verdictCounts[entry.Head]++
		}
	}
	for i, head := range heads {
		fixture.GetScorecard(i + 1)
		if i == 1 {
			fixture.AssertConclusion(head, "success")
			continue
		}
		fixture.AssertConclusion(head, []string{"success", "failure"}[i%2])
		if verdictCounts[head] != 1 {
			t.Errorf("pull request %d is in the ledger %d times", i+1, verdictCounts[head])
		}
	}

	// After SIGTERM, the running job completes.
	checkCount := len(fixture.Checks.List(heads[0]))
	fixture.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation == "checks/create" {
			_ = secondApp.Process.Signal(syscall.SIGTERM)
		}
		next.ServeHTTP(w, r)
	})
	if status := fixture.Events.DeliverWebhook(secondApp.url+"/webhook", "another secret", fixture.Events.NewRerequestEvent(heads[2])); status != http.StatusUnauthorized {
		t.Errorf("a forged delivery returned status %d", status)
	}
	fixture.Events.DeliverWebhook(secondApp.url+"/webhook", webhookSecret, fixture.Events.NewRerequestEvent(heads[0]))
	if err := secondApp.waitForExit(); err != nil || len(fixture.Checks.List(heads[0])) != checkCount+1 {
		t.Errorf("the App exited with %v", err)
	}
	fixture.AssertConclusion(heads[0], "success")
}

func TestServeRequiresWebhookSecret(t *testing.T) {
	t.Parallel()
	cmd := newGatekeeperProcess(t, t.TempDir(), nil, "serve", "--app-id", "1")
	if log, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(log), secretVariable) {
		t.Errorf("log = %s, expected a usage error that names the secret's variable", log)
	}
}
