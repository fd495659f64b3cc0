package scoring_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestBoundEndpoints(t *testing.T) {
	for limits, values := range map[string]struct{ pass, fail []string }{
		"{min: 0.5}":                  {[]string{"0.5", "1"}, []string{"0.49999999999999994"}},
		"{max: 0.5}":                  {[]string{"0.5", "-1"}, []string{"0.5000000000000001"}},
		"{above: 0}":                  {[]string{"5e-324"}, []string{"0", "-0.0"}},
		"{below: 0}":                  {[]string{"-5e-324"}, []string{"0"}},
		"{min: 0, above: 0}":          {[]string{"1"}, []string{"0"}},
		"{min: 1, above: 0, max: 2}":  {[]string{"1", "2"}, []string{"0.5", "3"}},
		"{max: 1, below: 1}":          {[]string{"0"}, []string{"1"}},
		"{near: 0.725, within: 0.05}": {[]string{"0.675", "0.775"}, []string{"0.6749999999999999", "0.7750000000000001"}},
		"{near: 0.7, within: 0.1}":    {[]string{"0.6", "0.8"}, []string{"0.81"}},
	} {
		for _, value := range values.pass {
			newReportedFixture("0", "{bounds: {m: "+limits+"}}", value).assertResult(t, "pass")
		}
		for _, value := range values.fail {
			newReportedFixture("0", "{bounds: {m: "+limits+"}}", value).assertResult(t, failed)
		}
	}
}

func TestMessageRoundingPreservesOutcome(t *testing.T) {
	newReportedFixture("0", "{bounds: {m: {max: 0.53}}}", "0.6123456789").assertResult(t, failed, "m is 0.61235,")
	newReportedFixture("0", "{bounds: {m: {max: 0.53}}}", "0.5300000123456").assertResult(t, failed, "m is 0.53000001,")
}

func TestSeedsAreCounted(t *testing.T) {
	const rule = "{at_least: 3, bounds: {m: {max: 5}}}"
	run := newReportedFixture("0..3", rule, "9, 4, 1, 2").assertResult(t, "pass")
	if r := run.Rules[0]; r.SeedsPassed != 3 || r.SeedsRequired != 3 || r.Bounds[0].Value != 4 || r.Bounds[0].Margin != 1 ||
		r.Seeds[0] != (report.SeedOutcome{Seed: 0, Verdict: report.Failed}) {
		t.Errorf("rule = %+v, expected seed 0 to fail", r)
	}
	run = newReportedFixture("0..3", rule, "9, 7, 1, 2").assertResult(t, failed, "2 of 4 seeds pass, and 3 must", "m is 7, and must be at most 5")
	if bound := run.Rules[0].Bounds[0]; bound.Margin != -2 || bound.Verdict != report.Failed {
		t.Errorf("bound = %+v, expected a failure with the margin -2", bound)
	}
	newReportedFixture("0..3", "{bounds: {m: {max: 5}}}", "9, 4, 1, 2").assertResult(t, failed)
}

func TestSeedMustSatisfyAllBounds(t *testing.T) {
	fixture{
		gate: "runs: runs/*/run.json\nseeds: 0..2\nmetrics: {a: {}, b: {}}\nrules: {r: {at_least: 2, bounds: {a: {min: 1}, b: {min: 1}}}}",
		head: files{runPath: `{"metrics": {"a": {"0": 0, "1": 1, "2": 1}, "b": {"0": 1, "1": 0, "2": 1}}}`},
	}.assertResult(t, failed, "different bounds")
}

func TestRuleOverMean(t *testing.T) {
	newReportedFixture("0..2", "{over: mean, bounds: {m: {max: 0.2}}}", "0.1, 0.2, 0.3").assertResult(t, "pass")
	newReportedFixture("0..2", "{over: mean, bounds: {m: {min: 0.2}}}", "0.3, 0.2, 0.1").assertResult(t, "pass")
	newReportedFixture("0..2", "{over: mean, bounds: {m: {below: 0.2}}}", "0.3, 0.2, 0.1").assertResult(t, failed, "The mean of m")
}

func TestMissingValueIsErrorDespitePassingSeeds(t *testing.T) {
	for _, last := range []string{"", ", NaN", ", -Infinity", ", -1e999", ", null", `, "1"`, ", true", ", [1, 2]", ", {}"} {
		for _, rule := range []string{"{at_least: 1, bounds: {m: {max: 5}}}", "{over: mean, bounds: {m: {max: 5}}}"} {
			s := newReportedFixture("0..2", rule, "1, 1"+last)
			s.gate += "on_fail: record"
			if run := s.assertResult(t, invalid, "m at seed 2"); run.Rules[0].Verdict != report.Errored {
				t.Errorf("%s: the rule is %s", last, run.Rules[0].Verdict)
			}
		}
	}
}

func TestMissingFirstSeedDeterminesBound(t *testing.T) {
	run := newReportedFixture("0..2", "{at_least: 1, bounds: {m: {max: 5}}}", "NaN, 1, 1").assertResult(t, invalid)
	if bound := run.Rules[0].Bounds[0]; bound.Verdict != report.Errored || bound.Value.IsFinite() {
		t.Errorf("bound = %+v, expected an error with no value", bound)
	}
}

func TestFormulaReadsPerSeedOperands(t *testing.T) {
	s := fixture{gate: `
runs: runs/*/run.json
metrics:
  scale: {}
  m: {seeds: 0..1}
  ratio: {compute: formula, expression: scale / m}
rules: {r: {bounds: {ratio: {max: 1}}}}`}
	s.editHead(runPath, `{"metrics": {"scale": 2, "m": {"0": 2, "1": 4}}}`).assertResult(t, "pass")
	s.editHead(runPath, `{"metrics": {"scale": 2, "m": {"0": 2, "1": 1}}}`).assertResult(t, failed, "1 of 2 seeds")
	s.editHead(runPath, `{"metrics": {"scale": 2, "m": {"0": 2, "1": 0}}}`).assertResult(t, invalid, "ratio at seed 1")
}

func TestSelectionComparesNumericChoices(t *testing.T) {
	s := fixture{gate: `
runs: runs/*/run.json
metrics: {gain: {by: {rate: [0.1, 0.2]}}}
rules: {r: {select: {among: rate, maximize: gain}, bounds: {gain: {min: 0}}}}`}
	for claim, expected := range map[string]string{"0.10": "pass", "null": "pass", "0.2": misreported} {
		s.editHead(runPath, `{"metrics": {"gain": {"0.1": 2, "0.2": 1}}, "selected": `+claim+"}").assertResult(t, expected)
	}
}

func TestLaterStageInheritsSelection(t *testing.T) {
	s := newReportedFixture("0", "{bounds: {m: {max: 5}}}", "1")
	if run := s.assertResult(t, "pass"); run.Selected != nil {
		t.Errorf("selection = %q, expected none", *run.Selected)
	}
	s.selected = "large"
	if run := s.assertResult(t, "pass"); run.Selected == nil || *run.Selected != "large" {
		t.Errorf("selection = %v, expected large", run.Selected)
	}
}

func TestInconclusive(t *testing.T) {
	const rule = "{at_least: 2, bounds: {m: {max: 5}}, inconclusive_if: {m: {near: 5, within: 1}}}"
	for values, expected := range map[string]string{"1, 1, 5": "pass", "1, 9, 5": inconclusive, "1, 9, 6": inconclusive, "9, 9, 5": failed} {
		newReportedFixture("0..2", rule, values).assertResult(t, expected)
	}
}

func TestVerdictClaims(t *testing.T) {
	for _, c := range []struct{ claims, expected string }{
		{`"m": [9]`, "fail warning:gate.failed" + unchecked},
		{`"m": [9], "passed": false, "r": "FAIL"`, "fail warning:gate.failed"},
		{`"m": [9], "passed": true`, "fail error:run.misreported warning:gate.failed" + unchecked},
		{`"m": [9], "passed": false, "r": 1`, "fail error:run.misreported warning:gate.failed"},
		{`"m": [1], "passed": [true], "r": "pass"`, "pass"},
		{`"m": [1], "passed": false`, misreported + unchecked},
		{`"m": [1], "passed": "maybe"`, misreported + unchecked},
	} {
		s := newReportedFixture("0", "{reported_verdict: $.r, bounds: {m: {max: 5}}}", "")
		s.gate, s.head = s.gate+"on_fail: record", files{runPath: "{" + c.claims + "}"}
		s.assertResult(t, c.expected)
	}
}

func TestFormulaOverReportedListsWithPerGroupBounds(t *testing.T) {
	s := fixture{gate: `
runs: runs/*/run.json
metrics:
  draws: {by: {cell: [a.b, "c|d"]}, reported: "$.cells[?@.name=={cell}].draws"}
  target: {reported: $.target}
  unused: {}
  gap: {compute: formula, expression: abs(mean(draws) - target), reported: "$.gaps['{cell}']"}
rules: {r: {bounds: {gap: {max: {a.b: 1, "c|d": 3}}}}}`}
	newFixture := func(first, suffix string) fixture {
		s.head = files{runPath: `{"target": 2, "cells": [{"name": "a.b", "draws": ` + first + `}, {"name": "c|d", "draws": [4, 6]}` + suffix + "}"}
		return s
	}
	run := newFixture("[2, 4]", "]").assertResult(t, "pass"+unchecked)
	if last := run.Values[len(run.Values)-1]; last.Basis != report.AsReported || last.Recomputed.IsFinite() || last.Reported != 3 || last.Seed != nil {
		t.Errorf("last value = %+v, expected 3, as reported", last)
	}
	newFixture("[4, 4]", "]").assertResult(t, failed+unchecked, "cell=a.b")
	newFixture("[2, NaN]", "]").assertResult(t, invalid+unchecked, "draws for cell=a.b")
	newFixture("[]", "]").assertResult(t, invalid+unchecked)
	newFixture("[2, 4]", `, {"name": "a.b", "draws": [2]}]`).assertResult(t, invalid+unchecked, "2 values")
	newFixture("[2, 4]", `], "gaps": {"a.b": 0.2}`).assertResult(t, misreported+unchecked)
}

func TestSelect(t *testing.T) {
	newFixture := func(objective, gains, suffix string) fixture {
		return fixture{
			gate: `
runs: runs/*/run.json
metrics:
  gain: {by: {arm: [c, b, a], map: [0, 1]}, reported: "$.gain.{arm}[{map}]"}
  cost: {by: {arm: [c, b, a]}, reported: "$.cost.{arm}"}
rules: {r: {select: {among: arm, ` + objective + `: gain}, bounds: {gain: {min: 1}, cost: {max: 1}}}}`,
			head: files{runPath: `{"cost": {"a": 1, "b": 1, "c": 2}, "gain": {"c": [8, 8], ` + gains + "}" + suffix + "}"},
		}
	}
	for _, c := range []struct{ objective, gains, expected string }{
		{"maximize", `"a": [2, 9], "b": [3, 4]`, "b"},
		{"maximize", `"a": [3, 9], "b": [3, 4]`, "a"},
		{"minimize", `"a": [1, 5], "b": [3, 4]`, "b"},
	} {
		run := newFixture(c.objective, c.gains, `, "selected": "`+c.expected+`"`).assertResult(t, "pass")
		if run.Selected == nil || *run.Selected != c.expected || run.Rules[0].Choices[2] != (report.Choice{Name: "c", WorstGroupScore: 8}) {
			t.Errorf("%+v: choices = %+v, expected c to be ineligible", c, run.Rules[0].Choices)
		}
	}
	newFixture("maximize", `"a": [2, 9], "b": [3, 4]`, `, "selected": "c"`).assertResult(t, misreported, "selects b")
	newFixture("maximize", `"a": [2, NaN], "b": [3, 4]`, "").assertResult(t, invalid)
	if run := newFixture("maximize", `"a": [0, 9], "b": [3, 0]`, "").assertResult(t, failed, "no choice"); run.Selected != nil {
		t.Errorf("selection = %s, expected none", *run.Selected)
	}
}

// The sample has 20 values with mean 0.52338 and sd 0.005913. Two exceed 0.53, and the mean is 5.0 standard
// errors below it. P(at least 4 of 5 seeds pass) is 0.8685 by a normal fit and 0.91854 empirically.
func TestPassProbabilityMatchesPublishedValues(t *testing.T) {
	const mean, sd = 0.5233763882502994, 0.005913144616719785
	unit := sd * math.Sqrt(19.0/180)
	values := strings.Repeat(fmt.Sprint(mean-unit, ","), 18) + fmt.Sprint(mean+9*unit, ",", mean+9*unit)
	s := newReportedFixture("0..4", "{at_least: 4, bounds: {m: {max: 0.53}}}", values)
	for seed := range 22 {
		s.seeds = append(s.seeds, seed)
	}
	run := s.assertResult(t, "pass")
	rule := run.Rules[0]
	if rule.PassProbability.SeedCount != 20 || math.Abs(float64(rule.PassProbability.Normal)-0.8685297819655047) > 1e-9 ||
		math.Abs(float64(rule.PassProbability.Empirical)-0.91854) > 1e-9 || math.Abs(*rule.Bounds[0].StandardErrors-5.009465213151829) > 1e-9 {
		t.Errorf("got %+v at %v standard errors", rule.PassProbability, *rule.Bounds[0].StandardErrors)
	}
	if len(run.Values) != 5 || len(run.Diagnostics) != 17 || rule.SeedsPassed != 5 {
		t.Errorf("%d values, %d diagnostics, %d seeds passed", len(run.Values), len(run.Diagnostics), rule.SeedsPassed)
	}
}

func TestPassProbabilityRequiresNearBound(t *testing.T) {
	if probability := newReportedFixture("0..2", "{bounds: {m: {max: 50}}}", "1, 2, 3").assertResult(t, "pass").Rules[0].PassProbability; probability != nil {
		t.Errorf("a value far from the bound has pass probability %+v", probability)
	}
	// The mean of two draws from {1, 3} is at most 2 three times in four.
	probability := newReportedFixture("0..1", "{over: mean, bounds: {m: {max: 2}}}", "1, 3").assertResult(t, "pass").Rules[0].PassProbability
	if probability.Normal != 0.5 || math.Abs(float64(probability.Empirical)-0.75) > 0.02 {
		t.Errorf("pass probability = %+v, expected 0.5 (normal) and 0.75 (empirical)", probability)
	}
}

func TestRequiredPairCount(t *testing.T) {
	newFixture := func(rule string, differences ...int) fixture {
		rows := "arm,pair,v\n"
		for i, difference := range differences {
			rows += fmt.Sprintf("new,%d,%d\nold,%d,0\n", i, difference, i)
		}
		return fixture{selected: "new", head: files{"a.csv": rows}, gate: `
tables: {candidate: {path: a.csv}}
metrics: {d: {compute: paired_difference, value: v, arm: arm, treatment: selected, control: old, pair: {pair: 0..3}}}
rules: {r: ` + rule + "}"}
	}
	listRequiredPairs := func(run report.Run) (pairs []int) {
		for _, bound := range run.Rules[0].Bounds {
			pairs = append(pairs, bound.PairsRequired)
		}
		return pairs
	}
	if got := listRequiredPairs(newFixture("{bounds: {d.low: {above: 0}}}", -3, 1, -3, 1).assertResult(t, failed)); got[0] != 0 {
		t.Errorf("%d pairs are required for a negative mean; expected 0", got[0])
	}
	// With mean 1 and variance 16/3, n = (16/3)(1.96/1)² = 20.5 and (16/3)/0.25² = 85.3.
	const rule = "{bounds: {d.low: {above: 0}, d.mean: {min: 2}}, inconclusive_if: {d.relative_se: {above: 0.25}}}"
	if got := listRequiredPairs(newFixture(rule, 3, -1, 3, -1).assertResult(t, inconclusive)); !slices.Equal(got, []int{21, 0, 86}) {
		t.Errorf("required pairs = %v, expected [21 0 86]", got)
	}
	if got := listRequiredPairs(newFixture(rule, 1, -1, 1, -1).assertResult(t, inconclusive)); !slices.Equal(got, []int{0, 0, 0}) {
		t.Errorf("a mean of 0 needs %v", got)
	}
	newFixture(rule, 0, 0, 0, 0).assertResult(t, failed)
}

func TestMissingObjectiveIsRuleError(t *testing.T) {
	s := fixture{gate: `
runs: runs/*/run.json
metrics: {gain: {by: {arm: [a, b]}}, cost: {by: {arm: [a, b]}}}
rules: {r: {select: {among: arm, maximize: gain}, bounds: {cost: {max: 1}}}}`}
	run := s.editHead(runPath, `{"metrics": {"gain": {"a": 2}, "cost": {"a": 0, "b": 0}}}`).assertResult(t, invalid, "Write it in the run file")
	if run.Rules[0].Verdict != report.Errored || run.Selected != nil {
		t.Errorf("run = %+v, expected an error and no selection", run)
	}
}

func TestFormulaInputErrorIsFinding(t *testing.T) {
	s := fixture{gate: `
runs: runs/*/run.json
seeds: 0..1
metrics: {draws: {reported: '$.draws[{seed}]'}, level: {compute: formula, expression: draws}}
rules: {r: {bounds: {level: {max: 5}}}}`}
	s.editHead(runPath, `{"draws": [1, 2]}`).assertResult(t, "pass")
	if run, findings, err := s.editHead(runPath, `{"draws": [[1, 2], 2]}`).newEvaluator(t).Score(t.Context(), s.newJob(t)); err != nil ||
		run.Verdict != report.Errored || len(findings) != 1 || len(run.Values) == 0 {
		t.Errorf("Score = %+v, %+v, %v; expected an error verdict with values and one finding", run, findings, err)
	}
}

func TestDiagnosticSeedLimits(t *testing.T) {
	s := newReportedFixture("0..1", "{bounds: {m: {max: 5}}}", "1, 2")
	tooManySeeds := make([]int, 1001)
	for i := range tooManySeeds {
		tooManySeeds[i] = i
	}
	for _, s.seeds = range [][]int{{-1}, {1 << 32}, tooManySeeds} {
		if _, _, err := s.newEvaluator(t).Score(t.Context(), s.newJob(t)); err == nil {
			t.Errorf("%d seeds from %d were accepted", len(s.seeds), s.seeds[0])
		}
	}
}
