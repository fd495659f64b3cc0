package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestGlobThatMatchesNoFileIsInvalid(t *testing.T) {
	const gate = "runs: '%s'\nmetrics: {m: {}}\nrules: {r: {bounds: {m: {max: 1}}}}\n"
	for _, glob := range []string{`runs\*\run.json`, "runs/{seed}/run.json", "runs/{0..9}.json", "runs/*.json ", ".git/*.json", "runs/[9-0].json", "runs[/]a.json", "runs/", "!runs/*", "/runs/*", "../runs/*", "."} {
		if _, problems := decodeGate(fmt.Sprintf(gate, glob)); len(problems) != 1 || problems[0].Pointer != "/runs" {
			t.Errorf("%s: problems = %v, expected one at /runs", glob, problems)
		}
	}
	for _, glob := range []string{"runs/{a,b}/*.json", `runs/\[a\]/*.json`, "./runs/**", "runs/[!0-9]*.json", "runs/[0-9].json", ".github/runs/*.json", "my runs/*.json"} {
		mustDecode(t, fmt.Sprintf(gate, glob))
	}
}

func TestPathsStartAtTheWorkingDirectory(t *testing.T) {
	const gate = `
working_directory: models/a/
runs: runs/*/run.json
requires_run: [src/**, ../common/**]
tables:
  real: {path: ../labels.csv}
  candidate: {path: "{run}/p.csv", same_rows: {as: real, keys: [id]}}
metrics:
  error: {compute: rmse, label: y, score: p}
  spread: {compute: anisotropy, vectors: v.npy}
rules: {r: {bounds: {error: {max: 1}}}}
`
	spec := mustDecode(t, gate)
	actual := slices.Concat([]string{spec.Runs}, spec.RequiresRun, spec.ListInputFiles("models/a/runs/1/run.json"),
		[]string{spec.ToRelativePath("models/a/floors/f.json"), spec.ToRelativePath("models/ab.json"), spec.ToRelativePath("f.json")})
	expected := []string{"models/a/runs/*/run.json", "models/a/src/**", "models/common/**", "models/a/runs/1/p.csv", "models/a/v.npy", "models/labels.csv",
		"floors/f.json", "../ab.json", "../../f.json"}
	if !slices.Equal(actual, expected) {
		t.Errorf("paths = %q, expected %q", actual, expected)
	}
	for _, c := range []struct{ old, new, pointer string }{
		{"models/a/", "/models", "/working_directory"}, {"models/a/", "../a", "/working_directory"}, {"models/a/", "models/*", "/working_directory"},
		{"../labels.csv", "../../../labels.csv", "/tables/real/path"}, {"../labels.csv", "/labels.csv", "/tables/real/path"},
		{"{run}/p.csv", "data/{run}/p.csv", "/tables/candidate/path"}, {"{run}/p.csv", "../{run}/p.csv", "/tables/candidate/path"},
		{"{run}/p.csv", "../../models/labels.csv", "/tables/candidate/same_rows/as"},
	} {
		if _, problems := decodeGate(strings.Replace(gate, c.old, c.new, 1)); len(problems) == 0 || problems[0].Pointer != c.pointer {
			t.Errorf("%s: problems = %v, expected the first at %s", c.new, problems, c.pointer)
		}
	}
}
