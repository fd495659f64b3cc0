// Package protection reports changes to the files and keys that the base's gates and settings protect.
package protection

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// checker accumulates the findings of one call of Check.
type checker struct {
	*change.Change
	result change.Result
}

// Check reports each change to a frozen, registered or append-only file or key.
func Check(ctx context.Context, c *change.Change) (change.Result, error) {
	p := &checker{Change: c}
	frozenByGate, err := p.checkGateFiles(ctx)
	if err != nil {
		return p.result, err
	}
	if err := p.checkProtectedFiles(ctx, frozenByGate); err != nil {
		return p.result, err
	}
	p.checkLinks()
	err = p.checkFrozenKeys(ctx)
	return p.result, err
}

// checkProtectedFiles reports each protected file whose content differs, except those in skipped.
func (p *checker) checkProtectedFiles(ctx context.Context, skipped map[string]bool) error {
	reasons, err := p.listProtectedChanges(ctx, skipped)
	if err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(reasons))
	edited := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !p.Base.Files.Has(path) || !p.Head.Files.Has(path) })
	if err := errors.Join(p.Base.Files.Prefetch(ctx, edited), p.Head.Files.Prefetch(ctx, edited)); err != nil {
		return err
	}
	for _, path := range paths {
		if same, err := p.HasSameContent(ctx, path); err != nil {
			return err
		} else if !same {
			p.result.Add(report.Finding{Code: report.EvidenceChanged, Severity: report.NeedsRatification, Path: path, Message: fmt.Sprintf(
				"This file %s, and the change %s it. Revert that, or ask a maintainer to ratify it. To correct a run, add a new one that names it in `supersedes`.",
				reasons[path], p.DescribeOperation(path))})
		}
	}
	return nil
}

// listProtectedChanges maps each changed path that is protected to the reason why it is.
func (p *checker) listProtectedChanges(ctx context.Context, skipped map[string]bool) (map[string]string, error) {
	runBySpecification, err := p.listRegisteredFiles(ctx)
	if err != nil {
		return nil, err
	}
	runGlobs, reasons := p.ListRunGlobs(), map[string]string{}
	for _, path := range p.ChangedPaths {
		existed := p.Base.Files.Has(path)
		switch frozen := p.Base.Settings.Frozen; {
		case skipped[path]:
		case frozen.Match(path) && (existed || !slices.Contains(frozen, path)):
			reasons[path] = "is frozen"
		case existed && runBySpecification[path] != "":
			reasons[path] = "is the registered specification of " + runBySpecification[path]
		case existed && (p.Base.Settings.AppendOnly.Match(path) || change.MatchAny(runGlobs, path)):
			reasons[path] = "is append-only"
		}
	}
	return reasons, nil
}

// listRegisteredFiles maps the path of each merged run's registered specification to that run.
func (p *checker) listRegisteredFiles(ctx context.Context) (map[string]string, error) {
	runBySpecification := map[string]string{}
	if !slices.ContainsFunc(p.ChangedPaths, p.Base.Files.Has) {
		return runBySpecification, nil
	}
	for _, g := range p.Gates {
		if g.BaseSpec == nil || g.BaseSpec.Registered == "" {
			continue
		}
		runs := p.Base.Files.Glob(g.BaseSpec.Runs)
		if err := p.Base.Files.Prefetch(ctx, runs); err != nil {
			return nil, err
		}
		for _, run := range runs {
			metadata, err := p.Loader.LoadRunMetadata(ctx, p.Base.Files, g.BaseSpec, run)
			if err != nil {
				return nil, err
			}
			// Both paths are protected, so that a file added later cannot shadow the specification.
			for _, path := range change.ExpandReference(run, metadata.Registered) {
				runBySpecification[path] = run
			}
		}
	}
	return runBySpecification, nil
}
