package gate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// template is a JSONPath with placeholders. A substituted value is always a name or a literal, whatever characters
// it contains.
type template []segment

// segment is either literal text or the placeholder name. quote is the enclosing quote character, or 0.
type segment struct {
	text, name string
	quote      byte
}

func newLazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	quotedPattern      = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`
	placeholderPattern = `\{[\pL_][^{}'"]*\}`
)

var (
	getQuotedRegexp      = newLazyRegexp(quotedPattern)
	getPlaceholderRegexp = newLazyRegexp(placeholderPattern)
	// Matches a quoted name, a dotted name that contains a placeholder, or an unquoted placeholder.
	getSubstitutionRegexp = newLazyRegexp(quotedPattern + `|\.\.?\w*(?:` + placeholderPattern + `\w*)+|` + placeholderPattern)
)

func parseTemplate(rawText string) template {
	var t template
	offset := 0
	for _, span := range getSubstitutionRegexp().FindAllStringIndex(rawText, -1) {
		t = append(t, segment{text: rawText[offset:span[0]]})
		match := rawText[span[0]:span[1]]
		switch offset = span[1]; match[0] {
		case '{':
			t = t.appendSegments(match, 0)
		case '.':
			if strings.HasPrefix(match, "..") {
				t = append(t, segment{text: ".."})
			}
			t = t.appendSegments("['"+strings.TrimLeft(match, ".")+"']", '\'')
		default:
			t = t.appendSegments(match, match[0])
		}
	}
	return append(t, segment{text: rawText[offset:]})
}

func (t template) appendSegments(text string, quote byte) template {
	offset := 0
	for _, span := range getPlaceholderRegexp().FindAllStringIndex(text, -1) {
		t = append(t, segment{text: text[offset:span[0]]}, segment{name: text[span[0]+1 : span[1]-1], quote: quote})
		offset = span[1]
	}
	return append(t, segment{text: text[offset:]})
}

func (t template) substituteValues(getValue func(name string) any) string {
	var query strings.Builder
	for _, current := range t {
		if query.WriteString(current.text); current.name == "" {
			continue
		}
		switch value := getValue(current.name).(type) {
		case float64:
			query.WriteString(strconv.FormatFloat(value, 'f', -1, 64))
		case string:
			if current.quote == 0 {
				query.WriteString("'" + escapeString(value, '\'') + "'")
			} else {
				query.WriteString(escapeString(value, current.quote))
			}
		}
	}
	return query.String()
}

// escapeString escapes text for a JSONPath string literal delimited by quote.
func escapeString(text string, quote byte) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r == rune(quote) || r == '\\':
			escaped.WriteString(`\` + string(r))
		case r < ' ':
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
