package githubtest

import (
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// gitHandler serves the repository in directory over git's smart HTTP protocol.
type gitHandler struct {
	*sharedState
	directory string
	storage   *BlobStore
	// capabilities caches the capability advertisement, which starts every fetch and is constant.
	capabilities responseCache
}

func (h *gitHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user != "x-access-token" || password != Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		WriteError(w, http.StatusUnauthorized, "Bad credentials")
		return
	}
	if strings.HasSuffix(r.URL.Path, "/info/lfs/objects/batch") {
		h.serveOperation(LFSBatch, w, r, http.HandlerFunc(h.storage.handleLFSBatch))
		return
	}
	gitPath, err := exec.LookPath("git")
	if err != nil {
		h.t.Error(err)
	}
	// CGI does not support chunked requests.
	body := readBody(r)
	r.TransferEncoding, r.ContentLength = nil, int64(len(body))
	operation := GitFetch
	if strings.Contains(r.URL.String(), "git-receive-pack") {
		operation = GitPush
	}
	var backend http.Handler = &cgi.Handler{
		Path:   gitPath,
		Args:   []string{"-c", "uploadpack.allowFilter=true", "-c", "http.receivepack=true", "-c", "receive.autogc=false", "-c", "core.fsync=none", "http-backend"},
		Root:   "/" + Owner + "/" + Name + ".git",
		Stderr: io.Discard,
		Env: []string{
			"GIT_PROJECT_ROOT=" + filepath.Join(h.directory, ".git"), "GIT_HTTP_EXPORT_ALL=1",
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		},
	}
	if operation == GitFetch && r.Header.Get("Git-Protocol") == "version=2" {
		if r.Method == http.MethodGet {
			backend = h.capabilities.wrapHandler(backend)
		} else if r.Header.Get("Content-Encoding") == "" {
			backend = http.HandlerFunc(h.handleUploadPack)
		}
	}
	h.serveOperation(operation, w, r, backend)
}

// handleUploadPack runs the command that http-backend would, with two processes fewer.
func (h *gitHandler) handleUploadPack(w http.ResponseWriter, r *http.Request) {
	cmd := exec.CommandContext(r.Context(), "git", "-c", "uploadpack.allowFilter=true", "-c", "pack.threads=1", "upload-pack", "--stateless-rpc", filepath.Join(h.directory, ".git"))
	cmd.Env = []string{"GIT_PROTOCOL=version=2", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	cmd.Stdin, cmd.Stdout = r.Body, w
	w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	_ = cmd.Run() // upload-pack reports its errors to the client
}

// responseCache replays the first response of a handler.
type responseCache struct {
	once     sync.Once
	response *httptest.ResponseRecorder
}

func (c *responseCache) wrapHandler(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.once.Do(func() {
			c.response = httptest.NewRecorder()
			handler.ServeHTTP(c.response, r)
		})
		maps.Copy(w.Header(), c.response.Header())
		_, _ = w.Write(c.response.Body.Bytes()) // the client may have disconnected
	})
}
