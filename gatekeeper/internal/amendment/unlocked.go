package amendment

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// CompareUnlocked returns a notice if a contract that has a lock changes outside its locks, proposals and histories.
func CompareUnlocked(before, after *contract.Document) []report.Finding {
	baseGates := listLockedGates(before)
	if len(baseGates) == 0 || after == nil || !after.Readable {
		return nil
	}
	gates := slices.Concat(baseGates, listLockedGates(after))
	diff := compareLines(before.BlankGates(gates), after.BlankGates(gates), 1, true)
	if diff.before == diff.after {
		return nil
	}
	return []report.Finding{{
		Code: report.ContractUnlockedChanged, Severity: report.Notice, Path: after.Path, Line: diff.line, Before: diff.before, After: diff.after, Since: report.Revision1,
		Message: "The contract changes outside its locks, where nothing is enforced. Review the difference; to protect a key, list it under `frozen` in the settings.",
	}}
}
