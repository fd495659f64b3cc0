package bot

import (
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

func TestRerunRequiresWriteAccess(t *testing.T) {
	f := newFixture(t)
	changedFiles := bottest.NewRunFiles("a", passingRMSE)
	changedFiles["runs/a/seed-7.csv"] = bottest.FormatPredictions(failingRMSE)
	pullNumber, head := f.OpenPull("topic", changedFiles)

	_, reply := f.postCommand(pullNumber, "reader", "/rerun-seed 0")
	assertContains(t, reply, "requires write access")
	_, reply = f.postCommand(pullNumber, "member", "/rerun-seeds 0")
	assertContains(t, reply, "Unknown command")
	if len(f.Checks.List(head)) > 0 {
		t.Error("a rejected command triggered an evaluation")
	}

	// The event of this command is lost, and the next job replies to it.
	lostCommandID := f.Comments.Add(pullNumber, "member", "/rerun-seed 0 runs/none/run.json")
	f.DrainRequests()
	id, reply := f.postCommand(pullNumber, "member", "Once more, please.\r\n/rerun-seed 0, 7..8")
	assertContains(t, reply, "0.25", "0.75", "diagnostic", "runs/a/seed-8.csv")
	assertContains(t, f.getReply(pullNumber, lostCommandID).Body, "rejected", "runs/none/run.json")
	f.AssertConclusion(head, "success")
	if requests := f.DrainRequests(); slices.Index(requests, "reactions/create-for-issue-comment") > slices.Index(requests, "checks/create") ||
		!slices.ContainsFunc(f.Comments.List(pullNumber), func(c githubtest.Comment) bool { return c.ID == id && len(c.Reactions) == 1 }) {
		t.Errorf("expected a reaction before the check: %v", requests)
	}

	f.mustRunAction(f.Events.NewCommentEvent(id, "created"))
	f.getReply(pullNumber, id)
	if entries := f.ReadLedger(); len(entries) != 2 || entries[0].Kind != ledger.KindRerun || !slices.Equal(entries[0].Rerun.Seeds, []int{0, 7, 8}) {
		t.Errorf("got %+v", entries)
	}
}

func TestRerunComparesMergedRunWithLedger(t *testing.T) {
	f := newFixture(t)
	mergedNumber, head := f.OpenPull("one", bottest.NewRunFiles("a", passingRMSE))
	f.synchronizePull(mergedNumber)
	f.CommitToBranch("main", head, nil)

	// Simulate an earlier version that computed a different value.
	path, _ := f.ReadLedger()[0].Path()
	modifiedEntry := strings.ReplaceAll(f.Repo.RunGit("show", ledger.Branch+":"+path), `"recomputed": 0.25`, `"recomputed": 0.3125`)
	f.CommitToBranch(ledger.Branch, ledger.Branch, files{path: modifiedEntry})

	pullNumber, _ := f.OpenPull("two", files{"README.md": "A model.\n"})
	_, reply := f.postCommand(pullNumber, "member", "/rerun-seed 1 runs/a/run.json")
	assertContains(t, reply, "changed", "0.3125", "0.25")
}
