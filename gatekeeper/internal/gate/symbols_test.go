package gate_test

import (
	"fmt"
	"strings"
	"testing"
)

const formulaGate = `
runs: runs/*/run.json
constants: {zero: 0, rates: [1, 2], margin: {a: 1, b: 2}}
tables:
  candidate: {path: p.csv}
  alias: {path: ./p.csv}
  main: {path: p.csv, at: base}
metrics:
  x: {compute: accuracy, label: y, score: p, by: {g: [a, b]}}
  duplicate: {compute: accuracy, table: alias, label: y, score: p, by: {g: [a, b]}, notes: Text.}
  baseline: {compute: accuracy, table: main, label: y, score: p, by: {g: [a, b]}}
  strict: {compute: accuracy, label: y, score: p, threshold: 0.9, by: {g: [a, b]}}
  positives: {compute: accuracy, label: y, score: p, where: {y: 1}}
  negatives: {compute: accuracy, label: y, score: p, where: {y: 0}}
  scores: {compute: summary, value: p}
  draws: {}
  other: {}
  double: {compute: formula, expression: 2 * x}
  f: {compute: formula, by: {g: [a, b]}, expression: %q}
rules: {r: {bounds: {f: {max: 1}}}}
`

func TestConstantFormulaIsInvalid(t *testing.T) {
	for _, expression := range []string{
		"x - x", "x / x", "0 * x", "x * zero", "x * constants.zero", "1 + 2", "(x + strict) - strict - x", "0.1 * x + 0.2 * x - 0.3 * x", "x ** 2 - x * x",
		"x ** 0", "1 ** x", "x % x", "x >= x", "x + 1 > x", "abs(x - x) * strict", "log(x) - log(x)", "max(x, strict) - max(strict, x)", "min(x, x) - x",
		"x > 0 ? 1 : 1", "false ? x : 2", "x > 0 or true", "false and x > 0", "clip(x, 1, 1)", "let d = x; d - x", "-x + x", "x * floor(0.5)",
		"double - x - x", "x - duplicate", "scores.mean - scores.mean", "x - x + margin[g]", "x - x + sum(rates)", "mean(draws - draws)", "sum(0 * draws)",
		"sd(draws / draws)", "mean(draws) - mean(draws)",
	} {
		if _, problems := decodeGate(fmt.Sprintf(formulaGate, expression)); len(problems) != 1 || problems[0].Pointer != "/metrics/f" {
			t.Errorf("%s: problems = %v, expected one at /metrics/f", expression, problems)
		}
	}
}

func TestListFunctionOfOneNumberPointsToAggregate(t *testing.T) {
	for _, expression := range []string{"max(x) - min(x)", "mean(x)", "sd(double)", "len(x) + x", "sum(top(x, 2))", "max(x - margin[g])", "max(mean(draws))"} {
		if _, problems := decodeGate(fmt.Sprintf(formulaGate, expression)); len(problems) != 1 || !strings.Contains(problems[0].Message, "aggregate") {
			t.Errorf("%s: problems = %v, expected one that names aggregate", expression, problems)
		}
	}
}

func TestVariableFormulaIsValid(t *testing.T) {
	for _, expression := range []string{
		"x - baseline", "x - strict", "positives - negatives", "scores.max - scores.min", "draws - other", "x > 1e300", "x == 0.123 ? 1 : 0", "clip(x, 0, 1e-9)",
		"x * 1e-300 + 1", "max(0, x - 1e9)", "max([x, strict]) - min([x, strict])", "max(draws) - min(draws)", "sum(draws / draws)", "len(0 * draws)",
		"sum(draws + 1) - sum(draws)", "x * margin[g]", "g == 'a' ? x : 0", "max(x * rates)", "interp(x, [0, 1], rates)", "x in [1, 2]", "x / zero", "x + max(zero)",
		"len(draws[draws > 0])", "let a = x ** 8; let b = a ** 8; let c = b ** 8; c ** 8", "not x", "x ** strict", "true ? x : 0", "x + len([])",
	} {
		if _, problems := decodeGate(fmt.Sprintf(formulaGate, expression)); problems != nil {
			t.Errorf("%s: %v", expression, problems)
		}
	}
}

func TestInvalidAggregate(t *testing.T) {
	for _, keys := range []string{"metric: positives", "metric: x, over: h", "metric: x, over: []", "metric: x, by: {g: [a]}", "metric: one, statistic: range", "metric: x, min_rows: 2", "over: g", "metric: x, range: [1, 0]"} {
		gate := strings.Replace(formulaGate, "f: {compute: formula, by: {g: [a, b]}, expression: %q}", "one: {by: {g: a}}\n  f: {compute: aggregate, "+keys+"}", 1)
		if _, problems := decodeGate(gate); len(problems) != 1 || !strings.HasPrefix(problems[0].Pointer, "/metrics/f") {
			t.Errorf("%s: problems = %v, expected one at /metrics/f", keys, problems)
		}
	}
}
