package git_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

const token = "a-token"

// serveRepository serves source over HTTP, requires the token, and counts requests.
func serveRepository(t *testing.T, source *gittest.Repo, lfs http.HandlerFunc) (remote git.Remote, requests *atomic.Int32) {
	t.Helper()
	source.RunGit("config", "uploadpack.allowFilter", "true")
	source.RunGit("config", "http.receivepack", "true")
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(source.Dir), "GIT_HTTP_EXPORT_ALL=1"}}
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch _, password, _ := r.BasicAuth(); {
		case password != token:
			w.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, ".git/info/lfs/objects/batch"):
			lfs(w, r)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return git.Remote{URL: server.URL + "/" + filepath.Base(source.Dir), Token: token}, requests
}

func openMirror(t *testing.T, dir string, remote git.Remote) *git.Repository {
	t.Helper()
	repo := must(git.OpenMirror(t.Context(), dir, remote))
	t.Cleanup(func() { repo.Close() })
	return repo
}

func TestMirrorFetchesBlobsOnDemand(t *testing.T) {
	source := gittest.New(t)
	old := source.Commit("old", gittest.Files{"a": "history"})
	expected := gittest.Files{"a": "1", "b": "2", "c": "3"}
	head := source.Commit("new", expected)
	remote, requests := serveRepository(t, source, nil)
	dir := t.TempDir()
	repo := openMirror(t, dir, remote)
	if ids := must(repo.Fetch(t.Context(), "refs/heads/main", old)); ids[0] != head || ids[1] != old {
		t.Fatalf("Fetch = %v, expected %s and %s", ids, head, old)
	}
	var ids []string
	for _, entry := range must(repo.Files(t.Context(), head)) {
		ids = append(ids, entry.ID)
	}
	must(0, repo.Prefetch(t.Context(), ids))
	requestCount := requests.Load()
	assertFiles(t, readContents(t, repo, head), expected)
	if requests.Load() != requestCount {
		t.Error("prefetched blobs were fetched again")
	}
	if objects := source.RunGit("-C", dir, "cat-file", "--batch-all-objects", "--batch-check"); strings.Count(objects, "blob") != len(expected) {
		t.Errorf("the mirror contains:\n%s", objects)
	}
	if _, err := repo.Fetch(t.Context(), "refs/heads/missing"); !errors.Is(err, git.ErrNoRef) {
		t.Errorf("a missing branch returned %v", err)
	}
	for name, expected := range map[string]string{strings.Repeat("1", 40): "", ids[0]: "", old: old, old[:8]: old} {
		if got, err := repo.Resolve(t.Context(), name); got != expected || err != nil {
			t.Errorf("%s resolves to %q, %v; expected %q", name, got, err, expected)
		}
	}
	remote.Token = "wrong"
	if _, err := openMirror(t, t.TempDir(), remote).Resolve(t.Context(), old); err == nil {
		t.Error("an authentication failure was treated as a missing commit")
	}
}

func TestMirrorMergesAndPushes(t *testing.T) {
	source := gittest.New(t)
	source.Commit("one", gittest.Files{"f": "1\n2\n3\n4\n5\n"})
	source.RunGit("branch", "change")
	source.Commit("base", gittest.Files{"f": "one\n2\n3\n4\n5\n"})
	source.RunGit("switch", "--quiet", "change")
	source.Commit("head", gittest.Files{"f": "1\n2\n3\n4\nfive\n"})
	remote, _ := serveRepository(t, source, nil)
	repo := openMirror(t, t.TempDir(), remote)
	ids := must(repo.Fetch(t.Context(), "refs/heads/main", "refs/heads/change"))
	merged, _, err := repo.Merge(t.Context(), ids[0], ids[1])
	if err != nil {
		t.Fatal(err)
	}
	assertFiles(t, readContents(t, repo, merged), gittest.Files{"f": "one\n2\n3\n4\nfive\n"})

	const ref = "refs/heads/ledger"
	first := must(repo.Commit(t.Context(), "", map[string][]byte{"d/a": []byte("1")}, "first"))
	must(0, repo.Push(t.Context(), first, ref))
	other := openMirror(t, t.TempDir(), remote)
	second := must(other.Commit(t.Context(), must(other.Fetch(t.Context(), ref))[0], map[string][]byte{"d/b": []byte("2")}, "second"))
	must(0, other.Push(t.Context(), second, ref))
	if err := repo.Push(t.Context(), must(repo.Commit(t.Context(), first, nil, "late")), ref); !errors.Is(err, git.ErrRejected) {
		t.Errorf("a non-fast-forward push returned %v", err)
	}
	assertFiles(t, readContents(t, openRepository(t, source.Dir), second), gittest.Files{"d/a": "1", "d/b": "2"})
}

func TestLFSDownloadVerifiesDigestAndOmitsToken(t *testing.T) {
	const content = "large file"
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	var servedValue atomic.Value
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Header.Get("X-Signed") != "yes" {
			t.Errorf("storage request headers = %v, expected the signed header and no Authorization", r.Header)
		}
		fmt.Fprint(w, servedValue.Load())
	}))
	defer storage.Close()
	remote, _ := serveRepository(t, gittest.New(t), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"objects":[{"oid":%q,"actions":{"download":{"href":%q,"header":{"X-Signed":"yes"}}}}]}`, oid, storage.URL)
	})
	repo := openMirror(t, t.TempDir(), remote)
	for _, corrupt := range []string{"other file", content + "!"} {
		servedValue.Store(corrupt)
		if _, err := repo.OpenLFS(t.Context(), oid, int64(len(content))); err == nil {
			t.Errorf("OpenLFS accepted %q, expected an error", corrupt)
		}
	}
	servedValue.Store(content)
	object := must(repo.OpenLFS(t.Context(), oid, int64(len(content))))
	defer object.Close()
	if got := string(must(io.ReadAll(object))); got != content {
		t.Errorf("LFS object = %q, expected %q", got, content)
	}
}
