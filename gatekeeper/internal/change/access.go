package change

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// BranchGates is the locked, scored gates of one branch.
type BranchGates struct {
	Files *source.Snapshot
	Specs map[*contract.Gate]*gate.Spec
}

// IsInForce reports whether the default branch has the base's version of g, with the frozen files of both revisions.
func (c *Change) IsInForce(g *Gate) bool {
	if g.BaseSpec == nil {
		return false
	}
	// A frozen file decides which rows are read, so it is part of the gate.
	if !c.hasFrozenFiles(g.BaseSpec, c.Head.Files) {
		return false
	}
	if c.DefaultGates == nil {
		return true
	}
	for definition := range c.DefaultGates.Specs {
		if definition.Path == g.Before.Path && definition.Pointer == g.Before.Pointer {
			return bytes.Equal(definition.JSON(), g.Before.JSON()) && c.hasFrozenFiles(g.BaseSpec, c.DefaultGates.Files)
		}
	}
	return false
}

// hasFrozenFiles reports whether files has the base's blob for each frozen file of spec that is not pinned.
func (c *Change) hasFrozenFiles(spec *gate.Spec, files *source.Snapshot) bool {
	return !slices.ContainsFunc(spec.ListRefs(""), func(ref source.Ref) bool {
		return ref.Role == source.Frozen && !ref.Pinned && files.InputID(ref.Path) != c.Base.Files.InputID(ref.Path)
	})
}

// NewSources returns the resolver for evaluating run, of this change, under the base's or the head's spec of g.
func (c *Change) NewSources(g *Gate, spec *gate.Spec, run string) source.Sources {
	return c.newSources(g, spec, run, g.InForce && spec == g.BaseSpec, g.Ratified)
}

// NewHistoricalSources returns the resolver for evaluating job under a version of g from the
// base's history, whose frozen files are in files.
func (c *Change) NewHistoricalSources(g *Gate, job scoring.Job, files *source.Snapshot) source.Sources {
	// Anyone may have written the history of another branch.
	return c.newSources(g, job.Spec, job.Run, c.DefaultGates == nil || g.InForce && bytes.Equal(job.Definition, g.Before.JSON()) && c.hasFrozenFiles(job.Spec, files), false)
}

// NewMergedSources returns the resolver for a merged run of g, given its files in git and the digests that it records.
func (c *Change) NewMergedSources(g *Gate, job scoring.Job, files, baseFiles *source.Snapshot, recorded map[string]string) source.Sources {
	sources := c.NewHistoricalSources(g, job, files)
	sources.Head.Git, sources.Base.Git, sources.Policy = files, baseFiles, source.NewMergedPolicy(sources.Policy, recorded)
	sources.Head.Artifact, sources.Base.Artifact = nil, nil
	return sources
}

func (c *Change) newSources(g *Gate, spec *gate.Spec, run string, inForce, ratified bool) source.Sources {
	sources := c.Sources
	if inForce || !c.RestrictData {
		sources.Key = c.Holdouts.Key
	}
	switch {
	case !c.RestrictData:
		sources.Policy = source.Local
	case inForce || ratified:
		sources.Policy = source.NewGatePolicy(spec.ListInputFiles(run), c.listReservedFiles(g.Latest().Name))
	default:
		sources.Policy = source.Unratified
	}
	return sources
}

// listReservedFiles lists the frozen files of every stage that comes after the gate called name.
func (c *Change) listReservedFiles(name string) (paths []string) {
	nameBySpec := map[*gate.Spec]string{}
	for _, g := range c.Gates {
		nameBySpec[g.BaseSpec], nameBySpec[g.HeadSpec] = g.Latest().Name, g.Latest().Name
	}
	if c.DefaultGates != nil {
		for definition, spec := range c.DefaultGates.Specs {
			nameBySpec[spec] = definition.Name
		}
	}
	for earlier := []string{name}; len(earlier) > 0; earlier = earlier[1:] {
		for spec, later := range nameBySpec {
			if spec != nil && spec.After == earlier[0] {
				delete(nameBySpec, spec)
				paths, earlier = append(paths, spec.ListFrozenFiles()...), append(earlier, later)
			}
		}
	}
	return paths
}

// HasExternalOrigin reports whether a data directory or an artifact is configured.
func (c *Change) HasExternalOrigin() bool {
	return cmp.Or(c.Sources.Head.Data, c.Sources.Base.Data, c.Sources.Head.Artifact, c.Sources.Base.Artifact) != nil
}

// ListUnprovenInputs lists the inputs of a merged run's result that may differ from those that it had when it merged.
func (c *Change) ListUnprovenInputs(spec *gate.Spec, result *report.Run, recorded map[string]string) (paths []string) {
	for _, file := range result.Inputs {
		t := spec.Table(file.Table)
		isPinned := t != nil && t.SHA256.GetDigest(gate.GetSeedsOrDefault(t.Seeds)[0]) != ""
		// A run that is compared with itself may have had a baseline in an origin that no longer has it.
		isOwnBaseline := t != nil && t.Role == source.Baseline && !file.AtBase && c.HasExternalOrigin()
		if isOwnBaseline || file.External && !isPinned && (file.AtBase || recorded[file.Path] == "") {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// ListInputFields returns the path and digest of each input of run, for ComputeSubject.
func ListInputFields(run *report.Run) (fields []string) {
	for _, file := range run.Inputs {
		fields = append(fields, file.Path, file.SHA256)
	}
	return fields
}
