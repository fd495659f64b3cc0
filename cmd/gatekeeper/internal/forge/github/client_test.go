package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
)

const (
	commit = "1111111111111111111111111111111111111111"
	marker = "<!-- marker -->"
)

var repository = forge.RepositoryName{Owner: githubtest.Owner, Name: githubtest.Name}

func newClient(t *testing.T, server *githubtest.Server) *github.Client {
	t.Helper()
	client, err := github.NewClient(github.Endpoints{Server: server.ServerURL}, repository, githubtest.Token)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func newServerAndClient(t *testing.T) (*githubtest.Server, *github.Client) {
	t.Helper()
	t.Parallel()
	server := githubtest.NewServer(t, t.TempDir())
	server.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "main", Head: commit})
	return server, newClient(t, server)
}

func TestRetriesAreBoundedAndLimitedToTransientErrors(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		status, failureCount        int
		header, value               string
		expectedRequests            int
		minDuration                 time.Duration
		expectsError, expectsDenied bool
	}{
		"403 with Retry-After":    {status: 403, failureCount: 1, header: "Retry-After", value: "1", expectedRequests: 2, minDuration: time.Second},
		"429 with Retry-After":    {status: 429, failureCount: 2, header: "Retry-After", value: "0", expectedRequests: 3},
		"exhausted primary limit": {status: 403, failureCount: 1, header: "X-RateLimit-Remaining", value: "0", expectedRequests: 2},
		"502 once":                {status: 502, failureCount: 1, expectedRequests: 2},
		"persistent 503":          {status: 503, failureCount: 99, expectedRequests: 4, expectsError: true},
		"persistent rate limit":   {status: 403, failureCount: 99, header: "Retry-After", value: "0", expectedRequests: 4, expectsError: true},
		"one-hour rate limit":     {status: 403, failureCount: 99, header: "Retry-After", value: "3600", expectedRequests: 1, expectsError: true},
		"forbidden":               {status: 403, failureCount: 99, expectedRequests: 1, expectsError: true, expectsDenied: true},
		"bad credentials":         {status: 401, failureCount: 99, expectedRequests: 1, expectsError: true},
	} {
		t.Run(name, func(t *testing.T) {
			server, client := newServerAndClient(t)
			var requestCount atomic.Int64
			server.SetInterceptor(func(_ string, w http.ResponseWriter, r *http.Request, next http.Handler) {
				if requestCount.Add(1) > int64(test.failureCount) {
					next.ServeHTTP(w, r)
					return
				}
				if test.header != "" {
					w.Header().Set(test.header, test.value)
				}
				githubtest.WriteError(w, test.status, "no, "+r.Header.Get("Authorization"))
			})
			startTime := time.Now()
			pull, err := client.GetPullRequest(t.Context(), 1)
			if (err != nil) != test.expectsError || errors.Is(err, forge.ErrDenied) != test.expectsDenied || err == nil && pull.Head != commit {
				t.Errorf("GetPullRequest = %+v, %v; expected the result of %+v", pull, err, test)
			}
			if strings.Contains(fmt.Sprint(err), githubtest.Token) {
				t.Errorf("the error contains the token: %v", err)
			}
			if got := len(server.DrainRequests()); got != test.expectedRequests || time.Since(startTime) < test.minDuration {
				t.Errorf("%d requests in %v, expected %d", got, time.Since(startTime), test.expectedRequests)
			}
		})
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	server, client := newServerAndClient(t)
	redirectTarget := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer redirectTarget.Close()
	for _, status := range []int{301, 302, 307, 308} {
		server.SetInterceptor(func(_ string, w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, redirectTarget.URL, status)
		})
		if _, err := client.GetPullRequest(t.Context(), 1); err == nil || len(server.DrainRequests()) != 1 {
			t.Errorf("%d: expected one request and an error, got %v", status, err)
		}
	}
}

func TestConcurrentUpsertsCreateOneComment(t *testing.T) {
	server, _ := newServerAndClient(t)
	var jobs sync.WaitGroup
	for range 8 {
		client := newClient(t, server)
		jobs.Go(func() {
			if err := client.UpsertComment(t.Context(), 1, nil, marker, marker+"text"); err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
	if got := server.Comments.List(1); len(got) != 1 {
		t.Errorf("comments = %+v, expected 1", got)
	}
}

func TestUpsertIdentifiesAuthorWithoutGraphQL(t *testing.T) {
	server, _ := newServerAndClient(t)
	server.Accounts.InstallApp()
	server.Comments.Add(1, "github-actions[bot]", marker+"another workflow's")
	server.DenyOperations(githubtest.GraphQL)
	for _, text := range []string{"first", "second"} {
		if err := newClient(t, server).UpsertComment(t.Context(), 1, nil, marker, marker+text); err != nil {
			t.Fatal(err)
		}
	}
	if got := server.Comments.List(1); len(got) != 2 || got[1].Body != marker+"second" {
		t.Errorf("comments = %+v, expected the second to be updated", got)
	}
}

func TestIsEditedFallsBackToUpdateTime(t *testing.T) {
	server, client := newServerAndClient(t)
	for _, mutate := range []func(*githubtest.Comment){
		func(*githubtest.Comment) {},
		func(c *githubtest.Comment) { c.EditBody("later") },
		func(c *githubtest.Comment) { c.IsEdited = true },                          // within the same second
		func(c *githubtest.Comment) { c.UpdatedAt = c.UpdatedAt.Add(time.Minute) }, // hidden
	} {
		server.Comments.Update(server.Comments.Add(1, "maintainer", "text"), mutate)
	}
	comments, err := client.ListComments(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	assertEdited := func(expected ...bool) {
		t.Helper()
		for i, comment := range comments {
			if client.IsEdited(t.Context(), comment) != expected[i] {
				t.Errorf("comment %d: expected %t", i, expected[i])
			}
		}
	}
	assertEdited(false, true, true, false)
	server.DenyOperations(githubtest.GraphQL)
	assertEdited(false, true, false, true)
	server.SetInterceptor(func(_ string, w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, `{"data":{}}`) })
	assertEdited(false, true, false, true)
}

func TestGetRoleMapsPermissionLevels(t *testing.T) {
	server, client := newServerAndClient(t)
	for role, expected := range map[string]forge.Role{
		"none": forge.Reader, "read": forge.Reader, "triage": forge.Reader,
		"write": forge.Writer, "maintain": forge.Maintainer, "admin": forge.Maintainer,
	} {
		server.Accounts.SetRole("someone", role)
		if got, err := client.GetRole(t.Context(), "someone"); got != expected || err != nil {
			t.Errorf("%s: GetRole = %v, %v; expected %v", role, got, err, expected)
		}
	}
}

func TestRequiredCheckFallsBackWhenDenied(t *testing.T) {
	t.Parallel()
	const createStatus, createRun, updateRun = "repos/create-commit-status", "checks/create", "checks/update"
	for name, test := range map[string]struct {
		isApp            bool
		denied, runNames []string
		statusCount      int
		// stateInNewSuite is the required state after another workflow has run again.
		stateInNewSuite string
	}{
		"Action":                         {runNames: []string{"gate report"}, statusCount: 2, stateInNewSuite: "failure"},
		"Action without checks":          {denied: []string{createRun}, statusCount: 2, stateInNewSuite: "failure"},
		"Action without statuses":        {denied: []string{createStatus}, runNames: []string{"gate"}, stateInNewSuite: "expected"},
		"Action without status, updates": {denied: []string{createStatus, updateRun}, runNames: []string{"gate", "gate"}, stateInNewSuite: "expected"},
		"Action without either":          {denied: []string{createStatus, createRun}, stateInNewSuite: "expected"},
		"App":                            {isApp: true, runNames: []string{"gate"}, stateInNewSuite: "failure"},
		"App without checks":             {isApp: true, denied: []string{createRun}, statusCount: 2, stateInNewSuite: "failure"},
	} {
		t.Run(name, func(t *testing.T) {
			server, client := newServerAndClient(t)
			if test.isApp {
				app, err := github.NewApp(t.Context(), github.Endpoints{Server: server.ServerURL}, githubtest.AppID, server.Accounts.InstallApp())
				if err != nil {
					t.Fatal(err)
				}
				if client, err = app.NewClient(7, repository); err != nil {
					t.Fatal(err)
				}
			}
			server.DenyOperations(test.denied...)
			check := client.NewCheckRun("gate", commit)
			err := errors.Join(check.Start(t.Context()), check.Finish(t.Context(), forge.CheckResult{Title: "🚫 no", Summary: strings.Repeat("é", 70_000)}))
			var runNames []string
			for _, run := range server.Checks.List(commit) {
				runNames = append(runNames, run.Name)
			}
			if !slices.Equal(runNames, test.runNames) || len(server.Checks.ListStatuses()) != test.statusCount {
				t.Errorf("got the check runs %q and the statuses %+v", runNames, server.Checks.ListStatuses())
			}
			if test.statusCount+len(test.runNames) == 0 {
				if !errors.Is(err, forge.ErrDenied) {
					t.Errorf("got %v, expected ErrDenied", err)
				}
			} else if state := server.Checks.GetRequiredState(commit, "gate"); state != "failure" || err != nil {
				t.Errorf("got the state %s, %v", state, err)
			}
			server.Checks.ReplaceSuite(commit)
			if state := server.Checks.GetRequiredState(commit, "gate"); state != test.stateInNewSuite {
				t.Errorf("in a new suite, got the state %s, expected %s", state, test.stateInNewSuite)
			}
		})
	}
}

func TestAppAuthenticatesAndCachesToken(t *testing.T) {
	server, _ := newServerAndClient(t)
	endpoints, key := github.Endpoints{Server: server.ServerURL}, server.Accounts.InstallApp()
	if _, err := github.NewApp(t.Context(), endpoints, "1", key); err == nil {
		t.Error("another App's ID was accepted")
	}
	if _, err := github.NewApp(t.Context(), endpoints, githubtest.AppID, key[:200]); err == nil {
		t.Error("a truncated key was accepted")
	}
	app, err := github.NewApp(t.Context(), endpoints, githubtest.AppID, key)
	if err != nil {
		t.Fatal(err)
	}
	installations, err := app.ListInstallations(t.Context())
	if err != nil || len(installations) != 1 {
		t.Fatal(installations, err)
	}
	server.DrainRequests()
	for range 2 {
		if got, err := app.ListRepositories(t.Context(), installations[0]); err != nil || !slices.Equal(got, []forge.RepositoryName{repository}) {
			t.Fatal(got, err)
		}
	}
	if got := server.DrainRequests(); len(got) != 3 {
		t.Errorf("expected one token and two lists, got %v", got)
	}
}
