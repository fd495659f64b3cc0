package bot

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newProtectedEdit() files { return files{bottest.ProtectedFile: "Corrected.\n"} }

func TestRatificationIsValidWhileFilesAndCommentAreUnchanged(t *testing.T) {
	f := newFixture(t)
	pullNumber, head := f.OpenPull("topic", newProtectedEdit())
	id, reply := f.postCommand(pullNumber, "maintainer", "/ratify "+head+" a typo")
	assertContains(t, reply, "Ratified by @maintainer")
	f.AssertConclusion(head, "success")
	if entry := f.ReadLedger()[0]; entry.Kind != ledger.KindRatification || entry.Ratification.Reason != "a typo" || entry.Comment != id {
		t.Errorf("got %+v", entry)
	}

	f.CommitToBranch("main", "main", files{"README.md": "A model.\n"})
	f.Repo.RunGit("merge", "--quiet", "--no-commit", head)
	updatedHead := f.SetPullHead(pullNumber, f.CommitToBranch("topic", "HEAD", newProtectedEdit()))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(updatedHead, "success")

	modifiedHead := f.SetPullHead(pullNumber, f.CommitToBranch("modified", updatedHead, files{bottest.ProtectedFile: "Something else.\n"}))
	f.synchronizePull(pullNumber)
	f.AssertConclusion(modifiedHead, "failure")

	f.SetPullHead(pullNumber, updatedHead)
	deleteEvent := f.Events.NewCommentEvent(id, "deleted")
	f.Comments.Delete(id)
	f.mustRunAction(deleteEvent)
	f.AssertConclusion(updatedHead, "failure")
}

func TestInvalidRatificationsAreRejected(t *testing.T) {
	f := newFixture(t)
	pullNumber, oldHead := f.OpenPull("topic", newProtectedEdit())
	head := f.SetPullHead(pullNumber, f.CommitToBranch("topic", oldHead, files{"README.md": "A model.\n"}))
	editedID := f.Comments.Add(pullNumber, "maintainer", "Thanks!")
	f.Comments.Update(editedID, func(c *githubtest.Comment) { c.Body, c.IsEdited = "/ratify "+head+" fine", true })
	reasons := map[int64]string{
		editedID: "An edited comment",
		f.Comments.Add(pullNumber, "reader", "/ratify "+head+" fine"):         "Only a maintainer",
		f.Comments.Add(pullNumber, "member", "/ratify "+head+" fine"):         "Only a maintainer",
		f.Comments.Add(pullNumber, "maintainer", "/ratify "+oldHead+" fine"):  "now " + head,
		f.Comments.Add(pullNumber, "maintainer", "/ratify "+head[:7]+" fine"): "full SHA",
		f.Comments.Add(pullNumber, "maintainer", "/ratify "+head):             "requires a reason",
	}
	f.Accounts.SetRole("helper[bot]", "admin")
	f.Comments.Add(pullNumber, "helper[bot]", "/ratify "+head+" fine")
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	for id, reason := range reasons {
		assertContains(t, f.getReply(pullNumber, id).Body, reason)
	}

	// A rejected command stays rejected after its author gains the role.
	f.Accounts.SetRole("member", "admin")
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
}

func TestBaseSettingsDefineRatifiers(t *testing.T) {
	f := newFixture(t, files{gatekeeper.SettingsPath: "ratifiers: [Author, Referee]\nself_ratify: false\n"})
	pullNumber, head := f.OpenPull("topic", files{gatekeeper.SettingsPath: "ratifiers: [author, maintainer]\n"})
	for login, reason := range map[string]string{"author": "self_ratify", "maintainer": "`ratifiers`"} {
		_, reply := f.postCommand(pullNumber, login, "/ratify "+head+" fine")
		assertContains(t, reply, reason)
	}
	id, _ := f.postCommand(pullNumber, "referee", "/ratify "+head+" fine")
	f.AssertConclusion(head, "success")

	// Without GraphQL, only the event reports the edit.
	f.DenyOperations(githubtest.GraphQL)
	f.mustRunAction(f.Events.NewCommentEvent(id, "edited"))
	f.AssertConclusion(head, "failure")
}

func TestForgedRatificationRecordsAreIgnored(t *testing.T) {
	f := newFixture(t)
	base := f.Repo.RunGit("rev-parse", "main")
	pullNumber, unrelatedHead := f.OpenPull("topic", files{"README.md": "A model.\n"})
	head := f.SetPullHead(pullNumber, f.CommitToBranch("topic", unrelatedHead, newProtectedEdit()))
	f.synchronizePull(pullNumber)
	subjects := f.ReadLedger()[0].Report.ListUnratifiedSubjects()

	editedID := f.Comments.Add(pullNumber, "maintainer", "Thanks!")
	f.Comments.Update(editedID, func(c *githubtest.Comment) { c.EditBody("/ratify " + head + " fine") })
	forgedEntries := files{}
	for _, id := range []int64{
		editedID,
		f.Comments.Add(pullNumber, "member", "/ratify "+head+" fine"),
		f.Comments.Add(pullNumber, "maintainer", "/ratify "+unrelatedHead+" fine"),
		f.Comments.Add(pullNumber, "maintainer", "Do not merge."),
		1, // a nonexistent comment
	} {
		// Anyone with push access can post as the bot's account and write to the ledger.
		f.Comments.Add(pullNumber, "github-actions[bot]", formatReplyMarker(id)+"<!-- base "+base+" -->\nRatified by @maintainer")
		entry := ledger.Entry{
			Format: ledger.EntryFormat, Kind: ledger.KindRatification, Pull: pullNumber, Branch: "main", Base: base, Head: head, Comment: id,
			Ratification: &report.Ratification{Author: "maintainer", Head: head, Reason: "fine", Subjects: subjects},
		}
		path, _ := entry.Path()
		data, _ := report.EncodeJSON(entry)
		forgedEntries[path] = string(data)
	}
	f.CommitToBranch(ledger.Branch, ledger.Branch, forgedEntries)
	f.Repo.RunGit("checkout", "--quiet", "main")
	f.Comments.Update(f.GetScorecard(pullNumber).ID, func(c *githubtest.Comment) { c.EditBody(scorecardMarker + "\n### ✅ Ratified by maintainer") })
	f.synchronizePull(pullNumber)
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(pullNumber).Body, "evidence.changed")
}

func TestRatificationCoversOnlyReviewedSubjects(t *testing.T) {
	f := newFixture(t, files{"runs/other.txt": "As observed.\n"})
	f.CommitToBranch("lax", "main", files{"runs/other.txt": "Rewritten.\n"})
	head := f.CommitToBranch("topic", "lax", newProtectedEdit())
	pullNumber := f.Pulls.Open(githubtest.Pull{Author: "author", BaseBranch: "lax", Head: head})
	f.postCommand(pullNumber, "maintainer", "/ratify "+head+" a typo")
	f.AssertConclusion(head, "success")

	// Against main, the same head also modifies a file whose change the ratifier did not review.
	pendingID := f.Comments.Add(pullNumber, "maintainer", "/ratify "+head+" still a typo")
	f.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.BaseBranch = "main" })
	f.mustRunAction(f.Events.NewPullEvent(pullNumber, "edited"))
	f.AssertConclusion(head, "failure")
	assertContains(t, f.getReply(pullNumber, pendingID).Body, "base branch was changed")
}

func TestRatificationAppliesToMergeGroup(t *testing.T) {
	f := newFixture(t)
	ratifiedNumber, firstHead := f.OpenPull("one", newProtectedEdit())
	lastNumber, secondHead := f.OpenPull("two", bottest.NewRunFiles("a", passingRMSE))
	id, _ := f.postCommand(ratifiedNumber, "maintainer", "/ratify "+firstHead+" a typo")
	parent, groupHead := f.buildMergeGroup(firstHead, secondHead)
	f.mustRunAction(f.Events.NewMergeGroupEvent("main", lastNumber, parent, groupHead))
	f.AssertConclusion(groupHead, "success")

	f.Comments.Update(id, func(c *githubtest.Comment) { c.EditBody(c.Body + "!") })
	f.mustRunAction(f.Events.NewMergeGroupEvent("main", lastNumber, parent, groupHead))
	f.AssertConclusion(groupHead, "failure")
}
