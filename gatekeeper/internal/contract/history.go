package contract

import (
	"slices"
	"strings"
)

// History is a gate's `amendment_history` or `history`, as a child or sibling of its lock.
type History struct {
	Block
	// Pointer is relative to the file.
	Pointer string
	Entries []*Block

	// entriesText is Text up to the end of the last entry.
	entriesText string
}

func (d *Document) newHistory(parent string, entry *Entry) *History {
	h := &History{Block: *d.newBlock(entry), Pointer: parent + formatEntryPointer([]*Entry{entry})}
	for _, item := range entry.Value.rawEntries {
		h.Entries = append(h.Entries, d.newBlock(item))
	}
	if items := entry.Value.rawEntries; len(items) > 0 && !entry.aliased {
		h.entriesText = h.Text[:min(items[len(items)-1].end-entry.start, len(h.Text))]
	}
	return h
}

// Extends reports whether h equals earlier, or is earlier with entries appended.
func (h *History) Extends(baseHistory *History) bool {
	existingCount := len(baseHistory.Entries)
	if len(h.Entries) <= existingCount {
		return h.Equal(&baseHistory.Block)
	}
	if baseHistory.Value.Scalar() != "" || h.Value.tag != baseHistory.Value.tag || !strings.HasPrefix(h.Text, baseHistory.entriesText) ||
		!slices.EqualFunc(h.Entries[:existingCount], baseHistory.Entries, (*Block).Equal) {
		return false
	}
	// A comment after the last existing entry may precede or follow the appended entries.
	rest := h.Text[len(baseHistory.entriesText):]
	for _, token := range listGapTokens(baseHistory.Text[len(baseHistory.entriesText):]) {
		if strings.HasPrefix(token, "#") {
			var ok bool
			if _, rest, ok = strings.Cut(rest, token); !ok {
				return false
			}
		}
	}
	return true
}
