package amendment

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const maxOperations = 500

// proposal is a gate's `amendment_proposed`.
type proposal struct {
	id, reason string
	patch      *contract.Node // nil for a free-text proposal
}

func parseProposal(gate *contract.Gate) proposal {
	value := gate.Proposal.Value
	reason := value.Get("reason").Scalar()
	if value.Is(contract.String) {
		reason = value.Text
	}
	return proposal{id: value.Get("id").Scalar(), reason: strings.TrimSpace(reason), patch: value.Get("patch")}
}

// String returns a noun phrase that identifies the proposal in a message.
func (p proposal) String() string {
	if p.id == "" {
		return "the unnamed proposal"
	}
	return "the proposal `" + p.id + "`"
}

func (p proposal) newAmendment(gate *contract.Gate, step report.AmendmentStep) *report.Amendment {
	return &report.Amendment{Gate: gate.Name, ID: p.id, Reason: p.reason, Step: step, TextOnly: p.patch == nil}
}

// applyPatch returns gate.Value with the patch applied. An error's text is a predicate whose subject is the patch.
func (p proposal) applyPatch(gate *contract.Gate) (*contract.Node, error) {
	switch {
	case p.id == "":
		return nil, errors.New("needs a sibling key `id`, which the flip's history entry will repeat")
	case !p.patch.Is(contract.List) || len(p.patch.Entries) == 0:
		return nil, errors.New("must be a list of operations, such as `- {op: replace, path: /rules/RULE/at_least, value: 5}`")
	case len(p.patch.Entries) > maxOperations:
		return nil, fmt.Errorf("exceeds the limit of %d operations", maxOperations)
	}
	encodedValue, err := applyOperations(gate.JSON(), p.patch.JSON())
	if err != nil {
		return nil, fmt.Errorf("does not apply (paths start at the gate, and `/` in a key is `~1`): %w", err)
	}
	document := contract.Parse(gate.Path, encodedValue)
	patchedNode, lock := document.Root, gate.FindLockedValue(document.Root)
	switch {
	case !document.Readable:
		return nil, errors.New("produces an unreadable gate: " + strings.TrimSuffix(document.Diagnostics[0].Message, "."))
	case lock == nil:
		return nil, errors.New("would remove or move the lock; to retire a gate, add `retired: true`")
	case addsMetadata(gate.Value, patchedNode) || addsMetadata(gate.LockedValue(), lock):
		return nil, errors.New("cannot write a history or a proposal; append the history entry manually in the flip")
	case patchedNode.Equal(gate.Value):
		return nil, errors.New("changes nothing")
	}
	return patchedNode, nil
}

func addsMetadata(before, after *contract.Node) bool {
	return slices.ContainsFunc(after.Entries, func(e *contract.Entry) bool { return e.IsMetadata() && before.Entry(e.Key) == nil })
}

func applyOperations(value, operations jsontext.Value) (patched jsontext.Value, err error) {
	// The library panics on some operations that dereference a null.
	defer func() {
		if recover() != nil {
			patched, err = nil, errors.New("an operation reads a null value")
		}
	}()
	patch, err := jsonpatch.DecodePatch(operations)
	if err != nil {
		return nil, err
	}
	for _, operation := range patch {
		// The library ignores any text before the first slash.
		if path, _ := operation.Path(); !jsontext.Pointer(path).IsValid() {
			return nil, fmt.Errorf("the path %q must start with `/`", path)
		}
	}
	// Without the limit, each copy operation could double the size of the gate.
	return patch.ApplyWithOptions(value, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: int64(len(value) + len(operations))})
}

// checkNewProposal validates the proposal that the change adds, and computes its effects.
func (c *transitionChecker) checkNewProposal() {
	p, diff := parseProposal(c.After), difference{line: c.After.Proposal.Line}
	c.Amendment = p.newAmendment(c.After, report.Proposed)
	ratificationNote := "It has no `patch`, so its flip will need ratification."
	if p.patch != nil {
		patchedNode, err := p.applyPatch(c.After)
		if err != nil {
			diff.line = c.After.Proposal.Value.Entry("patch").Line
			c.addFinding(report.ContractInvalid, report.Error, diff, "The `patch` of %s on `%s` %v. Correct it now, since a merged proposal cannot be edited.", p, c.After.Name, err)
			return
		}
		c.Patched, c.Amendment.Effects = patchedNode.JSON(), computeEffects(c.After.Value, patchedNode)
		ratificationNote = "Its flip will need ratification."
		if isExemptFromRatification(c.After, c.Amendment.Effects) {
			ratificationNote = "It only tightens the gate, so its flip will need no ratification."
		}
	}
	if c.Kind != Invalid {
		c.addFinding(report.AmendmentProposed, report.Notice, diff, "This change adds %s to `%s`. Nothing takes effect until a later change flips it. %s", p, c.After.Name, ratificationNote)
	}
}

// requireAdditive reports an error if a change that adds a proposal also edits or removes anything in the gate.
func (c *transitionChecker) requireAdditive(change contract.Change) {
	const message = "A proposal only adds `amendment_proposed`, but this change also edits `%s`. Undo that edit and make it in the flip; comments on the proposal go inside it."
	if change != contract.Unchanged {
		diff, _ := c.describeChange(change)
		c.addFinding(report.AmendmentNotAdditive, report.Error, diff, message, c.After.Name)
		return
	}
	for leaf := range diffLeaves(c.Before.Value, c.After.Value) {
		if leaf.before != nil {
			c.addFinding(report.AmendmentNotAdditive, report.Error, leaf.locateInGate(c.After), message, c.After.Name)
			return
		}
	}
}

// checkPendingProposal checks a gate that has a proposal both before and after the change.
func (c *transitionChecker) checkPendingProposal(change contract.Change) {
	p := parseProposal(c.Before)
	if !c.After.Proposal.Equal(c.Before.Proposal) {
		c.addFinding(report.AmendmentNotAdditive, report.Error, compareBlocks(c.Before.Proposal, c.After.Proposal),
			"This change edits %s on `%s`, which is merged. Restore it. To replace it, withdraw it in one change and add a new proposal in the next.", p, c.After.Name)
	}
	if change != contract.Unchanged {
		diff, _ := c.describeChange(change)
		c.addFinding(report.AmendmentMismatch, report.Error, diff,
			"The lock of `%s` changed, but the gate still has an `amendment_proposed`. A flip applies %s as it was merged, removes it and appends an entry to `amendment_history`, all in one change.", c.After.Name, p)
	}
}
