package admission

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// AuthorizeGates sets InForce and Ratified on each gate of c. It reports each gate that needs
// ratification because it could read restricted files.
func AuthorizeGates(ctx context.Context, c *change.Change) (result change.Result, err error) {
	if !c.RestrictData || cmp.Or(c.Sources.Head.Data, c.Sources.Base.Data) == nil && !slices.ContainsFunc(c.ListAllSpecs(), (*gate.Spec).HasSealedTable) {
		return result, nil
	}
	for _, g := range c.Gates {
		g.InForce = c.IsInForce(g)
		finding, err := checkAuthorization(ctx, c, g)
		if err != nil {
			return result, err
		}
		if finding != nil {
			g.Ratified = c.IsRatified(*finding)
			result.Add(*finding)
		}
	}
	return result, nil
}

func checkAuthorization(ctx context.Context, c *change.Change, g *change.Gate) (*report.Finding, error) {
	definition, spec := g.Effective()
	runs := g.AddedRuns
	if spec != nil && spec.Runs == "" && !definition.Retired {
		runs = []string{""}
	}
	var finding report.Finding
	switch {
	case g.IsLockedOrFlipped() && g.HeadSpec != nil && !g.After.Retired:
		// Any gate counts: a later change could remove its candidate from git, and it would then read the data directory.
		finding = g.NewFinding(report.DataRestricted, report.NeedsRatification, "", "This change defines `%s`, and a gate in force may read sealed tables and the data directory, so its values "+
			"could disclose restricted data. Ask a maintainer to review its tables and metrics, and to ratify it.", g.After.Name)
	case spec != nil && slices.ContainsFunc(runs, func(run string) bool { return c.NewSources(g, spec, run).IsRestricted(ctx, spec.ListRefs(run)) }):
		finding = g.NewFinding(report.DataRestricted, report.NeedsRatification, "", "`%s` reads the data directory, but the default branch does not have this gate with the same frozen files, "+
			"so its values could disclose restricted data. It is evaluated once a maintainer has reviewed and ratified it.", definition.Name)
	default:
		return nil, nil
	}
	fields, err := listVisibleInputs(ctx, c, g, runs)
	finding.Subject = c.ComputeSubject(finding, fields...)
	return new(finding.AddedIn(report.Revision1)), err
}

// listVisibleInputs identifies the inputs of runs that a ratifier can see. It reads no restricted file.
func listVisibleInputs(ctx context.Context, c *change.Change, g *change.Gate, runs []string) (fields []string, err error) {
	_, spec := g.Effective()
	if spec == nil {
		return nil, nil
	}
	if len(runs) == 0 {
		return change.ListBlobIDs(c.Head.Files, spec.ListFrozenFiles()), nil
	}
	for _, run := range runs {
		fields = append(fields, change.ListBlobIDs(c.Head.Files, spec.ListInputFiles(run))...)
		for _, ref := range spec.ListRefs(run) {
			if file, err := c.Sources.Resolve(ctx, ref); err == nil && (file.Origin == source.Artifact || ref.Role == source.Baseline) {
				digest, err := file.Digest(ctx)
				if input.IgnoreError(err) != nil {
					return nil, err
				}
				fields = append(fields, ref.Path, digest.SHA256)
			}
		}
	}
	if spec == g.BaseSpec {
		// The subject covers only the head's contract, and the author may be able to edit the base's.
		fields = append(fields, string(g.Before.JSON()))
	}
	return fields, nil
}
