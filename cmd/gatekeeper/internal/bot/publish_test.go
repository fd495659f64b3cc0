package bot

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestScorecardIsFoundOnSecondPageDespiteCopiedMarker(t *testing.T) {
	f := newFixture(t)
	pullNumber, _ := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	forgedBody := scorecardMarker + "\n### ✅ Passed"
	f.Comments.Add(pullNumber, "reader", forgedBody)
	for range 129 {
		f.Comments.Add(pullNumber, "member", "Looks fine.")
	}
	scorecardID := f.Comments.Add(pullNumber, "github-actions[bot]", scorecardMarker+"\nAn earlier verdict")
	f.synchronizePull(pullNumber)
	comments := f.Comments.List(pullNumber)
	if len(comments) != 131 || comments[0].Body != forgedBody || f.GetScorecard(pullNumber).ID != scorecardID {
		t.Errorf("got %d comments, the first %q", len(comments), comments[0].Body)
	}
	assertContains(t, f.GetScorecard(pullNumber).Body, "`fit`")
}

func TestOversizedReportIsTruncatedInCommentsAndCompleteInFiles(t *testing.T) {
	f := newFixture(t)
	changedFiles := bottest.NewRunFiles("a", failingRMSE)
	for i := range 142 {
		manifest := strings.Repeat([]string{"first-path/", "other-path/"}[i%2], 20) + "SHA256SUMS"
		changedFiles[manifest] += fmt.Sprintf("%064d  %d-%s.csv\n", i, i, strings.Repeat("long-name", 30))
	}
	pullNumber, head := f.OpenPull("topic", changedFiles)
	result := f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")

	var fullReport report.Report
	if err := json.Unmarshal([]byte(readFile(result.outputs["report"])), &fullReport); err != nil {
		t.Fatal(err)
	}
	check := f.Checks.GetLatest(head)
	if len(fullReport.Findings) != 143 || len(check.Output.Annotations) != 143 || len(f.ReadLedger()[0].Report.Findings) != 143 {
		t.Errorf("%d findings, %d annotations", len(fullReport.Findings), len(check.Output.Annotations))
	}
	if len(result.summary) < forge.MaxCommentBytes || len(result.summary) > forge.MaxSummaryBytes {
		t.Errorf("the summary has %d bytes", len(result.summary))
	}
	for _, text := range []string{f.GetScorecard(pullNumber).Body, check.Output.Summary} {
		assertContains(t, text, "digest.missing", "`error`", "0.75", f.ServerURL+"/lab/model/actions/runs/99")
	}
	assertContains(t, readFile(result.outputs["html-report"]), "141-long-name")
}

func TestSummaryTruncationPreservesErrors(t *testing.T) {
	t.Parallel()
	checkReport := &report.Report{Verdict: report.Blocked, Findings: []report.Finding{{Code: report.LockChanged, Severity: report.Error}}}
	for i := range 4000 {
		checkReport.Findings = append(checkReport.Findings, report.Finding{Code: report.RunLineage, Severity: report.Warning, Message: fmt.Sprintf("%0300d", i)})
	}
	directory := t.TempDir()
	env := map[string]string{"RUNNER_TEMP": directory, "GITHUB_STEP_SUMMARY": filepath.Join(directory, "summary")}
	runner := github.NewRunner(func(name string) string { return env[name] }, io.Discard)
	result := Result{Report: checkReport, renderOptions: comment.Options{ReportURL: "https://example.org/report"}}
	err := writeStepResult(runner, result)
	summary := readFile(env["GITHUB_STEP_SUMMARY"])
	if err != nil || len(summary) > forge.MaxSummaryBytes || !strings.Contains(summary, "lock.changed") || !strings.Contains(summary, result.renderOptions.ReportURL) {
		t.Errorf("%v, with %d bytes: %.500s", err, len(summary), summary)
	}
}

func TestReadOnlyTokenReportsVerdictInStepOutputs(t *testing.T) {
	f := newFixture(t)
	f.DenyOperations("checks/create", "checks/update", "repos/create-commit-status", "issues/create-comment", githubtest.GitPush, githubtest.GraphQL)
	for rmse, verdict := range map[float64]string{passingRMSE: "pass", failingRMSE: "blocked"} {
		pullNumber, _ := f.OpenPull(verdict, bottest.NewRunFiles("a", rmse))
		result := f.synchronizePull(pullNumber)
		if result.isBlocked != (rmse == failingRMSE) || result.outputs["verdict"] != verdict || strings.Contains(result.log, "::error file=") != result.isBlocked {
			t.Errorf("%s: got %+v", verdict, result)
		}
		assertContains(t, result.summary, "`fit`", fmt.Sprint(rmse))
		assertContains(t, result.log, "::warning")
	}
}

func TestCommentsStoreHistoryAndRatificationsWithoutLedgerOrGraphQL(t *testing.T) {
	f := newFixture(t)
	f.DenyOperations(githubtest.GitPush, githubtest.GraphQL, "reactions/create-for-issue-comment", "pulls/list")
	pullNumber, firstHead := f.OpenPull("topic", files{bottest.ProtectedFile: "Corrected.\n"})
	f.Comments.Add(pullNumber, "maintainer", "/ratify "+firstHead+" a typo")
	f.synchronizePull(pullNumber)
	secondHead := f.SetPullHead(pullNumber, f.CommitToBranch("topic", "main", files{bottest.ProtectedFile: "Corrected.\n", "README.md": "Rebased.\n"}))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(secondHead, "success")
	assertContains(t, f.GetScorecard(pullNumber).Body, "history (2)", firstHead[:7], "could not be added")
}

func TestRetriedRequestsAreIdempotent(t *testing.T) {
	for name, injectError := range map[string]func(http.ResponseWriter, *http.Request, http.Handler){
		"response lost": func(_ http.ResponseWriter, r *http.Request, next http.Handler) { githubtest.DropResponse(r, next) },
		"429": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "0")
			githubtest.WriteError(w, http.StatusTooManyRequests, "Slow down")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
			var failedOperations sync.Map
			f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
				if operation == githubtest.GitPush && r.Method == http.MethodGet {
					next.ServeHTTP(w, r)
				} else if _, hasFailed := failedOperations.LoadOrStore(operation, true); hasFailed {
					next.ServeHTTP(w, r)
				} else {
					injectError(w, r, next)
				}
			})
			f.synchronizePull(pullNumber)
			f.AssertConclusion(head, "success")
			assertNotContains(t, f.GetScorecard(pullNumber).Body, "could not be added")
			if checks, commits := len(f.Checks.List(head)), f.Repo.RunGit("rev-list", "--count", "gatekeeper-audit"); checks != 1 || commits != "1" {
				t.Errorf("%d checks, %s ledger commits", checks, commits)
			}
		})
	}
}

func TestOutageFailsCheck(t *testing.T) {
	for _, failingOperation := range []string{githubtest.GitFetch, "pulls/get", "issues/list-comments", "pulls/list"} {
		t.Run(failingOperation, func(t *testing.T) {
			f := newFixture(t)
			pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
			f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
				if operation != failingOperation {
					next.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Retry-After", "0")
				githubtest.WriteError(w, http.StatusBadGateway, "Unavailable for "+r.Header.Get("Authorization"))
			})
			result := f.runAction(f.Events.NewPullEvent(pullNumber, "edited"))
			if requests := f.DrainRequests(); result.err == nil || result.outputs["verdict"] != "error" || len(requests) > 16 {
				t.Errorf("got %+v after %v", result, requests)
			}
			f.AssertConclusion(head, "failure")
			assertContains(t, result.summary, "Could not evaluate")
			assertNotContains(t, f.Checks.GetLatest(head).Output.Summary, githubtest.Token)
		})
	}
}

func TestPublishFailureIsAnError(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles("a", passingRMSE))
	f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if operation != "repos/create-commit-status" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "0")
		githubtest.WriteError(w, http.StatusInternalServerError, "Down")
	})
	if result := f.runAction(f.Events.NewPullEvent(pullNumber, "opened")); result.err == nil || result.outputs["verdict"] != "error" || len(f.Checks.List(head)) != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestUntrustedPathsAreEscaped(t *testing.T) {
	const name = "a|b `c` @team --> ##[error]d\n::error::e"
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", bottest.NewRunFiles(name, failingRMSE))
	result := f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	assertNotContains(t, result.log, "##[", "\n::error::e")
	assertContains(t, result.log, "@team")

	_, scorecard, _ := strings.Cut(f.GetScorecard(pullNumber).Body, "\n")
	assertContains(t, scorecard, "team")
	outsideCode := regexp.MustCompile("``.*?``|`[^`\n]*`").ReplaceAllString(scorecard, "")
	assertNotContains(t, outsideCode, "@team", "-->", "a|b", "\n::error")
}
