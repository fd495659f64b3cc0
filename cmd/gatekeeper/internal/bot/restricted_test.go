package bot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// disclosingContract adds a gate whose value equals a cell of scores.csv, and whose failure can be ratified.
const disclosingContract = bottest.Contract + `  disclose:
    locked: true
    tables: {candidate: {path: scores.csv}}
    metrics: {error: {compute: rmse, label: y, score: p}}
    rules: {small: {on_fail: ratify, bounds: {error: {max: 0.5}}}}
`

// writeRestrictedCell sets the input data to a directory whose scores.csv has cell as its only prediction.
func (f *fixture) writeRestrictedCell(cell string) {
	if f.env["INPUT_DATA"] == "" {
		f.env["INPUT_DATA"] = f.t.TempDir()
	}
	if err := os.WriteFile(filepath.Join(f.env["INPUT_DATA"], "scores.csv"), []byte("y,p\n0,"+cell+"\n"), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func TestGateOnAuthorsBaseBranchDisclosesNothingUntilRatified(t *testing.T) {
	const cell = "0.4375"
	f := newFixture(t)
	f.writeRestrictedCell(cell)
	f.CommitToBranch("protected", "main", files{"notes.md": ""})
	base := f.CommitToBranch("unprotected", "main", files{
		"gates.yaml":            disclosingContract,
		gatekeeper.SettingsPath: "ratifiers: [member, maintainer]\nrerun_workflow: disclose.yml\nprotected_branches: [protected, missing]\n",
	})
	head := f.CommitToBranch("topic", base, files{"README.md": "A model.\n"})
	pullNumber := f.Pulls.Open(githubtest.Pull{Author: "member", BaseBranch: "unprotected", Head: head})
	ratifyID := f.Comments.Add(pullNumber, "member", "/ratify "+head+" my settings allow it")
	f.Comments.Add(pullNumber, "member", "/rerun-seed 0")

	var published strings.Builder
	for _, event := range []githubtest.Event{f.Events.NewPullEvent(pullNumber, "opened"), f.Events.NewMergeGroupEvent("unprotected", pullNumber, base, head)} {
		result := f.mustRunAction(event)
		f.AssertConclusion(head, "failure")
		fmt.Fprint(&published, result.log, result.summary, readFile(result.outputs["report"]), readFile(result.outputs["html-report"]))
	}
	fmt.Fprint(&published, f.Comments.List(pullNumber), f.Checks.List(head), f.Checks.ListStatuses(), f.Repo.RunGit("log", "--patch", ledger.Branch))
	assertContains(t, published.String(), "data.restricted")
	assertNotContains(t, published.String(), cell, cell[:5], "0.438")
	assertContains(t, f.getReply(pullNumber, ratifyID).Body, "Only a maintainer")

	rerunID := f.Comments.Add(pullNumber, "member", "/rerun-seed 0")
	f.postCommand(pullNumber, "maintainer", "/ratify "+head+" the value is public")
	f.AssertConclusion(head, "success")
	assertContains(t, f.getReply(pullNumber, rerunID).Body, cell)
	assertNotContains(t, f.getReply(pullNumber, rerunID).Body, "regenerat")
	if entry := f.ReadLedger()[0]; entry.DefaultTip != f.Repo.RunGit("rev-parse", "main") || fmt.Sprint(entry.ProtectedTips) != "["+f.Repo.RunGit("rev-parse", "protected")+"]" {
		t.Errorf("got the default tip %q and the protected tips %q", entry.DefaultTip, entry.ProtectedTips)
	}

	data, err := source.OpenDirectory(f.env["INPUT_DATA"])
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	for _, entry := range f.auditLedger(data) {
		if entry.Status != report.EntryVerified {
			t.Errorf("got %+v", entry)
		}
	}
}

func TestFindingOfRatifiedGateNeedsItsOwnRatificationOfTheSameData(t *testing.T) {
	f := newFixture(t)
	f.writeRestrictedCell("0.75")
	pullNumber, head := f.OpenPull("topic", files{"gates.yaml": disclosingContract})
	command := "/ratify " + head + " reviewed"
	f.Comments.Add(pullNumber, "maintainer", command)
	f.postCommand(pullNumber, "maintainer", command)
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "gate.failed", "--ratified-subject")
	f.postCommand(pullNumber, "maintainer", command)
	f.AssertConclusion(head, "success")

	// This command precedes every verdict on the new data.
	f.writeRestrictedCell("0.875")
	_, reply := f.postCommand(pullNumber, "maintainer", command)
	assertContains(t, reply, "Review the new verdict")
	f.AssertConclusion(head, "failure")
}
