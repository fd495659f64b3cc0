package document

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is the text style of a span.
type Style int

// Values of Style.
const (
	Unstyled Style = iota
	Monospace
	Bold
	// Quoted is Monospace that is enclosed in backticks in unstyled output.
	Quoted
)

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
	// URL makes the span a link. It must not come from the untrusted change.
	URL string
}

// Line is a sequence of spans.
type Line []Span

// NewCodeSpan returns a monospace span for a name, a path or a command.
func NewCodeSpan(text string) Span { return Span{Text: text, Style: Monospace} }

// NewBoldSpan returns a bold span.
func NewBoldSpan(text string) Span { return Span{Text: text, Style: Bold} }

// ParseMessage converts the backtick-quoted names in text to Quoted spans. If the backticks are unbalanced or not at
// word boundaries, some came from the change, and all are treated as literal text.
func ParseMessage(text string) Line {
	parts := strings.Split(text, "`")
	var line Line
	for i, part := range parts {
		if i%2 == 0 {
			line = line.appendSpans(Span{Text: part})
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(parts[i-1])
		if i+1 == len(parts) || part == "" || !strings.ContainsRune(" (", last) && (i > 1 || parts[0] != "") {
			return BuildLine(text)
		}
		line = line.appendSpans(Span{Text: part, Style: Quoted})
	}
	return line
}

// WithURL returns s with URL set, if url has the http or https scheme.
func (s Span) WithURL(url string) Span {
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		s.URL = url
	}
	return s
}

// BuildLine concatenates parts without a separator. A part that is not a Span or a Line becomes unstyled text.
func BuildLine(parts ...any) Line {
	var line Line
	for _, part := range parts {
		switch p := part.(type) {
		case Span:
			line = line.appendSpans(p)
		case Line:
			line = line.appendSpans(p...)
		case string:
			line = line.appendSpans(Span{Text: p})
		default:
			line = line.appendSpans(Span{Text: fmt.Sprint(p)})
		}
	}
	return line
}

// appendSpans appends spans to l and merges adjacent spans of one style, so that escaping detects sequences that cross a
// span boundary.
func (l Line) appendSpans(spans ...Span) Line {
	for _, span := range spans {
		last := len(l) - 1
		switch {
		case span.Text == "":
		case last >= 0 && l[last].Style == span.Style && l[last].URL == span.URL:
			l[last].Text += span.Text
		default:
			l = append(l, span)
		}
	}
	return l
}

// JoinLines concatenates the non-empty lines with separator between them.
func JoinLines(separator string, lines ...Line) Line {
	var joinedLine Line
	for _, line := range lines {
		if len(joinedLine) > 0 && len(line) > 0 {
			joinedLine = joinedLine.appendSpans(Span{Text: separator})
		}
		joinedLine = joinedLine.appendSpans(line...)
	}
	return joinedLine
}

// String returns l without styles, escaped for a terminal or a runner log.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		if span.Style == Quoted {
			text.WriteString("`" + span.Text + "`")
		} else {
			text.WriteString(span.Text)
		}
	}
	return escapeRunnerCommands(EscapeNonGraphic(text.String()))
}

// EscapeNonGraphic replaces non-graphic characters in text (line breaks, terminal and bidi controls, invalid UTF-8) with Go
// escape sequences.
func EscapeNonGraphic(text string) string {
	if !strings.ContainsFunc(text, isNonGraphic) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if isNonGraphic(r) {
			character = strings.Trim(strconv.QuoteToGraphic(character), `"`)
		}
		escaped.WriteString(character)
		text = text[size:]
	}
	return escaped.String()
}

func isNonGraphic(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// escapeRunnerCommands escapes the workflow command prefixes that an Actions runner parses in a log line: "##["
// anywhere, and "::" at the start.
func escapeRunnerCommands(line string) string {
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		line = line[:len(line)-len(rest)] + `\` + rest
	}
	return strings.ReplaceAll(line, "##[", `##\[`)
}
