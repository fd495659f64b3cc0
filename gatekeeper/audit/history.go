package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// cachedHistory is a Repository that serves per-commit queries from one git log, to avoid a
// subprocess per commit.
type cachedHistory struct {
	gatekeeper.Repository
	commits   []gatekeeper.Commit
	indexByID map[string]int
	// cachedRevision is the commit whose file list is in cachedFiles.
	cachedRevision string
	cachedFiles    map[string]source.Entry
}

func readHistory(ctx context.Context, repo gatekeeper.Repository, from, to string) (*cachedHistory, error) {
	if from != "" {
		to = from + ".." + to
	}
	commits, err := repo.Log(ctx, to, nil)
	h := &cachedHistory{Repository: repo, commits: commits, indexByID: map[string]int{}}
	for i, commit := range commits {
		h.indexByID[commit.ID] = i
	}
	return h, err
}

func getFirstParent(commit gatekeeper.Commit) string {
	if len(commit.Parents) == 0 {
		return ""
	}
	return commit.Parents[0]
}

func (h *cachedHistory) precedes(earlierCommit, laterCommit string) bool {
	i, hasEarlier := h.indexByID[earlierCommit]
	j, hasLater := h.indexByID[laterCommit]
	return hasEarlier && hasLater && i <= j
}

func (h *cachedHistory) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	if h.precedes(ancestor, descendant) {
		return true, nil
	}
	return h.Repository.IsAncestor(ctx, ancestor, descendant)
}

func (h *cachedHistory) Resolve(ctx context.Context, revision string) (string, error) {
	if _, ok := h.indexByID[revision]; ok {
		return revision, nil
	}
	return h.Repository.Resolve(ctx, revision)
}

func (h *cachedHistory) Merge(ctx context.Context, base, head string) (string, []string, error) {
	if h.precedes(base, head) {
		return head, nil, nil
	}
	return h.Repository.Merge(ctx, base, head)
}

func (h *cachedHistory) Files(ctx context.Context, revision string) (map[string]source.Entry, error) {
	i, isIndexed := h.indexByID[revision]
	switch {
	case revision == h.cachedRevision:
	case isIndexed && h.cachedFiles != nil && getFirstParent(h.commits[i]) == h.cachedRevision:
		h.cachedRevision, h.cachedFiles = revision, maps.Clone(h.cachedFiles)
		for _, change := range h.commits[i].Changes {
			if h.cachedFiles[change.Path] = change.After; change.After.ID == "" {
				delete(h.cachedFiles, change.Path)
			}
		}
	default:
		files, err := h.Repository.Files(ctx, revision)
		// A lookup of an earlier commit must not evict the list that the next commit is derived from.
		if err != nil || !isIndexed || h.precedes(revision, h.cachedRevision) && h.indexByID[h.cachedRevision] < len(h.commits)-1 {
			return files, err
		}
		h.cachedRevision, h.cachedFiles = revision, files
	}
	return h.cachedFiles, nil
}

func (h *cachedHistory) Log(ctx context.Context, revisions string, paths []string) ([]gatekeeper.Commit, error) {
	last, isIndexed := h.indexByID[revisions]
	if !isIndexed || getFirstParent(h.commits[0]) != "" || len(paths) == 0 {
		return h.Repository.Log(ctx, revisions, paths)
	}
	var commits []gatekeeper.Commit
	for _, commit := range h.commits[:last+1] {
		statuses := commit.Changes
		commit.Changes = nil
		for _, change := range statuses {
			if slices.ContainsFunc(paths, func(path string) bool { return source.IsWithin(change.Path, path) }) {
				commit.Changes = append(commit.Changes, change)
			}
		}
		if commit.Changes != nil {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}
