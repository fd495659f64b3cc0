package runfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/theory/jsonpath/spec"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

// maxNullPadding is the maximum number of nulls appended to a list to reach an index, such as a seed.
const maxNullPadding = 10_000

// editor sets values in a JSON file by JSONPath, and preserves all other bytes.
type editor struct {
	root                      node
	leadingText, trailingText []byte
	format                    formatStyle
	// content is the original document. nodeByPath caches the results of resolvePath.
	content    any
	nodeByPath map[string]*node
}

func newEditor(data []byte) (*editor, error) {
	content, err := pyjson.Parse(data)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	e := &editor{content: content, nodeByPath: map[string]*node{}}
	e.root.rawText = bytes.TrimSpace(text)
	start := cap(text) - cap(e.root.rawText)
	e.leadingText, e.trailingText = text[:start:start], text[start+len(e.root.rawText):]
	if bom := []byte("\uFEFF"); bytes.HasPrefix(data, bom) {
		e.leadingText = append(bom, e.leadingText...)
	}
	if !ensureContainer(&e.root, "{}") && !ensureContainer(&e.root, "[]") {
		return nil, errors.New("the top-level value is not a JSON object or list")
	}
	e.format = detectStyle(&e.root)
	return e, nil
}

func (e *editor) render() []byte {
	return append(e.root.appendText(bytes.Clone(e.leadingText), e.format, e.format.newline), e.trailingText...)
}

// setValue writes a string, a number, a boolean or nil at path. It never replaces an object or a list.
func (e *editor) setValue(path *spec.PathQuery, value any) error {
	n, err := e.resolvePath(path.Segments())
	if err != nil {
		return err
	}
	// R's jsonlite writes every scalar as a one-element list.
	if n.isList() && n.expandMembers() == nil && len(n.members) == 1 {
		n = &n.members[0].node
	}
	if n.isList() || n.isObject() {
		return fmt.Errorf("%s is an object or a list, expected a scalar", path)
	}
	n.setText(encodeScalar(value))
	return nil
}

// resolvePath returns the single node that segments select, and creates any missing nodes.
func (e *editor) resolvePath(segments []*spec.Segment) (n *node, err error) {
	path := spec.Query(true, segments...)
	name := path.String()
	if n, ok := e.nodeByPath[name]; ok {
		return n, nil
	}
	switch matches := path.SelectLocated(e.content, e.content, nil); len(matches) {
	case 0:
		last := len(segments) - 1
		if n, err = e.resolvePath(segments[:last]); err != nil {
			return nil, err
		}
		if n = createSelectedNode(n, segments[last]); n == nil {
			return nil, fmt.Errorf("%s cannot be added: %s has an incompatible type, or the path does not determine the new value", path, spec.Query(true, segments[:last]...))
		}
	case 1:
		if n = e.getNode(matches[0].Path); n == nil {
			return nil, fmt.Errorf("%s is inside another value that is being recorded", path)
		}
	default:
		return nil, fmt.Errorf("%s matches %d values, expected one", path, len(matches))
	}
	e.nodeByPath[name] = n
	return n, nil
}

func (e *editor) getNode(path spec.NormalizedPath) *node {
	n := &e.root
	for _, selector := range path {
		if n = getOrAddChild(n, selector); n == nil {
			break
		}
	}
	return n
}

// createSelectedNode returns the child of n that segment selects, adding it if necessary, or nil if that is impossible.
func createSelectedNode(n *node, segment *spec.Segment) *node {
	if segment.IsDescendant() {
		return nil
	}
	filter, isFilter := segment.Selectors()[0].(*spec.FilterSelector)
	if !isFilter {
		return getOrAddChild(n, segment.Selectors()[0])
	}
	// An equality filter such as [?@.seed==3 && @.arm=='a'] determines the fields of a new list item.
	terms := regexp.MustCompile(`@\[("(?:[^"\\]|\\.)*")\] == ("(?:[^"\\]|\\.)*"|[\w.+-]+)`).FindAllStringSubmatch(filter.String(), -1)
	if len(terms) == 0 || !ensureContainer(n, "[]") {
		return nil
	}
	item := n.addMember("")
	for _, term := range terms {
		key, err := pyjson.Parse([]byte(term[1]))
		if err != nil {
			return nil
		}
		getOrAddChild(item, spec.Name(key.(string))).setText(term[2])
	}
	if parsedItem, err := pyjson.Parse(item.appendText(nil, formatStyle{colon: ":"}, "")); err != nil || !filter.Eval(parsedItem, nil) {
		return nil
	}
	return item
}

func getOrAddChild(n *node, selector any) *node {
	switch selector := selector.(type) {
	case spec.Name:
		if !ensureContainer(n, "{}") {
			return nil
		}
		if m, ok := n.byKey[string(selector)]; ok {
			return &m.node
		}
		return n.addMember(string(selector))
	case spec.Index:
		if !ensureContainer(n, "[]") || selector < 0 || int(selector) > len(n.members)+maxNullPadding {
			return nil
		}
		for len(n.members) <= int(selector) {
			n.addMember("")
		}
		return &n.members[selector].node
	}
	return nil
}

// ensureContainer expands n and reports whether it has the type of emptyLiteral, "{}" or "[]".
// A null is first replaced by emptyLiteral.
func ensureContainer(n *node, emptyLiteral string) bool {
	if string(n.rawText) == "null" {
		n.setText(emptyLiteral)
	}
	return n.rawText[0] == emptyLiteral[0] && n.expandMembers() == nil
}
