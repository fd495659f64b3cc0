package contract

import (
	"path"
	"slices"
	"strings"
)

// Aliases and duplicate keys can expand a small file into many copies of large locks, so the cost of reading locks
// is counted in steps and limited.
const (
	maxSteps     = 5_000_000
	bytesPerStep = 16
)

// gateFinder traverses a document and collects its gates.
type gateFinder struct {
	*Document
	gates map[string]*Gate // by Pointer
	// containsLock is the set of entries that are a lock or an ancestor of one.
	containsLock map[*Entry]bool
	// finalizers set each locked gate's Value after all locks have been found.
	finalizers []func()
	steps      int
	err        error
}

func (d *Document) findGates() error {
	f := gateFinder{Document: d, gates: map[string]*Gate{}, containsLock: map[*Entry]bool{}}
	for _, root := range d.documents {
		f.visitEntry([]*Entry{root})
	}
	if f.err != nil {
		return f.err
	}
	for _, finalize := range f.finalizers {
		finalize()
	}
	d.Gates = slices.DeleteFunc(d.Gates, func(g *Gate) bool { return f.gates[g.Pointer] != g })
	slices.SortStableFunc(d.Gates, func(a, b *Gate) int { return a.Line - b.Line })
	d.inheritWorkingDirectory()
	d.addYAML12Alternatives()
	return nil
}

// addYAML12Alternatives adds the YAML 1.2 interpretation of each lock to its alternatives, if the file contains
// Unicode line breaks.
func (d *Document) addYAML12Alternatives() {
	if len(d.Diagnostics) == 0 || len(d.Gates) == 0 {
		return
	}
	yaml12Document := d.parseAsYAML12()
	if yaml12Document == nil {
		return
	}
	digests := map[string]string{}
	for _, gate := range yaml12Document.Gates {
		if gate.Locked {
			digests[gate.Lock.Pointer] = gate.Lock.semanticDigest + gate.Lock.alternatives
		}
	}
	for _, gate := range d.Gates {
		if lock := gate.Lock; lock != nil && digests[lock.Pointer] != lock.semanticDigest+lock.alternatives {
			lock.alternatives = hashFields(lock.alternatives, digests[lock.Pointer])
		}
	}
}

// findLockEntry returns the `locked` entry of n that at least one parser resolves to true, or nil.
func findLockEntry(n *Node) *Entry {
	entry := n.Entry(lockedKey)
	if entry == nil {
		return nil
	}
	for _, alternative := range slices.Backward(entry.listAlternatives()) {
		if alternative.Value.canonical == "1" || slices.Contains([]string{"true", "yes", "y", "on"}, strings.ToLower(alternative.Value.Text)) {
			return alternative
		}
	}
	return nil
}

func (f *gateFinder) visitEntry(entryPath []*Entry) {
	entry := entryPath[len(entryPath)-1]
	node := entry.Value
	if f.err != nil || len(node.Entries) == 0 {
		return
	}
	if lockedEntry := findLockEntry(node); lockedEntry != nil {
		f.addLock(slices.Clone(entryPath), lockedEntry)
		return
	}
	for _, child := range node.Entries {
		// A gate may be named `history`, but a lock inside a gate's history is not enforced.
		if child.IsMetadata() || entry.Key != gatesKey && slices.Contains(historyKeys, child.Key) && node.Get(thresholdsKey) != nil {
			continue
		}
		f.visitEntry(append(entryPath, child))
		for _, overridden := range slices.Backward(child.shadowed) {
			if !overridden.merged {
				f.visitEntry(append(entryPath, overridden))
			}
		}
	}
	f.checkUnlockedEntry(entryPath)
}

// checkUnlockedEntry validates the unlocked mapping at entryPath, and adds it to the gates if it is a draft.
func (f *gateFinder) checkUnlockedEntry(entryPath []*Entry) {
	entry := entryPath[len(entryPath)-1]
	isUnderGates := len(entryPath) > 1 && entryPath[len(entryPath)-2].Key == gatesKey
	scored := isUnderGates && entry.Value.HasScoring() || hasScoringSyntax(entry.Value)
	lockedEntry := entry.Value.Entry(lockedKey)
	if scored && f.containsLock[entry] || entry.Value.HasScoring() && findLockEntry(entry.Value.Get(thresholdsKey)) != nil {
		f.addDiagnostic(entry.Line, "partly locked "+formatEntryPointer(entryPath[1:]), "`%s` has metrics or rules, but only a part of it is locked, so no run would be evaluated. Put `locked: true` on the gate itself.", f.formatGateName(entryPath))
	}
	unlocked := lockedEntry != nil && lockedEntry.Value.canonical == "0"
	if lockedEntry != nil && !unlocked && lockedEntry.Value.Kind != Null && (isUnderGates || scored || entry.Key == thresholdsKey) {
		f.addDiagnostic(lockedEntry.Line, "unclear lock "+formatEntryPointer(entryPath[1:]), "`locked` is neither true nor false, so this mapping is not locked. Write `locked: true` or `locked: false`.")
	}
	if unlocked || scored {
		if gate := f.newGate(getGatePath(entryPath)); f.gates[gate.Pointer] == nil {
			gate.Value = gate.Value.withEntries(slices.DeleteFunc(slices.Clone(gate.Value.Entries), (*Entry).IsMetadata))
			f.addGate(gate)
		}
	}
}

func getGatePath(lock []*Entry) []*Entry {
	if lock[len(lock)-1].Key == thresholdsKey {
		return lock[:len(lock)-1]
	}
	return lock
}

func (f *gateFinder) newGate(entryPath []*Entry) *Gate {
	entry := entryPath[len(entryPath)-1]
	return &Gate{
		Name: f.formatGateName(entryPath), Path: f.Path, Pointer: formatEntryPointer(entryPath[1:]), Line: entry.Line, Value: entry.Value,
		Scored: entry.Value.HasScoring(), Retired: entry.Value.Get(retiredKey).Is(Bool) && entry.Value.Get(retiredKey).Text == "true",
	}
}

func (f *gateFinder) formatGateName(entryPath []*Entry) string {
	switch entry := entryPath[len(entryPath)-1]; {
	case len(entryPath) == 1:
		return strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	case entry.key == nil:
		return f.formatGateName(entryPath[:len(entryPath)-1]) + "[" + entry.Key + "]"
	default:
		return entry.Key
	}
}

func (f *gateFinder) addGate(gate *Gate) {
	f.gates[gate.Pointer], f.Gates = gate, append(f.Gates, gate)
	if len(f.gates) > maxGates {
		f.err = newLimitError(gate.Line, "gates", maxGates)
	}
	f.checkSteps(gate.Line)
}

func (f *gateFinder) checkSteps(line int) {
	if f.steps > maxSteps {
		f.err = newLimitError(line, "steps to resolve its locks through aliases and duplicate keys", maxSteps)
	}
	if len(f.Diagnostics) > maxDiagnostics {
		f.err = f.newDiagnosticLimitError()
	}
}

func (f *gateFinder) addLock(entryPath []*Entry, lockedEntry *Entry) {
	gatePath := getGatePath(entryPath)
	gate := f.newGate(gatePath)
	if existing := f.gates[gate.Pointer]; existing != nil && existing.Locked {
		return // an overridden duplicate, which the other lock's alternatives cover
	}
	if lockedEntry.Value.Kind != Bool {
		f.addDiagnostic(lockedEntry.Line, "lock spelling "+gate.Pointer, "Only some parsers resolve this value of `locked` to true. It is treated as a lock; write `locked: true`, without quotes.")
	}
	for _, entry := range entryPath {
		f.containsLock[entry] = true
	}
	metadata := f.collectMetadata(gate, entryPath)
	gate.Locked, gate.Lock = true, f.newLock(entryPath, metadata)
	gate.Lock.alternatives, gate.Lock.hasLockedAlternative = f.hashAlternatives(entryPath, &f.steps)
	if len(gatePath) < len(entryPath) {
		gate.Scored = false
		if retiredNode := gate.Value.Get(retiredKey); retiredNode != nil && retiredNode.canonical != "0" {
			gate.Lock.retiredDigest = hashSemantics(retiredNode)
		}
	}
	f.steps += gate.Lock.estimateSteps()
	f.checkLockContents(gate, entryPath, len(entryPath))
	f.addGate(gate)
	f.finalizers = append(f.finalizers, func() { gate.Value = f.stripMetadata(gate.Value, metadata, len(gatePath) < len(entryPath)) })
}
