package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const columnGap = "  "

func (w *textWriter) writeTable(t Table, indent string) {
	columns := t.ListNonEmptyColumns()
	cells := make([][]string, len(t.Rows)+1)
	for _, c := range columns {
		cells[0] = append(cells[0], EscapeNonGraphic(t.Columns[c].Title))
		for r, row := range t.Rows {
			cells[r+1] = append(cells[r+1], row.Cell(c).String())
		}
	}
	widths := computeColumnWidths(cells, textWidth-len(indent)-len("x "))
	formatRow := func(cells []string) []string {
		return alignRow(cells, widths, func(i int) bool { return t.Columns[columns[i]].Numeric })
	}
	for _, line := range formatRow(cells[0]) {
		w.println(indent + "  " + w.applyANSI("2", line))
	}
	for r, row := range t.Rows {
		prefix := cmp.Or(w.formatStatus(row.Status), "  ")
		for _, line := range formatRow(cells[r+1]) {
			if row.Heading {
				line = w.applyANSI("1", line)
			}
			w.println(indent + prefix + line)
			prefix = "  "
		}
	}
}

// computeColumnWidths shrinks the columns, the one with the most slack first, until the table fits in maxWidth. Words are
// never split, so that names and numbers can be copied.
func computeColumnWidths(cells [][]string, maxWidth int) []int {
	columnCount := len(cells[0])
	widths, minWidths := make([]int, columnCount), make([]int, columnCount)
	for _, row := range cells {
		for c, cell := range row {
			widths[c] = max(widths[c], min(measureWidth(cell), maxWidth))
			for token := range strings.SplitSeq(cell, " ") {
				minWidths[c] = max(minWidths[c], min(measureWidth(token), maxWidth))
			}
		}
	}
	excess := len(columnGap)*(columnCount-1) - maxWidth
	slack := make([]int, columnCount)
	for c := range columnCount {
		excess += widths[c]
		slack[c] = widths[c] - minWidths[c]
	}
	for ; excess > 0 && slices.Max(slack) > 0; excess-- {
		c := slices.Index(slack, slices.Max(slack))
		slack[c]--
		widths[c]--
	}
	return widths
}

// alignRow wraps and pads cells to widths, and returns the lines of the row.
func alignRow(cells []string, widths []int, isNumeric func(column int) bool) []string {
	wrapped, height := make([][]string, len(cells)), 1
	for c, cell := range cells {
		wrapped[c] = wrapText(cell, widths[c])
		height = max(height, len(wrapped[c]))
	}
	lines := make([]string, height)
	for i := range lines {
		parts := make([]string, len(cells))
		for c := range cells {
			if i < len(wrapped[c]) {
				parts[c] = wrapped[c][i]
			}
			if padding := strings.Repeat(" ", max(0, widths[c]-measureWidth(parts[c]))); isNumeric(c) {
				parts[c] = padding + parts[c]
			} else {
				parts[c] += padding
			}
		}
		lines[i] = strings.TrimRight(strings.Join(parts, columnGap), " ")
	}
	return lines
}

// wrapText breaks text at spaces into lines of at most maxWidth columns. A longer word is not split.
func wrapText(text string, maxWidth int) []string {
	var lines []string
	start, end, lineWidth := 0, 0, -1
	for token := range strings.SplitSeq(text, " ") {
		tokenWidth := measureWidth(token)
		if lineWidth > 0 && lineWidth+1+tokenWidth > maxWidth {
			lines = append(lines, text[start:end-1])
			start, lineWidth = end, -1
		}
		lineWidth += 1 + tokenWidth
		end += len(token) + 1
	}
	if start < len(text) {
		lines = append(lines, text[start:])
	}
	return lines
}

func measureWidth(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}
