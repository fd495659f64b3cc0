package scoring_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// The absolute errors are 1 and 3 in (north, f), 4 and 4 in (north, m), 1 and 1 in (south, f), and 9 in (west, m).
var groupedFixture = fixture{
	gate: `
tables:
  real: {path: real.csv}
  candidate: {path: model.csv, same_rows: {as: real, keys: [id]}}
metrics:
  error: {compute: mae, label: y, score: p, by: [region, sex], min_rows: 2}
rules: {r: {bounds: {error: {max: 4}}}}
`,
	head: files{
		"real.csv":  "id,region,sex,year,y\n1,south,f,10,0\n2,south,f,10,0\n3,north,f,9,0\n4,north,f,9,0\n5,north,m,0,0\n6,north,m,0,0\n7,west,m,0,0\n",
		"model.csv": "id,p\n1,1\n2,1\n3,1\n4,3\n5,4\n6,4\n7,9\n",
	},
}

// formatValues lists the values of one metric, with those that are not gated in parentheses.
func formatValues(run report.Run, name string) string {
	var parts []string
	for _, value := range run.Values {
		if value.Metric != name {
			continue
		}
		text := strings.TrimPrefix(fmt.Sprint(map[string]any(value.Group), float64(value.Recomputed)), "map")
		if value.BelowMinRows && !value.Gated {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestGroupsComeFromTheFrozenTable(t *testing.T) {
	for _, c := range []struct{ keys, result, values string }{
		{"by: [region, sex], min_rows: 2", "pass", "[region:north sex:f] 2 [region:north sex:m] 4 [region:south sex:f] 1 ([region:west sex:m] 9)"},
		{"by: region", failed, "[region:north] 3 [region:south] 1 [region:west] 9"},
		{"by: region, where: {sex: f}", "pass", "[region:north] 2 [region:south] 1"},
		{"by: year, where: {id: 1..6}", "pass", "[year:0] 4 [year:9] 2 [year:10] 1"},
		{"by: {region: [west, north, east]}, min_rows: 4", "pass", "([region:west] 9) [region:north] 3 ([region:east] NaN)"},
		{"by: region, min_rows: 5", "error error:contract.invalid", ""},
		{"by: region, where: {sex: x}", "error error:contract.invalid", ""},
		{"by: p", invalid, ""},
	} {
		run := groupedFixture.editGate("by: [region, sex], min_rows: 2", c.keys).assertResult(t, c.result)
		if actual := formatValues(run, "error"); actual != c.values {
			t.Errorf("%s: values = %s, expected %s", c.keys, actual, c.values)
		}
	}
	groupedFixture.editHead("real.csv", strings.Replace(groupedFixture.head["real.csv"], "west", "", 1)).assertResult(t, invalid)
	byRegion := groupedFixture.editGate("[region, sex], min_rows: 2", "region")
	byRegion.editGate("max: 4", "max: {north: 3, south: 1, west: 9}").assertResult(t, "pass")
	byRegion.editGate("max: 4", "max: {north: 3, south: 1}").assertResult(t, "error error:contract.invalid", "west")
}

func TestDerivedMetricsOmitSmallGroups(t *testing.T) {
	for keys, expected := range map[string]string{
		"aggregate, metric: error, statistic: max":              "[] 4",
		"aggregate, metric: error, statistic: ratio":            "[] 0.25",
		"aggregate, metric: error, over: sex, statistic: range": "[region:north] 2 ([region:south] NaN) ([region:west] NaN)",
		"aggregate, metric: error, over: [region]":              "[sex:f] 1.5 [sex:m] 4",
		"formula, expression: error / 2":                        "[region:north sex:f] 1 [region:north sex:m] 2 [region:south sex:f] 0.5 ([region:west sex:m] 4.5)",
	} {
		run := groupedFixture.editGate("rules: {r: {bounds: {error:", "  derived: {compute: "+keys+"}\nrules: {r: {bounds: {derived:").assertResult(t, "pass")
		if actual := formatValues(run, "derived"); actual != expected {
			t.Errorf("%s: values = %s, expected %s", keys, actual, expected)
		}
	}
	gap := groupedFixture.editGate("rules: {r: {bounds: {error:", "  gap: {compute: aggregate, metric: error, statistic: range}\nrules: {r: {bounds: {gap:")
	gap.editGate("[region, sex], min_rows: 2", "region, min_rows: 3").assertResult(t, "error error:contract.invalid")
	gap.editGate("[region, sex], min_rows: 2", "{region: [north, south, east]}").assertResult(t, invalid, "region=east")
}

func TestSelectionIgnoresSmallGroups(t *testing.T) {
	run := groupedFixture.editGate("{r: {bounds: {error: {max: 4}}", "{r: {select: {among: region, maximize: error}, bounds: {error: {max: 10}}").assertResult(t, "pass")
	if choices := run.Rules[0].Choices; len(choices) != 2 || *run.Selected != "north" {
		t.Errorf("choices = %+v, expected north and then south", choices)
	}
}

func TestCandidateCannotShrinkAGroup(t *testing.T) {
	s := fixture{
		gate: "tables: {real: {path: real.csv}, candidate: {path: model.csv}}\nmetrics: {m: {compute: mean, value: x, by: k, min_rows: 2}}\nrules: {r: {bounds: {m: {max: 1}}}}\n",
		head: files{"real.csv": "k\na\na\nb\nb\n", "model.csv": "k,x\na,1\na,1\nb,1\nb,1\n"},
	}
	s.assertResult(t, "pass")
	s.editHead("model.csv", "k,x\na,1\na,1\nb,5\n").assertResult(t, failed)
	s.editHead("model.csv", "k,x\na,1\na,1\n").assertResult(t, invalid)
	for _, edit := range [][2]string{{"real: {path: real.csv}", "real: {path: real.csv, at: base}"}, {"real: {path: real.csv}, ", ""}, {"by: k", "by: []"}, {"by: k", "by: [k, k]"}} {
		if _, problems := gate.Decode(contract.Parse("", []byte(s.editGate(edit[0], edit[1]).gate)).JSON()); len(problems) != 1 || problems[0].Pointer != "/metrics/m/by" {
			t.Errorf("%s: problems = %v, expected one at /metrics/m/by", edit[1], problems)
		}
	}
}

func TestGroupsOverSeedsAndUnits(t *testing.T) {
	const first, second = "id,t,k,x\n1,1,a,0\n1,2,a,0\n2,1,a,1\n3,1,b,1\n4,1,b,1\n", "id,t,k,x\n1,1,a,0\n2,1,a,1\n3,1,b,1\n3,2,b,1\n5,1,c,0\n"
	s := fixture{
		gate: `
seeds: 0..1
tables: {real: {path: "real{seed}.csv"}, candidate: {path: "model{seed}.csv", same_rows: {as: real, keys: [id, t]}}}
views: {v: {id: id, period: t, per_unit: {total: sum(x), start: first(x)}, values: [total]}}
metrics: {m: {compute: distribution_gap, view: v, by: k, min_rows: 2}}
rules: {r: {bounds: {m.ks: {max: 1}}}}
`,
		head: files{"real0.csv": first, "real1.csv": second, "model0.csv": strings.ReplaceAll(first, ",0\n", ",2\n"), "model1.csv": strings.ReplaceAll(second, ",0\n", ",2\n")},
	}
	s.editGate("by: k, min_rows: 2", "min_rows: 4").assertResult(t, "pass")
	s.editGate("by: k, min_rows: 2", "min_rows: 5").assertResult(t, "error error:contract.invalid")
	for by, expected := range map[string]string{"by: k": "map[k:a]", "by: start": "map[start:1]"} {
		if bounds := s.editGate("by: k", by).assertResult(t, "pass").Rules[0].Bounds; len(bounds) != 1 || fmt.Sprint(bounds[0].Group) != expected {
			t.Errorf("%s: bounds = %+v, expected only %s", by, bounds, expected)
		}
	}
}

func TestGroupLimitAppliesToFrozenValues(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("id,region,sex,y,p\n")
	for i := range 10_001 {
		fmt.Fprintf(&rows, "%d,%d,%d,0,0\n", i, i%101, i%100)
	}
	s := groupedFixture.editHead("real.csv", rows.String(), "model.csv", rows.String())
	s.assertResult(t, invalid, "10000 groups")
	s.editGate("[region, sex]", "id").assertResult(t, invalid, "10000 groups")
	s.editGate("[region, sex], min_rows: 2", "region, seeds: 0..999").editGate("mae, label: y, score: p", "summary, value: p").editGate("{error: {max", "{error.n: {max").
		assertResult(t, "error error:contract.invalid", "250000")
}

func TestCountOverNoRowsIsZero(t *testing.T) {
	s := fixture{
		gate: "tables: {candidate: {path: p.csv}}\nmetrics: {misses: {compute: summary, value: p, where: {p: {below: 0.5}}}}\nrules: {r: {bounds: {misses.n: {max: 3}}}}\n",
		head: files{"p.csv": "p\n0.75\n"},
	}
	if count := findValue(t, s.assertResult(t, "pass"), "misses.n"); count != 0 {
		t.Errorf("count = %v, expected 0", count)
	}
	s.editGate("misses.n", "misses.mean").assertResult(t, invalid)
	s.editHead("p.csv", "p\n").assertResult(t, invalid)
}
