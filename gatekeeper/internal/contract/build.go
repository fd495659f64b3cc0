package contract

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// builder converts the YAML library's syntax tree to Nodes, in one pass in file order.
type builder struct {
	*Document
	cursor        cursor
	end           int    // end offset of the last token read
	path          []byte // keys of the current value's ancestors, without list indexes
	anchors       map[string]bool
	anchoredNodes map[*yaml.Node]*Node // anchored values that are fully built
	totalSize     expandedSize
}

func (b *builder) buildDocument(root *yaml.Node) error {
	start := b.cursor.seek(root)
	// A root has no key, so its block is the entire document.
	entry := &Entry{Line: 1, end: b.source.rewindLineBreaks(len(b.source))}
	if len(b.documents) > 0 {
		entry.start, entry.end, entry.Line = start, max(start, entry.end), b.cursor.computeLine(start)
		previous := b.documents[len(b.documents)-1]
		previous.end = max(previous.start, b.source.rewindLineBreaks(start))
		b.addDiagnostic(entry.Line, "document", "A second YAML document starts here, and parsers differ on which one they read. Remove the `---` above, or move this document to a separate file.")
	}
	b.documents = append(b.documents, entry)
	var err error
	entry.Value, err = b.buildValue(root, 1)
	return err
}

func (b *builder) buildValue(syntax *yaml.Node, depth int) (*Node, error) {
	start := b.cursor.seek(syntax)
	line := b.cursor.computeLine(start)
	if syntax.Kind == yaml.AliasNode {
		node := b.anchoredNodes[syntax.Alias]
		if node == nil {
			return nil, newSyntaxError(line, "The alias *"+syntax.Value+" is recursive: it is inside its own anchor. Replace it with a literal value.")
		}
		b.end = min(start+1+len(syntax.Value), len(b.source))
		return node, b.addSize(line, node.size, depth)
	}
	before := b.totalSize
	if err := b.addSize(line, expandedSize{values: 1, bytes: len(syntax.Value)}, depth); err != nil {
		return nil, err
	}
	b.checkAnchor(syntax.Anchor, line)
	node := &Node{tag: getExplicitTag(syntax), flow: syntax.Style&yaml.FlowStyle != 0}
	if syntax.Kind == yaml.ScalarNode {
		b.buildScalar(node, syntax, start, line)
	} else if err := b.buildCollection(node, syntax, start, depth); err != nil {
		return nil, err
	}
	node.size.values, node.size.bytes = b.totalSize.values-before.values, b.totalSize.bytes-before.bytes
	if syntax.Anchor != "" {
		b.anchoredNodes[syntax] = node
	}
	return node, nil
}

// addSize adds size to the totals and checks the limits. An alias has the size of its target.
func (b *builder) addSize(line int, size expandedSize, depth int) error {
	b.totalSize.values += size.values
	b.totalSize.bytes += size.bytes
	switch {
	case depth+size.depth > maxDepth:
		return newLimitError(line, "levels of nesting", maxDepth)
	case b.totalSize.values > maxValues:
		return newLimitError(line, "values, with aliases expanded", maxValues)
	case b.totalSize.bytes > maxExpandedBytes:
		return newLimitError(line, "bytes of text, with aliases expanded", maxExpandedBytes)
	case len(b.Diagnostics) > maxDiagnostics:
		return b.newDiagnosticLimitError()
	}
	return nil
}

func (b *builder) checkAnchor(name string, line int) {
	if name == "" {
		return
	}
	if b.anchors[name] {
		b.addDiagnostic(line, "anchor "+name, "The anchor &%s is defined twice, which some parsers reject. Rename one.", name)
	}
	b.anchors[name] = true
}

func (b *builder) buildScalar(node *Node, syntax *yaml.Node, start, line int) {
	node.Kind, node.Text, node.literal = String, syntax.Value, syntax.Value
	node.unquoted = syntax.Style&^yaml.TaggedStyle == 0
	if node.tag == "" && node.unquoted {
		node.resolveType()
	} else if node.tag != "" && !node.applyTag() {
		b.rejectTag(node, line)
	}
	if node.unquoted && node.literal == "" && node.tag == "" && syntax.Anchor == "" {
		return // an empty scalar, which the library positions at the next token
	}
	b.end = b.source.findScalarEnd(b.source.skipProperties(start, syntax), syntax)
}

func (b *builder) rejectTag(node *Node, line int) {
	b.addDiagnostic(line, "tag "+hashFields(b.hashCurrentPath(), node.tag, node.literal), "Parsers differ on what the tag %s means here. Remove it; quote the value to make it a string.", node.tag)
}

// hashCurrentPath returns the digest of the current key path, for a diagnostic's Identity.
func (b *builder) hashCurrentPath() string { return hashBytes(b.path) }

func (b *builder) buildCollection(node *Node, syntax *yaml.Node, start, depth int) error {
	node.Kind = Mapping
	standardTag, step := "!!map", 2
	if syntax.Kind == yaml.SequenceNode {
		node.Kind, standardTag, step = List, "!!seq", 1
	}
	if node.tag == standardTag {
		node.tag = ""
	} else if node.tag != "" {
		b.rejectTag(node, b.cursor.computeLine(start))
	}
	b.end = b.source.skipProperties(start, syntax)
	// A single-pair mapping in a flow sequence, as in [a: b], has no braces.
	bracketed := node.flow && (len(syntax.Content) == 0 || syntax.Content[0].Line != syntax.Line || syntax.Content[0].Column != syntax.Column) &&
		strings.IndexByte("[{", b.source.getByte(b.source.skipTrivia(b.end, ""))) >= 0
	if bracketed {
		b.end = b.source.skipTrivia(b.end, "") + 1
	}
	node.rawEntries = make([]*Entry, 0, len(syntax.Content)/step)
	for i := 0; i < len(syntax.Content); i += step {
		entry, err := b.buildEntry(node, syntax.Content[i:i+step], depth+1)
		if err != nil {
			return err
		}
		node.rawEntries = append(node.rawEntries, entry)
		node.size.depth = max(node.size.depth, entry.Value.size.depth+1)
	}
	if bracketed {
		b.end = min(b.source.skipTrivia(b.end, ",:?")+1, len(b.source))
	}
	if node.Kind == List {
		node.Entries = node.rawEntries
	} else {
		b.resolveKeys(node)
	}
	return nil
}

// buildEntry builds a key-value pair or a list item of parent from syntax.
func (b *builder) buildEntry(parent *Node, syntax []*yaml.Node, depth int) (*Entry, error) {
	entry := &Entry{inFlow: parent.flow, start: b.source.skipTrivia(b.end, ",")}
	entry.Line = b.cursor.computeLine(entry.start)
	if parent.flow && slices.ContainsFunc(syntax, startsWithIndicator) {
		return nil, newSyntaxError(entry.Line, "Inside brackets, parsers differ on a string that starts with `?` or `:`. Quote it.")
	}
	var err error
	if parent.Kind == List {
		entry.Key = strconv.Itoa(len(parent.rawEntries))
		if !parent.flow {
			b.skipIndicator('-')
		}
	} else {
		b.end = entry.start
		b.skipIndicator('?')
		if entry.key, err = b.buildValue(syntax[0], depth); err != nil {
			return nil, err
		}
		if entry.Key = entry.key.literal; entry.key.Kind >= List {
			entry.Key = "?" + hashSemantics(entry.key)
			b.addDiagnostic(entry.Line, "complex key "+b.hashCurrentPath(), "This key is a list or a mapping, which many parsers reject. Quote it, or use a string key.")
		}
		// After `? key` with no value, the next colon may belong to an outer mapping.
		colon := b.source.skipTrivia(b.end, "")
		if parent.flow || b.source.getByte(entry.start) != '?' || colon-b.source.findLineStart(colon) >= entry.start-b.source.findLineStart(entry.start) {
			b.skipIndicator(':')
		}
		outer := len(b.path)
		defer func() { b.path = b.path[:outer] }()
		if b.path = appendField(b.path, entry.Key); len(b.path) > maxPathBytes {
			return nil, newLimitError(entry.Line, "bytes in one path of keys", maxPathBytes)
		}
	}
	value := syntax[len(syntax)-1]
	entry.Value, err = b.buildValue(value, depth)
	entry.end, entry.aliased = max(b.end, entry.start), value.Kind == yaml.AliasNode
	entry.end = b.source.findBlockEnd(entry)
	return entry, err
}

// startsWithIndicator reports whether syntax is a scalar such as ?a, which PyYAML parses as the key a in flow
// style.
func startsWithIndicator(syntax *yaml.Node) bool {
	return syntax.Kind == yaml.ScalarNode && syntax.Style&^yaml.TaggedStyle == 0 && strings.IndexAny(syntax.Value, "?:") == 0
}

// skipIndicator consumes indicator if it is the next token, so that an empty value ends after it.
func (b *builder) skipIndicator(indicator byte) {
	if next := b.source.skipTrivia(b.end, ""); b.source.getByte(next) == indicator {
		b.end = next + 1
	}
}
