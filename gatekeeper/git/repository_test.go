package git_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openRepository(t *testing.T, dir string) *git.Repository {
	t.Helper()
	repo := must(git.Open(t.Context(), dir))
	t.Cleanup(func() { repo.Close() })
	return repo
}

func readContents(t *testing.T, repo *git.Repository, revision string) gittest.Files {
	t.Helper()
	files := gittest.Files{}
	for path, entry := range must(repo.Files(t.Context(), revision)) {
		blob, size, err := repo.Open(t.Context(), entry.ID)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(must(io.ReadAll(blob)))
		blob.Close()
		if int64(len(files[path])) != size {
			t.Errorf("%s: read %d bytes of %d", path, len(files[path]), size)
		}
	}
	return files
}

func assertFiles(t *testing.T, got, expected gittest.Files) {
	t.Helper()
	if !maps.Equal(got, expected) {
		t.Errorf("files are %q, expected %q", got, expected)
	}
}

// statFiles returns the path, size and mtime of every file under dir, to detect writes.
func statFiles(dir string) (lines []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		info := must(entry.Info())
		lines = append(lines, fmt.Sprint(path, info.Size(), info.ModTime()))
		return nil
	})
	return lines
}

func TestFilesMatchEachCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		source := gittest.New(t)
		must(0, os.RemoveAll(filepath.Join(source.Dir, ".git")))
		source.RunGit("init", "--quiet", "--object-format="+format)
		first := gittest.Files{"a": "1", "dir/ü \"b\"": "2\r\n", "empty": "", "swap": "file"}
		one := source.Commit("one", first)
		source.WriteFiles(gittest.Files{"swap": gittest.Remove})
		two := source.Commit("two", gittest.Files{"a": gittest.Remove, "swap/inner": "3"})
		repo := openRepository(t, filepath.Join(source.Dir, "dir"))
		assertFiles(t, readContents(t, repo, two), gittest.Files{"dir/ü \"b\"": "2\r\n", "empty": "", "swap/inner": "3"})
		assertFiles(t, readContents(t, repo, one), first)
	}
}

func TestListingsEqualLsTree(t *testing.T) {
	source, random := gittest.New(t), rand.New(rand.NewPCG(1, 2))
	repo := openRepository(t, source.Dir)
	var commits []string
	for range 8 {
		var entries strings.Builder
		for range 30 {
			path := strings.Join(strings.Split(strconv.FormatInt(random.Int64N(80), 4), ""), "/")
			mode := []string{"100644", "100755", "120000", "160000"}[random.IntN(4)]
			fmt.Fprintf(&entries, "%s %040x\t%s\n", mode, 1+random.IntN(2), path)
		}
		source.RunGit("read-tree", "--empty")
		runGitWithStdin(t, source, entries.String(), "update-index", "--add", "--replace", "--index-info")
		commits = append(commits, source.RunGit("write-tree", "--missing-ok"))
	}
	for _, commit := range commits {
		expected := map[string]git.Entry{}
		for line := range strings.Lines(source.RunGit("ls-tree", "-r", commit)) {
			tokens := strings.Fields(line)
			expected[tokens[3]] = git.Entry{ID: tokens[2], Mode: uint32(must(strconv.ParseUint(tokens[0], 8, 32)))}
		}
		if got := must(repo.Files(t.Context(), commit)); len(expected) == 0 || !maps.Equal(got, expected) {
			t.Errorf("got %v, expected %v", got, expected)
		}
		for name := range strings.FieldsSeq(source.RunGit("ls-tree", "--name-only", commit) + " missing") {
			if got := must(repo.RootFile(t.Context(), commit, name)); got != expected[name] {
				t.Errorf("%s at the root is %v, expected %v", name, got, expected[name])
			}
		}
	}
}

func runGitWithStdin(t *testing.T, source *gittest.Repo, input string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Stdin = source.Dir, strings.NewReader(input)
	return strings.TrimSpace(string(must(cmd.Output())))
}

func TestInvalidTreesAreRejected(t *testing.T) {
	source := gittest.New(t)
	repo := openRepository(t, source.Dir)
	writeTree := func(mode, id string, names ...string) string {
		var content strings.Builder
		for _, name := range names {
			fmt.Fprintf(&content, "%s %s\x00%s", mode, name, must(hex.DecodeString(id)))
		}
		return runGitWithStdin(t, source, content.String(), "hash-object", "-w", "--literally", "-t", "tree", "--stdin")
	}
	missing := strings.Repeat("1", 40)
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("%01000d", i))
	}
	for tree, expected := range map[string]string{
		writeTree("100644", missing, "a", "a"): "malformed",
		writeTree("100644", missing, "a/b"):    "malformed",
		writeTree("40000", missing, "a"):       "missing",
		missing:                                "not a commit or tree",
		writeTree("40000", writeTree("100644", missing, names...), names...): "exceed the limit",
	} {
		if _, err := repo.Files(t.Context(), tree); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestPartialBlobReadDoesNotCorruptNextRead(t *testing.T) {
	source := gittest.New(t)
	expected := gittest.Files{"large": strings.Repeat("x", 1<<20), "small": "yes"}
	head := source.Commit("one", expected)
	repo := openRepository(t, source.Dir)
	for _, entry := range must(repo.Files(t.Context(), head)) {
		blob, _, _ := repo.Open(t.Context(), entry.ID)
		must(blob.Read(make([]byte, 1)))
		blob.Close()
	}
	assertFiles(t, readContents(t, repo, head), expected)
	if _, _, err := repo.Open(t.Context(), strings.Repeat("1", 40)); err == nil {
		t.Error("a missing blob opened")
	}
}

func TestWorkingTreeAndMergeWriteNothing(t *testing.T) {
	source := gittest.New(t)
	source.Commit("one", gittest.Files{"edited": "aa", "gone": "b", "staged": "c", "both": "1\n2\n3\n4\n5\n", ".gitignore": "ignored\n"})
	source.RunGit("branch", "change")
	base := source.Commit("base moves", gittest.Files{"both": "one\n2\n3\n4\n5\n"})
	source.RunGit("switch", "--quiet", "change")
	source.WriteFiles(gittest.Files{"staged": "C"})
	source.RunGit("add", "staged")
	source.WriteFiles(gittest.Files{"edited": "AA", "gone": gittest.Remove, "new/file": "b", "ignored": "x", "both": "1\n2\n3\n4\nfive\n"})
	statsBefore := statFiles(source.Dir)

	repo := openRepository(t, source.Dir)
	head, working, err := repo.CommitWorkingTree(t.Context())
	if err != nil || head == working {
		t.Fatal(head, working, err)
	}
	merged, conflicts, err := repo.Merge(t.Context(), must(repo.ResolveDefaultBranch(t.Context())), working)
	if err != nil || conflicts != nil {
		t.Fatal(conflicts, err)
	}
	assertFiles(t, readContents(t, repo, merged), gittest.Files{
		"edited": "AA", "staged": "C", "new/file": "b", "both": "one\n2\n3\n4\nfive\n", ".gitignore": "ignored\n"})
	if must(repo.IsAncestor(t.Context(), base, working)) || !must(repo.IsAncestor(t.Context(), head, base)) {
		t.Error("wrong ancestry")
	}
	if statsAfter := statFiles(source.Dir); !slices.Equal(statsAfter, statsBefore) {
		t.Errorf("the repository was written to:\n%q\n%q", statsBefore, statsAfter)
	}
}

func TestMergeIgnoresGitAttributes(t *testing.T) {
	source := gittest.New(t)
	source.Commit("one", gittest.Files{"f": "0\n", ".gitattributes": "f merge=union\n"})
	source.RunGit("branch", "change")
	base := source.Commit("base", gittest.Files{"f": "1\n"})
	source.RunGit("switch", "--quiet", "change")
	head := source.Commit("head", gittest.Files{"f": "2\n"})
	source.RunGit("switch", "--quiet", "--orphan", "other")
	unrelated := source.Commit("unrelated", nil)
	source.RunGit("switch", "--quiet", "change")
	for commit, expected := range map[string]string{head: "f", unrelated: "."} {
		if _, conflicts, err := openRepository(t, source.Dir).Merge(t.Context(), base, commit); err != nil || !slices.Equal(conflicts, []string{expected}) {
			t.Errorf("conflicts are %q, %v; expected %q", conflicts, err, expected)
		}
	}
}

func TestLogFollowsFirstParents(t *testing.T) {
	source := gittest.New(t)
	root := source.Commit("root", gittest.Files{"runs/a": "1"})
	source.RunGit("switch", "--quiet", "--create", "change")
	source.Commit("side", gittest.Files{"runs/b": "2", "other": "x"})
	source.RunGit("switch", "--quiet", "main")
	source.Commit("empty", nil)
	source.RunGit("merge", "--quiet", "--message", "merge", "change")
	repo := openRepository(t, source.Dir)
	formatLog := func(revisions string, paths ...string) string {
		var steps []string
		for _, commit := range must(repo.Log(t.Context(), revisions, paths)) {
			steps = append(steps, fmt.Sprintf("%s/%d", commit.Subject, len(commit.Parents)))
			for _, change := range commit.Changes {
				steps = append(steps, change.Path)
			}
		}
		return strings.Join(steps, " ")
	}
	if got := formatLog("main", "runs"); got != "root/0 runs/a merge/2 runs/b" {
		t.Errorf("log of runs = %q, expected the root and the merge", got)
	}
	if got := formatLog(root + "..main"); got != "empty/1 merge/2 other runs/b" {
		t.Errorf("log of the range = %q, expected the empty commit and the merge", got)
	}
	for name, expected := range map[string]string{root[:7]: root, "main~2": root, "abcdef1": "", "--all": "", "main:runs": ""} {
		if got := must(repo.Resolve(t.Context(), name)); got != expected {
			t.Errorf("%s resolves to %q, expected %q", name, got, expected)
		}
	}
}

func TestIncompleteClonesAreRejected(t *testing.T) {
	source := gittest.New(t)
	source.Commit("one", nil)
	source.RunGit("switch", "--quiet", "--create", "change")
	source.Commit("two", nil)
	source.RunGit("switch", "--quiet", "main")
	shallow, single := t.TempDir(), t.TempDir()
	source.RunGit("clone", "--quiet", "--depth=1", "--branch=change", "file://"+filepath.ToSlash(source.Dir), shallow)
	source.RunGit("clone", "--quiet", "--single-branch", "--branch=change", source.Dir, single)
	if _, err := git.Open(t.Context(), shallow); !errors.Is(err, git.ErrShallow) {
		t.Errorf("a shallow clone returned %v", err)
	}
	if _, err := openRepository(t, single).ResolveDefaultBranch(t.Context()); !errors.Is(err, git.ErrNoDefaultBranch) {
		t.Errorf("a clone without the default branch returned %v", err)
	}
}
