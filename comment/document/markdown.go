package document

import (
	"bytes"
	"slices"
	"strings"
)

// RenderMarkdown renders d as GitHub Flavored Markdown, without truncation.
func (d Document) RenderMarkdown() string {
	w := markdownWriter{truncation: noTruncation}
	w.writeDocument(d)
	return w.out.String()
}

type markdownWriter struct {
	out        bytes.Buffer
	truncation truncation
	// maxBytes, if not 0, is the size above which the output is discarded, so writing may stop.
	maxBytes int
	indent   string
	depth    int
	// omittedTitles contains the titles of the first maxOmittedTitles omitted sections.
	omittedTitles []Line
}

func (w *markdownWriter) isOverLimit() bool { return w.maxBytes > 0 && w.out.Len() > w.maxBytes }

func (w *markdownWriter) println(parts ...string) {
	if len(parts) > 0 {
		w.out.WriteString(w.indent)
	}
	for _, part := range parts {
		w.out.WriteString(part)
	}
	w.out.WriteByte('\n')
}

func (w *markdownWriter) renderInline(status Status, line Line) string {
	var text strings.Builder
	if status != NoStatus {
		text.WriteString(statusStyles[status].emoji + " ")
	}
	for _, span := range line {
		span.Text = w.truncation.limitSpan(span.Text)
		text.WriteString(renderMarkdownSpan(span, text.Len() == 0))
	}
	return text.String()
}

func (w *markdownWriter) writeDocument(d Document) {
	w.println("### ", w.renderInline(d.Status, d.Title))
	if len(d.Facts) > 0 {
		w.println(w.renderInline(NoStatus, JoinLines(" · ", d.Facts...)))
	}
	w.writeBlocks(d.Blocks, Essential)
}

func (w *markdownWriter) writeBlocks(blocks []Block, parentRank Rank) {
	filter := w.truncation.newFilter(parentRank)
	for _, block := range blocks {
		if _, isFigures := block.(Figures); isFigures || w.isOverLimit() {
			continue
		}
		if rank, included := filter(block); included {
			w.println()
			w.writeBlock(block, rank)
		} else if section, ok := block.(Section); ok && len(w.omittedTitles) < maxOmittedTitles {
			w.omittedTitles = append(w.omittedTitles, section.Title)
		}
	}
}

func (w *markdownWriter) writeBlock(block Block, rank Rank) {
	switch b := block.(type) {
	case Paragraph:
		w.println(w.renderInline(NoStatus, b.Line))
	case Listing:
		w.writeListing(b)
	case List:
		w.writeList(b, rank)
	case Table:
		w.writeTable(b, rank)
	case Section:
		w.writeSection(b, rank)
	}
}

func (w *markdownWriter) writeSection(s Section, rank Rank) {
	if s.Collapsed {
		w.println("<details><summary>", EscapeHTML(w.truncation.limitSpan(s.Title.String())), "</summary>")
	} else {
		w.println(strings.Repeat("#", min(4+w.depth, 6)), " ", w.renderInline(s.Status, s.Title))
	}
	w.depth++
	w.writeBlocks(s.Blocks, rank)
	w.depth--
	if s.Collapsed {
		w.println()
		w.println("</details>")
	}
}

func (w *markdownWriter) writeListing(l Listing) {
	lines := w.truncation.limitLines(l.Lines)
	if slices.ContainsFunc(lines, func(line string) bool { return !isSafeUnescaped(line) || strings.Contains(line, "```") }) {
		w.println("<pre>")
		for _, line := range lines {
			w.println(EscapeHTML(line))
		}
		w.println("</pre>")
		return
	}
	w.println("```", l.Language)
	for _, line := range lines {
		w.println(EscapeNonGraphic(line))
	}
	w.println("```")
}

func (w *markdownWriter) writeList(list List, parentRank Rank) {
	filter, itemCount := w.truncation.newFilter(parentRank), 0
	for _, item := range list {
		if w.isOverLimit() {
			return
		}
		if rank, included := filter(item); included {
			itemCount++
			if item.Status == Info {
				item.Status = NoStatus // redundant with the list bullet
			}
			w.println("- ", w.renderInline(item.Status, item.Line))
			w.indent += "  "
			w.writeBlocks(item.Body, rank)
			w.indent = w.indent[2:]
		}
	}
	if itemCount < len(list) {
		w.println("- ", formatOmittedCount(len(list)-itemCount))
	}
}

func (w *markdownWriter) writeTable(t Table, parentRank Rank) {
	columns := t.ListNonEmptyColumns()
	w.writeRow(columns, func(c int) string { return EscapeMarkdown(t.Columns[c].Title) })
	w.writeRow(columns, func(c int) string {
		if t.Columns[c].Numeric {
			return "--:"
		}
		return ":--"
	})
	filter, rowCount := w.truncation.newFilter(parentRank), 0
	for _, row := range t.Rows {
		if w.isOverLimit() {
			return
		}
		if _, included := filter(row); included {
			rowCount++
			w.writeRow(columns, func(c int) string {
				if c != columns[0] {
					return w.renderInline(NoStatus, row.Cell(c))
				}
				return w.renderInline(row.Status, row.Cell(c))
			})
		}
	}
	if rowCount < len(t.Rows) {
		w.println("| ", formatOmittedCount(len(t.Rows)-rowCount), " |")
	}
}

func (w *markdownWriter) writeRow(columns []int, renderCell func(column int) string) {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = renderCell(column)
	}
	w.println("| ", strings.Join(cells, " | "), " |")
}
