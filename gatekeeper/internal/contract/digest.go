package contract

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"
)

func appendField(out []byte, field string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(field))), field...)
}

func hashBytes(data []byte) string {
	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:])
}

// hashFields returns the SHA-256 digest of the length-prefixed fields.
func hashFields(fields ...string) string {
	var out []byte
	for _, field := range fields {
		out = appendField(out, field)
	}
	return hashBytes(out)
}

// hashSemantics returns the digest of n, without the entries in except, before type resolution. It covers tags,
// quoting, duplicates and merge keys, with aliases expanded. Two values with equal digests are therefore equal for
// every parser and YAML version.
func hashSemantics(n *Node, except ...*Entry) string {
	return hashBytes(appendSemantics(nil, n, except))
}

func appendSemantics(out []byte, n *Node, except []*Entry) []byte {
	if n == nil {
		return append(out, '-')
	}
	kindByte := '0' + byte(n.Kind)
	if n.unquoted {
		kindByte = 'p'
	}
	out = appendField(appendField(append(out, kindByte), n.tag), n.literal)
	for _, entry := range n.rawEntries {
		switch {
		case slices.Contains(except, entry):
		case except != nil && entry.isInlineThresholdsLock():
			out = appendSemantics(appendSemantics(out, entry.key, nil), entry.Value, except)
		default:
			out = appendSemantics(appendSemantics(out, entry.key, nil), entry.Value, nil)
		}
	}
	return append(out, ')')
}

// hashEntryPath returns the digest of the types and tags of each key and container in entryPath.
func (d *Document) hashEntryPath(entryPath []*Entry) string {
	fields := []string{d.directives}
	for i, entry := range entryPath[1:] {
		parent := entryPath[i].Value
		fields = append(fields, parent.tag, strconv.Itoa(int(parent.Kind)))
		if key := entry.key; key != nil {
			// A parser that does not support merge keys would not find a key that moved into one.
			fields = append(fields, key.tag, key.canonical, strconv.FormatBool(entry.merged))
		}
	}
	return hashFields(fields...)
}

// hashAlternatives returns the digest of the values that a parser could find at entryPath by resolving duplicate
// keys, merge keys or multiple documents differently, or "" if the path is unambiguous. locked reports whether one
// of those values is a lock. The cost is added to steps.
func (d *Document) hashAlternatives(entryPath []*Entry, steps *int) (fingerprint string, locked bool) {
	var fields []string
	ambiguous := false
	var visitCandidates func(candidates []*Entry, depth int)
	visitCandidates = func(candidates []*Entry, depth int) {
		ambiguous = ambiguous || len(candidates) > 1
		fields = append(fields, strconv.Itoa(len(candidates)))
		for _, candidate := range candidates {
			*steps++
			switch {
			case depth+1 < len(entryPath):
				var next []*Entry
				for _, equal := range candidate.Value.findEqualKeys(entryPath[depth+1]) {
					next = append(next, equal.listAlternatives()...)
				}
				visitCandidates(next, depth+1)
			case candidate == entryPath[depth]:
				fields = append(fields, "ours") // the selected entry; this tag is part of the digest
			default:
				block := d.newBlock(candidate)
				*steps += block.estimateSteps()
				locked = locked || findLockEntry(candidate.Value) != nil
				fields = append(fields, hashFields(block.Text, block.semanticDigest))
			}
		}
	}
	visitCandidates(d.documents, 0)
	if !ambiguous {
		return "", false
	}
	return hashFields(fields...), locked
}

// parseAsYAML12 reparses the file with Unicode line breaks as ordinary characters. It returns nil if there are
// none.
func (d *Document) parseAsYAML12() *Document {
	var replacements []string
	for _, character := range unicodeLineBreaks {
		if strings.ContainsRune(string(d.source), character) {
			replacements = append(replacements, string(character), "_")
		}
	}
	if replacements == nil {
		return nil
	}
	return Parse(d.Path, []byte(strings.NewReplacer(replacements...).Replace(string(d.source))))
}

// HashAmbiguities returns, by JSON Pointer, a digest of each construct that the JSON encoding omits but other parsers may
// interpret: scalars and keys that differ between YAML 1.1 and 1.2, tags, and overridden duplicates.
func (n *Node) HashAmbiguities() map[string]string {
	ambiguities := map[string]string{}
	var visit func(n *Node, entryPath []*Entry)
	visit = func(n *Node, entryPath []*Entry) {
		var fields []string
		if len(entryPath) > 0 {
			entry := entryPath[len(entryPath)-1]
			for _, overridden := range entry.shadowed {
				if !overridden.merged {
					fields = append(fields, hashSemantics(overridden.key), hashSemantics(overridden.Value))
				}
			}
			if key := entry.key; key != nil && (key.ambiguous || key.tag != "") {
				fields = append(fields, hashSemantics(key))
			}
		}
		if fields != nil || n.tag != "" || n.ambiguous {
			ambiguities[formatEntryPointer(entryPath)] = hashFields(append(fields, n.tag, n.literal)...)
		}
		for _, entry := range n.Entries {
			visit(entry.Value, append(entryPath, entry))
		}
	}
	visit(n, nil)
	return ambiguities
}

// FormatPointer formats keys as a JSON Pointer.
func FormatPointer(keys ...string) string {
	var pointer strings.Builder
	for _, key := range keys {
		pointer.WriteString(string(jsontext.Pointer("").AppendToken(key)))
	}
	return pointer.String()
}

func formatEntryPointer(entryPath []*Entry) string {
	keys := make([]string, len(entryPath))
	for i, entry := range entryPath {
		keys[i] = entry.Key
	}
	return FormatPointer(keys...)
}
