package ledger

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSigning() Signing {
	signer := must(must(seal.ParseKey(must(seal.GenerateKey()))).ListSigners())[0]
	return Signing{Signers: seal.PublicKeys{signer.PublicKey()}, Signer: signer, RepositoryID: 7}
}

func newQueryEntry(id string, sequence int) *Entry {
	entry := newSampleEntry(1)
	entry.Kind, entry.Report, entry.Query, entry.Sequence = KindQuery, nil, &report.Query{ID: id}, sequence
	return entry
}

// ledgerFixture is a ledger that the bot appends to, and that a user with write access tampers with.
type ledgerFixture struct {
	t      *testing.T
	origin *gittest.Repo
	remote Remote
}

func newLedgerFixture(t *testing.T) *ledgerFixture {
	origin := gittest.New(t)
	origin.Commit("Start", gittest.Files{"README.md": "A study.\n"})
	return &ledgerFixture{t, origin, newMirror(t, origin)}
}

func (f *ledgerFixture) appendEntry(signing Signing, entry *Entry) {
	f.t.Helper()
	if _, err := Append(f.t.Context(), f.remote, signing, entry); err != nil {
		f.t.Fatal(err)
	}
}

// tamper runs edit in a checkout of the ledger's branch.
func (f *ledgerFixture) tamper(edit func()) {
	f.origin.RunGit("checkout", "--quiet", Branch)
	edit()
	f.origin.RunGit("checkout", "--quiet", "main")
}

func (f *ledgerFixture) forgeEntry(entry *Entry) {
	f.origin.Commit("Forge", gittest.Files{must(entry.Path()): string(must(report.EncodeJSON(entry)))})
}

// assertQueries compares each query's ID and prefix length with expected, in any order.
func (f *ledgerFixture) assertQueries(signing Signing, expected ...string) {
	f.t.Helper()
	var actual []string
	for _, query := range must(must(Fetch(f.t.Context(), f.remote, signing)).ReadQueries(f.t.Context())).Queries {
		actual = append(actual, fmt.Sprint(query.ID, query.PrefixLength))
	}
	if slices.Sort(actual); !slices.Equal(actual, expected) {
		f.t.Errorf("the queries and prefix lengths are %v, expected %v", actual, expected)
	}
}

func TestUnsignedQueriesSurviveDeletionAndMerges(t *testing.T) {
	t.Parallel()
	f := newLedgerFixture(t)
	f.appendEntry(Signing{}, newSampleEntry(1))
	start := f.origin.RunGit("rev-parse", Branch)
	f.appendEntry(Signing{}, newQueryEntry("a", 1))
	if _, err := Append(t.Context(), f.remote, Signing{}, newQueryEntry("b", 1)); !errors.Is(err, ErrStale) {
		t.Errorf("appending a query with a used sequence returned %v, expected ErrStale", err)
	}
	f.tamper(func() {
		f.origin.RunGit("rm", "-r", "--quiet", queriesDirectory)
		f.origin.RunGit("commit", "--quiet", "--message", "Delete")
	})
	f.appendEntry(Signing{}, newQueryEntry("b", 2))
	f.assertQueries(Signing{}, "a1", "b2")
	f.tamper(func() {
		honest := f.origin.RunGit("rev-parse", "HEAD")
		f.origin.RunGit("reset", "--quiet", "--hard", start)
		f.forgeEntry(newQueryEntry("c", 0))
		f.origin.RunGit("merge", "--quiet", "--strategy", "ours", "--no-edit", honest)
	})
	f.appendEntry(Signing{}, newQueryEntry("d", 4))
	f.assertQueries(Signing{}, "a3", "b3", "c3", "d4")
}

func TestSignedLedgerIgnoresUnsignedCommits(t *testing.T) {
	t.Parallel()
	f, signing := newLedgerFixture(t), newSigning()
	f.appendEntry(Signing{}, newQueryEntry("a", 1))
	f.appendEntry(Signing{}, newSampleEntry(1))
	f.appendEntry(signing, newSampleEntry(2))
	firstSigned := f.origin.RunGit("rev-parse", Branch)
	f.appendEntry(signing, newQueryEntry("b", 2))
	f.tamper(func() {
		// This merge hides the newest signed commit from a first-parent walk, and needs no force-push.
		honest := f.origin.RunGit("rev-parse", "HEAD")
		f.origin.RunGit("reset", "--quiet", "--hard", firstSigned)
		f.forgeEntry(newSampleEntry(3))
		f.forgeEntry(newQueryEntry("forged", 2))
		f.origin.RunGit("merge", "--quiet", "--strategy", "ours", "--no-edit", honest)
	})
	f.assertQueries(signing, "a1", "b2")
	f.appendEntry(signing, newSampleEntry(4))
	f.assertQueries(signing, "a1", "b2")
	ledger := must(Fetch(t.Context(), f.remote, signing))
	var actual []string
	for _, record := range must(ledger.ReadRecords(t.Context())) {
		actual = append(actual, fmt.Sprint(record.Entry.Pull, ledger.IsSigned(record.Path)))
	}
	if expected := []string{"4 true", "2 true", "1 false"}; !slices.Equal(actual, expected) {
		t.Errorf("the entries and their signatures are %q, expected %q", actual, expected)
	}

	otherRepository, keyless := signing, signing
	otherRepository.RepositoryID, keyless.Signer = 8, nil
	for name, verifier := range map[string]Signing{"another repository": otherRepository, "another key": newSigning()} {
		if must(verifier.VerifyCommit(t.Context(), f.remote, ledger.Tip)) != nil {
			t.Errorf("the signature is valid for %s", name)
		}
	}
	if _, err := Append(t.Context(), f.remote, keyless, newSampleEntry(5)); !errors.Is(err, ErrNoSigner) {
		t.Errorf("appending without a key returned %v, expected ErrNoSigner", err)
	}
}

func TestOnlySignedAnswersAreListed(t *testing.T) {
	t.Parallel()
	f, signing := newLedgerFixture(t), newSigning()
	entry := newSampleEntry(1)
	entry.Report.Runs = []report.Run{{Verdict: report.Passed, Query: &report.Query{ID: "a", Status: report.QueryAnswered}}}
	for _, writer := range []Signing{{}, signing} {
		entry.Time = entry.Time.AddDate(0, 0, 1)
		f.appendEntry(writer, entry)
		answer := must(must(Fetch(t.Context(), f.remote, signing)).ReadQueries(t.Context())).Answers["a"]
		if isSigned := writer.Signer != nil; (answer == report.Passed) != isSigned {
			t.Errorf("signed %t: the answer is %q", isSigned, answer)
		}
	}
}

func TestGitVerifiesTheSignature(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("git verify-commit needs ssh-keygen")
	}
	f, signing := newLedgerFixture(t), newSigning()
	f.appendEntry(signing, newSampleEntry(1))
	f.appendEntry(signing, newSampleEntry(2))
	allowedSigners := filepath.Join(t.TempDir(), "allowed_signers")
	if err := os.WriteFile(allowedSigners, []byte("gatekeeper "+signing.Signers[0]+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	statuses := f.origin.RunGit("-c", "gpg.ssh.allowedSignersFile="+allowedSigners, "log", "--format=%G?", Branch)
	if strings.ReplaceAll(statuses, "\n", "") != "GG" {
		t.Errorf("git reports the signatures as %q, expected two good ones", statuses)
	}
	f.origin.RunGit("fsck", "--strict")
}
