package admission

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkRunRequired applies to a gate to which c adds no run. It reports a change to the gate's
// candidate or to a file in its `requires_run`.
func checkRunRequired(c *change.Change, g *change.Gate) (findings []report.Finding) {
	if g.BaseSpec == nil {
		return nil
	}
	if i := slices.IndexFunc(c.ChangedPaths, func(path string) bool { return c.IsMatchedOrLinked(g.BaseSpec.RequiresRun, path) }); i >= 0 {
		findings = append(findings, g.NewFinding(report.RunMissing, report.Error, c.ChangedPaths[i], "A change to this file needs a run of `%s`, and this change adds none. "+
			"Commit the change, run it, and add the run as %s.", g.Before.Name, g.BaseSpec.Runs))
	}
	runFiles := g.BaseSpec.ListRunFiles("")
	for _, file := range g.BaseSpec.ListCandidateFiles("") {
		if c.Head.Files.HasInput(file) && c.IsModified(file) && !slices.Contains(runFiles, file) {
			findings = append(findings, checkSharedCandidate(c, g, file)...)
		}
	}
	return findings
}

// checkStaleCandidate applies to a gate without runs. It requires ratification if c changes a
// file in `requires_run` and none of the gate's committed candidates.
func checkStaleCandidate(c *change.Change, g *change.Gate) []report.Finding {
	if g.BaseSpec == nil {
		return nil
	}
	candidates := g.BaseSpec.ListCandidateFiles("")
	changed := slices.DeleteFunc(slices.Clone(c.ChangedPaths), func(path string) bool { return !c.IsMatchedOrLinked(g.BaseSpec.RequiresRun, path) })
	if len(changed) == 0 || !slices.ContainsFunc(candidates, c.Head.Files.HasInput) || slices.ContainsFunc(candidates, c.IsModified) {
		return nil
	}
	finding := g.NewFinding(report.RunMissing, report.NeedsRatification, changed[0], "This file is in the `requires_run` of `%s`, but %s is unchanged, so the gate scored the old model. "+
		"Generate that file again and commit it, or ask a maintainer to ratify that the change does not affect it.", g.Before.Name, candidates[0]).AddedIn(report.Revision1)
	finding.Subject = c.ComputeSubject(finding, change.ListBlobIDs(c.Head.Files, changed)...)
	return []report.Finding{finding}
}

// checkSharedCandidate reports file, a changed candidate of g, unless a run of g's earlier stage reads it.
// Any other gate may be more lenient, so its run is no substitute without ratification.
func checkSharedCandidate(c *change.Change, g *change.Gate, file string) []report.Finding {
	finding := newOrphanFinding(g, file)
	for _, other := range c.Gates {
		if other.BaseSpec == nil || len(other.AddedRuns) == 0 || !slices.Contains(other.BaseSpec.ListCandidateFiles(other.AddedRuns[0]), file) {
			continue
		}
		if other.Before.Name == g.BaseSpec.After {
			return nil
		}
		finding = g.NewFinding(report.RunMissing, report.NeedsRatification, file, "This is a candidate table of `%s`, but only `%s` evaluates it in this change. "+
			"Add a run that matches %s, or ask a maintainer to ratify it.", g.Before.Name, other.Before.Name, g.BaseSpec.Runs).AddedIn(report.Revision1)
	}
	return []report.Finding{finding}
}

func newOrphanFinding(g *change.Gate, file string) report.Finding {
	_, spec := g.Effective()
	return g.NewFinding(report.RunMissing, report.Error, file, "This is a candidate table of `%s`, but the change adds no run file for it, so it would not be evaluated. "+
		"Add one that matches %s; {} is enough.", g.Latest().Name, spec.Runs)
}

// gateRuns is a gate with its run files on the head, and the globs that match their tables.
type gateRuns struct {
	gate             *change.Gate
	spec             *gate.Spec
	runs, tableGlobs []string
}

// checkAddedTables reports {run} tables that are added without their run file, and so would not be evaluated.
func (a *checker) checkAddedTables(ctx context.Context) error {
	addedPaths := slices.DeleteFunc(slices.Clone(a.ChangedPaths), a.Base.Files.Has)
	var gates []gateRuns
	for _, g := range a.Gates {
		if _, spec := g.Effective(); len(addedPaths) > 0 && spec != nil && spec.Runs != "" {
			gates = append(gates, gateRuns{g, spec, a.Head.Files.Glob(spec.Runs), spec.ListRunFileGlobs()})
		}
	}
	for _, g := range gates {
		if err := a.checkLateTables(ctx, g, addedPaths); err != nil {
			return err
		}
	}
	for _, file := range addedPaths {
		i := slices.IndexFunc(gates, func(g gateRuns) bool { return change.MatchAny(g.tableGlobs, file) })
		if i >= 0 && !slices.ContainsFunc(gates, func(g gateRuns) bool { return g.hasRunReading(file) }) {
			a.result.Add(newOrphanFinding(gates[i].gate, file))
		}
	}
	return nil
}

// hasRunReading reports whether a run has file as a table, for any seed.
func (g gateRuns) hasRunReading(file string) bool {
	return slices.ContainsFunc(g.runs, func(run string) bool {
		if !isNearRun(run, file) {
			return false
		}
		_, hasSeed := g.spec.ParseSeed(run, file)
		return hasSeed || slices.ContainsFunc(g.spec.ListRunRefs(run), func(ref source.Ref) bool { return ref.Covers(file) })
	})
}

// isNearRun is a cheap precondition for file being a {run} table of run, under any version of the gate.
func isNearRun(run, file string) bool {
	directory := path.Dir(run)
	return directory == "." || strings.Contains(file, directory)
}

// checkLateTables protects the merged runs that were evaluated on tables outside git: committing
// a file at such a path would present other bytes as the run's evidence.
func (a *checker) checkLateTables(ctx context.Context, g gateRuns, addedPaths []string) error {
	// The history is read only if it can matter. An amendment may have changed the gate's paths.
	if g.gate.BaseSpec == nil || !slices.ContainsFunc(addedPaths, func(file string) bool {
		return (len(g.gate.Before.Histories) > 0 || change.MatchAny(g.tableGlobs, file)) && slices.ContainsFunc(g.runs, func(run string) bool {
			return a.Base.Files.Has(run) && isNearRun(run, file)
		})
	}) {
		return nil
	}
	h, err := a.histories.Read(ctx, g.gate)
	if err != nil {
		return err
	}
	for _, run := range h.Runs {
		if run.CurrentPath == "" || run.Inherited {
			continue
		}
		for _, ref := range run.Version.Spec.ListRunRefs(run.CurrentPath) {
			for _, member := range source.NewFileSet(ref.Path).SelectMembers(addedPaths) {
				if ref.AllowsSet {
					a.result.Add(g.gate.NewFinding(report.EvidenceChanged, report.NeedsRatification, member, "%s was evaluated without this file, which would become part of its table. "+
						"Move the file to a new run, or ask a maintainer to ratify it.", run.Path))
				}
			}
		}
		for _, file := range run.Version.Spec.ListRunFiles(run.Path) {
			if _, added := slices.BinarySearch(addedPaths, file); added {
				a.result.Add(g.gate.NewFinding(report.EvidenceChanged, report.NeedsRatification, file, "%s was evaluated on a copy of this table that was not in git, and this file would replace it. "+
					"Ask a maintainer to compare its SHA-256 with the one in that report, and to ratify it.", run.Path))
			}
		}
	}
	return nil
}
