package contract

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// errNotEditable is returned for a layout that the editor does not support.
var errNotEditable = errors.New("its YAML layout cannot be edited automatically")

// Editor changes values in a document and keeps every other byte. After an error, its methods do nothing.
type Editor struct {
	document *Document
	prefix   string // the byte order mark, if any
	err      error
}

// NewEditor returns an Editor of the file at path, which has content.
func NewEditor(path string, content []byte) *Editor {
	e := &Editor{document: Parse(path, content)}
	if bytes.HasPrefix(content, []byte("\uFEFF")) {
		e.prefix = "\uFEFF"
	}
	return e
}

// Content returns the edited file, or the first error.
func (e *Editor) Content() ([]byte, error) {
	return []byte(e.prefix + string(e.document.source)), e.err
}

// findEntry returns the entry at pointer, or nil.
func (e *Editor) findEntry(pointer string) *Entry {
	at := jsontext.Pointer(pointer)
	return e.document.Root.GetByPointer(string(at.Parent())).Entry(at.LastToken())
}

// splice replaces the bytes from start to end with text, and parses the result.
func (e *Editor) splice(start, end int, text string) {
	old := string(e.document.source)
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if e.document = Parse(e.document.Path, []byte(old[:start]+text+old[end:])); !e.document.Readable {
		e.err = errNotEditable
	}
}

// Update edits the value at pointer from oldValue to newValue, descending as far as both are
// mappings, or lists of one length. It leaves the keys that neither has.
func (e *Editor) Update(pointer string, oldValue, newValue *Node) {
	if e.err != nil || oldValue.Equal(newValue) {
		return
	}
	entry, at := e.findEntry(pointer), jsontext.Pointer(pointer)
	isWritten := pointer == "" || entry != nil && !entry.aliased && !entry.merged
	switch {
	case newValue == nil:
		e.Remove(pointer)
	case isWritten && (oldValue.Is(Mapping) && newValue.Is(Mapping) || oldValue.Is(List) && newValue.Is(List) && len(oldValue.Entries) == len(newValue.Entries)):
		// Additions come first, so that a block mapping never becomes empty.
		for _, child := range newValue.Entries {
			e.Update(string(at.AppendToken(child.Key)), oldValue.Get(child.Key), child.Value)
		}
		for _, child := range oldValue.Entries {
			if newValue.Entry(child.Key) == nil {
				e.Remove(string(at.AppendToken(child.Key)))
			}
		}
	case entry == nil || entry.merged:
		e.Append(string(at.Parent()), at.LastToken(), newValue, 0)
	default:
		e.replaceValue(entry, newValue)
	}
}

// replaceValue keeps the key of entry, and a comment after a value on one line.
func (e *Editor) replaceValue(entry *Entry, value *Node) {
	text, start, end := e.document.source, entry.start, e.document.source.rewindLineBreaks(entry.end)
	if entry.key != nil {
		if quote := text.getByte(start); quote == '"' || quote == '\'' {
			start = text.findQuotedEnd(start)
		} else {
			start += len(entry.key.literal)
		}
		start += strings.IndexByte(string(text[start:]), ':') + 1
	} else if !entry.inFlow {
		start += len("-")
	}
	space := ""
	if valueStart := text.skipTrivia(start, ""); valueStart < min(end, text.findLineEnd(start)) {
		start = valueStart
		switch first := text.getByte(start); {
		case first == '"' || first == '\'':
			end = text.findQuotedEnd(start)
		case entry.Value.unquoted && strings.HasPrefix(string(text[start:]), entry.Value.literal):
			end = start + len(entry.Value.literal)
		case entry.Value.flow && !entry.aliased:
			end = e.findClosingBracket(start, entry.Value) + 1
		}
	} else {
		space = " "
	}
	e.splice(start, end, space+e.formatFlow(value))
}

// findClosingBracket returns the offset of the end of the flow collection that opens at start.
func (e *Editor) findClosingBracket(start int, collection *Node) int {
	offset := start + 1
	if count := len(collection.rawEntries); count > 0 {
		offset = collection.rawEntries[count-1].end
	}
	return e.document.source.skipTrivia(offset, ",")
}

// Remove removes the entry at pointer, with the lines or the comma that it leaves empty.
func (e *Editor) Remove(pointer string) {
	entry, parentPointer := e.findEntry(pointer), string(jsontext.Pointer(pointer).Parent())
	if e.err != nil || entry == nil {
		return
	}
	text, parent := e.document.source, e.document.Root.GetByPointer(parentPointer)
	siblings := parent.rawEntries
	switch index := slices.Index(siblings, entry); {
	case index < 0:
		e.err = errNotEditable
	case len(siblings) == 1:
		e.replaceValue(e.findEntry(parentPointer), &Node{Kind: parent.Kind})
	case entry.inFlow && index > 0:
		e.splice(siblings[index-1].end, entry.end, "")
	case entry.inFlow, strings.TrimLeft(string(text[text.findLineStart(entry.start):entry.start]), " ") != "":
		e.splice(entry.start, siblings[index+1].start, "")
	default:
		end := text.findLineEnd(text.rewindLineBreaks(entry.end))
		e.splice(text.findLineStart(entry.start), end+text.measureLineBreak(end), "")
	}
}

// Append adds an entry at the end of the collection at pointer. key is ignored in a list.
// The first blockDepth levels of value are written in block style where the collection is.
func (e *Editor) Append(pointer, key string, value *Node, blockDepth int) {
	e.appendEntry(pointer, key, value, func(isItem bool) string { return e.formatBlock(key, isItem, value, blockDepth) })
}

// AppendText is like Append for a mapping. Where that is in block style, it writes text, which is the entry as YAML.
func (e *Editor) AppendText(pointer, text string) {
	entries := Parse("", []byte(text)).Root.All()
	if len(entries) != 1 {
		e.err = cmp.Or(e.err, errNotEditable)
		return
	}
	e.appendEntry(pointer, entries[0].Key, entries[0].Value, func(bool) string { return strings.TrimRight(text, "\n") })
}

func (e *Editor) appendEntry(pointer, key string, value *Node, formatBlock func(isItem bool) string) {
	if e.err != nil {
		return
	}
	text, parent, holder := e.document.source, e.document.Root.GetByPointer(pointer), e.findEntry(pointer)
	switch {
	case parent == nil || pointer != "" && (holder.aliased || holder.merged) || pointer == "" && len(parent.rawEntries) == 0:
		e.err = errNotEditable
	case len(parent.rawEntries) == 0:
		kind := map[bool]Kind{true: List, false: Mapping}[key == ""]
		e.replaceValue(holder, &Node{Kind: kind, Entries: []*Entry{{Key: key, Value: value}}})
	case parent.flow:
		entryText := e.formatFlow(value)
		if parent.Kind == Mapping {
			entryText = e.formatString(key) + ": " + entryText
		}
		end := parent.rawEntries[len(parent.rawEntries)-1].end
		e.splice(end, end, ", "+entryText)
	default:
		last := parent.rawEntries[len(parent.rawEntries)-1]
		newline := "\n" + strings.Repeat(" ", last.start-text.findLineStart(last.start))
		end := text.findLineEnd(text.rewindLineBreaks(last.end))
		e.splice(end, end, strings.ReplaceAll("\n"+formatBlock(parent.Kind == List), "\n", newline))
	}
}

func (e *Editor) formatBlock(key string, isItem bool, value *Node, depth int) string {
	prefix := e.formatString(key) + ":"
	if isItem {
		prefix = "-"
	}
	if depth == 0 || len(value.Entries) == 0 {
		return prefix + " " + e.formatFlow(value)
	}
	for _, child := range value.Entries {
		prefix += strings.ReplaceAll("\n"+e.formatBlock(child.Key, value.Kind == List, child.Value, depth-1), "\n", "\n  ")
	}
	return prefix
}

// formatFlow writes value on one line, so that every YAML parser reads the same value.
func (e *Editor) formatFlow(value *Node) string {
	var items []string
	for _, child := range value.Entries {
		if items = append(items, e.formatFlow(child.Value)); value.Kind == Mapping {
			items[len(items)-1] = e.formatString(child.Key) + ": " + items[len(items)-1]
		}
	}
	switch number, isNumber := value.Float(); {
	case value.Kind == Mapping:
		return "{" + strings.Join(items, ", ") + "}"
	case value.Kind == List:
		return "[" + strings.Join(items, ", ") + "]"
	case value.Kind == String:
		return e.formatString(value.Text)
	case isNumber && strings.ContainsAny(value.Text, "eE"):
		// YAML 1.1 reads 1e-3 as a string.
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return string(value.JSON())
}

// formatString quotes text unless it is a plain word or path. In a JSON file it always does.
func (e *Editor) formatString(text string) string {
	if !e.document.Root.flow && regexp.MustCompile(`^[A-Za-z_/][\w./~-]*$`).MatchString(text) && !regexp.MustCompile(`^(?i:true|false|yes|no|on|off|null)$`).MatchString(text) {
		return text
	}
	return string(appendQuotedString(nil, text))
}

// ParseValue parses text as one YAML value. It returns nil if text is not valid.
func ParseValue(text string) *Node {
	if document := Parse("", []byte("value: "+text)); document.Readable && len(document.Root.Entries) == 1 {
		return document.Root.Get("value")
	}
	return nil
}
