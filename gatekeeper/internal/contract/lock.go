package contract

import (
	"slices"
	"strings"
)

// Lock is a frozen mapping.
type Lock struct {
	Block
	Pointer string

	// segments is Text without the gate's proposal and history; metadata is the omitted text.
	segments      []segment
	metadata      []string
	pathDigest    string
	retiredDigest string // the semantic digest of the lock's sibling key `retired`
	// alternatives is the digest of the values that other parsers could decode at Pointer.
	alternatives         string
	hasLockedAlternative bool
}

// segment is a direct child entry of a lock, with the text between it and the previous entry.
type segment struct {
	gap []string // split wherever a proposal or history was removed
	// text is the entry's source. It is empty in the last segment.
	text string
}

// Change classifies the difference between two versions of a lock.
type Change int

// The kinds of Change, in order of precedence.
const (
	Unchanged Change = iota
	// Edited means that its bytes differ.
	Edited
	// Redefined means that a value differs through an alias, a merge key or a final line break.
	Redefined
	// RetiredChanged means that the sibling key `retired` differs.
	RetiredChanged
	// ContextChanged means that at least one parser decodes a different value at the lock's key path.
	ContextChanged
)

// CompareTo returns how the lock differs from earlier, ignoring its gate's proposal and history.
func (l *Lock) CompareTo(baseLock *Lock) Change {
	switch {
	case l.Text != baseLock.Text && (slices.Equal(l.metadata, baseLock.metadata) || !slices.EqualFunc(l.segments, baseLock.segments, isSameSegment)):
		return Edited
	case l.semanticDigest != baseLock.semanticDigest:
		return Redefined
	case l.retiredDigest != baseLock.retiredDigest:
		return RetiredChanged
	case l.HasContextChanged(baseLock):
		return ContextChanged
	}
	return Unchanged
}

// HasContextChanged reports whether text outside the lock makes any parser decode it differently than earlier.
// Removing a duplicate key that contained no lock is a repair, not a change.
func (l *Lock) HasContextChanged(baseLock *Lock) bool {
	repaired := l.alternatives == "" && !baseLock.hasLockedAlternative
	return l.pathDigest != baseLock.pathDigest || l.alternatives != baseLock.alternatives && !repaired
}

// BlankMetadata returns Text with the gate's proposal and history replaced by empty lines.
func (l *Lock) BlankMetadata() string {
	var text strings.Builder
	metadata := l.metadata
	for _, current := range l.segments {
		for i, gap := range current.gap {
			if i > 0 {
				text.WriteString(strings.Repeat("\n", strings.Count(metadata[0], "\n")))
				metadata = metadata[1:]
			}
			text.WriteString(gap)
		}
		text.WriteString(current.text)
	}
	return text.String()
}

// isSameSegment compares a and b. Next to a proposal or history it ignores commas and blank lines, but not
// comments.
func isSameSegment(a, b segment) bool {
	if len(a.gap) == 1 && len(b.gap) == 1 {
		return a.gap[0] == b.gap[0] && a.text == b.text
	}
	return a.text == b.text && slices.Equal(listGapTokens(a.gap...), listGapTokens(b.gap...))
}

// listGapTokens returns the comments and other tokens in gaps, except commas and white space.
func listGapTokens(gaps ...string) []string {
	var tokens []string
	for _, gap := range gaps {
		for line := range strings.Lines(gap) {
			code, comment, commented := strings.Cut(strings.TrimRight(line, "\r\n"), "#")
			tokens = append(tokens, strings.FieldsFunc(code, func(r rune) bool { return r == ' ' || r == '\t' || r == ',' })...)
			if commented {
				tokens = append(tokens, "#"+comment)
			}
		}
	}
	return tokens
}

// newLock returns the lock at the end of entryPath. metadata lists its gate's proposal and histories.
func (d *Document) newLock(entryPath []*Entry, metadata []*Entry) *Lock {
	entry := entryPath[len(entryPath)-1]
	lock := &Lock{Block: *d.newBlock(entry, metadata...), Pointer: formatEntryPointer(entryPath[1:]), pathDigest: d.hashEntryPath(entryPath)}
	offset := entry.start
	var gap []string
	for _, child := range listSourceEntries(entry) {
		start, stop := min(max(child.start, offset), entry.end), min(max(child.end, offset), entry.end)
		gap = append(gap, string(d.source[offset:start]))
		if text := string(d.source[start:stop]); slices.Contains(metadata, child) {
			lock.metadata = append(lock.metadata, text)
		} else {
			lock.segments, gap = append(lock.segments, segment{gap, text}), nil
		}
		offset = stop
	}
	lock.segments = append(lock.segments, segment{gap: append(gap, string(d.source[offset:entry.end]))})
	return lock
}

// listSourceEntries returns the entries in the source of lock, with a locked `thresholds` flattened.
func listSourceEntries(lock *Entry) (entries []*Entry) {
	if lock.aliased {
		return nil // the entries are at the anchor
	}
	for _, entry := range lock.Value.rawEntries {
		if entry.isInlineThresholdsLock() {
			entries = append(entries, listSourceEntries(entry)...)
		} else {
			entries = append(entries, entry)
		}
	}
	return entries
}
