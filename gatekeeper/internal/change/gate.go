package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Gate is a gate that is locked on the base, on the head or on both.
type Gate struct {
	amendment.Transition
	// BaseSpec and HeadSpec are nil where the gate is not locked, scored and valid.
	BaseSpec, HeadSpec *gate.Spec
	// AddedRuns lists the run files that the change adds.
	AddedRuns []string
	// Inherited is set if the change locks or amends the gate only through steps that were checked
	// on a protected branch. InheritedRuns lists the AddedRuns that were.
	Inherited     bool
	InheritedRuns []string
	// InForce is set if the default branch has the base's version of the gate, and the change leaves its frozen files as they are there.
	InForce bool
	// Ratified is set if a maintainer has allowed this change's version of the gate to read restricted files.
	Ratified bool
}

// Effective returns the version of the gate that evaluates this change. That is the base's
// version, unless there is none or the change flips the gate without adding a run.
func (g *Gate) Effective() (*contract.Gate, *gate.Spec) {
	if g.Kind == amendment.Invalid && g.Before != nil || g.Kind == amendment.Flipped && g.BaseSpec != nil && len(g.AddedRuns) > 0 && !g.Inherited {
		return g.Before, g.BaseSpec
	}
	return g.After, g.HeadSpec
}

// Latest returns the head's version of the gate, or the base's if the head has none.
func (g *Gate) Latest() *contract.Gate { return cmp.Or(g.After, g.Before) }

// IsLockedOrFlipped reports whether the change introduces a new version of the gate.
func (g *Gate) IsLockedOrFlipped() bool {
	return g.Kind == amendment.Locked || g.Kind == amendment.Flipped
}

// NewFinding returns a finding about the gate, located at path or, if path is empty, at the gate's definition.
func (g *Gate) NewFinding(code report.Code, severity report.Severity, path, format string, args ...any) report.Finding {
	finding := report.Finding{Code: code, Severity: severity, Gate: g.Latest().Name, Path: path, Message: fmt.Sprintf(format, args...)}
	if path == "" {
		finding.Path, finding.Line = g.Latest().Path, g.Latest().Line
	}
	return finding
}

// ListFrozenFiles lists the tables and floor files that are frozen by one version of a gate.
func ListFrozenFiles(definition *contract.Gate, spec *gate.Spec) []string {
	if definition == nil || !definition.Locked {
		return nil
	}
	if spec == nil {
		return derivation.ListFloorFiles(definition)
	}
	return slices.Concat(derivation.ListFloorFiles(definition), spec.ListFrozenFiles())
}

// FindGate returns the gate of document at a JSON Pointer, or nil. document may be nil.
func FindGate(document *contract.Document, pointer string) *contract.Gate {
	if document == nil {
		return nil
	}
	if i := slices.IndexFunc(document.Gates, func(g *contract.Gate) bool { return g.Pointer == pointer }); i >= 0 {
		return document.Gates[i]
	}
	return nil
}

// NewJob returns the job that evaluates run under a gate. selected is ignored unless the gate has `after`.
func NewJob(definition *contract.Gate, spec *gate.Spec, run, selected string) scoring.Job {
	if spec.After == "" {
		selected = ""
	}
	return scoring.Job{Gate: definition.Name, Spec: spec, Definition: definition.JSON(), Contract: definition.Path, Line: definition.Line, Run: run, Selected: selected}
}

// ComputeResult scores job and discards the findings, which are not about the current change.
func ComputeResult(ctx context.Context, sources source.Sources, job scoring.Job) (report.Run, error) {
	run, _, err := scoring.NewEvaluator(sources, nil).Score(ctx, job)
	return run, err
}

// ListHeadPins returns the digests that the head's frozen files must have under the head's version of
// the gate: its pins, and the initial pins of updatable tables that the base's version does not have.
func (g *Gate) ListHeadPins() map[string]string {
	pins, basePins := g.HeadSpec.Pins(), g.BaseSpec.ListInitialPins()
	for path, pin := range g.HeadSpec.ListInitialPins() {
		if basePins[path] != pin {
			pins[path] = pin
		}
	}
	return pins
}
