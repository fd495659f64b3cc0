package runfile

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

// node is a JSON value that preserves its source text. An object or list is parsed lazily, by expandMembers.
type node struct {
	rawText  []byte
	expanded bool
	members  []*member
	byKey    map[string]*member
	// suffix is the text after the last original member, including the closing bracket.
	suffix []byte
}

type member struct {
	node
	key string
	// prefix is the text between the opening bracket or previous member and this value. It is nil for a new member.
	prefix []byte
}

func (n *node) isObject() bool { return n.rawText[0] == '{' }
func (n *node) isList() bool   { return n.rawText[0] == '[' }

func (n *node) setText(rawText string) { *n = node{rawText: []byte(rawText)} }

// expandMembers parses the members of n, which must be a valid object or list.
func (n *node) expandMembers() error {
	if n.expanded {
		return nil
	}
	decoder := pyjson.NewDecoder(n.rawText)
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	n.expanded, n.byKey = true, map[string]*member{}
	end := 1
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		m := &member{}
		if n.isObject() {
			key, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			m.key = key.String()
			n.byKey[m.key] = m
		}
		var err error
		if m.rawText, err = decoder.ReadLiteral(); err != nil {
			return err
		}
		start := cap(n.rawText) - cap(m.rawText)
		m.prefix, end = n.rawText[end:start], start+len(m.rawText)
		n.members = append(n.members, m)
	}
	n.suffix = n.rawText[end:]
	return nil
}

// addMember appends a null member to an expanded object or list. In a list, key is ignored.
func (n *node) addMember(key string) *node {
	m := &member{key: key}
	m.setText("null")
	n.members, n.byKey[key] = append(n.members, m), m
	return &m.node
}

// formatStyle is the white space that a file uses between members.
type formatStyle struct{ newline, indent, colon, space string }

// detectStyle infers the style from root's first member. An empty root uses that of json.dump(indent=2).
func detectStyle(root *node) formatStyle {
	s := formatStyle{"\n", "  ", ": ", " "}
	if len(root.members) == 0 {
		return s
	}
	prefix := root.members[0].prefix
	if root.isObject() && bytes.HasSuffix(prefix, []byte(":")) {
		s.colon, s.space = ":", ""
	}
	s.newline, s.indent = "", ""
	if linePrefix := getLinePrefix(prefix); linePrefix != "" {
		s.indent = strings.TrimLeft(linePrefix, "\r\n")
		s.newline = strings.TrimSuffix(linePrefix, s.indent)
	}
	return s
}

// getLinePrefix returns the newline and indentation in a member's prefix, or "" if it has no newline.
func getLinePrefix(prefix []byte) string {
	whitespace := string(prefix[:len(prefix)-len(bytes.TrimLeft(prefix, ", \t\r\n"))])
	newlineIndex := strings.LastIndexByte(whitespace, '\n')
	if newlineIndex < 0 {
		return ""
	}
	if strings.HasSuffix(whitespace[:newlineIndex], "\r") {
		newlineIndex--
	}
	return strings.ReplaceAll(whitespace[newlineIndex:], ",", "")
}

// appendText serializes n to out. linePrefix is the newline and indentation before n, or "" if n does not start a line.
func (n *node) appendText(out []byte, s formatStyle, linePrefix string) []byte {
	if len(n.members) == 0 {
		return append(out, n.rawText...)
	}
	out = append(out, n.rawText[0])
	memberIndent, suffix := "", n.suffix
	if n.members[0].prefix == nil {
		if suffix = []byte(linePrefix + string(n.rawText[len(n.rawText)-1:])); linePrefix != "" {
			memberIndent = linePrefix + s.indent
		}
	}
	for i, m := range n.members {
		if m.prefix != nil {
			out, memberIndent = append(out, m.prefix...), getLinePrefix(m.prefix)
		} else {
			if i > 0 && memberIndent == "" {
				out = append(out, ","+s.space...)
			} else if i > 0 {
				out = append(out, ',')
			}
			if out = append(out, memberIndent...); n.isObject() {
				out = append(out, encodeScalar(m.key)+s.colon...)
			}
		}
		out = m.appendText(out, s, memberIndent)
	}
	return append(out, suffix...)
}

// encodeScalar serializes a string, a finite number or a boolean, which cannot fail.
func encodeScalar(value any) string {
	rawText, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return string(rawText)
}
