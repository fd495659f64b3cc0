package contract

import "slices"

// DirectoryKey is the key of the directory at which a gate's paths start.
const DirectoryKey = "working_directory"

// inheritWorkingDirectory copies the file's top-level `working_directory` into each gate that names files and
// has none of its own. The directory is part of the gate's lock, wherever it is written.
func (d *Document) inheritWorkingDirectory() {
	inheritedEntry := d.Root.Entry(DirectoryKey)
	for _, gate := range d.Gates {
		isInLock := gate.LockedValue().Entry(DirectoryKey) != nil
		if isInLock || inheritedEntry == nil && gate.Value.Entry(DirectoryKey) == nil || !gate.Scored && !hasDerivations(gate.Value) {
			continue
		}
		if gate.Value.Entry(DirectoryKey) == nil {
			gate.Value = gate.Value.withEntries(append(slices.Clip(gate.Value.Entries), inheritedEntry))
		}
		if gate.Locked {
			gate.Lock.semanticDigest = hashFields(gate.Lock.semanticDigest, string(gate.Value.Get(DirectoryKey).JSON()))
		}
	}
}

func hasDerivations(n *Node) bool {
	return slices.ContainsFunc(n.Entries, func(e *Entry) bool { return e.Key == "derivations" || hasDerivations(e.Value) })
}

// WorkingDirectory returns the directory at which the gate's paths start, or "" for the repository root.
func (g *Gate) WorkingDirectory() string {
	if entry := g.LockedValue().Entry(DirectoryKey); entry != nil {
		return entry.Value.Scalar()
	}
	return g.Value.Get(DirectoryKey).Scalar()
}
