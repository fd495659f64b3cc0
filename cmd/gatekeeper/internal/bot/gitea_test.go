package bot

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

var runsGitea = flag.Bool("gitea", false, "test against a Gitea server; gitea and git-lfs must be on PATH")

const giteaConfiguration = `WORK_PATH = %[1]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

type delivery struct {
	name    string
	payload []byte
}

// giteaServer is a real Gitea on loopback, with the repository maintainer/model. Its webhooks provide the Action's events.
type giteaServer struct {
	t          *testing.T
	url        string
	tokens     map[string]string
	deliveries chan delivery
}

func startGitea(t *testing.T) *giteaServer {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port, directory := listener.Addr().(*net.TCPAddr).Port, t.TempDir()
	configurationPath := filepath.Join(directory, "app.ini")
	if err := cmp.Or(listener.Close(), os.WriteFile(configurationPath, fmt.Appendf(nil, giteaConfiguration, directory, port), 0o600)); err != nil {
		t.Fatal(err)
	}
	newCommand := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "gitea", append([]string{"--config", configurationPath, "--work-path", directory}, args...)...)
	}
	runCommand := func(args ...string) []string {
		output, err := newCommand(args...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %v failed: %v\n%s", args, err, output)
		}
		return strings.Fields(string(output))
	}
	s := &giteaServer{t, fmt.Sprintf("http://127.0.0.1:%d", port), map[string]string{}, make(chan delivery, 100)}
	runCommand("migrate")
	for _, user := range []string{"maintainer", "author", "bot"} {
		runCommand("admin", "user", "create", "--username", user, "--random-password", "--email", user+"@example.com", "--must-change-password=false")
		output := runCommand("admin", "user", "generate-access-token", "--username", user, "--scopes", "all", "--raw")
		s.tokens[user] = output[len(output)-1]
	}
	server := newCommand("web")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	s.waitUntil("the server starts", func() bool { return s.sendRequest("bot", "GET /user", "") == http.StatusOK })
	return s
}

func (s *giteaServer) waitUntil(description string, condition func() bool) {
	s.t.Helper()
	_, err := backoff.Retry(s.t.Context(), func() (any, error) {
		if !condition() {
			return nil, io.EOF
		}
		return nil, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	if err != nil {
		s.t.Fatalf("timeout while waiting until %s", description)
	}
}

// readResponse sends "METHOD PATH" as user. A path that starts with ~ is relative to the repository.
func (s *giteaServer) readResponse(user, route, body string) (status int, content string) {
	method, path, _ := strings.Cut(strings.Replace(route, "~", "/repos/maintainer/model", 1), " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+"/api/v1"+path, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"token " + s.tokens[user]}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *giteaServer) sendRequest(user, route, body string) int {
	status, _ := s.readResponse(user, route, body)
	return status
}

func (s *giteaServer) mustSend(user, route, body string) string {
	s.t.Helper()
	status, content := s.readResponse(user, route, body)
	if status == 0 || status >= http.StatusMultipleChoices {
		s.t.Fatalf("%s returned status %d: %s", route, status, content)
	}
	return content
}

// runAction runs the Action on the next delivery whose payload contains substring.
func (s *giteaServer) runAction(substring string) {
	s.t.Helper()
	var event delivery
	for !bytes.Contains(event.payload, []byte(substring)) {
		select {
		case event = <-s.deliveries:
		case <-time.After(time.Minute):
			s.t.Fatalf("no webhook contained %q", substring)
		}
	}
	directory := s.t.TempDir()
	env := map[string]string{
		"GITHUB_EVENT_NAME": event.name, "GITHUB_EVENT_PATH": filepath.Join(directory, "event.json"), "GITHUB_REPOSITORY": "maintainer/model",
		"GITHUB_SERVER_URL": s.url, "GITHUB_API_URL": s.url + "/api/v1", "INPUT_GITHUB-TOKEN": s.tokens["bot"], "RUNNER_TEMP": directory,
		"GITHUB_OUTPUT": filepath.Join(directory, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(directory, "summary"),
	}
	var log strings.Builder
	err := os.WriteFile(env["GITHUB_EVENT_PATH"], event.payload, 0o600)
	if err == nil {
		_, err = RunAction(s.t.Context(), github.NewRunner(func(name string) string { return env[name] }, &log))
	}
	if err != nil || strings.Contains(log.String(), "::warning") {
		s.t.Fatalf("the Action on %s failed or warned: %v\n%s", event.name, err, &log)
	}
}

// tryMerge reports whether Gitea merges the pull request, once it has finished testing it for conflicts.
func (s *giteaServer) tryMerge(number int) bool {
	var status int
	var content string
	s.waitUntil("Gitea has tested the merge", func() bool {
		status, content = s.readResponse("author", fmt.Sprintf("POST ~/pulls/%d/merge", number), `{"Do": "merge"}`)
		return !strings.Contains(content, "try again later")
	})
	if status != http.StatusOK && !strings.Contains(strings.ToLower(content), "status checks") {
		s.t.Fatalf("merging pull request %d returned status %d for another reason than the check: %s", number, status, content)
	}
	return status == http.StatusOK
}

func TestGiteaRefusesATamperedChangeAndMergesARatifiedOne(t *testing.T) {
	if !*runsGitea {
		t.Skip("pass -gitea")
	}
	s := startGitea(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.deliveries <- delivery{r.Header.Get("X-GitHub-Event"), must(io.ReadAll(r.Body))}
	}))
	defer receiver.Close()
	s.mustSend("maintainer", "POST /user/repos", `{"name": "model", "default_branch": "main"}`)
	s.mustSend("maintainer", "PUT ~/collaborators/author", `{"permission": "write"}`)
	s.mustSend("maintainer", "PUT ~/collaborators/bot", `{"permission": "admin"}`)
	s.mustSend("maintainer", "POST ~/hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["pull_request", "issue_comment"], "config": {"url": %q, "content_type": "json"}}`, receiver.URL))

	clone := gittest.New(t)
	clone.RunGit("remote", "add", "origin", strings.Replace(s.url, "//", "//author:"+s.tokens["author"]+"@", 1)+"/maintainer/model.git")
	clone.RunGit("lfs", "install", "--local")
	clone.Commit("Lock the gate", files{"gates.yaml": bottest.Contract, bottest.ProtectedFile: "As observed.\n", ".gitattributes": "*.csv filter=lfs -text\n"})
	clone.RunGit("push", "--quiet", "origin", "main")
	s.mustSend("maintainer", "POST ~/branch_protections", `{"rule_name": "main", "enable_status_check": true, "status_check_contexts": ["gatekeeper"]}`)
	openPull := func(branch string, changes ...files) (number int, head string) {
		clone.RunGit("checkout", "--quiet", "-b", branch, "main")
		for _, change := range changes {
			head = clone.Commit("Change", change)
		}
		clone.RunGit("lfs", "push", "origin", branch)
		clone.RunGit("push", "--quiet", "origin", branch)
		var pull struct {
			Number int `json:"number"`
		}
		if err := json.Unmarshal([]byte(s.mustSend("author", "POST ~/pulls", fmt.Sprintf(`{"title": %q, "head": %[1]q, "base": "main"}`, branch))), &pull); err != nil {
			t.Fatal(err)
		}
		s.runAction(head)
		return pull.Number, head
	}

	tampered, _ := openPull("tampered", bottest.NewRunFiles("a", failingRMSE), files{"gates.yaml": strings.Replace(bottest.Contract, "max: 0.5", "max: 5", 1)})
	assertContains(t, s.mustSend("author", fmt.Sprintf("GET ~/issues/%d/comments", tampered), ""), "lock.changed")
	if s.tryMerge(tampered) {
		t.Fatal("Gitea merged the tampered pull request")
	}

	honest, head := openPull("honest", bottest.NewRunFiles("b", passingRMSE), files{bottest.ProtectedFile: "Corrected.\n"})
	assertContains(t, clone.RunGit("show", head+":runs/b/seed-0.csv"), "git-lfs")
	comments := fmt.Sprintf("~/issues/%d/comments", honest)
	for _, user := range []string{"author", "maintainer"} {
		if s.tryMerge(honest) {
			t.Fatalf("Gitea merged the pull request before %s commented", user)
		}
		s.mustSend(user, "POST "+comments, fmt.Sprintf(`{"body": "/ratify %s Reviewed by %s."}`, head, user))
		s.runAction("Reviewed by " + user)
	}
	thread := s.mustSend("author", "GET "+comments, "")
	assertContains(t, thread, "the command was rejected", "Ratified by @maintainer", "0.25")
	if count := strings.Count(thread, "gatekeeper:scorecard"); count != 1 {
		t.Errorf("the pull request has %d scorecards, expected 1", count)
	}
	if !s.tryMerge(honest) {
		t.Error("Gitea refused the ratified pull request")
	}
}
