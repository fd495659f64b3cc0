package document

import (
	"cmp"
	"strings"
)

const (
	textWidth = 100
	// screenLineCount is the line count above which the title has scrolled off the screen and is repeated at the end.
	screenLineCount    = 40
	maxCollapsedTitles = 10
)

// TextOptions configures terminal output.
type TextOptions struct {
	Color bool
	// ExpandSections renders the contents of collapsed sections; otherwise only their titles are listed.
	ExpandSections bool
}

// RenderText renders d for a 100-column terminal or a runner log.
func (d Document) RenderText(options TextOptions) string {
	w := textWriter{TextOptions: options}
	// The title is never wrapped, so the first line contains the complete result.
	title := w.formatStatus(d.Status) + w.applyANSI("1", d.Title.String())
	w.println(title)
	w.writePhrases("  ", d.Facts)
	w.writeBlocks(d.Blocks, "")
	if len(w.collapsedTitles) > 0 {
		w.println("")
		w.println(w.applyANSI("2", "With --all:"))
		w.writePhrases("  ", w.collapsedTitles)
	}
	if w.lineCount > screenLineCount {
		w.println("")
		w.println(title)
	}
	return w.out.String()
}

type textWriter struct {
	TextOptions
	out             strings.Builder
	lineCount       int
	collapsedTitles []Line
}

func (w *textWriter) println(line string) {
	w.out.WriteString(escapeRunnerCommands(strings.TrimRight(line, " ")))
	w.out.WriteByte('\n')
	w.lineCount++
}

func (w *textWriter) applyANSI(ansi, text string) string {
	if !w.Color || ansi == "" || text == "" {
		return text
	}
	return "\x1b[" + ansi + "m" + text + "\x1b[0m"
}

func (w *textWriter) formatStatus(status Status) string {
	if status == NoStatus {
		return ""
	}
	return w.applyANSI(statusStyles[status].ansi, status.Symbol()) + " "
}

// writeWrappedLine writes line after firstPrefix, and each continuation line after indent, which has the same width.
func (w *textWriter) writeWrappedLine(firstPrefix, indent string, line Line) {
	for _, part := range wrapText(line.String(), textWidth-len(indent)) {
		w.println(firstPrefix + part)
		firstPrefix = indent
	}
}

// writePhrases writes phrases joined by " · ", with line breaks only between phrases.
func (w *textWriter) writePhrases(indent string, phrases []Line) {
	var line Line
	for _, phrase := range phrases {
		if measureWidth(indent+JoinLines(" · ", line, phrase).String()) > textWidth {
			w.writeWrappedLine(indent, indent, line)
			line = nil
		}
		line = JoinLines(" · ", line, phrase)
	}
	w.writeWrappedLine(indent, indent, line)
}

func (w *textWriter) writeBlocks(blocks []Block, indent string) {
	for _, block := range blocks {
		if _, isFigures := block.(Figures); isFigures {
			continue
		}
		if section, ok := block.(Section); ok && section.Collapsed && !w.ExpandSections {
			if len(w.collapsedTitles) < maxCollapsedTitles {
				w.collapsedTitles = append(w.collapsedTitles, section.Title)
			}
			continue
		}
		if indent == "" {
			w.println("")
		}
		w.writeBlock(block, indent)
	}
}

func (w *textWriter) writeBlock(block Block, indent string) {
	switch b := block.(type) {
	case Paragraph:
		w.writeWrappedLine(indent, indent, b.Line)
	case Listing:
		margin := indent + "  "
		if b.NoIndent {
			margin = ""
		}
		for _, line := range b.Lines {
			w.println(margin + w.applyANSI(statusStyles[b.ClassifyLine(line)].ansi, EscapeNonGraphic(line)))
		}
	case List:
		for _, item := range b {
			w.writeWrappedLine(indent+cmp.Or(w.formatStatus(item.Status), "- "), indent+"  ", item.Line)
			w.writeBlocks(item.Body, indent+"  ")
		}
	case Table:
		w.writeTable(b, indent)
	case Section:
		w.println(indent + w.formatStatus(b.Status) + w.applyANSI("1", b.Title.String()))
		w.writeBlocks(b.Blocks, indent)
	}
}

// ClassifyLine returns Fail for a removed line of a diff, Pass for an added line, and otherwise NoStatus.
func (l Listing) ClassifyLine(line string) Status {
	switch {
	case l.Language == "diff" && strings.HasPrefix(line, "-"):
		return Fail
	case l.Language == "diff" && strings.HasPrefix(line, "+"):
		return Pass
	}
	return NoStatus
}
