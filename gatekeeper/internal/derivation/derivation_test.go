package derivation_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func parseContract(text string) *contract.Document { return contract.Parse("gates.yaml", []byte(text)) }

func verifyContract(t testing.TB, text, floor string) (report.CheckCounts, []report.Finding) {
	t.Helper()
	document := parseContract(text)
	counts, findings, err := derivation.Verify(t.Context(), document, sourcetest.NewSnapshot(map[string]string{"floor.json": floor}))
	if err != nil || len(document.Diagnostics) > 0 {
		t.Fatal(err, document.Diagnostics)
	}
	return counts, findings
}

func TestThresholdsMatchPython(t *testing.T) {
	text, err := os.ReadFile("../../../testdata/derivations/gates.yaml")
	floor, floorErr := os.ReadFile("../../../testdata/derivations/floor.json")
	if err := errors.Join(err, floorErr); err != nil {
		t.Fatal(err)
	}
	if counts, findings := verifyContract(t, string(text), string(floor)); counts != (report.CheckCounts{Checked: 200}) {
		t.Errorf("counts = %+v and findings = %+v, expected 200 checked", counts, findings)
	}
}

const floorFile = `{"unused": NaN,
 "small": {"a.b|c/d": {"mean": 2, "sd": 1, "values": [1, 2, 3]}, "twice": {"mean": 5, "sd": 1}, "same": {"mean": 1, "sd": 1}},
 "large": [{"twice": {"mean": 7, "sd": 1}, "same": {"mean": 1, "sd": 1}}]}`

func TestContractLayouts(t *testing.T) {
	const rule = "rules: {t: {key: a.b|c/d, k: 2}}"
	formatContract := func(thresholds, block string) string {
		return "g: {locked: true, " + thresholds + ", derivations: {floor_run: ./floor.json, " + block + "}}"
	}
	for _, c := range []struct{ name, text, expectedMessage string }{
		{"a sibling mapping", formatContract("limits: {t: 4}", rule), ""},
		{"a direct sibling", formatContract("t: 4.0", rule), ""},
		{"a mapping with a value", formatContract("limits: {t: {value: 4, n: 20, scope: x}}", rule), ""},
		{"a single rule", formatContract("value_max: 4, seeds: [1]", rule), ""},
		{"a range", formatContract("limits: {t: [0.5, 4]}", "rules: {t: {key: a.b|c/d, k: [-1.5, 2], note: free}}"), ""},
		{"a scored range, upper limit first", "g: {locked: true, rules: {r: {bounds: {t: {max: 4, min: 1}}, derivations: {anchor_run: floor.json, rules: {t: {key: a.b|c/d, k: [-1, 2]}}}}}}", ""},
		{"a scored gate's constant", "g: {locked: true, rules: {}, constants: {t: 4}, derivations: {floor_run: floor.json, " + rule + "}}", ""},
		{"an inherited floor file", "g: {locked: true, floor_run: floor.json, v: {l: {t: 4}, derivations: {" + rule + "}}}", ""},
		{"floor_key", formatContract("l: {t: 8}", "floor_key: large, rules: {t: {key: twice, k: 1}}"), ""},
		{"floor_path", formatContract("l: {t: 8}", "floor_path: [large, 0, twice], rules: {t: {key: ignored, k: 1}}"), ""},
		{"equal copies", formatContract("l: {t: 2}", "rules: {t: {key: same, k: 1}}"), ""},
		{"in a nested lock", "g: {locked: true, inner: {thresholds: {locked: true, l: {t: 5}, derivations: {floor_run: floor.json, " + rule + "}}}}", "is 5"},
		{"another number", formatContract("l: {t: 4.01}", rule), "`t` is 4.01, but round(2 + 2 × 1, 2) from floor.json is 4."},
		{"a reversed range", formatContract("l: {t: [4, 1]}", "rules: {t: {key: a.b|c/d, k: [-1, 2]}}"), "is [1, 4]"},
		{"one multiplier for a range", formatContract("l: {t: [1, 4]}", rule), "has 2 numbers, but `k` has 1"},
		{"conflicting thresholds", formatContract("decoy: {t: 4}, limits: {t: 9}", rule), "ambiguous"},
		{"two values", formatContract("value_max: 4, value_min: 1", rule), "ambiguous"},
		{"no threshold", formatContract("l: {other: 4}", rule), "name the rule after"},
		{"text for a threshold", formatContract("l: {t: '4'}", rule), "name the rule after"},
		{"unequal copies", formatContract("l: {t: 6}", "rules: {t: {key: twice, k: 1}}"), "`large.0.twice` and `small.twice`"},
		{"no such key", formatContract("l: {t: 4}", "rules: {t: {key: missing, k: 1}}"), "under `missing`"},
		{"no such path", formatContract("l: {t: 4}", "floor_path: [small, missing], "+rule), "at `small.missing`"},
		{"no k", formatContract("l: {t: 4}", "rules: {t: {key: same}}"), "needs `k`"},
		{"no key", formatContract("l: {t: 4}", "rules: {t: {k: 1}}"), "needs `key`"},
		{"a fractional rounding", formatContract("l: {t: 4}", "rules: {t: {key: same, k: 1, rounding: 1.5}}"), "integer"},
		{"rules as a list", formatContract("l: {t: 4}", "rules: [t]"), "must be a mapping"},
		{"no file", "g: {locked: true, l: {t: 4}, derivations: {" + rule + "}}", "names no floor file"},
		{"a missing file", strings.Replace(formatContract("l: {t: 4}", rule), "./floor", "../floor", 1), "its floor file ../floor.json"},
	} {
		counts, findings := verifyContract(t, c.text, floorFile)
		if counts.Checked != 1 || (counts.Failed == 0) != (c.expectedMessage == "") || c.expectedMessage != "" && !strings.Contains(findings[0].Message, c.expectedMessage) {
			t.Errorf("%s: expected %q, got %+v %+v", c.name, c.expectedMessage, counts, findings)
		}
	}
}

func TestUnlockedRulesAreIgnored(t *testing.T) {
	const mismatch = "{t: 9, derivations: {floor_run: other.json, rules: {t: {key: x, k: 1}}}}"
	text := "draft: " + mismatch + "\ng:\n  beside: " + mismatch + "\n  thresholds:\n    locked: true\n    amendment_proposed: " + mismatch + "\n    history: [" + mismatch + "]\n"
	if counts, _ := verifyContract(t, text, "{}"); counts.Checked != 0 || derivation.ListFloorFiles(parseContract(text).Gates[0]) != nil {
		t.Errorf("counts = %+v, expected no derivation and no floor file", counts)
	}
}

func TestFloorStatisticsAreRecomputed(t *testing.T) {
	// NumPy computes the mean 0.5108 and, with ddof 1, the sd 0.004540925015897078.
	const values = "[0.5175, 0.5077, 0.5090, 0.5065, 0.5133]"
	for floor, isValid := range map[string]bool{
		`"mean": 0.5108, "sd": 0.00454, "values": ` + values:       true,
		`"mean": 0.511, "sd": 0.005, "values": ` + values:          true,
		`"mean": 0.5108054, "sd": 0.0045535, "values": ` + values:  true,
		`"mean": 0.5108, "sd": 0.00407, "values": ` + values:       false, // ddof 0
		`"mean": 0.5112, "sd": 0.00454, "values": ` + values:       false,
		`"mean": 0.5108000001, "sd": 0.0, "values": ` + values:     false,
		`"mean": 0.51, "sd": 0.01, "values": [0.50, 0.51, 0.52]`:   true,
		`"mean": 0.51, "sd": 0.01, "values": [0.504, 0.51, 0.516]`: false, // rounded up from 0.006
		`"mean": 0.51, "sd": 0.0, "values": [0.506, 0.506]`:        false,
		`"mean": 0.512, "sd": 0.01, "values": [0.50, 0.51, 0.52]`:  false,
		`"mean": 0.51, "sd": 0, "values": {"0": 0.51, "1": 0.51}`:  true,
		`"mean": 0.51, "sd": 0, "values": [0.51]`:                  false,
		`"mean": 0.51, "sd": 0, "values": [0.51, NaN]`:             false,
		`"mean": 0.51, "sd": NaN`:                                  false,
		`"mean": 0.51, "sd": -1`:                                   false,
		`"mean": 0.51, "sd": 0, "mean": 0.51`:                      false,
	} {
		counts, findings := verifyContract(t, "g: {locked: true, t: 0.51, derivations: {floor_run: floor.json, rules: {t: {key: x, k: 0}}}}", `{"x": {`+floor+`}}`)
		if (counts.Failed == 0) != isValid {
			t.Errorf("%s: expected valid: %v, got %+v", floor, isValid, findings)
		}
	}
}

const scoredGate = `g:
  locked: true
  rules:
    one:
      bounds:
        t: {max: 5}
      derivations: {floor_run: floor.json, rules: {t: {key: same, k: 1}}}
    two:
      bounds: {t: {max: 3}}
      derivations: {floor_run: floor.json, rules: {t: {key: a.b|c/d, k: 1}}}
`

func TestScoredGateFloors(t *testing.T) {
	gate := parseContract(scoredGate).Gates[0]
	floors, err := derivation.LoadFloors(t.Context(), gate, sourcetest.NewSnapshot(map[string]string{"floor.json": floorFile}))
	expected := map[derivation.Bound]report.Floor{{Rule: "one", Metric: "t"}: {Mean: 1, SD: 1}, {Rule: "two", Metric: "t"}: {Mean: 2, SD: 1}}
	if err != nil || !maps.Equal(floors, expected) || !slices.Equal(derivation.ListFloorFiles(gate), []string{"floor.json"}) {
		t.Error(floors, err, derivation.ListFloorFiles(gate))
	}
	_, findings := verifyContract(t, scoredGate, floorFile)
	if f := findings[0]; len(findings) != 1 || f.Code != report.DerivationMismatch || f.Severity != report.Error || f.Gate != "g" || f.Line != 6 {
		t.Errorf("findings = %+v, expected one derivation.mismatch", findings)
	}
}

func TestRuleCountLimit(t *testing.T) {
	var rules strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&rules, "r%d: 0,", i)
	}
	if _, findings := verifyContract(t, "g: {locked: true, derivations: {rules: {"+rules.String()+"}}}", "{}"); len(findings) != 1 || !strings.Contains(findings[0].Message, "limit of 10000") {
		t.Errorf("findings = %.300v, expected one limit error", findings)
	}
}

// countingStore serves floorFile, and records its calls.
type countingStore struct {
	source.Store
	calls  []string
	failOn string
}

func (s *countingStore) recordCall(name string) error {
	if s.calls = append(s.calls, name); name == s.failOn {
		return io.ErrClosedPipe
	}
	return nil
}

func (s *countingStore) Prefetch(context.Context, []string) error { return s.recordCall("prefetch") }

func (s *countingStore) Open(context.Context, string) (io.ReadCloser, int64, error) {
	return io.NopCloser(strings.NewReader(floorFile)), int64(len(floorFile)), s.recordCall("open")
}

func TestFloorFileIsReadOnceAndIOErrorsPropagate(t *testing.T) {
	for _, failOn := range []string{"", "prefetch", "open"} {
		store := &countingStore{failOn: failOn}
		_, _, err := derivation.Verify(t.Context(), parseContract(scoredGate), source.New(store, map[string]source.Entry{"floor.json": {ID: "1", Mode: 0o100644}}))
		if errors.Is(err, io.ErrClosedPipe) != (failOn != "") || failOn == "" && !slices.Equal(store.calls, []string{"prefetch", "open"}) {
			t.Errorf("failing on %q: error = %v and calls = %v, expected the injected error, or one prefetch and one open", failOn, err, store.calls)
		}
	}
}

// BenchmarkLargeContract parses a 6,000-line contract twice, compares it and checks its 190 derivations.
func BenchmarkLargeContract(b *testing.B) {
	var text strings.Builder
	var floors []string
	for i := range 190 {
		if i%19 == 0 {
			fmt.Fprintf(&text, "gate_%d:\n  thresholds:\n    locked: true\n", i)
		}
		fmt.Fprintf(&text, "    view_%d:\n%s      rationale: >-\n%s      limits: {cell: 1.0}\n      derivations:\n        floor_run: floor.json\n        rules:\n          cell: {key: cell_%d, k: 1}\n", i,
			strings.Repeat("      # A comment of about the length that people wrap their lines to.\n", 10),
			strings.Repeat("        Prose of about the length that people wrap their lines to.\n", 15), i)
		floors = append(floors, fmt.Sprintf(`"cell_%d": {"mean": 1, "sd": 0, "values": [%s1]}`, i, strings.Repeat("1.0000000000000002, ", 99)))
	}
	files := sourcetest.NewSnapshot(map[string]string{"floor.json": "{" + strings.Join(floors, ",\n") + "}"})
	for b.Loop() {
		head := parseContract(text.String())
		_, findings := amendment.Compare(parseContract(text.String()), head)
		if counts, _, err := derivation.Verify(b.Context(), head, files); err != nil || findings != nil || counts != (report.CheckCounts{Checked: 190}) {
			b.Fatal(err, findings, counts)
		}
	}
}
