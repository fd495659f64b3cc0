package document

import (
	"fmt"
	"html"
	"strings"
	"unicode"
)

// zeroWidthSpace is the HTML entity for U+200B. GitHub detects mentions, references and emoji after resolving Markdown
// escapes, so only an inserted character disables them.
const zeroWidthSpace = "&#8203;"

// EscapeMarkdown returns single-line Markdown that renders text literally, with no formatting, link, mention, issue
// reference, emoji or formula.
func EscapeMarkdown(text string) string {
	text = EscapeNonGraphic(text)
	return escapeInline(text, findBlockMarker(text))
}

// escapeInline escapes the inline Markdown syntax in text, and the byte at markerIndex, which is -1 if text does
// not start a line.
func escapeInline(text string, markerIndex int) string {
	var out strings.Builder
	for i := range len(text) {
		c, before, after := text[i], text[:i], text[i+1:]
		switch {
		case c == '<' || c == '>' || c == '&':
			out.WriteString(html.EscapeString(text[i : i+1]))
		case c == '$':
			out.WriteString("<span>$</span>") // GitHub's documented escape; it ignores \$
		case c == ' ' && i == markerIndex:
			out.WriteString("&#32;")
		case i == markerIndex, strings.IndexByte("\\`*[]|~#", c) >= 0, c == '!' && after == "",
			c == '_' && !isIntraword(before, after):
			out.WriteString(`\` + text[i:i+1])
		default:
			out.WriteByte(c)
		}
		if startsReference(before, c, after) {
			out.WriteString(zeroWidthSpace)
		}
	}
	return out.String()
}

// findBlockMarker returns the index of the byte that would start a list, a heading or a code block if text began a
// line, or -1.
func findBlockMarker(text string) int {
	if text == "" {
		return -1
	}
	if isNumber := len(text) > 1 && isDigit(text[1]); strings.IndexByte(" =:", text[0]) >= 0 ||
		!isNumber && strings.IndexByte("+-", text[0]) >= 0 {
		return 0
	}
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text && (rest == "." || rest == ")" || strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		return len(text) - len(rest)
	}
	return -1
}

// startsReference reports whether c, between before and after, starts a GitHub autolink, mention or emoji.
func startsReference(before string, c byte, after string) bool {
	switch c {
	case '@':
		return true
	case '#':
		return after == "" || isDigit(after[0])
	case '-':
		return hasSuffixFold(before, "gh")
	case 'w', 'W':
		return hasSuffixFold(before, "ww") && strings.HasPrefix(after, ".")
	case ':':
		rest := strings.TrimLeftFunc(after, func(r rune) bool {
			return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_+-", r)
		})
		return strings.HasPrefix(after, "//") || strings.HasPrefix(rest, ":")
	}
	return false
}

func isIntraword(before, after string) bool {
	return before != "" && after != "" && isAlphanumeric(before[len(before)-1]) && isAlphanumeric(after[0])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// isSafeUnescaped reports whether text is safe unescaped in a comment's source, which is searched for hidden markers,
// and in a runner log.
func isSafeUnescaped(text string) bool {
	return !strings.Contains(text, "<!--") && !strings.Contains(text, "-->") && escapeRunnerCommands(text) == text
}

// EscapeHTML escapes text for an HTML page, or for an HTML block in Markdown.
func EscapeHTML(text string) string {
	text = html.EscapeString(EscapeNonGraphic(text))
	return strings.ReplaceAll(strings.ReplaceAll(text, "#[", "#&#91;"), "::", "&#58;&#58;")
}

func renderMarkdownSpan(span Span, startsLine bool) string {
	text := EscapeNonGraphic(span.Text)
	switch {
	case span.Style == Unstyled && startsLine:
		text = EscapeMarkdown(text)
	case span.Style == Unstyled:
		text = escapeInline(text, -1)
	case span.Style == Bold:
		text = "<b>" + escapeInline(text, -1) + "</b>"
	case strings.ContainsAny(text, "`|\\$") || !isSafeUnescaped(text) || strings.TrimSpace(text) != text:
		text = "<code>" + escapeInline(text, -1) + "</code>"
	default:
		text = "`" + text + "`"
	}
	if span.URL != "" {
		text = "[" + text + "](" + escapeURL(span.URL) + ")"
	}
	return text
}

func escapeURL(url string) string {
	var out strings.Builder
	for _, c := range []byte(url) {
		if isAlphanumeric(c) || strings.IndexByte("-._~:/?#&=%+@,", c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}
