package amendment_test

import (
	"compress/gzip"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
)

var pyyamlCases = flag.String("pyyaml", "../../../testdata/locks/pyyaml.jsonl.gz", "cases written by testdata/oracle/locks.py")

// pyyamlCase is an edit, with its effect on the locks according to PyYAML.
type pyyamlCase struct {
	Before string         `json:"before"`
	After  string         `json:"after"`
	Effect string         `json:"effect"` // value, bytes, none or unknown
	Value  jsontext.Value `json:"value"`  // the value of After, if JSON can represent it
}

func TestLocksAgreeWithPyYAML(t *testing.T) {
	file, err := os.Open(*pyyamlCases)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzippedReader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	decoder, counts := jsontext.NewDecoder(unzippedReader), map[string]int{}
	for {
		var c pyyamlCase
		if err := json.UnmarshalDecode(decoder, &c); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		counts[c.checkEffect(t)]++
	}
	t.Log(counts)
	for _, outcome := range []string{"value", "bytes", "none"} {
		if counts[outcome] < 100 {
			t.Errorf("only %d cases have the effect %q", counts[outcome], outcome)
		}
	}
}

func (c pyyamlCase) checkEffect(t *testing.T) (outcome string) {
	before, after := parseContract(c.Before), parseContract(c.After)
	clean := len(after.Diagnostics) == 0
	if clean && c.Value != nil && len(after.Root.HashAmbiguities()) == 0 && hasLiteralKeys(after.Root) && !after.Root.Equal(parseContract(string(c.Value)).Root) {
		t.Errorf("%q\nparsed as %s\nPyYAML's: %s", c.After, after.JSON(), c.Value)
	}
	blocking := formatBlockingCodes(compareContracts(c.Before, c.After))
	switch {
	case c.Effect == "value" || c.Effect == "bytes":
		if blocking == "" {
			t.Errorf("a change of %s passes:\n%q\n%q", c.Effect, c.Before, c.After)
		}
	case c.Effect == "none" && strings.Contains(blocking, codeInvalid):
		return "none, but a new diagnostic"
	case c.Effect == "none" && blocking != "":
		// PyYAML's values omit overridden keys and the YAML 1.2 interpretation of Unicode line breaks.
		if len(before.Diagnostics) > 0 || isLockTextUnchanged(before, after) {
			return "none to PyYAML, but not to every parser"
		}
		t.Errorf("an edit outside the locks is blocked by %s:\n%q\n%q", blocking, c.Before, c.After)
	}
	return c.Effect
}

// hasLiteralKeys reports whether Python serializes every key of node to its source text.
func hasLiteralKeys(node *contract.Node) bool {
	for _, entry := range node.All() {
		if entry.Key == "" || parseContract(entry.Key).Root.Scalar() != entry.Key || !hasLiteralKeys(entry.Value) {
			return false
		}
	}
	return true
}

func isLockTextUnchanged(before, after *contract.Document) bool {
	transitions, _ := amendment.Compare(before, after)
	for _, t := range transitions {
		if t.Before != nil && (t.After == nil || t.After.Lock.Text != t.Before.Lock.Text) {
			return false
		}
	}
	return true
}
