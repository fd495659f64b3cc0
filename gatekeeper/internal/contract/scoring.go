package contract

import "slices"

// HasScoring reports whether a gate's value has `metrics` or `rules`.
func (n *Node) HasScoring() bool { return n.Get("metrics") != nil || n.Get("rules") != nil }

// hasScoringSyntax is stricter than HasScoring, because an unscored gate may use the keys `metrics` and `rules`
// for other purposes.
func hasScoringSyntax(n *Node) bool {
	return slices.ContainsFunc(n.Get("rules").All(), func(rule *Entry) bool { return rule.Value.Get("bounds").Is(Mapping) }) ||
		slices.ContainsFunc(n.Get("metrics").All(), func(metric *Entry) bool { return metric.Value.Get("compute").Is(String) })
}

// checkLockContents reports values under entryPath that a lock freezes but that are not enforced as their author
// expects. The lock is entryPath[lockDepth-1].
func (f *gateFinder) checkLockContents(gate *Gate, entryPath []*Entry, lockDepth int) {
	if f.checkSteps(gate.Line); f.err != nil {
		return
	}
	entry := entryPath[len(entryPath)-1]
	if (len(entryPath) > lockDepth || !gate.Scored) && hasScoringSyntax(entry.Value) {
		f.addDiagnostic(entry.Line, "hidden gate "+hashFields(formatEntryPointer(entryPath[1:])), "`%s` has metrics or rules, but is nested in the gate `%s`, so no run would be evaluated against them. A scored gate must itself be the lock, with no enclosing lock, and cannot be named `thresholds`.", f.formatGateName(entryPath), gate.Name)
	}
	if gate.Scored && entry.Value.isOctal() {
		f.addDiagnostic(entry.Line, "octal "+hashFields(formatEntryPointer(entryPath[1:]), entry.Value.literal), "%s is %s in YAML 1.1, but a decimal number in YAML 1.2. Drop the leading zero, or quote it if it is a string.", entry.Value.literal, entry.Value.Text)
	}
	for _, child := range entry.Value.Entries {
		if !child.IsMetadata() {
			f.checkLockContents(gate, append(entryPath, child), lockDepth)
		}
	}
}
