package amendment

import (
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// checkRemovedProposal evaluates a change that removes a merged proposal: a withdrawal or a flip. added lists the
// new history entries.
func (c *transitionChecker) checkRemovedProposal(change contract.Change, added []*contract.Block) {
	p := parseProposal(c.Before)
	var patchedNode *contract.Node
	var err error
	if p.patch != nil {
		patchedNode, err = p.applyPatch(c.Before)
	}
	// A patch may modify only siblings of the lock, in which case the lock is unchanged.
	if change == contract.Unchanged && !c.After.Value.Equal(patchedNode) {
		c.Kind, c.Amendment = Withdrawn, p.newAmendment(c.Before, report.Withdrawn)
		c.addFinding(report.AmendmentWithdrawn, report.Notice, difference{line: c.After.Line}, "`%s` withdraws %s. Its lock is unchanged.", c.After.Name, p)
		return
	}
	c.Kind, c.Amendment = Flipped, p.newAmendment(c.Before, report.Applied)
	c.Amendment.Effects = append(computeEffects(c.Before.Value, c.After.Value), c.listParserEffects()...)
	switch {
	case err != nil:
		c.addFinding(report.AmendmentMismatch, report.Error, difference{line: c.After.Line},
			"The `patch` of %s on `%s` %v. Undo the flip, withdraw the proposal, and propose one that applies.", p, c.After.Name, err)
	case patchedNode != nil && !patchedNode.Equal(c.After.Value):
		c.addFinding(report.AmendmentMismatch, report.Error, compareValues(patchedNode, c.After),
			"The flip of `%s` differs from %s: Before is the result of its patch, and After is the value in this change. Make exactly the patch's changes; any other change needs a new proposal.", c.After.Name, p)
	case patchedNode != nil:
		c.Patched = patchedNode.JSON()
	}
	c.requireHistoryEntry(p, added)
	if c.Kind == Flipped {
		c.reportFlip(p)
	}
}

func (c *transitionChecker) requireHistoryEntry(p proposal, added []*contract.Block) {
	diff := difference{line: c.After.Line}
	switch {
	case len(added) == 0 && p.patch == nil:
		c.addFinding(report.AmendmentMismatch, report.Error, diff, "The flip of `%s` adds no history entry. Append an entry to the gate's `amendment_history`.", c.After.Name)
	case p.patch != nil && !slices.ContainsFunc(added, func(entry *contract.Block) bool { return entry.Value.Get("id").Scalar() == p.id }):
		if len(added) > 0 {
			diff = difference{added[0].Line, "id: " + p.id, formatEntry("id", added[0].Value.Get("id"))}
		}
		c.addFinding(report.AmendmentMismatch, report.Error, diff, "The flip of `%s` must record its proposal. Append an entry with `id: %s` to the gate's `amendment_history`.", c.After.Name, p.id)
	}
}

// reportFlip adds the finding for a valid flip, which needs ratification unless it only tightens the gate.
func (c *transitionChecker) reportFlip(p proposal) {
	diff := compareLocks(c.Before.Lock, c.After.Lock)
	if p.patch != nil && isExemptFromRatification(c.Before, c.Amendment.Effects) {
		c.addFinding(report.AmendmentApplied, report.Notice, difference{line: diff.line}, "`%s` applies %s, which only tightens it.", c.After.Name, p)
	} else {
		reason := "it does more than tighten or add bounds"
		if p.patch == nil {
			reason = "it has no `patch`, so the flip cannot be verified against it"
		} else if !c.Before.Scored {
			reason = "the gate is not scored, so no change to it is provably a tightening"
		}
		c.addFinding(report.AmendmentUnratified, report.NeedsRatification, diff,
			"`%s` applies %s, but %s. A maintainer reviews its effects and comments `/ratify HEAD_SHA reason`; `gatekeeper check --ratified` previews the result.", c.After.Name, p, reason)
	}
	if removed := listRemovedComments(c.Before.Lock, c.After.Lock); len(removed) > 0 {
		c.Amendment.Effects = append(c.Amendment.Effects, report.Effect{Kind: report.Describes, Subject: "comments removed or reworded", Before: truncateAround(strings.Join(removed, " "), 0)})
	}
}

func isExemptFromRatification(gate *contract.Gate, effects []report.Effect) bool {
	return gate.Scored && len(effects) > 0 &&
		!slices.ContainsFunc(effects, func(e report.Effect) bool { return e.Kind != report.Tightens && e.Kind != report.Adds })
}

// listParserEffects returns the effects of a flip that are visible only to other parsers.
func (c *transitionChecker) listParserEffects() []report.Effect {
	var effects []report.Effect
	if c.After.Lock.HasContextChanged(c.Before.Lock) {
		effects = append(effects, report.Effect{Kind: report.Changes, Subject: "what other parsers find at the lock's key path"})
	}
	proposed := map[string]bool{"": true}
	for _, digest := range c.Before.Proposal.Value.HashAmbiguities() {
		proposed[digest] = true
	}
	before, after := c.Before.Value.HashAmbiguities(), c.After.Value.HashAmbiguities()
	pointers := maps.Clone(before)
	maps.Copy(pointers, after)
	for _, pointer := range slices.Sorted(maps.Keys(pointers)) {
		oldNode, newNode := c.Before.Value.GetByPointer(pointer), c.After.Value.GetByPointer(pointer)
		valueChanged := newNode == nil || newNode.Kind < contract.List && !newNode.Equal(oldNode) || oldNode == nil
		if before[pointer] != after[pointer] && (!valueChanged || !proposed[after[pointer]]) {
			effects = append(effects, report.Effect{Kind: report.Changes, Subject: "how other parsers read " + formatKeyPath(pointer)})
		}
	}
	return effects
}

// listRemovedComments returns the full-line comments that are in before but not in after.
func listRemovedComments(before, after *contract.Lock) []string {
	newLines := map[string]bool{}
	for line := range strings.Lines(after.Text) {
		newLines[strings.TrimSpace(line)] = true
	}
	var removed []string
	for line := range strings.Lines(before.BlankMetadata()) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") && !newLines[line] {
			removed = append(removed, line)
		}
	}
	return removed
}
