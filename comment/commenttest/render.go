// Package commenttest provides sample reports and a Markdown renderer for tests.
package commenttest

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	renderer "github.com/yuin/goldmark/v2/renderer/html"
)

// RenderHTML converts GitHub Flavored Markdown to HTML without filtering raw HTML.
func RenderHTML(t testing.TB, markdown string) string {
	t.Helper()
	source := []byte(markdown)
	tree := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source)
	var out bytes.Buffer
	err := renderer.New(renderer.WithUnsafe(), renderer.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&out, source, tree)
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var tagPattern = regexp.MustCompile(`<[^>]*>`)

// ListTags lists the HTML tags in rendered, except the spans that escape dollar signs.
func ListTags(rendered string) []string {
	return tagPattern.FindAllString(strings.ReplaceAll(rendered, "<span>$</span>", "$"), -1)
}

// ExtractText returns the visible text of the HTML in rendered.
func ExtractText(rendered string) string {
	return strings.ReplaceAll(html.UnescapeString(tagPattern.ReplaceAllString(rendered, "")), "\u200b", "")
}

// ListInjectionStrings returns strings that have a special meaning in Markdown, GitHub comments, HTML, terminals, runner logs
// or shells.
func ListInjectionStrings() []string {
	return []string{
		"a|b", `a\|b`, `trailing\`, "`tick`", "``` fence", "~~~", "**bold**", "_slanted_", "__init__", "~~gone~~",
		"@team", "@org/team", "#123", "org/repo#1", "GH-7", ":tada:", ":+1:", "$x^2$", "$$y$$", "$`z`$",
		"-->", "<!-- gatekeeper -->", "<b>x</b>", "</details>", "</pre>", "<script>alert(1)</script>", `"><img src=x>`, "&amp;", "&#64;team",
		"[link](https://example.com)", "![image](x.png)", "[^1]", "[x]: y", "https://example.com/a", "www.example.com", "name@example.com", "wow!",
		"# heading", "- item", "+ item", "1. item", "2)", "> quote", "---", "===", "    indented", "[ ] task", "[!NOTE]",
		"two\nlines", "carriage\rreturn", "tab\tbed", "\u202egnp.exe", "line\u2028break", "\x1b[31mred", "\u009b31m", "nul\x00", "bad\xffbyte",
		"##[error]boom", "::error::boom", " ::stop-commands::x", "x\n::set-output name=verdict::pass",
		"it's; $(echo run)", "日本語",
	}
}
