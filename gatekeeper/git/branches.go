package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// ErrNoDefaultBranch means that no ref identifies the default branch.
var ErrNoDefaultBranch = errors.New("cannot determine the default branch. Fetch it, or name it with --base")

// ResolveDefaultBranch returns the tip of the default branch as of the last fetch, or "" in a
// repository without commits.
func (r *Repository) ResolveDefaultBranch(ctx context.Context) (string, error) {
	tips, err := r.listBranchTips(ctx)
	if tip := tips.findTip("HEAD", "main", "master"); tip != "" || err != nil {
		return tip, err
	}
	for name, tip := range tips {
		if len(tips) == 1 && strings.HasPrefix(name, "refs/heads/") {
			return tip, nil
		}
	}
	head, err := r.resolveLocalCommit(ctx, "HEAD")
	if err != nil || head == "" && len(tips) == 0 {
		return "", err
	}
	return "", ErrNoDefaultBranch
}

// GetDefaultBranchName returns the name of the default branch, which may have no commits yet.
func (r *Repository) GetDefaultBranchName(ctx context.Context) (string, error) {
	if name, err := r.readSymbolicRef(ctx, "refs/remotes/origin/HEAD", "refs/remotes/origin/"); name != "" || err != nil {
		return name, err
	}
	tips, err := r.listBranchTips(ctx)
	for _, name := range []string{"main", "master"} {
		if tips.findTip(name) != "" || err != nil {
			return name, err
		}
	}
	name, err := r.readSymbolicRef(ctx, "HEAD", "refs/heads/")
	return cmp.Or(name, "main"), err
}

// readSymbolicRef returns the target of ref without prefix, or "" if ref is not symbolic.
func (r *Repository) readSymbolicRef(ctx context.Context, ref, prefix string) (string, error) {
	name, err := r.git.readLine(ctx, commandOptions{}, "symbolic-ref", "--quiet", ref)
	if isNegativeResult(err) {
		return "", nil
	}
	return strings.TrimPrefix(name, prefix), err
}

// ResolveBranch returns the tip of the named branch as of the last fetch, or "" if it does not exist.
// Remote-tracking branches take precedence.
func (r *Repository) ResolveBranch(ctx context.Context, name string) (string, error) {
	tips, err := r.listBranchTips(ctx)
	return tips.findTip(name), err
}

// branchTips maps the full names of branches to commits.
type branchTips map[string]string

func (r *Repository) listBranchTips(ctx context.Context) (branchTips, error) {
	out, err := r.git.runCommand(ctx, commandOptions{}, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
	tips := branchTips{}
	for line := range strings.Lines(string(out)) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = id
	}
	return tips, err
}

func (tips branchTips) findTip(names ...string) string {
	// In a fork, pull requests target upstream.
	for _, prefix := range []string{"refs/remotes/upstream/", "refs/remotes/origin/", "refs/heads/"} {
		for _, name := range names {
			if tip, ok := tips[prefix+name]; ok {
				return tip
			}
		}
	}
	return ""
}

// GetOriginURL returns the URL of the remote origin, or "" if there is none.
func (r *Repository) GetOriginURL(ctx context.Context) string {
	url, _ := r.git.readLine(ctx, commandOptions{}, "config", "--get", "remote.origin.url")
	return url
}
