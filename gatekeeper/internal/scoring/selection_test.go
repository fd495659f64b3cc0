package scoring_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func findValue(t *testing.T, run report.Run, name string) float64 {
	t.Helper()
	for _, value := range run.Values {
		if value.Metric == name {
			return float64(value.Recomputed)
		}
	}
	t.Fatalf("the run has no value of %s", name)
	return 0
}

func TestFrozenTableSelectsTheRows(t *testing.T) {
	const gate = `
tables:
  real: {path: real.csv}
  candidate: {path: model.csv, same_rows: {as: real, keys: [id, year]}}
views: {units: {id: id, period: year, per_unit: {total: sum(pay), final: last(pay)}, values: [total]}}
metrics:
  inactive: {compute: distribution_gap, view: units, where: {final: 0}}
  zeros: {compute: summary, value: pay, where: {pay: 0}}
rules: {r: {bounds: {inactive.mean_pct: {near: 0, within: 5}, zeros.n: {min: 1}}}}
`
	// Units 1 and 2 end at 0 in the real table, with a mean total of 10. The model overpays unit 2 and moves it out of that group.
	head := files{
		"real.csv":  "id,year,pay\n1,1,10\n1,2,0\n2,1,10\n2,2,0\n3,1,7\n3,2,8\n",
		"model.csv": "id,year,pay\n2,1,26\n2,2,4\n1,1,10\n1,2,0\n3,1,7\n3,2,9\n",
	}
	run := fixture{gate: gate, head: head}.assertResult(t, failed)
	if gap, mean := findValue(t, run, "inactive.mean_pct"), findValue(t, run, "zeros.mean"); gap != 100 || mean != 2 {
		t.Errorf("gap = %v and mean = %v, expected 100 and 2", gap, mean)
	}
	for column, expectedMean := range map[string]float64{"pay": 0, "final": 2} {
		run = fixture{gate: strings.Replace(gate, "year]}", "year], from_candidate: ["+column+"]}", 1), head: head}.assertResult(t, "pass")
		if mean := findValue(t, run, "zeros.mean"); mean != expectedMean {
			t.Errorf("from_candidate: %s: mean = %v, expected %v", column, mean, expectedMean)
		}
	}
}

func TestCopyIsDetectedUnderAnyTableName(t *testing.T) {
	const rows = "x\n1\n2\n4\n"
	newFixture := func(definition, content string) fixture {
		return fixture{
			gate: "runs: runs/*/run.json\ntables: {real: {path: real.csv}, synthetic: " + definition + "}\nviews: {v: {values: [x]}}\n" +
				"metrics: {gap: {compute: distribution_gap, view: v, table: synthetic}}\nrules: {r: {bounds: {gap.ks: {max: 1}}}}\n",
			head: files{runPath: "{}", "real.csv": rows, "runs/a/s.csv": content}, base: files{"runs/a/s.csv": content},
		}
	}
	for _, definition := range []string{"{path: '{run}/s.csv'}", "{path: runs/a/s.csv}"} {
		newFixture(definition, rows).assertResult(t, invalid, "is a copy")
		newFixture(definition, "x\n1\n3\n4\n").assertResult(t, "pass")
	}
	newFixture("{path: runs/a/s.csv, at: base}", rows).assertResult(t, "pass")
}

func TestPathThatMatchesNothingIsAWarning(t *testing.T) {
	const gate = `
runs: runs/*/run.json
reported_verdict: $.ok
tables: {candidate: {path: d.csv}}
metrics:
  size: {compute: summary, value: x, by: {k: [a, b]}, reported: "$.size['{k}']"}
  unclaimed: {compute: summary, value: x}
rules: {r: {reported_verdict: $.rule, bounds: {size.mean: {min: 1}}}}
`
	for _, c := range []struct {
		content, expected string
		counts            report.CheckCounts
	}{
		{`{"ok": true, "rule": "pass", "size": {"a": {"mean": 1, "n": 1}, "b": {"max": 2}}}`, "pass", report.CheckCounts{Checked: 5}},
		{`{"ok": null, "rule": null, "size": {"a": {"mean": 9}, "b": {"max": null}}}`, misreported, report.CheckCounts{Checked: 1, Failed: 1}},
		{`{"ok": true, "rule": true, "size": {"a": {"mean": 1}}}`, "pass" + unchecked, report.CheckCounts{Checked: 3}},
		{`{"okay": false, "sizes": {"a": {"mean": 9}}}`, "pass" + strings.Repeat(unchecked, 3), report.CheckCounts{}},
	} {
		if run := (fixture{gate: gate, head: files{"d.csv": "k,x\na,1\nb,2\n", runPath: c.content}}).assertResult(t, c.expected); run.Claims != c.counts {
			t.Errorf("%s: claims = %+v, expected %+v", c.content, run.Claims, c.counts)
		}
	}
}

func TestGapBetweenReportedNumbersIsUndefined(t *testing.T) {
	const gate = `
runs: runs/*/run.json
metrics:
  rate: {by: {k: [a, b]}, reported: "$['{k}']"}
  gap: {compute: formula, expression: max(rate) - min(rate)}
rules: {r: {bounds: {gap: {max: 0.1}}}}
`
	fixture{gate: gate, head: files{runPath: `{"a": 0.25, "b": 1}`}}.assertResult(t, invalid, "aggregate")
	fixture{gate: gate, head: files{runPath: `{"a": [0.25, 0.3], "b": [1]}`}}.assertResult(t, "pass")
}
