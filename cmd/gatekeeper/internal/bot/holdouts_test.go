package bot

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/audit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

var racingJobCount = flag.Int("racers", 5, "the number of jobs that race for the last queries")

// hiddenLabels has a canary, from which every value of the gate could be recognized.
const hiddenLabels = "id,y\n1,7319\n2,7319\n"

func formatHoldoutContract(realTable string) string {
	return "gates:\n  model:\n    locked: true\n    tables:\n      real: " + realTable + "\n" +
		"      candidate: {path: predictions.csv, same_rows: {as: real, keys: [id]}}\n" +
		"    metrics: {error: {compute: rmse, label: y, score: p}}\n    rules: {fit: {bounds: {error: {max: 8000}}}}\n"
}

// newCandidate passes if prediction is above -681.
func newCandidate(prediction int) files {
	return files{"predictions.csv": fmt.Sprintf("id,p\n1,%d\n2,%[1]d\n", prediction)}
}

func newRestrictedFixture(t *testing.T, budget int) *fixture {
	f := newFixture(t, newCandidate(0), files{"gates.yaml": formatHoldoutContract(
		fmt.Sprintf("{path: labels.csv, sha256: \"%x\", queries: %d}", sha256.Sum256([]byte(hiddenLabels)), budget))})
	f.env["GITHUB_WORKSPACE"], f.env["INPUT_DATA"] = t.TempDir(), "."
	if err := os.WriteFile(filepath.Join(f.env["GITHUB_WORKSPACE"], "labels.csv"), []byte(hiddenLabels), 0o600); err != nil {
		t.Fatal(err)
	}
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSealedFixture(t *testing.T) *fixture {
	secret := must(seal.GenerateKey())
	key := must(seal.ParseKey(secret))
	f := newFixture(t, newCandidate(0), files{
		"gates.yaml":            formatHoldoutContract("{path: labels.csv.age, sealed: {ids: ids.csv}, queries: 3}"),
		"labels.csv.age":        string(must(seal.Encrypt([]byte(hiddenLabels), key.Recipient()))),
		"ids.csv":               "id\n1\n2\n",
		gatekeeper.SettingsPath: string(must(gatekeeper.AddPublicKeys(nil, key.Recipient(), must(key.ListSigners())[0].PublicKey()))),
	})
	f.env["INPUT_KEY"] = secret
	f.Settings.ProtectBranch(ledger.Branch)
	return f
}

func (f *fixture) countQueries() int {
	return strings.Count(f.Repo.RunGit("ls-tree", "-r", "--name-only", ledger.Branch), "queries/")
}

func TestEvaluateSpendsOneQueryAndPublishesOnlyTheVerdict(t *testing.T) {
	f := newSealedFixture(t)
	number, head := f.OpenPull("a", newCandidate(10))
	published := fmt.Sprint(f.synchronizePull(number))
	f.AssertConclusion(head, "failure")
	assertContains(t, f.GetScorecard(number).Body, "/evaluate "+head, "would be query 1 of 3")

	_, reply := f.postCommand(number, "stranger", "/evaluate "+head)
	assertContains(t, reply, "requires write access")
	_, reply = f.postCommand(number, "member", "/evaluate "+strings.Repeat("0", 40))
	assertContains(t, reply, "is not the head")
	edited := f.Comments.Add(number, "member", "Thanks.")
	f.Comments.Update(edited, func(c *githubtest.Comment) { c.Body, c.IsEdited = "/evaluate "+head, true })
	f.synchronizePull(number)
	f.AssertConclusion(head, "failure")

	_, reply = f.postCommand(number, "member", "/evaluate "+head)
	f.AssertConclusion(head, "success")
	assertContains(t, reply+f.GetScorecard(number).Body, "Query 1 of 3", "is query 1 of 3")
	// A force-push of the same candidate is free, and another candidate is not scored by the old comment.
	published += fmt.Sprint(f.synchronizePull(number))
	f.AssertConclusion(f.pushToPull(number, files{"README.md": "Edited."}, newCandidate(10)), "success")
	f.AssertConclusion(f.pushToPull(number, newCandidate(20)), "failure")
	if count := f.countQueries(); count != 1 {
		t.Errorf("the ledger has %d queries, expected 1", count)
	}
	published += f.GetScorecard(number).Body + f.Repo.RunGit("log", "--patch", ledger.Branch)
	assertNotContains(t, published, " 7309", " 7319", "7,309", "AGE-SECRET-KEY", fmt.Sprintf("%x", sha256.Sum256([]byte(hiddenLabels))))
}

// pushToPull replaces the pull request's commits with one that has changes, and runs the Action.
func (f *fixture) pushToPull(number int, changes ...files) (head string) {
	combined := files{}
	for _, change := range changes {
		maps.Copy(combined, change)
	}
	head = f.SetPullHead(number, f.CommitToBranch("pushed", "main", combined))
	f.synchronizePull(number)
	return head
}

func TestRacingJobsPublishNoMoreAnswersThanTheBudget(t *testing.T) {
	const budget = 3
	f := newRestrictedFixture(t, budget)
	var heads []string
	var events []githubtest.Event
	for i := range *racingJobCount {
		number, head := f.OpenPull(fmt.Sprint("branch-", i), newCandidate(i+1))
		heads, events = append(heads, head), append(events, f.Events.NewCommentEvent(f.Comments.Add(number, "member", "/evaluate "+head), "created"))
	}
	var jobs sync.WaitGroup
	for _, event := range events {
		jobs.Go(func() { f.runAction(event) })
	}
	jobs.Wait()
	answerCount := 0
	for _, head := range heads {
		if f.Checks.GetLatest(head).Conclusion == "success" {
			answerCount++
		}
	}
	if answerCount != budget || f.countQueries() != budget {
		t.Errorf("%d answers were published and %d queries recorded, expected %d of each", answerCount, f.countQueries(), budget)
	}
}

func TestNoAnswerIsPublishedUnlessItsQueryIsRecorded(t *testing.T) {
	f := newRestrictedFixture(t, 5)
	number, head := f.OpenPull("a", newCandidate(10))
	f.synchronizePull(number)
	event := f.Events.NewCommentEvent(f.Comments.Add(number, "member", "/evaluate "+head), "created")
	f.DenyOperations(githubtest.GitPush)
	if result := f.runAction(event); result.err == nil || result.outputs["verdict"] != "error" {
		t.Errorf("with a refused push, the step returned %v and the outputs %v, expected an error", result.err, result.outputs)
	}
	f.AssertConclusion(head, "failure")

	// The job records the query, and dies before it replies. The baseline then cannot make that comment pay again.
	f.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(operation, "issues/create") || strings.HasPrefix(operation, "issues/update") {
			githubtest.WriteError(w, http.StatusUnprocessableEntity, "killed")
			return
		}
		next.ServeHTTP(w, r)
	})
	f.runAction(event)
	f.SetInterceptor(nil)
	f.mustRunAction(event)
	f.AssertConclusion(head, "success")
	if count := f.countQueries(); count != 1 {
		t.Errorf("the ledger has %d queries after three jobs for one comment, expected 1", count)
	}
}

func TestMergeQueueUsesTheSignedAnswer(t *testing.T) {
	f := newSealedFixture(t)
	evaluated, head := f.OpenPull("a", newCandidate(10))
	f.postCommand(evaluated, "member", "/evaluate "+head)
	unevaluated, otherHead := f.OpenPull("b", newCandidate(20))
	delete(f.env, "INPUT_KEY")
	base := f.Repo.RunGit("rev-parse", "main")
	f.mustRunAction(f.Events.NewMergeGroupEvent("main", evaluated, base, head))
	f.AssertConclusion(head, "success")
	f.mustRunAction(f.Events.NewMergeGroupEvent("main", unevaluated, base, otherHead))
	f.AssertConclusion(otherHead, "failure")
	if count := f.countQueries(); count != 1 {
		t.Errorf("the ledger has %d queries, expected 1", count)
	}
}

func TestUnsealRequiresARatifierAndARetiredGate(t *testing.T) {
	f := newSealedFixture(t)
	number, _ := f.OpenPull("a", files{"README.md": "Edited."})
	_, reply := f.postCommand(number, "maintainer", "/unseal labels.csv.age")
	assertContains(t, reply, "still reads")
	f.CommitToBranch("main", "main", files{"gates.yaml": formatHoldoutContract("{path: labels.csv.age, sealed: {ids: ids.csv}, queries: 3}") + "    retired: true\n"})
	_, reply = f.postCommand(number, "member", "/unseal labels.csv.age")
	assertContains(t, reply, "rejected")
	assertNotContains(t, f.Repo.RunGit("log", "--patch", ledger.Branch), "file_key")
	_, reply = f.postCommand(number, "maintainer", "/unseal labels.csv.age")
	assertContains(t, reply+f.Repo.RunGit("log", "--patch", ledger.Branch), "Unsealed", "file_key")
}

func (f *fixture) auditWithoutKey() (result *report.Audit, statuses map[string]int) {
	repo := must(git.Open(f.t.Context(), f.Repo.Dir))
	defer repo.Close()
	result = must(audit.Replay(f.t.Context(), repo, audit.Request{To: f.Repo.RunGit("rev-parse", "main"), Ledger: f.Repo.RunGit("rev-parse", ledger.Branch)}))
	statuses = map[string]int{}
	for _, entry := range result.Ledger.Entries {
		statuses[cmp.Or(string(entry.Code), string(entry.Status))]++
	}
	return result, statuses
}

func TestAuditReplaysUnsealedAnswersAndDetectsTampering(t *testing.T) {
	f := newSealedFixture(t)
	var number int
	var head string
	for _, prediction := range []int{-1000, 10} {
		number, head = f.OpenPull("a", newCandidate(prediction))
		f.postCommand(number, "member", "/evaluate "+head)
	}
	f.Repo.RunGit("checkout", "--quiet", "-B", "main", head)
	if result, statuses := f.auditWithoutKey(); statuses["not_replayable"] != 2 || result.Verdict != report.Pass {
		t.Errorf("before /unseal, the audit is %+v with the statuses %v, expected a pass with 2 entries that are not replayable", result, statuses)
	}
	f.CommitToBranch("main", "main", files{"gates.yaml": formatHoldoutContract("{path: labels.csv.age, sealed: {ids: ids.csv}, queries: 3}") + "    retired: true\n"})
	number, _ = f.OpenPull("b", files{"README.md": "Edited."})
	f.postCommand(number, "maintainer", "/unseal labels.csv.age")
	if result, statuses := f.auditWithoutKey(); !maps.Equal(statuses, map[string]int{"verified": 3}) || result.Ledger.Budgets[0].Number != 2 || result.Changes[1].Verdict != report.Pass {
		t.Errorf("after /unseal, the audit is %+v with the statuses %v, expected 3 verified entries and 2 queries", result, statuses)
	}

	f.CommitToBranch(ledger.Branch, ledger.Branch, files{"pulls/9/verdict-forged.json": "{}"})
	f.Repo.RunGit("rm", "-r", "--quiet", "queries")
	f.Repo.RunGit("commit", "--quiet", "--message", "Delete")
	if result, statuses := f.auditWithoutKey(); !maps.Equal(statuses, map[string]int{"verified": 3, "ledger.unsigned": 2, "refuted": 2}) || result.Ledger.Budgets[0].Number != 2 {
		t.Errorf("after tampering, the statuses are %v, expected 2 unsigned commits and 2 deleted queries that still count", statuses)
	}
}
