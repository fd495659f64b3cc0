package verification

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// pinResolver resolves the files that manifests and run files pin. Whether a pin matches reveals
// something about the file, so a restricted file is subject to a policy here too.
type pinResolver struct {
	*change.Change
	// candidates has the files that an artifact may provide.
	candidates map[string]bool
	// tables has the paths that may denote a source.FileSet.
	tables map[string]bool
	// isAllowed reports whether any document may pin the restricted file at path.
	isAllowed func(path string) (bool, error)
	// restrictedByDocument has the first restricted file that each document pins and that is not allowed.
	restrictedByDocument map[string]string
	// pinnedPaths has each path that was resolved, and the path beside its document that would shadow it.
	pinnedPaths []string
}

func newPinResolver(ctx context.Context, c *change.Change) *pinResolver {
	r := &pinResolver{Change: c, candidates: map[string]bool{}, tables: map[string]bool{}, restrictedByDocument: map[string]string{}}
	readByGate := map[string]bool{}
	for _, g := range c.Gates {
		_, spec := g.Effective()
		if spec == nil {
			continue
		}
		for _, run := range append(slices.Clip(g.AddedRuns), "") {
			// Without a run, a gate that has `runs` evaluates no candidate.
			evaluates := run != "" || spec.Runs == ""
			for _, ref := range spec.ListRefs(run) {
				r.candidates[ref.Path] = r.candidates[ref.Path] || ref.Role == source.Candidate && evaluates
				r.tables[ref.Path] = r.tables[ref.Path] || ref.AllowsSet
				readByGate[ref.Path] = readByGate[ref.Path] || (g.Ratified || g.InForce && spec == g.BaseSpec) && (ref.Pinned || ref.Role == source.Candidate && evaluates)
			}
		}
	}
	listPinnedOnDefault := sync.OnceValues(func() (map[string]bool, error) { return listPinnedDataFiles(ctx, c) })
	r.isAllowed = func(path string) (bool, error) {
		if !c.RestrictData || readByGate[path] {
			return true, nil
		}
		pinned, err := listPinnedOnDefault()
		return pinned[path], err
	}
	return r
}

// listPinnedDataFiles returns the files in the data directory that a manifest on the default branch pins. Their digests are public.
func listPinnedDataFiles(ctx context.Context, c *change.Change) (map[string]bool, error) {
	branch := c.Base
	if c.DefaultGates != nil {
		var err error
		if branch, err = c.Loader.LoadSettings(ctx, c.DefaultGates.Files); err != nil {
			return nil, err
		}
	}
	var documents []manifest.Document
	runGlobs := change.ListSpecRunGlobs(c.ListSpecsInForce())
	for _, path := range branch.Settings.Manifests.ListMatches(branch.Files) {
		// An append-only manifest or a run's file was verified once, possibly against a file in git that has since been removed.
		if !branch.Settings.AppendOnly.Match(path) && !change.MatchAny(runGlobs, path) {
			documents = append(documents, manifest.Document{Path: path, RequiresPins: true})
		}
	}
	sources := source.Sources{Head: source.Layers{Git: branch.Files, Data: c.Sources.Head.Data}, Policy: source.Local}
	files, err := manifest.ListPinnedFiles(ctx, branch.Files, manifest.NewResolveFunc(sources), documents)
	pinned := map[string]bool{}
	for _, file := range files {
		pinned[file.Path] = pinned[file.Path] || file.Origin == source.DataDirectory
	}
	return pinned, err
}

func (r *pinResolver) resolve(ctx context.Context, document, path string) (source.File, error) {
	r.pinnedPaths = append(r.pinnedPaths, change.ExpandReference(document, path)...)
	ref := source.Ref{Path: path, AllowsSet: r.tables[path]}
	if r.candidates[path] {
		ref.Role = source.Candidate
	}
	sources := r.Sources
	sources.Policy = func(ctx context.Context, ref source.Ref, file source.File) error {
		if file.Origin != source.DataDirectory {
			return nil
		}
		if allowed, err := r.isAllowed(path); allowed || err != nil {
			return err
		}
		r.restrictedByDocument[document] = cmp.Or(r.restrictedByDocument[document], path)
		if r.IsRatified(r.newFinding(document)) {
			return nil
		}
		return source.Unratified(ctx, ref, file)
	}
	return sources.Resolve(ctx, ref)
}

func (r *pinResolver) newFinding(document string) report.Finding {
	return report.Finding{Code: report.DataRestricted, Severity: report.NeedsRatification, Path: document, Message: fmt.Sprintf(
		"This file pins %.300q in the data directory, which no gate in force reads, so verifying the pin could disclose restricted data. Ask a maintainer to ratify it. "+
			"A file that a SHA256SUMS on the default branch already pins needs no ratification.", r.restrictedByDocument[document])}.AddedIn(report.Revision1)
}

func (r *pinResolver) listFindings() (findings []report.Finding) {
	for _, document := range slices.Sorted(maps.Keys(r.restrictedByDocument)) {
		findings = append(findings, r.newFinding(document))
	}
	return findings
}
