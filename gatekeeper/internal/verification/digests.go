package verification

import (
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// CheckDigests verifies the run files and append-only manifests that the change adds, every
// other manifest, and the pinned tables of each gate that it locks or flips.
func CheckDigests(ctx context.Context, c *change.Change) (result change.Result, err error) {
	documents, unchangedDocuments := listManifests(c)
	pins := newPinResolver(ctx, c)
	if result.Digests, result.Findings, err = manifest.VerifyPins(ctx, c.Head.Files, pins.resolve, documents); err != nil {
		return result, err
	}
	if len(result.Findings) > 0 {
		// Only a file in git can be shown to have been wrong on the base. Missing data never passes.
		_, baseFindings, err := manifest.VerifyPins(ctx, c.Base.Files, manifest.NewResolveFunc(source.Sources{Head: source.Layers{Git: c.Base.Files}}), unchangedDocuments)
		if err != nil {
			return result, err
		}
		downgradeExistingFindings(result.Findings, slices.DeleteFunc(baseFindings, func(f report.Finding) bool { return f.Code == report.DigestMissing }))
	}
	result.Add(pins.listFindings()...)
	result.PinnedPaths = slices.Concat(pins.pinnedPaths, listLockedPinPaths(c))
	for _, g := range c.Gates {
		if err := checkLockedPins(ctx, c, g, &result); err != nil {
			return result, err
		}
		if err := checkFrozenTables(ctx, c, g, &result); err != nil {
			return result, err
		}
	}
	return result, nil
}

// ListPinnedPaths returns the PinnedPaths of CheckDigests, without hashing any file.
func ListPinnedPaths(ctx context.Context, c *change.Change) ([]string, error) {
	documents, _ := listManifests(c)
	pins := newPinResolver(ctx, c)
	_, err := manifest.ListPinnedFiles(ctx, c.Head.Files, pins.resolve, documents)
	return append(pins.pinnedPaths, listLockedPinPaths(c)...), err
}

// listManifests returns the documents to verify, and those of them that the change does not modify.
func listManifests(c *change.Change) (documents, unchanged []manifest.Document) {
	mustPin, directories := map[string]bool{}, map[string][]*gate.PinDirectory{}
	for _, g := range c.Gates {
		for _, run := range g.AddedRuns {
			mustPin[run] = false
			if _, spec := g.Effective(); spec != nil {
				directories[run] = append(directories[run], spec.PinDirectories...)
			}
		}
	}
	runGlobs := c.ListRunGlobs()
	for _, globs := range []settings.Globs{c.Base.Settings.Manifests, c.Head.Settings.Manifests} {
		for _, path := range globs.ListMatches(c.Head.Files) {
			modified := c.IsModified(path)
			if mustPin[path] || !modified && (c.Base.Settings.AppendOnly.Match(path) || change.MatchAny(runGlobs, path)) {
				continue
			}
			mustPin[path] = true
			if !modified {
				unchanged = append(unchanged, manifest.Document{Path: path, RequiresPins: true})
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(mustPin)) {
		documents = append(documents, manifest.Document{Path: path, RequiresPins: mustPin[path], Directories: directories[path]})
	}
	return documents, unchanged
}

// checkFrozenTables rejects locking or flipping g with frozen tables that no run could use,
// since correcting them afterwards would need an amendment.
func checkFrozenTables(ctx context.Context, c *change.Change, g *change.Gate, result *change.Result) error {
	if !g.IsLockedOrFlipped() || g.HeadSpec == nil || g.HeadSpec.Retired {
		return nil
	}
	files, pins := c.Head.Files, g.ListHeadPins()
	scoredPins := g.HeadSpec.Pins()
	if err := files.Prefetch(ctx, slices.Collect(maps.Keys(pins))); err != nil {
		return err
	}
	for _, path := range g.HeadSpec.ListFrozenFiles() {
		switch pin := pins[path]; {
		case g.HeadSpec.Runs == "" && pin == scoredPins[path]:
			// Scoring verifies the file in this change.
		case scoredPins[path] == "" && !files.HasInput(path):
			result.Add(g.NewFinding(report.DataInvalid, report.Error, path, "`%s` would freeze this table, but it is not in git and has no `sha256`. "+
				"Commit it in this change, or pin it so that it can be read from a data directory.", g.After.Name))
		case pin != "" && files.HasInput(path):
			digest, err := files.Digest(ctx, path)
			if input.IgnoreError(err) != nil {
				return err
			}
			if digest.SHA256 == pin && c.IsModified(path) {
				if err := c.RequireReadable(ctx, path); err != nil {
					return err
				}
			}
			result.Digests.RecordResult(digest.SHA256 == pin)
			if digest.SHA256 != pin {
				result.Add(g.NewFinding(report.DigestMismatch, report.Error, path, "`%s` pins this table to %s, but its SHA-256 is %s. "+
					"Commit the pinned file, or correct the pin before it is locked.", g.After.Name, pin, digest.SHA256))
			}
		}
	}
	return nil
}
