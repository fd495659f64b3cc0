package formula_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

func parseFormula(t *testing.T, keys string) *metric.Metric {
	t.Helper()
	m := metrictest.ParseMetric(t, `{"compute": "formula", "expression": `+keys+`}`)
	m.Constants = map[string]any{"margin": map[string]any{"a": 1.0, "b": 2.0}}
	return m
}

func TestFormulaBroadcastsOperandsAndPropagatesNull(t *testing.T) {
	newGroup := func(column, text string) table.Group { return table.Group{{Column: column, Value: table.Text(text)}} }
	a, b := newGroup("cell", "a"), newGroup("cell", "b")
	in := metric.Input{Values: map[string][]metric.Value{
		"auc":       {{Group: a, Number: 0.75}, {Group: b, Number: 0.5}},
		"partial":   {{Group: a, Number: 1}},
		"scale":     {{Group: newGroup("size", "s"), Number: 1}, {Group: newGroup("size", "l"), Number: 2}},
		"draws":     {{Group: a, List: []float64{1, 3}}, {Group: b, List: []float64{1, math.NaN()}}},
		"gap.ks":    {{Number: 0.25}},
		"undefined": {{Number: math.NaN(), Reason: "there is one class"}},
	}}
	for keys, expected := range map[string]string{
		`"auc - gap.ks"`:                                  " cell=a: 0.5;  cell=b: 0.25; ",
		`"auc - gap.ks", "by": {"cell": "b"}`:             " cell=b: 0.25; ",
		`"auc * scale"`:                                   " cell=a size=s: 0.75;  cell=a size=l: 1.5;  cell=b size=s: 0.5;  cell=b size=l: 1; ",
		`"partial + auc"`:                                 " cell=a: 1.75;  cell=b: NaN partial has no value in this group; ",
		`"abs(log(mean(draws) / 4))"`:                     " cell=a: 0.693147;  cell=b: NaN draws contains an element that is not a number; ",
		`"auc / margin[cell]", "by": {"cell": ["a","b"]}`: " cell=a: 0.75;  cell=b: 0.25; ",
		`"year - 2000", "by": {"year": 2003}`:             " year=2003: 3; ",
		`"max(undefined, 1)"`:                             ": NaN undefined is null: there is one class; ",
		`"unknown"`:                                       ": NaN unknown has no value in this group; ",
		`"1 / (gap.ks - 0.25)"`:                           ": NaN the expression has no finite value, as after a division by zero or log(0); ",
	} {
		if actual := metrictest.FormatResult(parseFormula(t, keys).Compute(t.Context(), in)); actual != expected {
			t.Errorf("%s\n     got %s\nexpected %s", keys, actual, expected)
		}
	}
	output, err := parseFormula(t, `"draws", "by": {"cell": "a"}`).Compute(t.Context(), in)
	if err != nil || len(output.Values) != 1 || !math.IsNaN(output.Values[0].Number) || !strings.Contains(output.Values[0].Reason, "list") {
		t.Errorf("got %v, %v, expected null because the result is a list", output.Values, err)
	}
}

func TestPlanListsOperands(t *testing.T) {
	plan, err := parseFormula(t, `"gap.ks + auc * margin[cell]", "by": {"cell": "a"}`).Plan()
	if expected := []string{"gap.ks", "auc"}; err != nil || !slices.Equal(plan.Operands, expected) {
		t.Errorf("got %v, %v, expected %v", plan.Operands, err, expected)
	}
}

func TestPlanRejectsSyntaxError(t *testing.T) {
	if _, err := parseFormula(t, `"1 +"`).Plan(); err == nil {
		t.Error("got no error for an incomplete expression")
	}
}
