package contract

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// unicodeLineBreaks terminate a line in YAML 1.1, but not in git or in YAML 1.2.
const unicodeLineBreaks = "\u0085\u2028\u2029"

// source is a file's text. The YAML library reports only the start of each value; these methods find its end.
type source string

// getByte returns the byte at offset, or 0 if offset is out of range.
func (s source) getByte(offset int) byte {
	if offset < len(s) {
		return s[offset]
	}
	return 0
}

// measureLineBreak returns the byte length of the line break at offset, or 0.
func (s source) measureLineBreak(offset int) int {
	switch s.getByte(offset) {
	case '\n':
		return 1
	case '\r':
		if s.getByte(offset+1) == '\n' {
			return 2
		}
		return 1
	case 0xC2, 0xE2:
		if r, size := utf8.DecodeRuneInString(string(s[offset:])); strings.ContainsRune(unicodeLineBreaks, r) {
			return size
		}
	}
	return 0
}

// measureWhitespace returns the byte length of the space, tab or line break at offset, or 0.
func (s source) measureWhitespace(offset int) int {
	if c := s.getByte(offset); c == ' ' || c == '\t' {
		return 1
	}
	return s.measureLineBreak(offset)
}

func (s source) findLineEnd(offset int) int {
	for offset < len(s) && (isVisibleASCII(s[offset]) || s[offset] == ' ' || s.measureLineBreak(offset) == 0) {
		offset++
	}
	return offset
}

func (s source) findLineStart(offset int) int {
	for offset > 0 {
		r, size := utf8.DecodeLastRuneInString(string(s[:offset]))
		if r != ' ' && s.measureLineBreak(offset-size) > 0 {
			break
		}
		offset -= size
	}
	return offset
}

// isVisibleASCII is the fast path that avoids the Unicode line break test for most bytes.
func isVisibleASCII(c byte) bool { return ' ' < c && c < utf8.RuneSelf }

// rewindLineBreaks returns offset minus the line breaks that directly precede it.
func (s source) rewindLineBreaks(offset int) int {
	return len(strings.TrimRight(string(s[:offset]), "\r\n"))
}

// skipTrivia returns the first offset after any white space, comments and bytes in punctuation.
func (s source) skipTrivia(offset int, punctuation string) int {
	for offset < len(s) {
		switch size := s.measureWhitespace(offset); {
		case size > 0:
			offset += size
		case s[offset] == '#':
			offset = s.findLineEnd(offset)
		case strings.IndexByte(punctuation, s[offset]) >= 0:
			offset++
		default:
			return offset
		}
	}
	return offset
}

// skipProperties returns the offset after the anchor and tag of node.
func (s source) skipProperties(offset int, node *yaml.Node) int {
	anchored, tagged := node.Anchor != "", getExplicitTag(node) != ""
	for anchored || tagged {
		switch next := s.skipTrivia(offset, ""); {
		case anchored && s.getByte(next) == '&':
			offset, anchored = min(next+1+len(node.Anchor), len(s)), false
		case tagged && s.getByte(next) == '!':
			for offset, tagged = next, false; offset < len(s) && s.measureWhitespace(offset) == 0; {
				offset++
			}
		default:
			return offset
		}
	}
	return offset
}

// findScalarEnd returns the end offset of the scalar node, whose anchor and tag end at offset.
func (s source) findScalarEnd(offset int, node *yaml.Node) int {
	switch {
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.findQuotedEnd(s.skipTrivia(offset, ""))
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return s.skipUnquotedScalar(s.findLineEnd(s.skipTrivia(offset, "")), source(node.Value))
	case node.Value == "":
		return offset
	}
	return s.skipUnquotedScalar(s.skipTrivia(offset, ""), source(node.Value))
}

func (s source) findQuotedEnd(start int) int {
	quote := s.getByte(start)
	for i := start + 1; i < len(s); i++ {
		switch {
		case quote == '"' && s[i] == '\\', quote == '\'' && s[i] == '\'' && s.getByte(i+1) == '\'':
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return len(s)
}

// skipUnquotedScalar returns the end offset of an unquoted scalar, whose source differs from value only in white
// space.
func (s source) skipUnquotedScalar(offset int, value source) int {
	for i := 0; i < len(value) && offset < len(s); {
		if c := value[i]; c == s[offset] && (isVisibleASCII(c) || c == ' ' && isVisibleASCII(value.getByte(i+1))) {
			i, offset = i+1, offset+1
		} else if size := value.measureWhitespace(i); size > 0 {
			i += size
		} else if size := s.measureWhitespace(offset); size > 0 {
			offset += size
		} else {
			i, offset = i+1, offset+1
		}
	}
	return offset
}

// findBlockEnd returns the end offset of entry's last line, including following comments that are indented more
// than its key and excluding the final line break.
func (s source) findBlockEnd(entry *Entry) int {
	if entry.inFlow {
		return entry.end
	}
	indent := entry.start - s.findLineStart(entry.start)
	end := s.findLineEnd(entry.end)
	for next := end; next < len(s); {
		start := next + s.measureLineBreak(next)
		first := len(s) - len(strings.TrimLeft(string(s[start:]), " \t"))
		if s.getByte(first) != '#' && s.measureLineBreak(first) == 0 {
			break
		}
		if next = s.findLineEnd(first); s[first] == '#' && first-start > indent {
			end = next
		}
	}
	return end
}

// cursor converts the YAML library's lines and columns to byte offsets and git line numbers. It only moves
// forward, so a file takes one pass.
type cursor struct {
	source
	offset       int
	line, column int // 0-based, counted as the YAML library does
	newlineCount int
}

// seek moves to node and returns its offset. A node parsed as JSON has Line 0 and its offset in Column.
func (c *cursor) seek(node *yaml.Node) int {
	if node.Line == 0 {
		c.advance(node.Column)
		return c.offset
	}
	for ; c.line < node.Line-1 && c.offset < len(c.source); c.line, c.column = c.line+1, 0 {
		end := c.findLineEnd(c.offset)
		c.advance(end + c.measureLineBreak(end))
	}
	for ; c.line == node.Line-1 && c.column < node.Column-1 && c.offset < len(c.source); c.column++ {
		_, size := utf8.DecodeRuneInString(string(c.source[c.offset:]))
		c.offset += size
	}
	return c.offset
}

func (c *cursor) advance(offset int) {
	c.newlineCount += strings.Count(string(c.source[c.offset:offset]), "\n")
	c.offset = offset
}

// computeLine returns the 1-based line of offset, in time proportional to its distance from the cursor.
func (c *cursor) computeLine(offset int) int {
	if offset < c.offset {
		return 1 + c.newlineCount - strings.Count(string(c.source[offset:c.offset]), "\n")
	}
	return 1 + c.newlineCount + strings.Count(string(c.source[c.offset:offset]), "\n")
}
