package amendment_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	fitGate = `  fit:
    locked: true # since May
    limit: 0.5
# a comment at the margin
    a.b|c/d: 2
    text: |
      words
      # part of the text
    # the lock's last line
`
	draftGate    = "  draft:\n    locked: false\n    limit: 1\n"
	baseContract = "version: 1\ngates:\n" + fitGate + draftGate
)

func TestLockBytesAreFrozen(t *testing.T) {
	const (
		flow         = "gates: {fit: {locked: true, limit: 0.5}, other: 1}\n"
		json         = "{\n\t\"note\": \"\\ud83d\\ude00\",\n\t\"fit\": {\"locked\": true, \"limit\": 0.5}\n}\n"
		list         = "stages:\n- # first\n  locked: true\n  limit: 1\n- limit: 2\n"
		root         = "# header\nlocked: true\nlimit: 1\n"
		quoted       = "fit:\n  locked: true\n  text: \"one\n# two\" # end\nother: 1\n"
		closingBrace = "fit: {\n  locked: true\n} # end\nother: 1\n"
	)
	crlf := strings.ReplaceAll(baseContract, "\n", "\r\n")
	checkChanges(t, []changeCase{
		{"no change", baseContract, baseContract, noBlockingCodes},
		{"a threshold", baseContract, editText(baseContract, "0.5", "0.6"), codeLockChanged},
		{"a number literal", baseContract, editText(baseContract, "0.5", "0.50"), codeLockChanged},
		{"a comment", baseContract, editText(baseContract, "May", "June"), codeLockChanged},
		{"an unindented comment", baseContract, editText(baseContract, "margin", "edge"), codeLockChanged},
		{"a key below that comment", baseContract, editText(baseContract, "d: 2", "d: 3"), codeLockChanged},
		{"a block scalar line that starts with #", baseContract, editText(baseContract, "part of", "all of"), codeLockChanged},
		{"the last comment", baseContract, editText(baseContract, "last line", "end"), codeLockChanged},
		{"a comment on the key", baseContract, editText(baseContract, "fit:", "fit: # new"), codeLockChanged},
		{"a trailing space", baseContract, editText(baseContract, "0.5", "0.5 "), codeLockChanged},
		{"a blank line inside", baseContract, editText(baseContract, "0.5\n", "0.5\n\n"), codeLockChanged},
		{"a new key at the end", baseContract, editText(baseContract, "  draft:", "    more: 1\n  draft:"), codeLockChanged},
		{"unlocked", baseContract, editText(baseContract, "true", "false"), codeLockChanged},
		{"renamed", baseContract, editText(baseContract, "fit:", "fit2:"), codeLockChanged},
		{"deleted", baseContract, editText(baseContract, fitGate, ""), codeLockChanged},
		{"under another parent", baseContract, editText(baseContract, "gates:", "old_gates:"), codeLockChanged},
		{"a new lock around it", baseContract, editText(baseContract, "gates:\n", "gates:\n  locked: true\n"), codeLockChanged},
		{"moved", baseContract, "gates:\n" + draftGate + fitGate + "version: 1\n", noBlockingCodes},
		{"the next gate's comment", baseContract, editText(baseContract, "  draft:", "\n  # soon\n  draft:"), noBlockingCodes},
		{"a draft", baseContract, editText(baseContract, "limit: 1", "limit: 2"), noBlockingCodes},
		{"a byte order mark", baseContract, "\uFEFF" + baseContract, noBlockingCodes},
		{"document markers", baseContract, "---\n" + baseContract + "...\n", noBlockingCodes},
		{"to CRLF", baseContract, crlf, codeLockChanged},
		{"CRLF, outside", crlf, editText(crlf, "limit: 1", "limit: 2"), noBlockingCodes},
		{"CRLF, inside", crlf, editText(crlf, "last line", "end"), codeLockChanged},
		{"no final newline", "a:\n  locked: true", "a:\n  locked: true\nb: 1\n", noBlockingCodes},
		{"a newline appended to a block scalar", "a:\n  locked: true\n  t: |\n    x", "a:\n  locked: true\n  t: |\n    x\n", codeLockChanged},
		{"trailing blank lines of a block scalar", "a:\n  locked: true\n  t: |+\n    x\nb: 1", "a:\n  locked: true\n  t: |+\n    x\n\nb: 1", codeLockChanged},
		{"flow, inside", flow, editText(flow, "true, ", "true,  "), codeLockChanged},
		{"flow, on the same line", flow, editText(flow, "other: 1", "other: 2", "{fit", "{é: 0, fit"), noBlockingCodes},
		{"JSON, inside", json, editText(json, "0.5", "0.7"), codeLockChanged},
		{"JSON, outside", json, editText(json, "0.5}", "0.5},\n\t\"more\": 1"), noBlockingCodes},
		{"an item's comment", list, editText(list, "first", "1st"), codeLockChanged},
		{"the next item", list, editText(list, "2", "3"), noBlockingCodes},
		{"an item before it", list, editText(list, "stages:\n", "stages:\n- 0\n"), codeLockChanged},
		{"the root's header", root, editText(root, "header", "title"), codeLockChanged},
		{"after an unindented quote", quoted, editText(quoted, "# end", "# fin"), codeLockChanged},
		{"after an unindented brace", closingBrace, editText(closingBrace, "# end", "# fin"), codeLockChanged},
		{"below an unindented brace", closingBrace, editText(closingBrace, "other: 1", "other: 2"), noBlockingCodes},
	})
}

func TestLockSemanticsAreFrozen(t *testing.T) {
	const aliased = "caps: &caps {max: 1000, on: yes}\nbase: &base {n: 5}\nfit:\n  <<: *base\n  locked: true\n  caps: *caps\n"
	const numbered = "gates:\n  1:\n    locked: true\n"
	const parent = "g:\n  note: x\n  thresholds:\n    locked: true\n"
	checkChanges(t, []changeCase{
		{"an aliased value", aliased, editText(aliased, "1000", "2000"), codeLockChanged},
		{"an aliased number that PyYAML reads as text", aliased, editText(aliased, "1000", "1e3"), codeLockChanged},
		{"an aliased string that PyYAML reads as true", aliased, editText(aliased, "yes", "'yes'"), codeLockChanged},
		{"a merged value", aliased, editText(aliased, "n: 5", "n: 6"), codeLockChanged},
		{"a comment on an anchor", aliased, editText(aliased, "{n: 5}", "{n: 5} # five"), noBlockingCodes},
		{"an anchor redefined", aliased, editText(aliased, "fit:", "x: &caps {max: 9}\nfit:"), codesInvalidAndChanged},
		{"a duplicate of the lock", baseContract, baseContract + "  fit: {limit: 9}\n", codesInvalidAndChanged},
		{"a duplicate above the lock", baseContract, editText(baseContract, "gates:\n", "gates:\n  fit: {limit: 9}\n"), codesInvalidAndChanged},
		{"a duplicate of its parent", baseContract, baseContract + "gates: {}\n", codesInvalidAndChanged},
		{"an escaped duplicate", baseContract, baseContract + "\"g\\x61tes\": {}\n", codesInvalidAndChanged},
		{"an aliased duplicate", baseContract, baseContract + "k: &k gates\n*k : {}\n", codesInvalidAndChanged},
		{"a duplicate that only PyYAML sees", "{g: {locked: true}}", "{g: {locked: true}, ?g: {}}", codesInvalidAndChanged},
		{"a duplicate elsewhere", baseContract, baseContract + "version: 2\n", codeInvalid},
		{"true for 1", numbered, numbered + "  true: {}\n", codesInvalidAndChanged},
		{"yes for 1", numbered, numbered + "  yes: {}\n", codesInvalidAndChanged},
		{"0x1 for 1", numbered, numbered + "  0x1: {}\n", codesInvalidAndChanged},
		{"1.0 for 1", numbered, numbered + "  1.0: {}\n", codesInvalidAndChanged},
		{"1:30 for 90", "90: {locked: true}\n", "90: {locked: true}\n1:30: {}\n", codesInvalidAndChanged},
		{"one instant twice", "2027-01-02 03:00:00Z: {locked: true}\n", "2027-01-02 03:00:00Z: {locked: true}\n2027-01-02T04:00:00+01: {}\n", codesInvalidAndChanged},
		{"a parent's key retyped", "1:\n  a: {locked: true}\n", "'1':\n  a: {locked: true}\n", codeLockChanged},
		{"a merge that contains the lock's key", baseContract, baseContract + "  <<: {fit: {limit: 9}}\n", codeLockChanged},
		{"a merge of other keys", baseContract, baseContract + "  <<: {other: 1}\n", noBlockingCodes},
		{"moved into a merge key", "g:\n  a: {locked: true}\n", "g:\n  <<:\n    a: {locked: true}\n", codeLockChanged},
		{"a tag on its parent", baseContract, editText(baseContract, "gates:", "gates: !!set"), codesInvalidAndChanged},
		{"an unknown tag", baseContract, baseContract + "x: !include other.yaml\n", codeInvalid},
		{"a non-specific tag", baseContract, baseContract + "x: ! '1'\n", codeInvalid},
		{"a directive", baseContract, "%YAML 1.1\n---\n" + baseContract, codesInvalidAndChanged},
		{"a version declared", baseContract, "%YAML 1.2\n---\n" + baseContract, codeLockChanged},
		{"a version unchanged", "%YAML 1.2\n---\n" + baseContract, "%YAML 1.2\n---\n" + baseContract + "x: 1\n", noBlockingCodes},
		{"a second document", baseContract, baseContract + "---\ngates: {}\n", codesInvalidAndChanged},
		{"a malformed second document", baseContract, baseContract + "---\n[\n", codesInvalidAndChanged},
		{"a key after a lone CR", baseContract, baseContract + "# note\rx: 1\n", codeInvalid},
		{"a key after U+2028", baseContract, baseContract + "# note\u2028x: 1\n", codeInvalid},
		{"a key after U+0085", baseContract, baseContract + "# note\u0085gates: {}\n", codesInvalidAndChanged},
		{"retired as a sibling of the lock", parent, parent + "  retired: true\n", codeLockChanged},
		{"retired, for PyYAML", parent, parent + "  retired: yes\n", codeLockChanged},
		{"a note as a sibling of the lock", parent, editText(parent, "note: x", "note: y"), noBlockingCodes},
		{"its gate becomes a lock", parent, parent + "  locked: true\n", codeLockChanged},
	})
}

func TestExistingDiagnosticWarnsAndAllowsNoBypass(t *testing.T) {
	const duplicateLocks = "g: {locked: true, max: 1}\ng: {locked: true, max: 2}\nz: 1\n"
	const overriddenLock = "gates:\n  a: {locked: true, max: 1}\ngates:\n  b: {max: 1}\n"
	const documents = "a: {locked: true}\nz: 1\n---\nb: {locked: true, max: 1}\n"
	const unicodeBreak = "# x\u2028y: 1\na: {locked: true}\nz: 1\n"
	const yesLock = "a:\n  locked: yes\n  max: 1\nz: 1\n"
	const inside = "a:\n  locked: true\n  locked: false\n  max: 1\nz: 1\n"
	for _, base := range []string{duplicateLocks, overriddenLock + "z: 1\n", documents, unicodeBreak, yesLock, inside, editText(yesLock, "yes", `"true"`)} {
		findings := compareContracts(base, "# moved down\n"+editText(base, "z: 1", "z: 2"))
		if len(findings) != 1 || findings[0].Code != report.ContractInvalid || findings[0].Severity != report.Warning {
			t.Errorf("%q: expected one warning, got %+v", base, findings)
		}
	}
	checkChanges(t, []changeCase{
		{"the first duplicate", duplicateLocks, editText(duplicateLocks, "max: 1", "max: 9"), codeLockChanged},
		{"the last duplicate", duplicateLocks, editText(duplicateLocks, "max: 2", "max: 9"), codeLockChanged},
		{"duplicates swapped", duplicateLocks, editText(duplicateLocks, "max: 2", "max: 1", "max: 1", "max: 2"), codeLockChanged},
		{"a duplicate removed", duplicateLocks, editText(duplicateLocks, "g: {locked: true, max: 1}\n", ""), codeLockChanged},
		{"a third duplicate", duplicateLocks, duplicateLocks + "g: 1\n", codesInvalidAndChanged},
		{"an overridden lock", overriddenLock, editText(overriddenLock, "max: 1", "max: 9"), codeLockChanged},
		{"an alternative under the old duplicate", overriddenLock, overriddenLock + "  a: {max: 9}\n", codeLockChanged},
		{"the duplicate repaired", overriddenLock, editText(overriddenLock, "}\ngates:", "}"), noBlockingCodes},
		{"a lock in the second document", documents, editText(documents, "max: 1", "max: 9"), codeLockChanged},
		{"an alternative in the second document", documents, documents + "a: {}\n", codeLockChanged},
		{"an edit after an existing line break", unicodeBreak, editText(unicodeBreak, "y: 1", "w: 1"), codeInvalid},
		{"the break removed", unicodeBreak, editText(unicodeBreak, "\u2028", "\n"), noBlockingCodes},
		{"a quote that only YAML 1.1 sees", "# x\u2028q: \"\nw: 1 #\"\na: {locked: true}\n", "# x\u2028q: \"\na: 1 #\"\na: {locked: true}\n", codeLockChanged},
		{"under locked: yes", yesLock, editText(yesLock, "max: 1", "max: 9"), codeLockChanged},
		{"under both true and false", inside, editText(inside, "max: 1", "max: 9"), codeLockChanged},
		{"an unreadable base, still", baseContract + "[", baseContract + "[", codeInvalid},
		{"an unreadable base with locks, repaired", baseContract + "[", baseContract, codeUnratified},
		{"an unreadable base without locks, repaired", "a: [", "a: []", noBlockingCodes},
	})
}

func TestCompareHandlesMissingFiles(t *testing.T) {
	transitions, findings := amendment.Compare(nil, parseContract(baseContract))
	if len(transitions) != 1 || transitions[0].Kind != amendment.Locked || len(findings) != 1 || findings[0].Code != report.LockAdded {
		t.Errorf("added gate: transitions = %+v and findings = %+v, expected lock.added", transitions, findings)
	}
	transitions, findings = amendment.Compare(parseContract(baseContract), nil)
	if len(transitions) != 1 || transitions[0].Kind != amendment.Invalid || formatBlockingCodes(findings) != codeLockChanged {
		t.Errorf("deleted gate: transitions = %+v and findings = %+v, expected lock.changed", transitions, findings)
	}
}

func TestFindingsContainDiff(t *testing.T) {
	const aliased = "cap: &cap 1\nfit:\n  locked: true\n  max: *cap\n"
	long := `{"fit":{"locked":true,"pad":"` + strings.Repeat("é", 900) + `","max":1}}`
	for _, c := range []struct {
		before, after                   string
		line                            int
		oldSuffix, newSuffix, substring string
	}{
		{baseContract, "\n\n" + editText(baseContract, "0.5", "0.6"), 7, "    limit: 0.5", "    limit: 0.6", "amendment_proposed"},
		{baseContract, editText(baseContract, "May", "June", "d: 2", "d: 3"), 4, "May\n    a.b|c/d: 2", "June\n    a.b|c/d: 3", "edited"},
		{baseContract, editText(baseContract, "    limit: 0.5\n", "    amendment_proposed: soon\n    limit: 0.6\n"), 6, "    limit: 0.5", "    limit: 0.6", "only adds"},
		{baseContract, editText(baseContract, "true", "false"), 4, "true # since May", "false # since May", "no longer locked"},
		{baseContract, strings.ReplaceAll(baseContract, "\n", "\r\n"), 3, "", "", "line endings"},
		{aliased, editText(aliased, "1", "2"), 4, "max: 1", "max: 2", "alias"},
		{long, editText(long, ":1}", ":2}"), 1, `é","max":1}`, `é","max":2}`, "edited"},
	} {
		f := report.SortFindings(compareContracts(c.before, c.after))[0]
		if f.Line != c.line || !strings.HasSuffix(f.Before, c.oldSuffix) || !strings.HasSuffix(f.After, c.newSuffix) || len(f.After) > 300 ||
			!strings.Contains(f.Message, c.substring) || f.Gate != "fit" || f.Path != "gates.yaml" {
			t.Errorf("got %+v\nexpected line %d, %q, %q, %q", f, c.line, c.oldSuffix, c.newSuffix, c.substring)
		}
	}
}
