package gatekeeper

import (
	"context"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/citation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/verification"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ListDependencies returns the Dependencies of the report that Check would return, without
// reading a table. They do not depend on the request's directories or ratifications.
func ListDependencies(ctx context.Context, repo Repository, request Request) (report.Dependencies, error) {
	c, _, result, err := NewChecker(repo).loadChange(ctx, request, newReport(request))
	if err != nil || c == nil {
		return listConflictDependencies(result.Findings), err
	}
	pinnedPaths, err := verification.ListPinnedPaths(ctx, c)
	if err != nil {
		return report.Dependencies{}, err
	}
	return listChangeDependencies(ctx, c, pinnedPaths)
}

func listConflictDependencies(conflicts []report.Finding) (dependencies report.Dependencies) {
	for _, conflict := range conflicts {
		dependencies.Paths = append(dependencies.Paths, conflict.Path)
	}
	return dependencies
}

func listChangeDependencies(ctx context.Context, c *change.Change, pinnedPaths []string) (report.Dependencies, error) {
	citedPaths, err := citation.ListDependencies(ctx, c)
	if err != nil {
		return report.Dependencies{}, err
	}
	paths := slices.Concat(c.ChangedPaths, pinnedPaths, citedPaths)
	globs := slices.Concat([]string{".github/gatekeeper.{yaml,yml}", "**/gates.{yaml,yml}"},
		c.Base.Settings.Contracts, c.Head.Settings.Contracts, c.Base.Settings.Manifests, c.Head.Settings.Manifests)
	for _, path := range c.Contracts {
		document, err := c.Loader.LoadDocument(ctx, c.Head.Files, path)
		if err != nil {
			return report.Dependencies{}, err
		}
		if document != nil {
			for _, definition := range document.Gates {
				paths = append(paths, derivation.ListFloorFiles(definition)...)
			}
		}
	}
	for _, g := range c.Gates {
		for _, spec := range slices.Compact([]*gate.Spec{g.BaseSpec, g.HeadSpec}) {
			if spec == nil {
				continue
			}
			paths = append(paths, spec.ListInputFiles("")...)
			globs = append(globs, spec.ListFixedFileGlobs()...)
			if spec.Runs != "" {
				globs = append(append(globs, spec.Runs), spec.ListRunFileGlobs()...)
			}
			if spec.Runs == "" || len(g.AddedRuns) > 0 {
				globs = append(globs, spec.RequiresRun...)
			}
			specifications, err := listRegisteredPaths(ctx, c, spec, g.AddedRuns)
			if err != nil {
				return report.Dependencies{}, err
			}
			paths = append(paths, specifications...)
		}
	}
	// An exclusion applies only to its own list, so the union omits it.
	return report.Dependencies{Paths: paths, Globs: slices.DeleteFunc(globs, func(glob string) bool { return strings.HasPrefix(glob, "!") })}, nil
}

// listRegisteredPaths returns the paths that the registered specification of each of runs may have.
func listRegisteredPaths(ctx context.Context, c *change.Change, spec *gate.Spec, runs []string) (paths []string, err error) {
	if spec.Registered == "" {
		return nil, nil
	}
	for _, run := range runs {
		metadata, err := c.Loader.LoadRunMetadata(ctx, c.Head.Files, spec, run)
		if err != nil {
			return nil, err
		}
		paths = append(paths, change.ExpandReference(run, metadata.Registered)...)
	}
	return paths, nil
}

// IsAffected reports whether moving a branch from oldTip to newTip may change a verdict with dependencies.
func IsAffected(ctx context.Context, repo Repository, dependencies report.Dependencies, oldTip, newTip string) (bool, error) {
	if oldTip == newTip {
		return false, nil
	}
	// Attempts and amendments are read from the history, which a force-push rewrites.
	if isAncestor, err := repo.IsAncestor(ctx, oldTip, newTip); !isAncestor {
		return true, err
	}
	loader := revision.NewLoader(repo)
	oldFiles, err := loader.ListFiles(ctx, oldTip)
	if err != nil {
		return true, err
	}
	newFiles, err := loader.ListFiles(ctx, newTip)
	if err != nil {
		return true, err
	}
	changedPaths := source.ListChanged(oldFiles, newFiles)
	// A run that one commit adds and the next removes still counts as an attempt.
	commits, err := repo.Log(ctx, oldTip+".."+newTip, nil)
	if err != nil {
		return true, err
	}
	for _, commit := range commits {
		for _, file := range commit.Changes {
			changedPaths = append(changedPaths, file.Path)
		}
	}
	paths := slices.Sorted(slices.Values(dependencies.Paths))
	return slices.ContainsFunc(changedPaths, func(path string) bool {
		_, isListed := slices.BinarySearch(paths, path)
		return isListed || settings.Globs(dependencies.Globs).Match(path)
	}), nil
}
