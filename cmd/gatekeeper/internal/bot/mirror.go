package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
)

const (
	maxGitAttempts       = 3
	initialGitRetryDelay = 250 * time.Millisecond
)

var errSHA256 = errors.New("this repository uses SHA-256 object IDs, and the Action and the App support only SHA-1 repositories")

// mirror is a temporary bare clone of the remote. The bot never reads a checkout.
type mirror struct {
	remote    forge.GitRemote
	workspace *workspace
	// repository is nil until the first fetch.
	repository *git.Repository
	// cachedTips has the results of resolveBranch since the last fetchTips.
	cachedTips map[string]string
}

// branchTips contains the current tips of a base branch and of the default branch.
type branchTips struct {
	base string
	// defaultTip is empty if the base is the default branch.
	defaultTip string
}

// fetchTips fetches baseBranch, the default branch and extraCommits.
func (m *mirror) fetchTips(ctx context.Context, baseBranch string, extraCommits ...string) (tips branchTips, err error) {
	defaultBranch, err := m.remote.GetDefaultBranch(ctx)
	if err != nil {
		return tips, err
	}
	refs := slices.Compact([]string{"refs/heads/" + baseBranch, "refs/heads/" + defaultBranch})
	commitIDs, err := m.fetchRevisions(ctx, append(refs, extraCommits...)...)
	if err != nil {
		return tips, err
	}
	if tips.base = commitIDs[0]; baseBranch != defaultBranch {
		tips.defaultTip = commitIDs[1]
	}
	m.cachedTips = map[string]string{baseBranch: tips.base, defaultBranch: cmp.Or(tips.defaultTip, tips.base)}
	return tips, nil
}

// fetchDefaultTip returns the tip of the default branch at the last fetchTips, or fetches it.
func (m *mirror) fetchDefaultTip(ctx context.Context) (string, error) {
	defaultBranch, err := m.remote.GetDefaultBranch(ctx)
	if tip := m.cachedTips[defaultBranch]; tip != "" || err != nil {
		return tip, err
	}
	tips, err := m.fetchTips(ctx, defaultBranch)
	return tips.base, err
}

// resolveBranch returns the tip of branch, or "" if it does not exist. It must follow fetchTips.
func (m *mirror) resolveBranch(ctx context.Context, branch string) (string, error) {
	if tip, isCached := m.cachedTips[branch]; isCached {
		return tip, nil
	}
	commitIDs, err := m.fetchRevisions(ctx, "refs/heads/"+branch)
	if err != nil && !errors.Is(err, git.ErrNoRef) {
		return "", err
	}
	m.cachedTips[branch] = strings.Join(commitIDs, "")
	return m.cachedTips[branch], nil
}

// fetchRevisions returns the commit ID of each of names, which are refs or commit IDs.
func (m *mirror) fetchRevisions(ctx context.Context, names ...string) ([]string, error) {
	if slices.ContainsFunc(names, func(name string) bool { return git.IsID(name) && len(name) == 2*sha256.Size }) {
		return nil, errSHA256
	}
	if err := m.createRepository(ctx); err != nil {
		return nil, err
	}
	return retryGitRead(ctx, func() ([]string, error) { return m.repository.Fetch(ctx, names...) })
}

// listBranches returns the tip of each branch whose name starts with prefix, by name.
func (m *mirror) listBranches(ctx context.Context, prefix string) (map[string]string, error) {
	if err := m.createRepository(ctx); err != nil {
		return nil, err
	}
	return retryGitRead(ctx, func() (map[string]string, error) { return m.repository.ListRemoteBranches(ctx, prefix) })
}

// createRepository has no effect if the repository exists.
func (m *mirror) createRepository(ctx context.Context) error {
	if m.repository != nil {
		return nil
	}
	token, err := m.remote.Token()
	if err != nil {
		return err
	}
	directory, err := m.workspace.createDirectory()
	if err != nil {
		return err
	}
	if m.repository, err = git.OpenMirror(ctx, directory, git.Remote{URL: m.remote.RepositoryURL() + ".git", Token: token}); err == nil {
		m.workspace.closers = append(m.workspace.closers, m.repository)
	}
	return err
}

// retryGitRead calls read up to maxGitAttempts times. Any read of the mirror can fail
// transiently, because it fetches objects lazily.
func retryGitRead[T any](ctx context.Context, read func() (T, error)) (T, error) {
	policy := &backoff.ExponentialBackOff{InitialInterval: initialGitRetryDelay, Multiplier: 4, MaxInterval: backoff.DefaultMaxInterval}
	return backoff.Retry(ctx, func() (T, error) {
		result, err := read()
		if errors.Is(err, git.ErrNoRef) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxGitAttempts), backoff.WithMaxElapsedTime(0))
}
