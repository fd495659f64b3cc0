package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// LockedPin is a well-formed pin inside a lock.
type LockedPin struct {
	// Path is spelled as in the contract.
	Path, SHA256 string
	Line         int
}

// ListLockedPins returns the pins in gate's lock, by line. In a scored gate only `notes` is
// searched, because scoring verifies its tables.
func ListLockedPins(gate *contract.Gate) (pins []LockedPin) {
	if gate == nil || !gate.Locked {
		return nil
	}
	node := gate.LockedValue()
	if gate.Scored {
		node = node.Get("notes")
	}
	var collector pinCollector
	collector.visitValue("", convertNode(node, gate.Line))
	for _, p := range collector.pins {
		if p.syntaxProblem == "" {
			pins = append(pins, LockedPin{p.path, p.sha256, p.line})
		}
	}
	slices.SortFunc(pins, func(a, b LockedPin) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Path, b.Path)) })
	return pins
}

// convertNode returns node in the form that pyjson.ParseWithLines returns.
func convertNode(node *contract.Node, line int) any {
	switch {
	case node.Is(contract.Mapping):
		object := map[string]any{}
		for _, entry := range node.Entries {
			object[entry.Key] = convertNode(entry.Value, entry.Line)
		}
		return object
	case node.Is(contract.List):
		var items []any
		for _, entry := range node.Entries {
			items = append(items, convertNode(entry.Value, entry.Line))
		}
		return items
	case node.Is(contract.Number):
		return json.Number(node.Text)
	case node.Is(contract.String):
		return pyjson.String{Text: node.Text, Line: line}
	}
	return nil
}

// HashFile returns the path and SHA-256 of the file in git that p means in the contract at
// contractPath. Both are empty if git has no such file.
func (p LockedPin) HashFile(ctx context.Context, files *source.Snapshot, contractPath string) (path, sha256 string, err error) {
	for _, pair := range listInterpretations(contractPath, p.Path) {
		if i := slices.IndexFunc(pair[:], files.Has); i >= 0 {
			digest, err := files.Digest(ctx, pair[i])
			return pair[i], digest.SHA256, err
		}
	}
	return "", "", nil
}
