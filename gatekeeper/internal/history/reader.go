package history

import (
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Reader reads the histories of one change's gates.
type Reader struct {
	change  *change.Change
	loader  *revision.Loader
	cache   *Cache
	readers map[gateID]*gateReader
	// memo caches listCommits, listCheckedCommits and Evaluate.
	memo parallel.Memo
}

// NewReader returns a Reader for c.
func NewReader(c *change.Change, cache *Cache) *Reader {
	return &Reader{change: c, loader: c.Loader, cache: cache, readers: map[gateID]*gateReader{}}
}

// gateReader reads the history of one gate.
type gateReader struct {
	*Reader
	id      gateID
	watched watchedPaths
	// directories has each directory above a watched file of any commit. No other has a member of a source.FileSet.
	directories map[string]bool
	// siblings has the other gates that take runs of one of this gate's candidates.
	siblings []*gate.Spec
	// base is the history of the base branch. checked also has the change's commits that were
	// checked on a protected branch, and equals base if there are none or they are not valid steps.
	base, checked               *builder
	kinds, scores, frozenBySpec parallel.Memo
}

// Read returns the history of g on the base branch, followed by any part of the change that was checked on a protected branch.
func (r *Reader) Read(ctx context.Context, g *change.Gate) (*History, error) {
	reader, err := r.loadGate(ctx, gateID{g.Latest().Path, g.Latest().Pointer}, nil)
	if err != nil {
		return nil, err
	}
	return &reader.checked.history, nil
}

// loadGate reads the history of a gate, once. The paths that the gate has in extraCommits are watched too.
func (r *Reader) loadGate(ctx context.Context, id gateID, extraCommits []revision.Commit) (*gateReader, error) {
	cachedGateReader := r.readers[id]
	if cachedGateReader != nil && extraCommits == nil {
		return cachedGateReader, nil
	}
	reader := r.newGateReader(id)
	checkedCommits, err := r.listCheckedCommits(ctx)
	if err != nil {
		return nil, err
	}
	if reader.base, err = reader.readBranch(ctx, r.change.BaseCommit, slices.Concat(extraCommits, checkedCommits)); err != nil {
		return nil, err
	}
	reader.checked = reader.base
	if len(checkedCommits) > 0 {
		checkedBuilder := reader.base.clone()
		checkedBuilder.inherit = true
		if err := checkedBuilder.applySteps(ctx, reader.convertChain(newGraph(checkedCommits).extractChain(checkedCommits[len(checkedCommits)-1].ID))); err != nil {
			return nil, err
		}
		if checkedBuilder.inherit = false; checkedBuilder.bypassCount == reader.base.bypassCount {
			reader.checked = checkedBuilder
		}
	}
	if cachedGateReader == nil {
		r.readers[id] = reader
	}
	return reader, nil
}

func (r *Reader) newGateReader(id gateID) *gateReader {
	reader := &gateReader{Reader: r, id: id, directories: map[string]bool{}}
	for _, g := range r.change.Gates {
		if g.Latest().Path == id.path && g.Latest().Pointer == id.pointer {
			reader.watched.add(g.BaseSpec)
			reader.watched.add(g.HeadSpec)
		}
	}
	for _, g := range r.change.Gates {
		if spec := g.BaseSpec; spec != nil && spec.Runs != "" && !reader.watched.specs[spec] &&
			slices.ContainsFunc(spec.ListCandidateFiles(""), func(path string) bool { return reader.watched.files[path] }) {
			reader.siblings = append(reader.siblings, spec)
		}
	}
	for _, sibling := range reader.siblings {
		reader.watched.globs = append(reader.watched.globs, sibling.Runs)
	}
	return reader
}

// readBranch applies the first-parent history of tip. It needs a second log only if an amendment changed the gate's paths.
func (r *gateReader) readBranch(ctx context.Context, tip string, extraCommits []revision.Commit) (*builder, error) {
	if err := r.watchVersions(ctx, extraCommits); err != nil {
		return nil, err
	}
	var log []revision.Commit
	for loggedPaths := []string(nil); tip != "" && !slices.Equal(loggedPaths, r.watched.listLogPaths(r.id.path)); {
		loggedPaths = r.watched.listLogPaths(r.id.path)
		var err error
		if log, err = r.loader.Repository.Log(ctx, tip, loggedPaths); err != nil {
			return nil, err
		}
		if err := r.watchVersions(ctx, log); err != nil {
			return nil, err
		}
	}
	if err := r.loadBlobs(ctx, slices.Concat(log, extraCommits)); err != nil {
		return nil, err
	}
	b := &builder{gateReader: r, runIndexByFile: map[string][]int{},
		state: state{listed: settings.Default().Contracts.Match(r.id.path), files: map[string]source.Entry{}}}
	return b, b.applySteps(ctx, r.convertLog(log))
}

// watchVersions watches the paths of each version of the gate in commits.
func (r *gateReader) watchVersions(ctx context.Context, commits []revision.Commit) error {
	if err := r.cacheBlobs(ctx, commits, r.id.path); err != nil {
		return err
	}
	for _, commit := range commits {
		for _, file := range commit.Changes {
			if file.Path == r.id.path {
				r.watched.add(r.cache.getLock(r.id, file.After).spec())
			}
		}
	}
	return nil
}

// loadBlobs caches the contracts and settings in commits, and prefetches their run files.
func (r *gateReader) loadBlobs(ctx context.Context, commits []revision.Commit) error {
	var ids []string
	for _, commit := range commits {
		for _, file := range commit.Changes {
			if source.IsFile(file.After) && change.MatchAny(r.watched.runGlobs, file.Path) {
				ids = append(ids, file.After.ID)
			}
		}
	}
	return errors.Join(r.cacheBlobs(ctx, commits, r.id.path), r.loader.Store.Prefetch(ctx, ids))
}

// listFrozenFiles is spec.FrozenFiles with a cache. The caller must not modify the result.
func (r *gateReader) listFrozenFiles(spec *gate.Spec) []string {
	paths, _ := r.frozenBySpec.Get(spec, func() ([]string, error) { return spec.ListFrozenFiles(), nil })
	return paths
}

// listCommits is Repository.ListCommits with a cache.
func (r *Reader) listCommits(ctx context.Context, base, head string) ([]revision.Commit, error) {
	return r.memo.Get([2]string{base, head}, func() ([]revision.Commit, error) { return r.loader.Repository.ListCommits(ctx, base, head) })
}
