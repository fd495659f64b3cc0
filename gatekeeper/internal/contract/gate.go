package contract

import (
	"encoding/json/jsontext"
	"slices"
)

// The keys that are reserved in every contract.
const (
	lockedKey     = "locked"
	retiredKey    = "retired"
	thresholdsKey = "thresholds"
	gatesKey      = "gates"
	proposalKey   = "amendment_proposed"
)

var historyKeys = []string{"amendment_history", "history"}

// Gate is a lock, or the parent of a lock named `thresholds`, or a draft of either.
type Gate struct {
	Name string
	// Path is the contract's path. Together with Pointer, a JSON Pointer into that file, it identifies the gate.
	Path    string
	Pointer string
	Line    int
	Locked  bool
	Retired bool
	// Scored is set on a gate with `metrics` or `rules` that is a draft or is itself the lock.
	Scored bool
	// Value is the gate without its proposal, its history and any nested locked gates. It includes an inherited
	// `working_directory`.
	Value *Node

	// The following fields are set only if Locked.
	Lock      *Lock
	Proposal  *Block
	Histories []*History
}

// JSON encodes Value, with keys in file order.
func (g *Gate) JSON() jsontext.Value { return g.Value.JSON() }

// CloneWithoutSource copies a locked gate without its proposal, histories and lock text, which retain the entire file in memory.
func (g *Gate) CloneWithoutSource() *Gate {
	clone := *g
	clone.Lock, clone.Proposal, clone.Histories = &Lock{Pointer: g.Lock.Pointer}, nil, nil
	return &clone
}

// FindLine returns the line of the key at pointer, which is relative to the gate, or of its nearest existing
// ancestor.
func (g *Gate) FindLine(pointer string) int { return g.Value.findLine(pointer, g.Line) }

// LockedValue returns the frozen part of Value: either Value or its `thresholds`. It returns nil for a draft.
func (g *Gate) LockedValue() *Node {
	if !g.Locked {
		return nil
	}
	return g.FindLockedValue(g.Value)
}

// FindLockedValue returns the gate's lock in value, another version of Value, or nil if the lock is missing or has
// moved.
func (g *Gate) FindLockedValue(value *Node) *Node {
	if g.Lock.Pointer != g.Pointer {
		if findLockEntry(value) != nil {
			return nil
		}
		value = value.Get(thresholdsKey)
	}
	if findLockEntry(value) == nil {
		return nil
	}
	return value
}

// IsMetadata reports whether e is a proposal or a history. Keys inside either are not enforced.
func (e *Entry) IsMetadata() bool {
	return e.Key == proposalKey || slices.Contains(historyKeys, e.Key) && (e.Value.Kind == List || e.Value.Kind == Null)
}

// Block is an entry with its source text.
type Block struct {
	Line int
	// Text spans from the key, or a list item's dash, to the last line indented under it.
	Text  string
	Value *Node
	// Indent is the white space before Text on its line.
	Indent string

	semanticDigest string
}

// Equal reports whether b and other, either of which may be nil, have equal text and semantic digests.
func (b *Block) Equal(other *Block) bool {
	if b == nil || other == nil {
		return b == other
	}
	return b.Text == other.Text && b.semanticDigest == other.semanticDigest
}

func (d *Document) newBlock(entry *Entry, except ...*Entry) *Block {
	start, end := entry.start, entry.end
	indent := start
	for indent > 0 && d.source[indent-1] == ' ' {
		indent--
	}
	return &Block{
		Line: entry.Line, Text: string(d.source[start:end]), Value: entry.Value,
		Indent: string(d.source[indent:start]), semanticDigest: hashSemantics(entry.Value, except...),
	}
}

// estimateSteps returns the approximate cost of reading the block.
func (b *Block) estimateSteps() int {
	return b.Value.size.values + (len(b.Indent)+len(b.Text)+b.Value.size.bytes)/bytesPerStep
}
