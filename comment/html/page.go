// Package html renders a document as one self-contained page, with no scripts or network requests.
package html

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the style sheet
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/comment/document"
)

//go:embed page.css
var styleSheet string

const headTemplate = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
</head>
<body>
`

// maxNarrowColumns is the maximum column count on a narrow screen. A table with more columns displays each row as a
// card.
const maxNarrowColumns = 3

// RenderPage renders d as an HTML page.
func RenderPage(d document.Document) []byte {
	var w pageWriter
	digest := sha256.Sum256([]byte(styleSheet))
	w.printf(headTemplate, base64.StdEncoding.EncodeToString(digest[:]), document.EscapeHTML(d.Title.String()), styleSheet)
	w.printf(`<header class="%s"><h1>%s%s</h1>`, d.Status, renderStatus(d.Status), renderInline(d.Title))
	w.printf("<p>")
	for _, fact := range d.Facts {
		w.printf("<span>%s</span> ", renderInline(fact))
	}
	w.printf("</p></header>\n<main>\n")
	w.writeBlocks(d.Blocks)
	w.printf("</main>\n</body>\n</html>\n")
	return w.out.Bytes()
}

type pageWriter struct {
	out   bytes.Buffer
	depth int
}

func (w *pageWriter) printf(format string, values ...any) { fmt.Fprintf(&w.out, format, values...) }

func (w *pageWriter) writeBlocks(blocks []document.Block) {
	for _, block := range blocks {
		switch b := block.(type) {
		case document.Paragraph:
			w.printf("<p>%s</p>\n", renderInline(b.Line))
		case document.Listing:
			w.writeListing(b)
		case document.List:
			w.writeList(b)
		case document.Table:
			w.writeTable(b)
		case document.Section:
			w.writeSection(b)
		case document.Figures:
			w.writeFigures(b)
		}
	}
}

func (w *pageWriter) writeListing(l document.Listing) {
	w.printf("<pre>")
	for _, line := range l.Lines {
		w.printf("<span class=\"%s\">%s</span>\n", cmp.Or(l.ClassifyLine(line).String(), "text"), document.EscapeHTML(line))
	}
	w.printf("</pre>\n")
}

func (w *pageWriter) writeList(list document.List) {
	w.printf("<ul>\n")
	for _, item := range list {
		w.printf("<li>%s%s", cmp.Or(renderStatus(item.Status), `<span class="symbol muted">–</span>`), renderInline(item.Line))
		w.writeBlocks(item.Body)
		w.printf("</li>\n")
	}
	w.printf("</ul>\n")
}

func (w *pageWriter) writeSection(s document.Section) {
	element, title := "section", fmt.Sprint("h", min(2+w.depth, 6))
	if s.Collapsed {
		element, title = "details", "summary"
	}
	w.printf("<%s><%s>%s%s</%[2]s>\n", element, title, renderStatus(s.Status), renderInline(s.Title))
	w.depth++
	w.writeBlocks(s.Blocks)
	w.depth--
	w.printf("</%s>\n", element)
}

func (w *pageWriter) writeTable(t document.Table) {
	columns := t.ListNonEmptyColumns()
	layout := "table"
	if len(columns) > maxNarrowColumns {
		layout = "table cards"
	}
	w.printf(`<div class="%s" tabindex="0"><table><thead><tr>`, layout)
	for _, c := range columns {
		w.printf(`<th class="%s">%s</th>`, selectCellClass(t.Columns[c], nil), document.EscapeHTML(t.Columns[c].Title))
	}
	w.printf("</tr></thead><tbody>\n")
	for _, row := range t.Rows {
		if row.Heading {
			w.printf(`<tr class="heading">`)
		} else {
			w.printf("<tr>")
		}
		prefix := renderStatus(row.Status)
		for _, c := range columns {
			column, cell := t.Columns[c], row.Cell(c)
			w.printf(`<td class="%s" data-title="%s">%s%s</td>`, selectCellClass(column, cell), document.EscapeHTML(column.Title), prefix, renderInline(cell))
			prefix = ""
		}
		w.printf("</tr>\n")
	}
	w.printf("</tbody></table></div>\n")
}

// selectCellClass returns the CSS class of cell. The class "short" disables wrapping, for example of a bound or of seed
// symbols.
func selectCellClass(column document.Column, cell document.Line) string {
	const maxShortRunes = 24
	switch {
	case column.Numeric:
		return "short number"
	case utf8.RuneCountInString(cell.String()) <= maxShortRunes:
		return "short"
	}
	return "long"
}

func (w *pageWriter) writeFigures(figures document.Figures) {
	w.printf("<div class=\"figures\">\n")
	for _, f := range figures {
		w.printf("<figure><figcaption>%s%s<small>%s</small></figcaption>%s</figure>\n", renderStatus(f.Status), renderInline(f.Title), renderInline(f.Caption), f.SVG)
	}
	w.printf("</div>\n")
}

func renderStatus(status document.Status) string {
	if status == document.NoStatus {
		return ""
	}
	return fmt.Sprintf(`<span class="symbol %s" role="img" aria-label="%[1]s">%s</span>`, status, status.Symbol())
}

func renderInline(line document.Line) string {
	var out strings.Builder
	for _, span := range line {
		text := document.EscapeHTML(span.Text)
		switch span.Style {
		case document.Monospace, document.Quoted:
			text = "<code>" + text + "</code>"
		case document.Bold:
			text = "<b>" + text + "</b>"
		}
		if span.URL != "" {
			text = `<a href="` + document.EscapeHTML(span.URL) + `">` + text + "</a>"
		}
		out.WriteString(text)
	}
	return out.String()
}
