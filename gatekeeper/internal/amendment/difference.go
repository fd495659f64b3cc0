package amendment

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Limits on the diff in one finding.
const (
	maxHunks        = 4
	maxExcerptLines = 6
	maxExcerptBytes = 200
)

// difference is the line of a finding, with excerpts of the old and new text.
type difference struct {
	line          int
	before, after string
}

// compareLocks returns the diff of a lock, without its proposal and history unless only they differ.
func compareLocks(before, after *contract.Lock) difference {
	diff := compareLines(before.Indent+before.BlankMetadata(), after.Indent+after.BlankMetadata(), after.Line, true)
	if diff.before == diff.after {
		return compareBlocks(&before.Block, &after.Block)
	}
	return diff
}

func compareBlocks(before, after *contract.Block) difference {
	return compareLines(before.Indent+before.Text, after.Indent+after.Text, after.Line, false)
}

// compareLines returns the first maxHunks hunks of the diff. line is the number of the first line of after.
func compareLines(before, after string, line int, skipBlank bool) difference {
	oldLines, _ := splitLines(before, skipBlank)
	newLines, lineIndexes := splitLines(after, skipBlank)
	if len(lineIndexes) > 0 {
		line += lineIndexes[min(countCommonPrefix(oldLines, newLines), len(lineIndexes)-1)]
	}
	var removed, added []string
	for range maxHunks {
		commonCount := countCommonPrefix(oldLines, newLines)
		oldHunk, newHunk := cutAtCommonLine(oldLines[commonCount:], newLines[commonCount:])
		offset := 0
		if len(oldHunk) > 0 && len(newHunk) > 0 {
			offset = countCommonPrefix([]byte(oldHunk[0]), []byte(newHunk[0]))
		}
		if len(oldHunk) > 0 {
			removed = append(removed, formatExcerpt(oldHunk, offset))
		}
		if len(newHunk) > 0 {
			added = append(added, formatExcerpt(newHunk, offset))
		}
		oldLines, newLines = oldLines[commonCount+len(oldHunk):], newLines[commonCount+len(newHunk):]
	}
	if !slices.Equal(oldLines, newLines) {
		added = append(added, "… and more changes")
	}
	return difference{line, strings.Join(removed, "\n"), strings.Join(added, "\n")}
}

func countCommonPrefix[T comparable](a, b []T) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func splitLines(text string, skipBlank bool) (lines []string, lineIndexes []int) {
	for index, line := range strings.Split(text, "\n") {
		if !skipBlank || strings.TrimSpace(line) != "" {
			lines, lineIndexes = append(lines, line), append(lineIndexes, index)
		}
	}
	return lines, lineIndexes
}

// cutAtCommonLine returns the prefixes of oldLines and newLines before their nearest common line.
func cutAtCommonLine(oldLines, newLines []string) (_, _ []string) {
	firstIndex := map[string]int{}
	for j, line := range slices.Backward(newLines) {
		firstIndex[line] = j
	}
	oldEnd, newEnd := len(oldLines), len(newLines)
	for i, line := range oldLines {
		if j, isCommon := firstIndex[line]; isCommon && i+j < oldEnd+newEnd {
			oldEnd, newEnd = i, j
		}
	}
	return oldLines[:oldEnd], newLines[:newEnd]
}

// formatExcerpt joins the first maxExcerptLines lines. offset is the first differing byte of lines[0].
func formatExcerpt(lines []string, offset int) string {
	var excerptLines []string
	for _, line := range lines[:min(len(lines), maxExcerptLines)] {
		excerptLines, offset = append(excerptLines, truncateAround(strings.TrimSuffix(line, "\r"), offset)), 0
	}
	if len(lines) > maxExcerptLines {
		excerptLines = append(excerptLines, fmt.Sprintf("… and %d more lines", len(lines)-maxExcerptLines))
	}
	return strings.Join(excerptLines, "\n")
}

// truncateAround returns a window of maxExcerptBytes of text around offset, with an ellipsis at each truncated end.
func truncateAround(text string, offset int) string {
	const ellipsis = "…"
	start := max(0, min(offset-maxExcerptBytes/2, len(text)-maxExcerptBytes))
	window := text[start:]
	if len(window) > maxExcerptBytes {
		// The ellipsis is in addition to maxExcerptBytes.
		window = report.Truncate(window+ellipsis, maxExcerptBytes+len(ellipsis))
	}
	if start > 0 {
		return ellipsis + strings.ToValidUTF8(window, "")
	}
	return window
}

// leaf is a minimal subtree that differs between two values. Either before or after may be nil.
type leaf struct {
	keys          []string
	before, after *contract.Node
}

// diffLeaves yields the differences between before and after, with keys as the path prefix. A list is one leaf,
// unless its length is unchanged and its first item is a mapping.
func diffLeaves(before, after *contract.Node, keys ...string) iter.Seq[leaf] {
	return func(yield func(leaf) bool) { walkLeaves(before, after, slices.Clip(keys), yield) }
}

func walkLeaves(before, after *contract.Node, keys []string, yield func(leaf) bool) bool {
	mappings := before.Is(contract.Mapping) && after.Is(contract.Mapping)
	mappingLists := before.Is(contract.List) && after.Is(contract.List) && len(before.Entries) == len(after.Entries) && before.Get("0").Is(contract.Mapping)
	if !mappings && !mappingLists {
		return before.Equal(after) || yield(leaf{slices.Clone(keys), before, after})
	}
	for _, key := range listAllKeys(before, after) {
		if !walkLeaves(before.Get(key), after.Get(key), append(keys, key), yield) {
			return false
		}
	}
	return true
}

// listAllKeys returns the union of the keys of before and after, in file order.
func listAllKeys(before, after *contract.Node) []string {
	var keys []string
	for _, entry := range before.All() {
		keys = append(keys, entry.Key)
	}
	for _, entry := range after.All() {
		if before.Entry(entry.Key) == nil {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

func (l leaf) formatPath() string { return truncateAround(strings.Join(l.keys, "."), 0) }

// locateInGate returns the leaf's difference, with its line in gate.
func (l leaf) locateInGate(gate *contract.Gate) difference {
	return difference{gate.FindLine(contract.FormatPointer(l.keys...)), formatEntry(l.formatPath(), l.before), formatEntry(l.formatPath(), l.after)}
}

// compareValues returns the leaves at which gate.Value differs from expected.
func compareValues(expected *contract.Node, gate *contract.Gate) difference {
	diff := difference{line: gate.Line}
	var before, after []string
	for leaf := range diffLeaves(expected, gate.Value) {
		leafDiff := leaf.locateInGate(gate)
		if before == nil {
			diff.line = leafDiff.line
		}
		if before, after = append(before, leafDiff.before), append(after, leafDiff.after); len(before) == maxExcerptLines {
			break
		}
	}
	diff.before, diff.after = strings.Join(before, "\n"), strings.Join(after, "\n")
	return diff
}

func formatEntry(key string, value *contract.Node) string {
	if value == nil {
		return key + " is absent"
	}
	return key + ": " + truncateAround(string(value.JSON()), 0)
}

// formatValue returns value as one truncated line, or "" if value is nil.
func formatValue(value *contract.Node) string {
	switch {
	case value == nil:
		return ""
	case value.Is(contract.String) && strings.TrimSpace(value.Text) != "":
		return truncateAround(strings.Join(strings.Fields(value.Text), " "), 0)
	}
	return truncateAround(string(value.JSON()), 0)
}
