// Package contract parses a YAML or JSON file with any structure, and finds its gates and locks.
//
// A lock is compared both by its bytes and by every value that any parser could decode from them. Parse never
// fails; it reports errors in Document.Diagnostics.
package contract

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// Resource limits per file.
const (
	MaxBytes         = 4 << 20
	maxTokens        = 400_000
	maxDepth         = 100
	maxValues        = 500_000  // with aliases expanded
	maxExpandedBytes = 16 << 20 // of text, with aliases expanded
	maxPathBytes     = 2_048
	maxGates         = 2_000
	maxDiagnostics   = 1_000
)

// Document is one parsed file.
type Document struct {
	Path string
	// Readable is false if the file could not be parsed. The document then has one diagnostic and no gates.
	Readable    bool
	Diagnostics []Diagnostic
	// Gates lists the locked gates and the drafts, in file order.
	Gates []*Gate
	// Root is the file's value. It is null for an empty or unreadable file.
	Root *Node

	source source
	// documents lists the file's YAML documents. More than one is an error.
	documents  []*Entry
	directives string
}

// Diagnostic is an error that makes a file unreadable, or an ambiguity that two parsers resolve differently.
type Diagnostic struct {
	// Identity identifies the diagnostic across revisions, independently of its line.
	Identity string
	Line     int
	Message  string
}

// newSyntaxError returns an error that stops parsing.
func newSyntaxError(line int, problem string) error {
	return &input.Error{Line: line, Problem: problem}
}

func newLimitError(line int, unit string, limit int) error {
	return newSyntaxError(line, fmt.Sprintf("The file exceeds the limit of %d %s. Simplify it, or split it into several contracts.", limit, unit))
}

// Parse parses data as a contract or a settings file.
func Parse(path string, data []byte) *Document {
	d := &Document{Path: path, Readable: true, source: source(strings.TrimPrefix(string(data), "\uFEFF"))}
	err := d.parseSource()
	if err == nil {
		err = d.findGates()
	}
	if err == nil && len(d.Diagnostics) > maxDiagnostics {
		err = d.newDiagnosticLimitError()
	}
	if err != nil {
		diagnostic := Diagnostic{Identity: "unreadable", Message: err.Error()}
		if inputError, ok := input.AsError(err); ok {
			diagnostic.Line, diagnostic.Message = inputError.Line, inputError.Problem
		}
		return &Document{Path: path, Diagnostics: []Diagnostic{diagnostic}, Root: &Node{}, source: d.source}
	}
	return d
}

// JSON encodes Root, with keys in file order.
func (d *Document) JSON() jsontext.Value { return d.Root.JSON() }

// FindLine returns the line of the key at pointer, or of its nearest existing ancestor.
func (d *Document) FindLine(pointer string) int { return d.Root.findLine(pointer, 1) }

// MayContainLocks reports whether any parser could find a lock in the file, even if it is unreadable.
func (d *Document) MayContainLocks() bool {
	// Removing NUL bytes also finds the key in UTF-16 text.
	return strings.Contains(strings.ReplaceAll(string(d.source), "\x00", ""), lockedKey)
}

// ComputeFingerprint returns a digest of the source text and the semantics of the entry at pointer.
func (d *Document) ComputeFingerprint(pointer string) (fingerprint string, line int, ok bool) {
	entryPath := d.resolvePointer(pointer)
	if entryPath == nil {
		return "", 0, false
	}
	block := d.newBlock(entryPath[len(entryPath)-1])
	alternatives, _ := d.hashAlternatives(entryPath, new(0))
	return hashFields(block.Text, block.semanticDigest, d.hashEntryPath(entryPath), alternatives), block.Line, true
}

// FindBlock returns the source block of the entry at pointer, or nil.
func (d *Document) FindBlock(pointer string) *Block {
	entryPath := d.resolvePointer(pointer)
	if entryPath == nil {
		return nil
	}
	return d.newBlock(entryPath[len(entryPath)-1])
}

// resolvePointer returns the entries from the root to pointer, or nil if pointer does not exist.
func (d *Document) resolvePointer(pointer string) []*Entry {
	if !d.Readable {
		return nil
	}
	entryPath := []*Entry{d.documents[0]}
	for key := range jsontext.Pointer(pointer).Tokens() {
		entry := entryPath[len(entryPath)-1].Value.Entry(key)
		if entry == nil {
			return nil
		}
		entryPath = append(entryPath, entry)
	}
	return entryPath
}

func (d *Document) addDiagnostic(line int, identity, format string, args ...any) {
	d.Diagnostics = append(d.Diagnostics, Diagnostic{Identity: identity, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (d *Document) newDiagnosticLimitError() error {
	first := d.Diagnostics[0]
	return newSyntaxError(first.Line, fmt.Sprintf("The file exceeds the limit of %d errors. The first is: %s", maxDiagnostics, first.Message))
}

// BlankGates returns the source with empty lines in place of the lock, proposal and histories of each of
// gates, which are locked in this or another version of the document.
func (d *Document) BlankGates(gates []*Gate) string {
	text := []byte(d.source)
	for _, gate := range gates {
		pointers := []string{gate.Lock.Pointer, gate.Pointer + "/" + proposalKey}
		for _, key := range historyKeys {
			pointers = append(pointers, gate.Pointer+"/"+key)
		}
		for _, pointer := range pointers {
			if entryPath := d.resolvePointer(pointer); entryPath != nil {
				entry := entryPath[len(entryPath)-1]
				for i := entry.start; i < entry.end; i++ {
					if text[i] != '\n' {
						text[i] = ' '
					}
				}
			}
		}
	}
	return string(text)
}
