package gatekeeper_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// fakeGit implements gatekeeper.Repository in memory. It merges whole files.
type fakeGit struct {
	main    string
	blobs   map[string]string
	trees   map[string]map[string]source.Entry
	parents map[string][]string
}

func (g *fakeGit) commitTree(tree map[string]source.Entry, parents ...string) string {
	id := hashText(fmt.Sprint(len(g.trees)))[:40]
	g.trees[id], g.parents[id] = tree, parents
	return id
}

func (g *fakeGit) Files(_ context.Context, revision string) (map[string]source.Entry, error) {
	return g.trees[revision], nil
}

func (g *fakeGit) RootFile(_ context.Context, revision, name string) (source.Entry, error) {
	return g.trees[revision][name], nil
}

func (g *fakeGit) Open(_ context.Context, id string) (io.ReadCloser, int64, error) {
	content, ok := g.blobs[id]
	if !ok {
		return nil, 0, fmt.Errorf("no object %s", id)
	}
	return io.NopCloser(strings.NewReader(content)), int64(len(content)), nil
}

func (g *fakeGit) OpenLFS(ctx context.Context, oid string, _ int64) (io.ReadCloser, error) {
	content, _, err := g.Open(ctx, oid)
	return content, err
}

func (*fakeGit) Prefetch(context.Context, []string) error { return nil }

func (g *fakeGit) Resolve(_ context.Context, revision string) (string, error) {
	if revision == "main" {
		return g.main, nil
	}
	for id := range g.trees {
		if strings.HasPrefix(id, revision) {
			return id, nil
		}
	}
	return "", nil
}

// listAncestors lists the commits of tip that are not in visited, parents first, and adds them to visited.
func (g *fakeGit) listAncestors(tip string, visited map[string]bool) (ids []string) {
	if tip == "" || visited[tip] {
		return nil
	}
	visited[tip] = true
	for _, parent := range g.parents[tip] {
		ids = append(ids, g.listAncestors(parent, visited)...)
	}
	return append(ids, tip)
}

func (g *fakeGit) listRange(base, head string) []string {
	visited := map[string]bool{}
	g.listAncestors(base, visited)
	return g.listAncestors(head, visited)
}

func (g *fakeGit) IsAncestor(_ context.Context, ancestor, descendant string) (bool, error) {
	return len(g.listRange(descendant, ancestor)) == 0, nil
}

func (g *fakeGit) ListParents(_ context.Context, commit string) ([]string, error) {
	return g.parents[commit], nil
}

func (g *fakeGit) getFirstParent(commit string) string {
	return append(slices.Clip(g.parents[commit]), "")[0]
}

func (g *fakeGit) Merge(_ context.Context, base, head string) (string, []string, error) {
	unmerged := g.listRange(base, head)
	common := slices.DeleteFunc(g.listRange("", head), func(id string) bool { return slices.Contains(unmerged, id) })
	if common[len(common)-1] == base {
		return head, nil, nil
	}
	tree, conflicts := g.mergeTrees(common[len(common)-1], base, head)
	if conflicts != nil {
		return "", conflicts, nil
	}
	return g.commitTree(tree, base, head), nil, nil
}

// mergeTrees applies the changes from ancestor to head to the tree of base.
func (g *fakeGit) mergeTrees(ancestor, base, head string) (tree map[string]source.Entry, conflicts []string) {
	tree = maps.Clone(g.trees[base])
	for _, path := range source.ListChanged(source.New(g, g.trees[ancestor]), source.New(g, g.trees[head])) {
		entry, exists := g.trees[head][path]
		if tree[path] != g.trees[ancestor][path] && tree[path] != entry {
			conflicts = append(conflicts, path)
		}
		if tree[path] = entry; !exists {
			delete(tree, path)
		}
	}
	return tree, conflicts
}

func (g *fakeGit) describeCommit(id string, paths []string) gatekeeper.Commit {
	before, after := g.trees[g.getFirstParent(id)], g.trees[id]
	commit := gatekeeper.Commit{ID: id, Parents: g.parents[id]}
	for _, path := range source.ListChanged(source.New(g, before), source.New(g, after)) {
		if paths == nil || slices.ContainsFunc(paths, func(directory string) bool { return source.IsWithin(path, directory) }) {
			commit.Changes = append(commit.Changes, revision.FileChange{Path: path, Before: before[path], After: after[path]})
		}
	}
	return commit
}

func (g *fakeGit) ListCommits(_ context.Context, base, head string) (commits []gatekeeper.Commit, _ error) {
	for _, id := range g.listRange(base, head) {
		commits = append(commits, g.describeCommit(id, nil))
	}
	return commits, nil
}

func (g *fakeGit) Log(_ context.Context, revisions string, paths []string) ([]gatekeeper.Commit, error) {
	excluded := map[string]bool{}
	if base, tip, isRange := strings.Cut(revisions, ".."); isRange {
		g.listAncestors(base, excluded)
		revisions = tip
	}
	var commits []gatekeeper.Commit
	for id := revisions; id != "" && !excluded[id]; id = g.getFirstParent(id) {
		if commit := g.describeCommit(id, paths); len(commit.Changes) > 0 || paths == nil {
			commits = append(commits, commit)
		}
	}
	slices.Reverse(commits)
	return commits, nil
}

// mergeMethods are the ways in which a pull request can land.
var mergeMethods = []string{"merge", "squash", "rebase", "fast-forward"}

// land returns the tip of base after head is merged by method, or "" if that method cannot merge it.
func (g *fakeGit) land(base, head, method string) string {
	merged, _, _ := g.Merge(context.Background(), base, head)
	switch {
	case merged == "", method == "fast-forward" && merged != head:
		return ""
	case method == "merge":
		return g.commitTree(g.trees[merged], base, head)
	case method == "squash":
		return g.commitTree(g.trees[merged], base)
	case method == "fast-forward":
		return head
	}
	for _, id := range g.listRange(base, head) {
		if len(g.parents[id]) > 1 {
			continue
		}
		tree, conflicts := g.mergeTrees(g.getFirstParent(id), base, id)
		if conflicts != nil {
			return ""
		}
		base = g.commitTree(tree, base)
	}
	return base
}
