// Package amendment compares two versions of a contract. A lock may change only by amendment: one change adds a
// proposal, and a later change flips it.
package amendment

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Kind classifies the effect of a change on one lock.
type Kind int

// The kinds of transition. The zero value blocks the change.
const (
	// Invalid violates the amendment protocol, and has a finding that cannot be ratified.
	Invalid Kind = iota
	Unchanged
	// Locked is a new lock.
	Locked
	Proposed
	Withdrawn
	// Flipped applies a merged proposal. It may still need ratification.
	Flipped
)

// Transition is the effect of a change on one gate that is locked in either revision.
type Transition struct {
	// Before and After are nil if the gate is missing or unlocked in that revision.
	Before, After *contract.Gate
	Kind          Kind
	// Amendment describes the proposal that the change adds, withdraws or applies.
	Amendment *report.Amendment
	// Patched is the gate with that proposal's patch applied, if it has one and is not withdrawn.
	Patched jsontext.Value
}

// Compare evaluates the change to a contract from before to after. A nil document is a missing file.
func Compare(before, after *contract.Document) ([]Transition, []report.Finding) {
	findings := CompareDiagnostics(before, after)
	current := listLockedGates(after)
	byPointer := map[string]*contract.Gate{}
	for _, gate := range current {
		byPointer[gate.Lock.Pointer] = gate
	}
	var transitions []Transition
	checkGate := func(oldGate, gate *contract.Gate) {
		c := transitionChecker{Before: oldGate, After: gate, oldDocument: before, newDocument: after}
		c.checkTransition()
		transitions, findings = append(transitions, c.Transition), append(findings, c.findings...)
	}
	for _, oldGate := range listLockedGates(before) {
		checkGate(oldGate, byPointer[oldGate.Lock.Pointer])
		delete(byPointer, oldGate.Lock.Pointer)
	}
	for _, gate := range current {
		if byPointer[gate.Lock.Pointer] != nil {
			checkGate(nil, gate)
		}
	}
	if before != nil && !before.Readable && before.MayContainLocks() && (after == nil || after.Readable) {
		findings = append(findings, report.Finding{
			Code: report.AmendmentUnratified, Severity: report.NeedsRatification, Path: before.Path,
			Message: "The base's version of this contract is unreadable, so its locks cannot be compared with this change. " +
				"A maintainer must check that the repair alters no lock, and ratify it. On the base: " + before.Diagnostics[0].Message,
		})
	}
	return transitions, findings
}

// CompareDiagnostics converts the diagnostics of after to findings: warnings if before has them too, otherwise errors. An
// unreadable file is always an error, because none of its locks can be enforced.
func CompareDiagnostics(before, after *contract.Document) []report.Finding {
	if after == nil {
		return nil
	}
	baseCounts := map[string]int{}
	if before != nil && before.Readable {
		for _, diagnostic := range before.Diagnostics {
			baseCounts[diagnostic.Identity]++
		}
	}
	var findings []report.Finding
	for _, diagnostic := range after.Diagnostics {
		finding := report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: after.Path, Line: diagnostic.Line, Message: diagnostic.Message}
		if baseCounts[diagnostic.Identity] > 0 {
			baseCounts[diagnostic.Identity]--
			finding.Severity, finding.Message = report.Warning, "Already on the base: "+diagnostic.Message+" If that would change a lock or its history, defer the fix to the gate's next amendment."
		}
		findings = append(findings, finding)
	}
	return findings
}

func listLockedGates(document *contract.Document) []*contract.Gate {
	if document == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(document.Gates), func(g *contract.Gate) bool { return !g.Locked })
}

// transitionChecker evaluates one transition and collects its findings.
type transitionChecker struct {
	Transition
	oldDocument, newDocument *contract.Document
	findings                 []report.Finding
}

// getLatestGate returns After, or Before if After is nil.
func (c *transitionChecker) getLatestGate() *contract.Gate {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// addFinding appends a finding. Severity report.Error sets Kind to Invalid.
func (c *transitionChecker) addFinding(code report.Code, severity report.Severity, diff difference, format string, args ...any) {
	c.findings = append(c.findings, report.Finding{
		Code: code, Severity: severity, Gate: c.getLatestGate().Name, Path: c.getLatestGate().Path,
		Line: diff.line, Before: diff.before, After: diff.after, Message: fmt.Sprintf(format, args...),
	})
	if severity == report.Error {
		c.Kind = Invalid
	}
}

func (c *transitionChecker) checkTransition() {
	switch {
	case c.After == nil:
		c.reportMissingLock()
		return
	case c.Before == nil:
		c.checkAddedLock()
		return
	}
	addedBlocks := c.checkHistory()
	change := c.After.Lock.CompareTo(c.Before.Lock)
	switch {
	case c.Before.Proposal == nil && c.After.Proposal == nil:
		c.Kind = Unchanged
		c.requireUnchangedLock(change)
	case c.Before.Proposal == nil:
		c.Kind = Proposed
		c.requireUnchangedLock(change)
		c.requireAdditive(change)
		c.checkNewProposal()
	case c.After.Proposal != nil:
		c.Kind = Unchanged
		c.checkPendingProposal(change)
	default:
		c.checkRemovedProposal(change, addedBlocks)
	}
}

func (c *transitionChecker) checkAddedLock() {
	c.Kind = Locked
	status := "It has no metrics or rules, so it is frozen but not scored."
	if c.After.Scored {
		status = "Its rules are enforced."
	}
	c.addFinding(report.LockAdded, report.Notice, difference{line: c.After.Lock.Line},
		"`%s` is now locked. %s Once merged, it changes only by amendment.", c.After.Name, status)
	if c.After.Proposal != nil {
		c.checkNewProposal()
	}
}

func (c *transitionChecker) reportMissingLock() {
	lock := c.Before.Lock
	diff := difference{before: formatExcerpt(strings.Split(lock.Indent+lock.Text, "\n"), 0)}
	cause := "is missing. A lock is identified by its key path, so restore it under the same keys in the same file"
	switch {
	case c.newDocument == nil:
		cause = "is missing, because this change deletes or moves its contract. Restore the file"
	case !c.newDocument.Readable:
		diff, cause = difference{line: c.newDocument.Diagnostics[0].Line}, "cannot be checked, because its contract is unreadable. Repair the file"
	default:
		diff.line = c.newDocument.FindLine(lock.Pointer)
		if outer := c.findEnclosingLock(); outer != nil {
			diff = difference{line: outer.Lock.Line}
			cause = fmt.Sprintf("is nested in the new lock `%s`, which would replace it. Remove the outer `locked: true`", formatKeyPath(outer.Lock.Pointer))
		} else if block := c.newDocument.FindBlock(lock.Pointer); block != nil {
			diff, cause = compareBlocks(&lock.Block, block), "is no longer locked. Restore `locked: true`"
		}
	}
	c.addFinding(report.LockChanged, report.Error, diff,
		"The lock `%s` %s. A gate is never unlocked or deleted: to retire it, propose an amendment that adds `retired: true`.", formatKeyPath(lock.Pointer), cause)
	if c.Before.Proposal != nil && c.newDocument != nil && c.newDocument.Readable {
		c.addFinding(report.AmendmentMismatch, report.Error, difference{line: diff.line},
			"A flip of `%s` must preserve its lock. Restore the lock, and apply only the proposed changes.", c.Before.Name)
	}
}

func (c *transitionChecker) findEnclosingLock() *contract.Gate {
	for _, gate := range c.newDocument.Gates {
		if gate.Locked && jsontext.Pointer(gate.Lock.Pointer).Contains(jsontext.Pointer(c.Before.Lock.Pointer)) {
			return gate
		}
	}
	return nil
}

func (c *transitionChecker) requireUnchangedLock(change contract.Change) {
	if change == contract.Unchanged {
		return
	}
	diff, description := c.describeChange(change)
	c.addFinding(report.LockChanged, report.Error, diff,
		"The lock `%s` changed with no merged proposal: %s. Revert the edit. To amend the gate, first merge a change that only adds `amendment_proposed` to it, then apply it in a second change.",
		formatKeyPath(c.After.Lock.Pointer), description)
}

// describeChange returns the diff of the lock and a description of change.
func (c *transitionChecker) describeChange(change contract.Change) (difference, string) {
	before, after := c.Before.Lock, c.After.Lock
	switch change {
	case contract.Edited:
		diff := compareLocks(before, after)
		switch {
		case strings.ReplaceAll(before.Text, "\r", "") == strings.ReplaceAll(after.Text, "\r", ""):
			return diff, "its line endings differ (check your editor and git's core.autocrlf)"
		case c.Before.LockedValue().Equal(c.After.LockedValue()):
			return diff, "its values are the same, but its comments, white space and formatting are frozen too"
		}
		return diff, "its text was edited"
	case contract.Redefined:
		if c.Before.WorkingDirectory() != c.After.WorkingDirectory() {
			return compareValues(c.Before.Value, c.After), "the `working_directory` that it inherits differs"
		}
		return compareValues(c.Before.Value, c.After), "its text is the same, but its value differs through an alias, a merge key or a trailing line break"
	case contract.RetiredChanged:
		return difference{c.After.FindLine("/retired"), formatEntry("retired", c.Before.Value.Get("retired")), formatEntry("retired", c.After.Value.Get("retired"))}, "its sibling key `retired` differs"
	}
	return difference{line: after.Line}, "a duplicate or merge key, a tag, a directive, a line break or another document changes the value that some parsers decode at its key path"
}

// formatKeyPath converts pointer to dot-separated keys.
func formatKeyPath(pointer string) string {
	if pointer == "" {
		return "(the whole file)"
	}
	return strings.Join(slices.Collect(jsontext.Pointer(pointer).Tokens()), ".")
}
