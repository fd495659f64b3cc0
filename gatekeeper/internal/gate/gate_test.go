package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

const validGate = validInputs + validRules

const validInputs = `
runs: runs/*/run.json
seeds: 0..2
tables:
  real: {path: "./data/real-{seed}.csv"}
  candidate: {path: "{run}/out[{seed}].csv", same_rows: {as: real, keys: [id]}}
  main: {path: best.csv, at: base}
views:
  rows: {values: [x]}
metrics:
  error: {compute: rmse, label: y, score: p, by: {region: [north, south]}}
  main_error: {compute: rmse, table: main, label: y, score: p}
  overlap: {compute: prdc, view: rows}
  cost: {reported: "$.cost[{seed}]"}
  unused: {}
  ratio: {compute: formula, expression: error / cost}
`

const validRules = `rules:
  quality:
    at_least: 2
    bounds:
      ratio: {max: {north: 1, south: 2}}
      overlap.coverage: {min: 0.9}
`

func decodeGate(yaml string) (*gate.Spec, []strictjson.Problem) {
	return gate.Decode(contract.Parse("gate.yaml", []byte(yaml)).JSON())
}

func mustDecode(t *testing.T, yaml string) *gate.Spec {
	t.Helper()
	spec, problems := decodeGate(yaml)
	if problems != nil {
		t.Fatal(problems)
	}
	return spec
}

func TestEachErrorIsOneProblemAtItsPointer(t *testing.T) {
	digest := `"` + strings.Repeat("ab", 32) + `"`
	for _, c := range []struct{ old, new, pointer, substring string }{
		{"at_least: 2", "atleast: 2", "/rules/quality/atleast", `Did you mean "at_least"? The valid keys are: name,`},
		{"at_least: 2", "at_least: 0", "/rules/quality/at_least", "1 or more"},
		{"at_least: 2", "at_least: 4", "/rules/quality/at_least", "has 3 seeds"},
		{"at_least: 2", "at_least: 1.5", "/rules/quality/at_least", "integer"},
		{"at_least: 2", "at_least: 2\n    over: mean", "/rules/quality/at_least", "one of the two"},
		{"at_least: 2", "over: median", "/rules/quality/over", "mean"},
		{"at_least: 2", "inconclusive_if: {}", "/rules/quality/inconclusive_if", "empty"},
		{"at_least: 2", "select: {among: arm, maximize: ratio}", "/rules/quality/select/among", "region"},
		{"at_least: 2", "select: {among: region}", "/rules/quality/select", "maximize"},
		{"rules:", "rules:\n  a: &s {select: {among: region, maximize: ratio}, bounds: {cost: {max: 1}}}\n  b: *s", "/rules/b/select", "second selection"},
		{"rules:", "  wide: {by: {g: 1..999}}\n  long: {by: {h: 1..999}}\nrules:\n  a: {select: {among: g, maximize: wide}, bounds: {long: {max: 1}}}", "/rules", "limit"},
		{"rules:", "rules:\n  idle: {bounds: {}}", "/rules/idle", "no bounds"},
		{"rules:", "rules:\n  idle: {select: {among: region, maximize: ratio}}", "/rules/idle", "no bounds"},
		{validRules, "locked: true", "/rules", "no run could fail"},
		{validRules, "rules: {}", "/rules", "no run could fail"},
		{"{min: 0.9}", "{}", "/rules/quality/bounds/overlap.coverage", "no limits"},
		{"{min: 0.9}", "", "/rules/quality/bounds/overlap.coverage", "empty"},
		{"{min: 0.9}", "{min: }", "/rules/quality/bounds/overlap.coverage/min", "empty"},
		{"{min: 0.9}", "{min: .nan}", "/rules/quality/bounds/overlap.coverage/min", ""},
		{"{min: 0.9}", "{min: -.inf}", "/rules/quality/bounds/overlap.coverage/min", ""},
		{"{min: 0.9}", `{min: "0.9"}`, "/rules/quality/bounds/overlap.coverage/min", "without quotes"},
		{"{min: 0.9}", "{near: 1}", "/rules/quality/bounds/overlap.coverage", "within"},
		{"{min: 0.9}", "{near: 1, within: -1}", "/rules/quality/bounds/overlap.coverage", "no value could satisfy"},
		{"{min: 0.9}", "{min: 1, below: 1}", "/rules/quality/bounds/overlap.coverage", "no value could satisfy"},
		{"{min: 0.9}", "{min: {a: 1}}", "/rules/quality/bounds/overlap.coverage/min", "exactly one"},
		{"overlap.coverage:", "overlap:", "/rules/quality/bounds/overlap", "overlap.coverage"},
		{"overlap.coverage:", "overlap.cover:", "/rules/quality/bounds/overlap.cover", `Did you mean "overlap.coverage"`},
		{"overlap.coverage:", "eror:", "/rules/quality/bounds/eror", `Did you mean "error"`},
		{"north: 1, south: 2", "north: 1", "/rules/quality/bounds/ratio/max", "such as south"},
		{"south: 2", "south: 2, east: 3", "/rules/quality/bounds/ratio/max/east", "not a group"},
		{"view: rows}", "view: rows, seeds: 0..9}", "/rules/quality", "different seeds"},
		{"seeds: 0..2", "seeds: [0, 1, 1]", "/seeds", "twice"},
		{"seeds: 0..2", "seeds: []", "/seeds", "empty"},
		{"seeds: 0..2", "seeds: [-1, 0]", "/seeds", "from 0"},
		{"seeds: 0..2", "seeds: 0..1000", "/seeds", "limit of 1000"},
		{"seeds: 0..2", "seeds: 0..2\nattempts: 1", "/attempts", "on_fail: record"},
		{"seeds: 0..2", "seeds: 0..2\non_fail: ignore", "/on_fail", "block, record"},
		{"seeds: 0..2", "seeds: 0..2\nreported_verdict: passed", "/reported_verdict", "not a JSONPath"},
		{"seeds: 0..2", "seeds: 0..2\nrequires_run: ['src/[']", "/requires_run/0", "glob"},
		{"runs/*/run.json", "../*/run.json", "/runs", "outside"},
		{"runs/*/run.json", `""`, "/runs", "empty"},
		{"./data/real", "../real", "/tables/real/path", "outside"},
		{"./data/real", "/etc/real", "/tables/real/path", "outside"},
		{"./data/real", "C:/real", "/tables/real/path", "outside"},
		{"{run}/out", "{run}/../out", "/tables/candidate/path", "outside"},
		{"{run}/out", "{a,b}/out", "/tables/candidate/path", "placeholders"},
		{"{run}/out", "{run}/{a,b}*", "/tables/candidate/path", "brace"},
		{"{run}/out", "{run}/a**", "/tables/candidate/path", "**"},
		{"{run}/out", "{run}/{a}/{a}", "/tables/candidate/path", "twice"},
		{"{run}/out", "{Run}/out", "/tables/candidate/path", "resembles"},
		{"best.csv", `"{run}/best.csv"`, "/tables/main/path", "never on the base"},
		{"as: real", "as: rael", "/tables/candidate/same_rows/as", `"real"`},
		{"as: real", "as: candidate", "/tables/candidate/same_rows/as", "itself"},
		{"keys: [id]", "keys: []", "/tables/candidate/same_rows", "keys"},
		{"at: base", "holdout: {by: id, fraction: 1}", "/tables/main/holdout", "between 0 and 1"},
		{"at: base", "sha256: abc", "/tables/main/sha256", "64"},
		{"real: {", "real: {sha256: " + digest + ", ", "/tables/real/sha256", "one for each"},
		{"real: {", "real: {sha256: [" + digest + "], ", "/tables/real/sha256", "1 digests for 3 seeds"},
		{"real: {", "real: {sha256: {0: " + digest + "}, ", "/tables/real/sha256", "seed 1"},
		{"compute: prdc", "compute: prcd", "/metrics/overlap/compute", `Did you mean "prdc"`},
		{"compute: prdc, ", "", "/metrics/overlap", "taken as reported"},
		{"view: rows", "view: row", "/metrics/overlap/view", `"rows"`},
		{"view: rows", "view: rows, lag: 1", "/metrics/overlap/lag", "not a valid key"},
		{"view: rows", "view: rows, tolerance: -1", "/metrics/overlap/tolerance", "0 or more"},
		{"view: rows", "view: rows, reported: $.overlap", "/metrics/overlap/reported", "{seed}"},
		{"view: rows", "view: rows, reported: {cover: '$.a[{seed}]'}", "/metrics/overlap/reported/cover", "coverage"},
		{"values: [x]", "values: [x], window: 2", "/views/rows", "period"},
		{"table: main", "table: mian", "/metrics/main_error", `"main"`},
		{"cost[{seed}]", "cost[{sead}]", "/metrics/cost/reported", `"seed"`},
		{"cost[{seed}]", ".a..b", "/metrics/cost/reported", "limit"},
		{"cost[{seed}]", "cost[0,1]", "/metrics/cost/reported", "one value"},
		{"unused: {}", "unused: {by: {g: [a, b]}, reported: $.unused}", "/metrics/unused/reported", "{g}"},
		{"unused: {}", "unused: {by: {g: [1, 1.5]}, reported: '$.unused[{g}]'}", "/metrics/unused/reported", "not a JSONPath"},
		{"unused: {}", "overlap.recall: {}", "/metrics/overlap.recall", "Rename"},
		{"unused: {}", "unused: {by: {g: 1..9000}, seeds: 1..30}", "/metrics", "limit of 250000"},
		{"unused: {}", "unused: {compute: formula, expression: unused + 1}", "/metrics/unused", "cycle"},
		{"unused: {}", "a: {compute: formula, expression: b}\n  b: {compute: formula, expression: a}", "/metrics/a", "cycle"},
		{"unused: {}", "big: {by: {g: 1..9000}, seeds: 0..299}\n  f: {compute: formula, expression: big}", "/metrics", "formulas that read"},
		{"error / cost", "error / cots", "/metrics/ratio", `"cost"`},
		{"error / cost", "'1'", "/metrics/ratio", "metric"},
		{"unused: {}", "unused: {compute: formula, expression: cost, seeds: 7}", "/metrics/unused", "seed 7"},
		{"unused: {}", "unused: {compute: formula, expression: error, by: {region: east}}", "/metrics/unused", "east"},
		{"at_least: 2", "derivations: {floor_run: f.json, rules: {ratio: {key: a, kk: 1}}}", "/rules/quality/derivations/rules/ratio/kk", "rounding"},
	} {
		if !strings.Contains(validGate, c.old) {
			t.Fatalf("the gate has no %q", c.old)
		}
		spec, problems := decodeGate(strings.Replace(validGate, c.old, c.new, 1))
		if spec != nil || len(problems) != 1 || problems[0].Pointer != c.pointer || !strings.Contains(problems[0].Message, c.substring) {
			t.Errorf("%q: problems = %v, expected one at %s that contains %q", c.new, problems, c.pointer, c.substring)
		}
	}
}

func TestAllProblemsAreListed(t *testing.T) {
	_, problems := decodeGate(strings.NewReplacer("at_least", "least", "label: y, score: p}", "lable: y, score: p}", "./data", "/data").Replace(validGate))
	if len(problems) != 3 {
		t.Errorf("problems = %v, expected 3", problems)
	}
}

func TestRunFileKeysRequireRuns(t *testing.T) {
	_, problems := decodeGate(strings.Replace(validGate, "runs: runs/*/run.json", "after: pilot", 1))
	var pointers []string
	for _, problem := range problems {
		pointers = append(pointers, problem.Pointer)
	}
	if expected := []string{"/after", "/metrics/cost", "/metrics/unused", "/tables/candidate/path"}; !slices.Equal(pointers, expected) {
		t.Errorf("problems = %v, expected them at %q", problems, expected)
	}
}

func TestOversizedGateIsRejectedBeforeExpansion(t *testing.T) {
	var manyMetrics, longRanges strings.Builder
	for i := range gate.MaxEntries {
		fmt.Fprintf(&manyMetrics, "  m%d: {}\n", i)
		fmt.Fprintf(&longRanges, "c%d: 1..99999, ", i)
	}
	for _, added := range []string{manyMetrics.String(), "  m: {where: {" + longRanges.String() + "}}\n"} {
		if _, problems := decodeGate(strings.Replace(validGate, "metrics:\n", "metrics:\n"+added, 1)); len(problems) == 0 || !strings.Contains(problems[0].Message, "limit") {
			t.Errorf("problems = %.300v, expected a limit error", problems)
		}
	}
}

func TestGatedAndAsReportedPropagateThroughFormulas(t *testing.T) {
	spec := mustDecode(t, validGate)
	for name, expected := range map[string][2]bool{
		"error": {true, false}, "cost": {true, true}, "ratio": {true, true}, "unused": {false, true},
		"overlap.coverage": {true, false}, "overlap.recall": {false, false},
	} {
		if field := spec.Field(name); [2]bool{field.Gated, field.Metric.AsReported} != expected {
			t.Errorf("%s: gated %v, as reported %v", name, field.Gated, field.Metric.AsReported)
		}
	}
}

func TestSpecListsInputFiles(t *testing.T) {
	spec, run := mustDecode(t, validGate), "runs/{seed}/run.json"
	frozen := []string{"data/real-0.csv", "data/real-1.csv", "data/real-2.csv"}
	runFiles := []string{"runs/{seed}/out[0].csv", "runs/{seed}/out[1].csv", "runs/{seed}/out[2].csv"}
	for _, c := range [][2][]string{
		{spec.ListFrozenFiles(), frozen}, {spec.ListRunFiles(run), runFiles}, {spec.ListCandidateFiles(run), runFiles},
		{spec.ListInputFiles(run), slices.Concat([]string{"best.csv"}, frozen, runFiles)},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %q, expected %q", c[0], c[1])
		}
	}
	for path, expected := range map[string]bool{"runs/b/out[17].csv": true, "runs/b/out[x].csv": false, "runs/b/c/out[1].csv": false} {
		if doublestar.MatchUnvalidated(spec.ListRunFileGlobs()[0], path) != expected {
			t.Errorf("%s: wrong match result for %q", path, spec.ListRunFileGlobs())
		}
	}
	for path, expected := range map[string]bool{"runs/a/out[17].csv": true, "runs/a/out[017].csv": false, "runs/b/out[17].csv": false, "x": false} {
		if seed, ok := spec.ParseSeed("runs/a/run.json", path); ok != expected || ok && seed != 17 {
			t.Errorf("ParseSeed(%s) = %d, %v; expected a match: %t", path, seed, ok, expected)
		}
	}
}

func TestReusedSeedsAndPairsAreDetected(t *testing.T) {
	decodeStage := func(seeds, pairs string) *gate.Spec {
		return mustDecode(t, seeds+`
tables: {candidate: {path: a.csv}}
metrics: {d: {compute: paired_difference, value: v, arm: a, treatment: t, control: c, pair: `+pairs+`}}
rules: {r: {bounds: {d.mean: {min: 0}}}}`)
	}
	first := decodeStage("seeds: 0..4", "{episode: 10..19}")
	for _, c := range []struct{ seeds, pairs, expected string }{
		{"seeds: 5..9", "{episode: 20..29}", ""}, {"", "{episode: 0..9}", ""},
		{"seeds: 4..9", "{episode: 20..29}", "seed 4"}, {"", "{episode: 19..29}", "episode 19"}, {"", "{seed: 3..9}", "seed 3"},
	} {
		if got := decodeStage(c.seeds, c.pairs).FindReusedSample(first); got != c.expected {
			t.Errorf("FindReusedSample(%+v) = %q, expected %q", c, got, c.expected)
		}
	}
}

func TestClaimPathEscapesGroupNames(t *testing.T) {
	for _, name := range []string{"plain", `it's "a" \ b`, "a'] , $..['b", "{seed}", "line\nbreak", "é.|/"} {
		document := map[string]any{
			"by": map[string]any{name: 1, "other": 2}, "pre": map[string]any{"x_" + name + "_3": 1},
			"list":    []any{map[string]any{"g": name, "seed": 3, "v": 1}, map[string]any{"g": "other", "seed": 3, "v": 2}},
			"metrics": map[string]any{"m": map[string]any{"3": map[string]any{name: 1}}},
		}
		for _, reported := range []string{
			"", "$.by['{g}']", `$.by["{g}"]`, "$.by[{g}]", "$.by.{g}", "$..x_{g}_{seed}", "$.pre.x_{g}_{seed}",
			"$.list[?@.g=={g} && @.seed=={seed}].v", "$.list[?@.g=='{g}'].v",
		} {
			key := ""
			if reported != "" {
				key = fmt.Sprintf("reported: %q", reported)
			}
			spec := mustDecode(t, "runs: r.json\nseeds: 3\nrules: {r: {bounds: {m: {min: 0}}}}\nmetrics: {m: {by: {g: [a, b]}, "+key+"}}")
			path, err := spec.Field("m").BuildClaimPath(new(3), map[string]any{"g": name})
			if err != nil || !slices.Equal(path.Select(document), []any{1}) {
				t.Errorf("%q in %s: claim path = %v, %v; expected it to select 1", name, reported, path, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(contract.Parse("gate.yaml", []byte(validGate)).JSON()))
	f.Fuzz(func(t *testing.T, data []byte) {
		spec, problems := gate.Decode(data)
		if (spec == nil) == (problems == nil) {
			t.Fatalf("spec %v with problems %v", spec, problems)
		}
		if spec != nil && slices.ContainsFunc(spec.Rules, func(r *gate.Rule) bool { return len(r.Fields()) == 0 }) {
			t.Fatal("a rule reads nothing")
		}
	})
}

func TestDigestListFollowsGateSeedOrder(t *testing.T) {
	first, second := strings.Repeat("a", 64), strings.Repeat("b", 64)
	text := fmt.Sprintf(`seeds: [1, 0]
tables: {real: {path: "{seed}.csv", sha256: [%s, %s]}}
rules: {r: {bounds: {m.mean: {min: 0}}}}
metrics:
  m: {compute: summary, table: real, value: y}
`, first, second)
	if pins := mustDecode(t, text).Pins(); len(pins) != 2 || pins["1.csv"] != first || pins["0.csv"] != second {
		t.Errorf("Pins = %q, expected one digest for each seed's file", pins)
	}
	_, problems := decodeGate(strings.Replace(text, "  m:", "  n: {compute: summary, table: real, value: y, seeds: [0, 1]}\n  m:", 1))
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "different order") {
		t.Errorf("problems = %v, expected one about the order of seeds", problems)
	}
}
