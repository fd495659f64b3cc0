package gatekeeper

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkArtifactAge reports each gate that reads a candidate from an artifact that was generated
// from the head merged into artifactBase, an ancestor of the base.
func checkArtifactAge(ctx context.Context, c *change.Change, artifactBase string) (result change.Result, err error) {
	if artifactBase == "" || artifactBase == c.BaseCommit {
		return result, nil
	}
	oldFiles, err := c.Loader.ListFiles(ctx, artifactBase)
	if err != nil {
		return result, err
	}
	changedPaths := source.ListChanged(oldFiles, c.Base.Files)
	for _, g := range c.Gates {
		definition, spec := g.Effective()
		if spec == nil || definition.Retired || !c.IsSelected(g) {
			continue
		}
		runs := g.AddedRuns
		if spec.Runs == "" {
			runs = []string{""}
		}
		var inputs []source.Ref
		var candidateFields []string
		for _, run := range runs {
			for _, ref := range spec.ListRefs(run) {
				inputs = append(inputs, ref)
				if file, err := c.Sources.Resolve(ctx, ref); err == nil && ref.Role == source.Candidate && file.Origin == source.Artifact {
					digest, err := file.Digest(ctx)
					if input.IgnoreError(err) != nil {
						return result, err
					}
					candidateFields = append(candidateFields, ref.Path, digest.SHA256)
				}
			}
		}
		if candidateFields == nil {
			continue
		}
		outdatedPaths := slices.DeleteFunc(slices.Clone(changedPaths), func(path string) bool {
			return !slices.ContainsFunc(inputs, func(ref source.Ref) bool { return ref.Covers(path) }) && !c.IsMatchedOrLinked(spec.RequiresRun, path)
		})
		finding := g.NewFinding(report.RunLineage, report.Notice, "", "The artifact that `%s` reads is from an older merge, with base commit %.7s. "+
			"The base has since changed none of the gate's inputs or `requires_run` files. Update the branch for a new artifact.", definition.Name, artifactBase)
		if len(outdatedPaths) > 0 {
			finding = g.NewFinding(report.RunUnproven, report.NeedsRatification, "", "The artifact that `%s` reads is from an older merge, with base commit %.7s, and the base has since changed %s. "+
				"Update the branch for a new artifact, or ask a maintainer to ratify that this does not affect it.", definition.Name, artifactBase, outdatedPaths[0])
			finding.Subject = c.ComputeSubject(finding, slices.Concat(candidateFields, change.ListBlobIDs(c.Base.Files, outdatedPaths))...)
		}
		result.Add(finding)
	}
	return result, nil
}
