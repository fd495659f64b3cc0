package contract

import "slices"

// maxUnindexedKeys is the size of the largest mapping that is searched linearly.
const maxUnindexedKeys = 8

// isMerge reports whether the entry is a `<<` merge key.
func (e *Entry) isMerge() bool {
	key := e.key
	return key != nil && (key.tag == "!!merge" || key.literal == "<<" && (key.tag == "!" || key.unquoted && key.tag == ""))
}

// resolveKeys sets mapping.Entries as PyYAML does: merged keys come first, and later keys override earlier ones.
// Overridden entries are stored in Entry.shadowed.
func (b *builder) resolveKeys(mapping *Node) {
	if len(mapping.rawEntries) > maxUnindexedKeys || slices.ContainsFunc(mapping.rawEntries, (*Entry).isMerge) {
		mapping.index = make(map[string]*Entry, len(mapping.rawEntries))
	}
	keys := keySet{mapping: mapping}
	mapping.Entries = make([]*Entry, 0, len(mapping.rawEntries))
	mergeKeyCount := 0
	for _, entry := range mapping.rawEntries {
		if entry.isMerge() {
			if mergeKeyCount++; mergeKeyCount > 1 {
				b.addDiagnostic(entry.Line, "merges "+b.hashCurrentPath(), "A mapping has `<<` twice, and parsers differ on which takes precedence. Write `<<: [*first, *second]`.")
			}
			b.mergeKeys(&keys, entry)
		}
	}
	for _, entry := range mapping.rawEntries {
		if entry.isMerge() {
			continue
		}
		if previousEntry := keys.put(entry); previousEntry != nil && !previousEntry.merged && len(b.Diagnostics) <= maxDiagnostics {
			b.addDiagnostic(entry.Line, "duplicate "+hashFields(b.hashCurrentPath(), entry.Key), "The key `%s` duplicates `%s` on line %d, and parsers differ on which takes precedence. Remove or rename one.", entry.Key, previousEntry.Key, previousEntry.Line)
		}
	}
	mapping.Entries = slices.DeleteFunc(mapping.Entries, func(e *Entry) bool { return keys.overridden[e] })
}

func (b *builder) mergeKeys(keys *keySet, entry *Entry) {
	sources := []*Entry{entry}
	if entry.Value.Kind == List {
		sources = entry.Value.Entries
	}
	// In a list of merged mappings, the first takes precedence.
	for _, mergeSource := range slices.Backward(sources) {
		if mergeSource.Value.Kind != Mapping {
			b.addDiagnostic(entry.Line, "merge "+b.hashCurrentPath(), "`<<` takes a mapping or a list of mappings. Quote it to use it as an ordinary key.")
			return
		}
		for _, inheritedEntry := range mergeSource.Value.Entries {
			mergedEntry := *inheritedEntry
			mergedEntry.shadowed, mergedEntry.merged = slices.Clip(mergedEntry.shadowed), true
			keys.put(&mergedEntry)
		}
	}
}

// keySet collects a mapping's entries.
type keySet struct {
	mapping    *Node
	overridden map[*Entry]bool
}

// put adds entry and returns the entry that it overrides, or nil.
func (k *keySet) put(entry *Entry) (previousEntry *Entry) {
	for _, equal := range k.mapping.findEqualKeys(entry) {
		if k.overridden[equal] {
			continue
		}
		if k.overridden == nil {
			k.overridden = map[*Entry]bool{}
		}
		previousEntry, k.overridden[equal] = equal, true
		entry.shadowed = append(append(equal.shadowed, entry.shadowed...), equal)
	}
	k.mapping.Entries = append(k.mapping.Entries, entry)
	if index := k.mapping.index; index != nil {
		index[entry.Key] = entry
		if entry.key.canonical != "" {
			index[canonicalKeyPrefix+entry.key.canonical] = entry
		}
	}
	return previousEntry
}

// canonicalKeyPrefix prefixes the index keys of canonical values. It is invalid UTF-8, so it cannot collide with a
// key name.
const canonicalKeyPrefix = "\xff"

// findEqualKeys returns the entries whose key equals that of entry for at least one parser.
func (n *Node) findEqualKeys(entry *Entry) []*Entry {
	canonical := ""
	if entry.key != nil {
		canonical = entry.key.canonical
	}
	var equal []*Entry
	if n.index == nil && n.Kind == Mapping {
		for _, other := range n.Entries {
			if other.Key == entry.Key || canonical != "" && other.key.canonical == canonical {
				equal = append(equal, other)
			}
		}
		return equal
	}
	for _, other := range []*Entry{n.Entry(entry.Key), n.index[canonicalKeyPrefix+canonical]} {
		if other != nil && !slices.Contains(equal, other) {
			equal = append(equal, other)
		}
	}
	return equal
}
