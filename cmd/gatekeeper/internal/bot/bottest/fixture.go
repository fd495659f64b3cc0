// Package bottest provides a test repository on the fake GitHub server.
package bottest

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// Contract locks one gate, which a run passes with an error of at most 0.5 on seeds 0 and 1.
const Contract = `gates:
  fit:
    locked: true
    runs: runs/*/run.json
    seeds: 0..1
    tables:
      candidate: {path: "{run}/seed-{seed}.csv"}
    metrics:
      error: {compute: rmse, label: y, score: p}
    rules:
      small:
        bounds:
          error: {max: 0.5}
`

// ProtectedFile is a file on main whose edits require ratification.
const ProtectedFile = "runs/notes.txt"

// Fixture is a repository whose main branch contains Contract.
type Fixture struct {
	*githubtest.Server
	Repo *gittest.Repo
	t    testing.TB
}

// New returns a Fixture with extraFiles on main. "maintainer" has the role maintain, "member" has
// the role write, and other accounts have the role read.
func New(t testing.TB, extraFiles ...gittest.Files) *Fixture {
	repo := gittest.New(t)
	files := gittest.Files{"gates.yaml": Contract, ProtectedFile: "As observed.\n"}
	for _, fileSet := range extraFiles {
		maps.Copy(files, fileSet)
	}
	repo.Commit("Lock the gate", files)
	f := &Fixture{githubtest.NewServer(t, repo.Dir), repo, t}
	f.Accounts.SetRole("maintainer", "maintain")
	f.Accounts.SetRole("member", "write")
	return f
}

// NewRunFiles returns the files of a run in which every prediction has the error rmse.
func NewRunFiles(name string, rmse float64) gittest.Files {
	return gittest.Files{
		"runs/" + name + "/run.json":   "{}",
		"runs/" + name + "/seed-0.csv": FormatPredictions(rmse),
		"runs/" + name + "/seed-1.csv": FormatPredictions(rmse),
	}
}

// FormatPredictions returns a CSV table whose root mean square error is rmse.
func FormatPredictions(rmse float64) string { return fmt.Sprintf("y,p\n0,%g\n1,%g\n", rmse, 1+rmse) }

// CommitToBranch commits files on top of parent, creates or resets the branch name to that commit, and returns its ID.
func (f *Fixture) CommitToBranch(name, parent string, files gittest.Files) string {
	f.Repo.RunGit("checkout", "--quiet", "-B", name, parent)
	return f.Repo.Commit("Change "+name, files)
}

// OpenPull opens a pull request by "author" that adds one commit to main.
func (f *Fixture) OpenPull(branch string, files gittest.Files) (pullNumber int, head string) {
	head = f.CommitToBranch(branch, "main", files)
	return f.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "main", Head: head}), head
}

// SetPullHead sets the head of pullNumber, and returns head.
func (f *Fixture) SetPullHead(pullNumber int, head string) string {
	f.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.Head = head })
	return head
}

// AssertConclusion fails the test unless the required check on commit has conclusion. "" means
// that it is pending.
func (f *Fixture) AssertConclusion(commit, conclusion string) {
	f.t.Helper()
	if state := f.Checks.GetRequiredState(commit, "gatekeeper"); state != cmp.Or(conclusion, "pending") {
		f.t.Fatalf("the required check is %s, expected %q:\n%.1500s", state, conclusion, f.Checks.GetLatest(commit).Output.Summary)
	}
}

// GetMarkedComment returns the bot's comment on pullNumber that starts with marker, and fails the test unless there is exactly one.
func (f *Fixture) GetMarkedComment(pullNumber int, marker string) githubtest.Comment {
	f.t.Helper()
	matches := f.Comments.ListMarked(pullNumber, marker)
	if len(matches) != 1 {
		f.t.Fatalf("pull request %d has %d comments with the marker %s, expected 1", pullNumber, len(matches), marker)
	}
	return matches[0]
}

// GetScorecard returns the only scorecard of pullNumber.
func (f *Fixture) GetScorecard(pullNumber int) githubtest.Comment {
	f.t.Helper()
	return f.GetMarkedComment(pullNumber, "<!-- gatekeeper:scorecard -->")
}

// ReadLedger returns the ledger entries, oldest first. It fails the test if one is invalid or contains the token.
func (f *Fixture) ReadLedger() []*ledger.Entry {
	f.t.Helper()
	ctx := f.t.Context()
	requireNoError := func(err error) {
		f.t.Helper()
		if err != nil {
			f.t.Fatal(err)
		}
	}
	repo, err := git.Open(ctx, f.Repo.Dir)
	requireNoError(err)
	defer repo.Close()
	tip, err := repo.Resolve(ctx, ledger.Branch)
	requireNoError(err)
	snapshot, err := ledger.Open(ctx, repo, tip, ledger.Signing{})
	requireNoError(err)
	records, err := snapshot.ReadRecords(ctx)
	requireNoError(err)
	var entries []*ledger.Entry
	for _, record := range records {
		text, err := json.Marshal(record)
		requireNoError(err)
		if record.Entry == nil || strings.Contains(string(text), githubtest.Token) {
			f.t.Fatalf("invalid record: %s", text)
		}
		entries = append(entries, record.Entry)
	}
	return entries
}
