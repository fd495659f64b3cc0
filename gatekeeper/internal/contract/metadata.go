package contract

import "slices"

// isInlineThresholdsLock reports whether e is a locked `thresholds` that is neither aliased nor merged. Even
// inside an outer lock, it belongs to the same gate and may contain the gate's proposal and history.
func (e *Entry) isInlineThresholdsLock() bool {
	return e.Key == thresholdsKey && !e.aliased && !e.merged && findLockEntry(e.Value) != nil
}

// collectMetadata sets the proposal and histories of gate from the siblings and children of the lock at entryPath,
// and returns their entries.
func (f *gateFinder) collectMetadata(gate *Gate, entryPath []*Entry) (metadata []*Entry) {
	first, lockDepth := len(getGatePath(entryPath)), len(entryPath)
	if inner := gate.Value.Entry(thresholdsKey); first == lockDepth && inner != nil && inner.isInlineThresholdsLock() {
		entryPath = append(slices.Clip(entryPath), inner)
	}
	for depth := first; depth <= len(entryPath); depth++ {
		parent := entryPath[depth-1]
		if entry := parent.Value.Entry(proposalKey); entry != nil && gate.Proposal == nil {
			metadata = append(metadata, entry)
			if entry.Value.Kind != Null {
				gate.Proposal = f.newBlock(entry)
				f.steps += gate.Proposal.estimateSteps()
			}
		}
		for _, key := range historyKeys {
			// Inside a lock, only a list is a history. Any other value under that key is frozen.
			entry := parent.Value.Entry(key)
			if entry != nil && (entry.IsMetadata() || depth < lockDepth && parent.Key != gatesKey) {
				history := f.newHistory(formatEntryPointer(entryPath[1:depth]), entry)
				metadata, gate.Histories = append(metadata, entry), append(gate.Histories, history)
				for _, block := range append(slices.Clip(history.Entries), &history.Block) {
					f.steps += block.estimateSteps()
				}
			}
		}
	}
	return metadata
}

// stripMetadata returns mapping without the entries in metadata. If isLockParent, it also omits other gates'
// locks.
func (f *gateFinder) stripMetadata(mapping *Node, metadata []*Entry, isLockParent bool) *Node {
	var entries []*Entry
	for _, entry := range mapping.Entries {
		switch {
		case slices.Contains(metadata, entry):
		case entry.Key == thresholdsKey && findLockEntry(entry.Value) != nil:
			strippedEntry := *entry
			strippedEntry.Value = f.stripMetadata(entry.Value, metadata, false)
			entries = append(entries, &strippedEntry)
		case !isLockParent || !f.containsLock[entry]:
			entries = append(entries, entry)
		}
	}
	return mapping.withEntries(entries)
}
