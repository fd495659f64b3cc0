package revision

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Pair is the two revisions of a change.
type Pair struct {
	// Base is the tip of the base branch, and Head is the head merged into it.
	Base, Head *Revision
	// ChangedPaths lists the paths that differ, in order.
	ChangedPaths []string
}

// LoadPair loads the revisions base and merged.
func (l *Loader) LoadPair(ctx context.Context, base, merged string) (pair Pair, err error) {
	var baseFiles, headFiles *source.Snapshot
	// The tasks run concurrently, so only preloadRootContract may use the caches.
	tasks := []func() error{func() (err error) {
		if baseFiles == nil {
			if baseFiles, err = l.ListFiles(ctx, base); err != nil {
				return err
			}
		}
		if headFiles, err = l.ListFiles(ctx, merged); err == nil {
			pair.ChangedPaths = headFiles.InheritFrom(baseFiles)
		}
		return err
	}}
	if l.lastFiles != nil && l.lastRevision == base {
		baseFiles = l.lastFiles
	} else {
		tasks = append(tasks, func() error {
			// The settings may exclude that contract. Otherwise LoadDocument returns the error later.
			_ = l.preloadRootContract(ctx, merged, base)
			return nil
		})
	}
	if err := parallel.ForEach(ctx, len(tasks), func(i int) error { return tasks[i]() }); err != nil {
		return pair, err
	}
	if pair.Base, err = l.LoadSettings(ctx, baseFiles); err != nil {
		return pair, err
	}
	l.lastFiles, l.lastRevision = headFiles, merged
	pair.Head, err = l.LoadSettings(ctx, headFiles)
	return pair, err
}

// preloadRootContract parses and caches the default contract of each revision. In a large
// repository that takes as long as listing the files, so the two run concurrently.
func (l *Loader) preloadRootContract(ctx context.Context, revisions ...string) error {
	path := settings.Default().Contracts[0]
	var ids []string
	var versions []*source.Snapshot
	for _, revision := range revisions {
		if revision == "" {
			continue
		}
		entry, err := l.Repository.RootFile(ctx, revision, path)
		if err != nil {
			return err
		}
		if source.IsFile(entry) && !slices.Contains(ids, entry.ID) {
			ids, versions = append(ids, entry.ID), append(versions, source.New(l.Store, map[string]source.Entry{path: entry}))
		}
	}
	if err := l.Repository.Prefetch(ctx, ids); err != nil {
		return err
	}
	documents, err := l.ParseVersions(ctx, versions, path)
	if err != nil {
		return err
	}
	for i, files := range versions {
		l.documents.Put(Blob{path, files.ID(path)}, documents[i])
	}
	return nil
}
