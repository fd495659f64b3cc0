package git

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Remote is a repository served over HTTP.
type Remote struct {
	URL   string
	Token string
}

// Errors that represent a definite response from the remote, as opposed to a transport failure.
var (
	ErrNoRef    = errors.New("the remote has no such branch or commit")
	ErrRejected = errors.New("the remote branch has moved")
)

func (remote *Remote) formatAuthorization() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+remote.Token))
}

// OpenMirror opens a bare mirror of remote in dir, creating it if necessary. It fetches commits and
// trees eagerly, and blobs on demand. User configuration is ignored, and the token appears in no
// file or command-line argument.
func OpenMirror(ctx context.Context, dir string, remote Remote) (*Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	settings := slices.Concat(pinnedSettings, []string{
		"remote.origin.url=" + remote.URL,
		"remote.origin.promisor=true",
		"remote.origin.partialCloneFilter=blob:none",
		"fetch.unpackLimit=1",
		"http.followRedirects=false",
		// A stalled transfer must time out; otherwise the job would never report a result.
		"http.lowSpeedLimit=1",
		"http.lowSpeedTime=120",
	})
	if remote.Token != "" {
		settings = append(settings, "http.extraHeader=Authorization: "+remote.formatAuthorization())
	}
	r := newRepository(append(buildEnvironment(settings), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull))
	r.gitDir, r.remote, r.lfsDirs = dir, &remote, []string{filepath.Join(dir, "lfs")}
	if r.git.tempDirectory, err = os.MkdirTemp("", "gatekeeper-"); err != nil {
		return nil, err
	}
	if _, err := r.git.runCommand(ctx, commandOptions{dir: r.git.tempDirectory}, "init", "--quiet", "--bare", "--template=", dir); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.git.env = append(r.git.env, "GIT_DIR="+dir)
	return r, nil
}

// Fetch fetches names, which are refs such as "refs/heads/main" or commit IDs, with their history,
// and returns their commit IDs.
func (r *Repository) Fetch(ctx context.Context, names ...string) ([]string, error) {
	r.fetchMu.Lock()
	defer r.fetchMu.Unlock()
	var refspecs, localRevisions []string
	for _, name := range names {
		if !IsID(name) && (!strings.HasPrefix(name, "refs/") || strings.ContainsAny(name, ":*\n")) {
			return nil, fmt.Errorf("%w: %q", ErrNoRef, name)
		}
		// Hashing avoids directory/file conflicts between refs such as "a" and "a/b".
		ref := fmt.Sprintf("refs/fetched/%x", sha256.Sum256([]byte(name)))
		refspecs, localRevisions = append(refspecs, "+"+name+":"+ref), append(localRevisions, ref+"^{commit}")
	}
	err := r.fetchRefspecs(ctx, refspecs)
	if stderrContains(err, "couldn't find remote ref", "not our ref", "unadvertised object") {
		return nil, fmt.Errorf("%w: %w", ErrNoRef, err)
	}
	if err != nil {
		return nil, err
	}
	out, err := r.git.runCommand(ctx, commandOptions{}, append([]string{"rev-parse"}, localRevisions...)...)
	if stderrContains(err, "expected commit type") {
		return nil, fmt.Errorf("%w: %w", ErrNoRef, err)
	}
	return strings.Fields(string(out)), err
}

func (r *Repository) fetchRefspecs(ctx context.Context, refspecs []string, settings ...string) error {
	_, err := r.git.runCommand(ctx, commandOptions{stdin: strings.NewReader(strings.Join(refspecs, "\n") + "\n")}, append(settings,
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--recurse-submodules=no",
		"--filter=blob:none", "--stdin", "origin")...)
	return err
}

func stderrContains(err error, phrases ...string) bool {
	f, ok := errors.AsType[*commandError](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.stderr, phrase) })
}

// Prefetch fetches the blobs in ids into a mirror in one request. It is a no-op for a local repository.
func (r *Repository) Prefetch(ctx context.Context, ids []string) error {
	isFetched := func(id string) bool {
		_, ok := r.fetched.Load(id)
		return ok
	}
	if r.remote == nil || !slices.ContainsFunc(ids, func(id string) bool { return !isFetched(id) }) {
		return nil
	}
	r.fetchMu.Lock()
	defer r.fetchMu.Unlock()
	missingIDs := slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(ids)), isFetched))
	if len(missingIDs) == 0 {
		return nil
	}
	if err := r.fetchRefspecs(ctx, missingIDs, "-c", "fetch.negotiationAlgorithm=noop"); err != nil {
		return err
	}
	for _, id := range missingIDs {
		r.fetched.Store(id, true)
	}
	return nil
}
