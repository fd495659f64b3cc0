// Package revision loads the files, settings, contracts and run files of git revisions, with caching.
package revision

import (
	"context"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Repository is the part of git that a check reads.
type Repository interface {
	source.Store
	// RootFile returns the entry called name in the root tree of revision, without listing
	// subdirectories. It is zero if there is none.
	RootFile(ctx context.Context, revision, name string) (source.Entry, error)
	// Resolve returns the ID of the commit that revision names, or "" if it names none.
	Resolve(ctx context.Context, revision string) (string, error)
	IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error)
	// Merge returns head merged into base, as a revision for Files, or the conflicting paths.
	Merge(ctx context.Context, base, head string) (merged string, conflicts []string, err error)
	// Log lists the first-parent commits that change the files or directories in paths, oldest first.
	Log(ctx context.Context, revisions string, paths []string) ([]Commit, error)
	// ListCommits lists every commit that head has and base does not, parents first.
	ListCommits(ctx context.Context, base, head string) ([]Commit, error)
	// ListParents returns the parents of a commit.
	ListParents(ctx context.Context, commit string) ([]string, error)
}

// Commit is a commit with its changes against its first parent. It is an alias of an unnamed
// type, so that an implementation of Repository need not import this package.
type Commit = struct {
	ID      string
	Parents []string
	Time    time.Time
	Subject string
	Changes []FileChange
}

// FileChange is a file that differs between two trees. A zero Entry is a missing file.
type FileChange = struct {
	Path          string
	Before, After source.Entry
}
