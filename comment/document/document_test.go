package document_test

import (
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/comment/commenttest"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// autolinkPattern matches the text that GitHub links or replaces after rendering Markdown.
var autolinkPattern = regexp.MustCompile(`(?i)@\w|#\d|gh-\d|:[\w+-]+:|://|www\.|(^|[^>])\$`)

func FuzzEscape(f *testing.F) {
	for _, text := range commenttest.ListInjectionStrings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected := strings.TrimSpace(document.EscapeNonGraphic(text))
		if expected == "" {
			return
		}
		rendered := commenttest.RenderHTML(t, document.EscapeMarkdown(text))
		if tags := commenttest.ListTags(rendered); !slices.Equal(tags, []string{"<p>", "</p>"}) {
			t.Errorf("%q renders as %s, expected one plain paragraph", text, rendered)
		}
		if got := strings.TrimSpace(commenttest.ExtractText(rendered)); got != expected {
			t.Errorf("%q is displayed as %q", text, got)
		}
		if match := autolinkPattern.FindString(rendered); match != "" {
			t.Errorf("%q contains the unescaped reference %q", text, match)
		}
	})
}

func FuzzCells(f *testing.F) {
	for _, text := range commenttest.ListInjectionStrings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected := strings.TrimSpace(document.EscapeNonGraphic(text))
		if expected == "" {
			return
		}
		row := document.Row{Cells: document.NewCells(text, document.NewCodeSpan(text), document.NewBoldSpan(text), "end")}
		d := document.Document{Blocks: []document.Block{document.Table{Columns: document.NewColumns("a", "b", "c", "d"), Rows: []document.Row{row}}}}
		rendered := commenttest.RenderHTML(t, d.RenderMarkdown())
		var got []string
		for _, cell := range regexp.MustCompile(`<td[^>]*>(.*)</td>`).FindAllStringSubmatch(rendered, -1) {
			got = append(got, strings.TrimSpace(commenttest.ExtractText(cell[1])))
		}
		if !slices.Equal(got, []string{expected, expected, expected, "end"}) {
			t.Errorf("%q returned the cells %q", text, got)
		}
	})
}

func TestEscapeNonGraphic(t *testing.T) {
	for text, expected := range map[string]string{
		"a\nb\tc": `a\nb\tc`, "\x1b[0m": `\x1b[0m`, "\u202eabc": `\u202eabc`, "\xff": `\xff`, `é 日本 "q" \`: `é 日本 "q" \`,
	} {
		if got := document.EscapeNonGraphic(text); got != expected {
			t.Errorf("%q: got %s, expected %s", text, got, expected)
		}
	}
}

func TestParseMessageStylesOnlyBalancedBackticks(t *testing.T) {
	for text, expected := range map[string]string{
		"Add `a|b` (`@team`).": "<p>Add <code>a|b</code> (<code>@team</code>).</p>\n",
		"Add `a`b`.":           "<p>Add `a`b`.</p>\n",
		"Add `a`b`c`.":         "<p>Add `a`b`c`.</p>\n",
		"Add ``a``.":           "<p>Add ``a``.</p>\n",
	} {
		line := document.ParseMessage(text)
		got := commenttest.RenderHTML(t, document.Document{Facts: []document.Line{line}}.RenderMarkdown())
		if !strings.HasSuffix(got, expected) || line.String() != text {
			t.Errorf("%q renders as %s and %s, expected the suffix %s", text, got, line, expected)
		}
	}
}

func TestWithURLAcceptsOnlyHTTP(t *testing.T) {
	renderLink := func(url string) string {
		return commenttest.RenderHTML(t, document.Document{Title: document.BuildLine("wow!", document.NewCodeSpan("x").WithURL(url))}.RenderMarkdown())
	}
	if got := renderLink("https://git.example/a b)|c"); !strings.Contains(got, `<a href="https://git.example/a%20b%29%7Cc">`) {
		t.Error(got)
	}
	if got := renderLink("javascript:alert(1)"); strings.Contains(got, "<a") {
		t.Error(got)
	}
}

func TestFormatCommandRoundTripsThroughBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on PATH")
	}
	arguments := slices.DeleteFunc(commenttest.ListInjectionStrings(), func(token string) bool { return strings.Contains(token, "\x00") })
	arguments = append(arguments, "", "*", "~", "a=b")
	// Render the command, to verify that the renderer's escaping does not alter it.
	listing := document.Listing{Lines: []string{document.FormatCommand(append([]string{"printf", `%s\0`}, arguments...)...)}}
	out, err := exec.Command(bash, "-c", document.Document{Blocks: []document.Block{listing}}.RenderText(document.TextOptions{})).Output()
	if expected := strings.Join(arguments, "\x00") + "\x00"; err != nil || string(out) != expected {
		t.Errorf("got %q, %v\nexpected %q", out, err, expected)
	}
}

func TestTruncationRespectsLimitAndRank(t *testing.T) {
	newList := func(text string, rank document.Rank) document.List {
		return slices.Repeat(document.List{{Line: document.BuildLine(text), Rank: rank}}, 9)
	}
	d := document.Document{Title: document.BuildLine("Résumé"), Blocks: []document.Block{
		document.NewCollapsedSection("Appendix", document.Bulk, newList("bulky entry", document.Essential)), newList("detail of some length", document.Detail), newList("essential", document.Essential),
	}}
	fullText := d.RenderMarkdown()
	for size := 1; size <= len(fullText); size++ {
		text := d.RenderTruncatedMarkdown(size, document.BuildLine("See elsewhere."))
		bulk, detail, essential := strings.Count(text, "bulky"), strings.Count(text, "detail of"), strings.Count(text, "essential")
		switch {
		case len(text) > size || !utf8.ValidString(text):
			t.Fatalf("%d bytes for a limit of %d: %q", len(text), size, text)
		case bulk > 0 && detail < 9, detail > 0 && essential < 9:
			t.Fatalf("a lower rank was omitted before a higher rank:\n%s", text)
		case essential > 0 && (text == fullText) == strings.Contains(text, "See elsewhere."):
			t.Fatalf("the notice must appear exactly when the document is truncated:\n%s", text)
		}
	}
	if got := d.RenderTruncatedMarkdown(len(fullText), nil); got != fullText {
		t.Errorf("a document within maxBytes was truncated:\n%s", got)
	}
}

func TestTextAlignsWideCharacters(t *testing.T) {
	table := document.Table{Columns: document.NewColumns("Name", "Empty", "#N"), Rows: []document.Row{
		{Cells: document.NewCells("日本語", "", 1), Status: document.Fail}, {Cells: document.NewCells("abc", "", 100)},
	}}
	const expected = "T\n\n  Name      N\n✗ 日本語    1\n  abc     100\n"
	if got := (document.Document{Title: document.BuildLine("T"), Blocks: []document.Block{table}}).RenderText(document.TextOptions{}); got != expected {
		t.Errorf("got\n%sexpected\n%s", got, expected)
	}
}

func TestNumberFormatting(t *testing.T) {
	for expected, got := range map[string]string{
		"1 run": document.FormatCount(1, "run"), "1,234,567 runs": document.FormatCount(1234567, "run"), "-123": document.FormatInteger(-123),
		"over 99%": document.FormatPercent(0.9999), "100%": document.FormatPercent(1), "under 1%": document.FormatPercent(1e-9), "87%": document.FormatPercent(0.8685),
		"0.469": document.FormatDecimal(math.Nextafter(0.469, 1)), "10.00": document.FormatRounded(9.99996, 4), "é…": report.Truncate("ééééé", 6),
	} {
		if got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}
