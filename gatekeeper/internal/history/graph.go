package history

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// graph is the commits that one tip has and another does not, by ID.
type graph map[string]revision.Commit

func newGraph(commits []revision.Commit) graph {
	g := make(graph, len(commits))
	for _, commit := range commits {
		g[commit.ID] = commit
	}
	return g
}

// node is a commit with the commits that it merges, which are not ancestors of its first parent.
type node struct {
	revision.Commit
	side []node
}

// extractChain removes the ancestors of tip from g. It returns the first-parent chain among them, oldest first.
func (g graph) extractChain(tip string) []node {
	var chain []node
	for commit, ok := g[tip]; ok; commit, ok = g[tip] {
		delete(g, tip)
		chain, tip = append(chain, node{Commit: commit}), ""
		if len(commit.Parents) > 0 {
			tip = commit.Parents[0]
		}
	}
	slices.Reverse(chain)
	for i, n := range chain {
		for _, parent := range n.Parents[min(1, len(n.Parents)):] {
			chain[i].side = append(chain[i].side, g.extractChain(parent)...)
		}
	}
	return chain
}

// convertChain returns the steps of chain that concern the gate. cacheBlobs must have read its commits.
func (r *gateReader) convertChain(chain []node) []step {
	var steps []step
	for _, n := range chain {
		s := r.convertCommit(n.Commit)
		if len(n.side) > 0 {
			s.loadSide = func(context.Context) ([]step, error) { return r.convertChain(n.side), nil }
		}
		if !s.isEmpty() {
			steps = append(steps, s)
		}
	}
	return steps
}

// convertLog is like convertChain for a first-parent log. It reads a merge's other commits on demand.
func (r *gateReader) convertLog(log []revision.Commit) []step {
	var steps []step
	for _, commit := range log {
		s := r.convertCommit(commit)
		if len(commit.Parents) > 1 {
			s.loadSide = func(ctx context.Context) ([]step, error) {
				commits, err := r.listCommits(ctx, commit.Parents[0], commit.Parents[1])
				if err == nil {
					err = r.loadBlobs(ctx, commits)
				}
				return r.convertChain(newGraph(commits).extractChain(commit.Parents[1])), err
			}
		}
		if !s.isEmpty() {
			steps = append(steps, s)
		}
	}
	return steps
}

func (r *gateReader) convertCommit(commit revision.Commit) step {
	s := step{commit: commit.ID, parents: commit.Parents, files: map[string]update[source.Entry]{}}
	for _, file := range commit.Changes {
		switch file.Path {
		case r.id.path:
			if oldLock, newLock := r.cache.getLock(r.id, file.Before), r.cache.getLock(r.id, file.After); !oldLock.equals(newLock) {
				s.lock = &update[*lock]{oldLock, newLock}
			}
		case settings.Path:
			if wasListed, isListed := r.cache.getContractGlobs(file.Before).Match(r.id.path), r.cache.getContractGlobs(file.After).Match(r.id.path); wasListed != isListed {
				s.listed = &update[bool]{wasListed, isListed}
			}
		default:
			if r.watched.match(file.Path) {
				s.files[file.Path] = update[source.Entry]{file.Before, file.After}
				r.recordDirectories(file.Path)
			}
		}
	}
	return s
}
