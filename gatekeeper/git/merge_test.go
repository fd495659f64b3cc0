package git_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

// commitBranches commits baseContent on main and headContent on a branch, both as the file "a".
func commitBranches(origin *gittest.Repo, baseContent, headContent string) (base, head string) {
	origin.Commit("root", gittest.Files{"a": "1\n2\n3\n4\n5\n"})
	origin.RunGit("switch", "--quiet", "--create", "topic")
	head = origin.Commit("head", gittest.Files{"a": headContent})
	origin.RunGit("switch", "--quiet", "main")
	return origin.Commit("base", gittest.Files{"a": baseContent}), head
}

func assertConflicts(t *testing.T, name, directory, base, head string, expected ...string) {
	t.Helper()
	repo, err := git.Open(t.Context(), directory)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	merged, conflicts, err := repo.Merge(t.Context(), base, head)
	if err == nil && merged != "" {
		_, err = repo.Files(t.Context(), merged)
	}
	if err != nil || !slices.Equal(conflicts, expected) {
		t.Errorf("%s: got conflicts %q and error %v, expected conflicts %q", name, conflicts, err, expected)
	}
}

func TestMergeIgnoresLocalConfiguration(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	base, head := commitBranches(origin, "base\n", "head\n")
	origin.RunGit("config", "merge.ours.driver", "true")
	origin.WriteFiles(gittest.Files{".git/info/attributes": "* merge=ours\n"})
	assertConflicts(t, "info/attributes", origin.Dir, base, head, "a")
	origin.RunGit("config", "merge.default", "ours")
	origin.RunGit("config", "merge.text.driver", "true")
	assertConflicts(t, "default drivers", origin.Dir, base, head, "a")
	origin.RunGit("replace", "--graft", head, base)
	origin.RunGit("config", "core.useReplaceRefs", "true")
	assertConflicts(t, "replace ref", origin.Dir, base, head, "a")
	origin.WriteFiles(gittest.Files{".git/info/grafts": head + " " + base + "\n"})
	assertConflicts(t, "graft", origin.Dir, base, head, "a")
}

func TestMergeInPartialCloneAndSHA256Repository(t *testing.T) {
	t.Parallel()
	origin, clone := gittest.New(t), t.TempDir()
	origin.RunGit("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha256", "inner")
	origin.Dir += "/inner"
	base, head := commitBranches(origin, "one\n2\n3\n4\n5\n", "1\n2\n3\n4\nfive\n")
	assertConflicts(t, "SHA-256", origin.Dir, base, head)
	origin.RunGit("config", "uploadpack.allowFilter", "true")
	origin.RunGit("clone", "--quiet", "--no-local", "--no-checkout", "--filter=blob:none", origin.Dir, clone)
	assertConflicts(t, "partial clone", clone, base, head)
}
