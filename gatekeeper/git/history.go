package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Commit is one commit of first-parent history. It aliases an unnamed type, so that callers need
// not import this package.
type Commit = struct {
	ID      string
	Parents []string
	Time    time.Time
	Subject string
	Changes []Change // against the first parent
}

// Resolve returns the ID of the commit that revision names, or "" if it names none.
func (r *Repository) Resolve(ctx context.Context, revision string) (string, error) {
	if strings.ContainsAny(revision, "\n\r\x00") {
		return "", nil
	}
	if r.remote != nil && IsID(revision) {
		// A mirror contains only the refs that were fetched, so the commit may exist only on the remote.
		ids, err := r.Fetch(ctx, revision)
		if errors.Is(err, ErrNoRef) {
			return "", nil
		}
		return strings.Join(ids, ""), err
	}
	return r.resolveLocalCommit(ctx, revision)
}

func (r *Repository) resolveLocalCommit(ctx context.Context, revision string) (string, error) {
	// Unlike rev-parse, cat-file prints "missing", which distinguishes an unknown name from a failure.
	commit, err := r.readers.readObject(ctx, revision+"^{commit}")
	if commit.kind != "commit" {
		return "", err
	}
	return commit.id, nil
}

// IsAncestor reports whether ancestor is descendant or in its history. Both are commit IDs.
func (r *Repository) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	_, err := r.git.runCommand(ctx, commandOptions{}, "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	if isNegativeResult(err) {
		return false, nil
	}
	return err == nil, err
}

// isRecentFirstParent reports whether base is head or one of its last 16 first-parent ancestors, which is the common case.
func (r *Repository) isRecentFirstParent(ctx context.Context, base, head string) (bool, error) {
	for range 16 {
		if head == base || !IsID(head) {
			break
		}
		parents, err := r.ListParents(ctx, head)
		if len(parents) == 0 {
			return false, err
		}
		head = parents[0]
	}
	return head == base, nil
}

// ListParents returns the parents of the commit with the given ID. Any other object has none.
func (r *Repository) ListParents(ctx context.Context, id string) (parents []string, err error) {
	commit, err := r.readers.readObject(ctx, id)
	if err != nil || commit.kind != "commit" {
		return nil, err
	}
	// A commit object has a tree line followed by its parent lines.
	_, header, _ := strings.Cut(string(commit.content), "\n")
	for line := range strings.Lines(header) {
		parent, ok := strings.CutPrefix(strings.TrimSpace(line), "parent ")
		if !ok {
			break
		}
		parents = append(parents, parent)
	}
	return parents, nil
}

// ListCommits lists every commit that head has and base does not, parents first. Both are commit IDs.
func (r *Repository) ListCommits(ctx context.Context, base, head string) ([]Commit, error) {
	return r.runLog(ctx, base+".."+head, nil, "--topo-order")
}

// Log lists first-parent history, oldest first. revisions is a commit or a range "A..B".
// If paths (files or directories) is not empty, it lists only the changes to them.
func (r *Repository) Log(ctx context.Context, revisions string, paths []string) ([]Commit, error) {
	return r.runLog(ctx, revisions, paths, "--first-parent")
}

// ListFullHistory lists every ancestor of tip, parents first, with its changes to paths.
func (r *Repository) ListFullHistory(ctx context.Context, tip string, paths []string) ([]Commit, error) {
	return r.runLog(ctx, tip, paths, "--topo-order", "--full-history", "--sparse")
}

func (r *Repository) runLog(ctx context.Context, revisions string, paths []string, traversal ...string) ([]Commit, error) {
	out, err := r.git.runCommand(ctx, commandOptions{}, slices.Concat(
		[]string{"log"}, traversal, []string{"--diff-merges=first-parent", "--root", "--reverse", "--no-follow",
			"--no-show-signature", "--no-color", "--encoding=UTF-8", "--format=%H %cI %P%n%s"},
		rawDiffArgs, []string{"--end-of-options", revisions, "--"}, paths)...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for records := splitRecords(out); len(records) > 0; {
		header, subject, _ := strings.Cut(records[0], "\n")
		tokens := strings.Fields(header)
		if len(tokens) < 2 || !IsID(tokens[0]) {
			return nil, fmt.Errorf("git log: malformed commit header %q", header)
		}
		commit := Commit{ID: tokens[0], Parents: tokens[2:], Subject: subject}
		// Git accepts dates that do not parse, and no verdict depends on one.
		commit.Time, _ = time.Parse(time.RFC3339, tokens[1])
		if commit.Changes, records, err = parseChanges(records[1:]); err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}
