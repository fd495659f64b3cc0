package contract

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Mapping
)

// Node is a value with aliases and merge keys expanded. Nodes are shared and immutable. Its methods treat a nil
// Node as a missing value.
type Node struct {
	Kind Kind
	// Text is a string's content. For another scalar it is the value as JSON.
	Text string
	// Entries lists a list's items or a mapping's keys. A later duplicate key overrides an earlier one.
	Entries []*Entry

	rawEntries []*Entry          // the entries in the source, including duplicates and merge keys
	index      map[string]*Entry // Entries by key and by canonical value; nil for a small mapping
	literal    string            // a scalar before its type is resolved
	unquoted   bool              // a scalar without quotes, whose type depends on its text
	flow       bool
	tag        string
	// canonical is equal for scalars that at least one parser treats as equal, such as 1, 0x1 and true.
	canonical string
	// ambiguous is set on a scalar that YAML 1.1 and 1.2 resolve differently.
	ambiguous bool
	size      expandedSize
}

// expandedSize is the size of a value with its aliases expanded.
type expandedSize struct{ values, bytes, depth int }

// Entry is a key with its value, or an item of a list, whose Key is its index.
type Entry struct {
	Key   string
	Line  int
	Value *Node

	key        *Node // nil for an item
	start, end int   // offsets of the key or dash, and of the end of the last line under it
	inFlow     bool
	aliased    bool // the value is an alias
	merged     bool // the key was merged by `<<`
	// shadowed lists the duplicate and merged entries that this entry overrides.
	shadowed []*Entry
}

// Is reports whether n is non-nil and has the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// All returns Entries, or nil if n is nil.
func (n *Node) All() []*Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// Entry returns the entry with key, which in a list is an index, or nil.
func (n *Node) Entry(key string) *Entry {
	if n != nil && n.index != nil {
		return n.index[key]
	}
	if n.Is(List) {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Entries) {
			return n.Entries[i]
		}
		return nil
	}
	for _, entry := range n.All() {
		if entry.Key == key {
			return entry
		}
	}
	return nil
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	if entry := n.Entry(key); entry != nil {
		return entry.Value
	}
	return nil
}

// GetByPointer returns the value at a JSON Pointer, or nil.
func (n *Node) GetByPointer(pointer string) *Node {
	for key := range jsontext.Pointer(pointer).Tokens() {
		n = n.Get(key)
	}
	return n
}

// Scalar returns a scalar's Text, or "" for null, a collection or a nil Node.
func (n *Node) Scalar() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Float returns a number's value.
func (n *Node) Float() (float64, bool) {
	if !n.Is(Number) {
		return 0, false
	}
	value, err := strconv.ParseFloat(n.Text, 64)
	return value, err == nil
}

// Equal reports whether n and other are equal, ignoring key order.
func (n *Node) Equal(other *Node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.Kind == other.Kind && n.Scalar() == other.Scalar() && len(n.Entries) == len(other.Entries) &&
		!slices.ContainsFunc(n.Entries, func(e *Entry) bool { return !e.Value.Equal(other.Get(e.Key)) })
}

// JSON encodes the value, with keys in file order.
func (n *Node) JSON() jsontext.Value { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch {
	case n == nil || n.Kind == Null:
		return append(out, "null"...)
	case n.Kind == String:
		return appendQuotedString(out, n.Text)
	case n.Kind != List && n.Kind != Mapping:
		return append(out, n.Text...)
	}
	brackets := "[]"
	if n.Kind == Mapping {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, entry := range n.Entries {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Mapping {
			out = append(appendQuotedString(out, entry.Key), ':')
		}
		out = entry.Value.appendJSON(out)
	}
	return append(out, brackets[1])
}

func appendQuotedString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8, which Parse rejects
	return out
}

// withEntries returns a mapping with the tag of n and the given entries.
func (n *Node) withEntries(entries []*Entry) *Node {
	view := &Node{Kind: Mapping, Entries: entries, tag: n.tag}
	if n.index != nil {
		view.index = make(map[string]*Entry, len(entries))
		for _, entry := range entries {
			view.index[entry.Key] = entry
		}
	}
	return view
}

func (n *Node) findLine(pointer string, line int) int {
	for key := range jsontext.Pointer(pointer).Tokens() {
		entry := n.Entry(key)
		if entry == nil {
			break
		}
		n, line = entry.Value, entry.Line
	}
	return line
}

// listAlternatives returns e and the entries that it overrides, any of which another parser may select.
func (e *Entry) listAlternatives() []*Entry {
	return append(slices.Clip(e.shadowed), e)
}
