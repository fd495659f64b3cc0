package amendment

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
)

// Edit sets the value at Pointer, which starts at the gate, or removes it if Value is nil.
type Edit struct {
	Pointer string
	Value   *contract.Node
}

// WriteProposal returns content, the contract of gate, with a proposal that makes edits. If id is empty, it derives one from reason.
func WriteProposal(content []byte, gate *contract.Gate, id, reason string, edits []Edit) ([]byte, error) {
	if gate.Proposal != nil {
		return nil, fmt.Errorf("it already has %s. Apply that with --apply once it has merged, or remove it to withdraw it", parseProposal(gate))
	}
	var operations []map[string]any
	value := gate.JSON()
	for _, edit := range edits {
		operation, err := newOperation(contract.Parse("", value).Root, edit)
		if err != nil {
			return nil, err
		}
		encodedBytes, _ := json.Marshal([]any{operation})
		if value, err = applyOperations(value, encodedBytes); err != nil {
			return nil, fmt.Errorf("%s cannot be set: %w", edit.Pointer, err)
		}
		operations = append(operations, operation)
	}
	editor := contract.NewEditor(gate.Path, content)
	editor.Append(gate.Pointer, "amendment_proposed", encodeNode(struct {
		ID     string           `json:"id"`
		Reason string           `json:"reason"`
		Patch  []map[string]any `json:"patch"`
	}{cmp.Or(id, deriveID(gate, reason)), reason, operations}), 2)
	return editor.Content()
}

// newOperation returns the JSON Patch operation for edit. It creates the mappings above a new key.
func newOperation(gate *contract.Node, edit Edit) (map[string]any, error) {
	at := jsontext.Pointer(edit.Pointer)
	exists := gate.GetByPointer(edit.Pointer) != nil
	switch {
	case at == "" || !at.IsValid():
		return nil, fmt.Errorf("%q is not a JSON Pointer from the gate, such as /rules/RULE/bounds/METRIC/min", edit.Pointer)
	case edit.Value == nil && !exists:
		return nil, fmt.Errorf("it has nothing at %s to remove", edit.Pointer)
	case edit.Value == nil:
		return map[string]any{"op": "remove", "path": at}, nil
	case exists:
		return map[string]any{"op": "replace", "path": at, "value": edit.Value.JSON()}, nil
	}
	var value any = edit.Value.JSON()
	for ; gate.GetByPointer(string(at.Parent())) == nil; at = at.Parent() {
		value = map[string]any{at.LastToken(): value}
	}
	return map[string]any{"op": "add", "path": at, "value": value}, nil
}

func encodeNode(value any) *contract.Node {
	encodedBytes, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return contract.Parse("", encodedBytes).Root
}

// deriveID returns the first words of reason, with a number if the gate's history already has that ID.
func deriveID(gate *contract.Gate, reason string) string {
	tokens := regexp.MustCompile(`[a-z][a-z0-9]*`).FindAllString(strings.ToLower(reason), 4)
	stem, used := cmp.Or(strings.Join(tokens, "-"), "amendment"), map[string]bool{}
	for _, history := range gate.Histories {
		for _, entry := range history.Entries {
			used[entry.Value.Get("id").Scalar()] = true
		}
	}
	id := stem
	for number := 2; used[id]; number++ {
		id = fmt.Sprint(stem, "-", number)
	}
	return id
}

// WriteFlip returns content, the contract of gate, with the gate's proposal applied, removed and appended to its history.
func WriteFlip(content []byte, gate *contract.Gate) ([]byte, error) {
	if gate.Proposal == nil {
		return nil, errors.New("it has no `amendment_proposed`. Propose one with --set or --table, and merge it first")
	}
	p := parseProposal(gate)
	if p.patch == nil {
		return nil, fmt.Errorf("%s has no `patch`, so it must be applied manually", p)
	}
	patchedNode, err := p.applyPatch(gate)
	if err != nil {
		return nil, fmt.Errorf("the `patch` of %s %w", p, err)
	}
	editor := contract.NewEditor(gate.Path, content)
	editor.Update(gate.Pointer, gate.Value, patchedNode)
	entry := struct {
		ID     string `json:"id"`
		Reason string `json:"reason,omitempty"`
	}{p.id, p.reason}
	if len(gate.Histories) > 0 {
		editor.Append(gate.Histories[0].Pointer, "", encodeNode(entry), 0)
	} else {
		editor.Append(gate.Pointer, "amendment_history", encodeNode([]any{entry}), 1)
	}
	editor.Remove(gate.Pointer + "/amendment_proposed")
	editor.Remove(gate.Lock.Pointer + "/amendment_proposed")
	return editor.Content()
}
