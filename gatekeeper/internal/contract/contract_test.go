package contract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
)

func parseContract(text string) *contract.Document {
	return contract.Parse("study/gates.yaml", []byte(text))
}

func listGates(d *contract.Document) string {
	var gates []string
	for _, g := range d.Gates {
		description := fmt.Sprintf("%s %s:%d", g.Name, g.Pointer, g.Line)
		for i, set := range []bool{g.Locked, g.Scored, g.Retired, g.Proposal != nil} {
			if set {
				description += []string{" locked", " scored", " retired", " proposed"}[i]
			}
		}
		gates = append(gates, description)
	}
	return strings.Join(gates, "; ")
}

func TestParseFindsGates(t *testing.T) {
	for text, expected := range map[string]string{
		"":           "",
		"just words": "",
		"# c\n%YAML 1.2\r\n---\ng: {locked: true}": "g /g:4 locked",
		"locked: true\n":                                                             "gates :1 locked",
		"thresholds: {locked: True}":                                                 "gates :1 locked",
		"a:\n- 1\n- {locked: true}":                                                  "a[1] /a/1:3 locked",
		"a.b|c/d~: {locked: true}":                                                   "a.b|c/d~ /a.b|c~1d~0:1 locked",
		"a: {locked: false}\nb: {x: 1}":                                              "a /a:1",
		"a: {locked: 2027-01-02}":                                                    "",
		"gates:\n  g: {rules: {}}":                                                   "g /gates/g:2 scored",
		"other:\n  g: {rules: {}}":                                                   "",
		"g:\n  thresholds: {locked: false}":                                          "g /g:1",
		"g: {locked: true, metrics: {}, retired: true}":                              "g /g:1 locked scored retired",
		"g: {locked: false, thresholds: {locked: true}}":                             "g /g:1 locked",
		"g: {locked: true, inner: {locked: true}}":                                   "g /g:1 locked",
		"g:\n  thresholds: {locked: true}\n  b: {locked: true}":                      "g /g:1 locked; b /g/b:3 locked",
		"g: {locked: true, amendment_proposed: {locked: true}}":                      "g /g:1 locked proposed",
		"g: {locked: true, amendment_proposed: null}":                                "g /g:1 locked",
		"g: {amendment_proposed: {x: {locked: true}}}":                               "",
		"g: {history: [{locked: true}]}":                                             "",
		"g: {thresholds: {}, history: {may: {locked: true}}}":                        "",
		"a: &a {locked: true}\nb: {'<<': *a}":                                        "a /a:1 locked; << /b/<<:2 locked",
		"g: {locked: true, thresholds: {amendment_proposed: {id: x}}}":               "g /g:1 locked",
		"g: {locked: true, thresholds: {locked: true, amendment_proposed: {id: x}}}": "g /g:1 locked proposed",
		"gates: {history: {locked: true}}":                                           "history /gates/history:1 locked",
		"a: &a {locked: true}\nb: *a\nc: {<<: *a}":                                   "a /a:1 locked; b /b:2 locked; c /c:3 locked",
		"\uFEFF# é\r\na: 1\r\ng: {locked: true}\r\n":                                 "g /g:3 locked",
		"{\n\"a\": \"\\ud83d\\ude00\",\n\"g\": {\"locked\":true}}":                   "g /g:3 locked",
	} {
		if d := parseContract(text); listGates(d) != expected || len(d.Diagnostics) > 0 {
			t.Errorf("%q:\n got %s %v\nexpected %s", text, listGates(d), d.Diagnostics, expected)
		}
	}
}

func TestParseReportsDiagnostics(t *testing.T) {
	const rules = "rules: {r: {bounds: {m: {max: 1}}}}"
	for _, c := range []struct {
		text, substring string
		line            int
		readable        bool
	}{
		{"a: 1\n\nb: [\n", "not valid YAML", 4, false},
		{"a:\n\tb: 1\n", "not tabs", 2, false},
		{"a: 1\nb: caf\xe9\n", "UTF-8", 2, false},
		{"\xff\xfea\x00:\x00", "UTF-8", 1, false},
		{"%YAML 2.0\n---\na: 1\n", "%YAML", 1, false},
		{"# c\n%YAML 1.1\n---\na: 1\n", "directive", 2, true},
		{"a: &a [*a]\n", "recursive", 1, false},
		{"a: 1\nb: 2\na: 3\n", "`a` duplicates `a` on line 1", 3, true},
		{"{\"a\": 1,\n\"a\": 2}", "duplicates", 2, true},
		{"on: 1\nyes: 2\n", "`yes` duplicates `on`", 2, true},
		{"a: 1 # x\u2029b: 2\nc: 3\n", "U+2029", 1, true},
		{"a: 1\n? [b]\n: 2\n", "list or a mapping", 2, true},
		{"a: {<<: 1}", "takes a mapping", 1, true},
		{"a: {<<: {}, <<: {}}", "twice", 1, true},
		{"a: !!int x", "!!int", 1, true},
		{"a: 1\n---\nb: 1\n", "second YAML document", 3, true},
		{"g:\n  locked: on\n", "locked: true", 2, true},
		{"g:\n  locked: 1\n", "locked: true", 2, true},
		{"gates:\n  g: {locked: ture}\n", "neither true nor false", 2, true},
		{"g:\n  metrics: {}\n  thresholds: {locked: true}\n", "only a part", 1, true},
		{"gates:\n  g:\n    rules: {r: {locked: true}}\n", "only a part", 2, true},
		{"locked: true\ngates:\n  g: {locked: true, " + rules + "}\n", "must itself be the lock", 3, true},
		{"g:\n  thresholds: {locked: true, " + rules + "}\n", "must itself be the lock", 2, true},
		{"g:\n  locked: true\n  rules: {}\n  attempts: 010\n", "leading zero", 4, true},
	} {
		d := parseContract(c.text)
		if len(d.Diagnostics) != 1 || !strings.Contains(d.Diagnostics[0].Message, c.substring) || d.Diagnostics[0].Line != c.line || d.Readable != c.readable {
			t.Errorf("%q: got %+v, readable %v; expected %q on line %d", c.text, d.Diagnostics, d.Readable, c.substring, c.line)
		}
	}
}

func TestParseResolvesScalars(t *testing.T) {
	for text, expected := range map[string]string{
		"1e-3": "0.001", "1.0e3": "1000", "-.5": "-0.5", "+1": "1", "4.0": "4", "-0.0": "0", "1e-9": "1e-09",
		"0x1F": "31", "0o17": "15", "017": "15", "08": "8", "1_000": "1000", "18446744073709551617": "18446744073709551617",
		"yes": `"yes"`, "1:30": `"1:30"`, "0..4": `"0..4"`, "2027-01-02": `"2027-01-02"`, "1.2.3": `"1.2.3"`,
		".nan": `".nan"`, "1e999": `"1e999"`, "'1'": `"1"`, "!!str 1": `"1"`, "!!float '1'": "1",
		"TRUE": "true", "~": "null", "": "null",
	} {
		if got := string(parseContract("v: " + text).Root.Get("v").JSON()); got != expected {
			t.Errorf("%s is parsed as %s, expected %s", text, got, expected)
		}
	}
}

func TestGateValueOmitsMetadataAndNestedLocks(t *testing.T) {
	d := parseContract(`base: &base {z: 1, y: 1}
g:
  <<: [*base, {z: 3, x: 3}]
  y: 2
  thresholds:
    locked: true
    a/b:
      - 1
      - 2
    history: [{id: a}]
  child: {locked: true}
  amendment_proposed: x
  amendment_history: []
`)
	gate := d.Gates[0]
	if got, expected := string(gate.JSON()), `{"x":3,"z":1,"y":2,"thresholds":{"locked":true,"a/b":[1,2]}}`; got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
	for pointer, expected := range map[string]int{"": 2, "/y": 4, "/thresholds/a~1b/1": 9, "/thresholds/absent/x": 5} {
		if gate.FindLine(pointer) != expected || d.FindLine("/g"+pointer) != expected {
			t.Errorf("%s is on line %d, expected %d", pointer, gate.FindLine(pointer), expected)
		}
	}
}

func TestFingerprintCoversTextAndAliases(t *testing.T) {
	const base = "share: &s 0.2\nprotocol:\n  unit: person # disjoint\n  fraction: *s\nother: 1\n"
	expected, line, ok := parseContract(base).ComputeFingerprint("/protocol")
	if !ok || line != 2 {
		t.Fatalf("line = %d, %v; expected 2", line, ok)
	}
	for text, same := range map[string]bool{
		"first: 0\n" + base + "last: 2\n":           true,
		strings.Replace(base, "disjoint", "any", 1): false,
		strings.Replace(base, "0.2", "0.1", 1):      false,
		"protocol: {}\n" + base:                     false,
		"other: 1\n":                                false,
		base + "[":                                  false,
	} {
		if got, _, _ := parseContract(text).ComputeFingerprint("/protocol"); (got == expected) != same {
			t.Errorf("%q: expected the same fingerprint: %v", text, same)
		}
	}
}

func repeatFormat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestParseEnforcesLimits(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for _, c := range []struct{ text, substring string }{
		{strings.Repeat("#", contract.MaxBytes+1), "4194304 bytes"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "100 levels"},
		{"[" + strings.Repeat("a,", 400_000) + "]", "400000 lines and punctuation"},
		{strings.Repeat("[", 20_000), "100 levels"},
		{"a0: &a0 x\n" + repeatFormat(200, "a%[2]d: &a%[2]d [*a%[1]d]\n"), "100 levels"},
		{"a0: &a0 x\n" + repeatFormat(60, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"), "500000 values"},
		{"a0: &a0 {k: 1}\n" + repeatFormat(40, "a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d]}\n"), "500000 values"},
		{"a: &a " + megabyte + "\nb: [" + strings.Repeat("*a, ", 20) + "]", "bytes of text"},
		{repeatFormat(2001, "g%d: {locked: true, n: %d}\n"), "2000 gates"},
		{"? " + megabyte + "\n: 1", "2048 bytes in one path"},
		{strings.Repeat("a: 1\n", 2000), "1000 errors"},
		{"a: &a\n  g:\n    locked: true #" + megabyte + "\n" + repeatFormat(100, "b%[2]d: *a\n"), "steps"},
	} {
		if d := parseContract(c.text); d.Readable || !strings.Contains(d.Diagnostics[0].Message, c.substring) {
			t.Errorf("%.40q: expected the limit of %s, got %.200v", c.text, c.substring, d.Diagnostics)
		}
	}
}

// FuzzLockSpans checks that Parse never panics, and that a lock's Text is complete: parsed in isolation, it has
// the same value.
func FuzzLockSpans(f *testing.F) {
	for _, seed := range []string{
		"g:\n  locked: true # c\n  t: |\n    # x\n# y\n  q: \"a\n b\"\n  e:\nz: 1\n",
		"a:\n- locked: true\n  l:\n  - [1, {p: q}, r: s]\n  -\n- 2\n",
		"{a: {locked: true, 'k''': !!str &x v, e}, b: 1}",
		"? g\n: locked: true\n  ? k\r\nb: &b 1\n",
		"? 0\n: locked: true\n  ? \n:",
		`{"g": {"locked": true, "k": [1, "\""]}, "h": 2}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := parseContract(text)
		if !d.JSON().IsValid() {
			t.Fatalf("JSON() = %s, expected valid JSON", d.JSON())
		}
		for _, gate := range d.Gates {
			if !gate.Locked || len(d.Diagnostics) > 0 || strings.ContainsAny(text, "*") {
				continue
			}
			if lock := gate.Lock; !isSelfContained(text, lock) {
				t.Fatalf("the lock %s has the text %q", lock.Value.JSON(), lock.Text)
			}
		}
	})
}

func isSelfContained(file string, lock *contract.Lock) bool {
	texts := []string{"{" + lock.Text + "}", "[" + lock.Text + "]"}
	for offset := range len(file) {
		if strings.HasPrefix(file[offset:], lock.Text) {
			indent := strings.Repeat(" ", offset-strings.LastIndexByte(file[:offset], '\n')-1)
			texts = append(texts, indent+lock.Text, lock.Text)
		}
	}
	// A block scalar's trailing white space is after the lock's last line.
	stripWhitespace := func(n *contract.Node) string {
		return strings.NewReplacer(" ", "", `\n`, "", `\t`, "").Replace(string(n.JSON()))
	}
	for _, text := range texts {
		if root := parseContract(text).Root; stripWhitespace(root) == stripWhitespace(lock.Value) || len(root.Entries) == 1 && stripWhitespace(root.Entries[0].Value) == stripWhitespace(lock.Value) {
			return true
		}
	}
	return false
}

func TestMissingValuesDifferFromNull(t *testing.T) {
	root := parseContract("list: [1, null]").Root
	if root.Get("list").Entry("1") == nil || root.Get("list").Entry("2") != nil || string(parseContract("a:\n").JSON()) != `{"a":null}` {
		t.Error("a null item is not distinguished from an index out of range")
	}
	var nilBlock *contract.Block
	if !nilBlock.Equal(nil) || nilBlock.Equal(&contract.Block{}) {
		t.Error("a nil block must equal only a nil block")
	}
}
