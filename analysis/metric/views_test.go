package metric_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

const (
	smallPanel = `{"id": [1,1,1,2,2,2], "t": [1,2,3,1,2,3], "x": [1,2,4,3,0,5], "w": [1,1,1,2,2,2]}`
	oneRow     = `{"id": [1], "t": [1], "x": [4], "w": [2]}`
	rowView    = `"view": {"id": "id", "period": "t", "values": ["x"], "weight": "w"}`
	pairView   = `"view": {"id": "id", "period": "t", "values": ["x"], "weight": "w", "window": 2}`
)

func formatUnitView(expression string) string {
	return fmt.Sprintf(`"view": {"id": "id", "period": "t", "per_unit": {"y": %q}}`, expression)
}

// A value that is missing from expected must be null.
func TestViewKindsOnDegenerateTables(t *testing.T) {
	constant := strings.Replace(smallPanel, "1,2,4,3,0,5", "0.1,0.1,0.1,0.1,0.1,0.1", 1)
	for _, c := range []struct{ reference, overrides, kind, keys, expected string }{
		{oneRow, `{"x": [7]}`, "energy_distance", rowView, `"": 6`},
		{oneRow, `{"x": [6]}`, "tail", rowView, `"q90_ratio": 1.5, "q99_ratio": 1.5`},
		{oneRow, `{}`, "prdc", rowView, ``},
		{oneRow, `{}`, "c2st_auc", rowView, ``},
		{oneRow, `{}`, "closeness", rowView, ``},
		{oneRow, `{}`, "energy_distance", pairView, ``},
		{oneRow, `{}`, "autocorrelation", rowView, ``},
		{oneRow, `{}`, "change_moments", rowView, ``},
		{oneRow, `{}`, "mobility", rowView, ``},
		{oneRow, `{}`, "zero_spells", rowView, ``},
		{constant, `{}`, "tail", rowView, `"q90_ratio": 1, "q99_ratio": 1`},
		{constant, `{}`, "autocorrelation", rowView, ``},
		{constant, `{}`, "change_moments", rowView, `"mean": 0, "sd": 0`},
		{constant, `{}`, "zero_spells", rowView, `"entry_rate": 0`},
		{constant, `{}`, "prdc", rowView, `"precision": 1, "recall": 1, "density": 1.2, "coverage": 1`},
		{smallPanel, `{"x": [10,20,40,7,14,28]}`, "change_moments", rowView, `"mean": 0.6931471805599453, "sd": 0`},
		{smallPanel, `{"w": [0,0,0,0,0,0]}`, "distribution_gap", rowView, ``},
		{smallPanel, `{"w": [0,0,0,0,0,0]}`, "zero_spells", rowView, ``},
		{smallPanel, `{"w": [1e308,1e308,1,1,1,1]}`, "distribution_gap", rowView, ``},
		{smallPanel, `{"x": [1e308,-1e308,1,2,3,4]}`, "energy_distance", rowView, ``},
		{smallPanel, `{"x": [1e200,-1e200,1,2,3,4]}`, "autocorrelation", rowView + `, "log": false`, ``},
		{smallPanel, `{}`, "tail", rowView + `, "where": {"t": 9}`, ``},
		{smallPanel, `{}`, "tail", formatUnitView("mean(log(x))"), ``},
		{smallPanel, `{}`, "energy_distance", formatUnitView("mean(log(x))") + `, "where": {"id": 1}`, `"": 0`},
		{smallPanel, `{"x": [0,1,1,0,0,1]}`, "transition_rates", rowView + `, "states": [0, 1], "origin": 0`,
			`"probability destination=0": 0.4, "probability destination=1": 0.6`},
		{smallPanel, `{"t": [0.1,0.2,0.3,0.7,0.8,1], "x": [1,2,4,3,7,5]}`, "change_moments",
			`"view": {"id": "id", "period": "t", "step": 0.1, "values": ["x"]}, "lag": 2, "log": false`, `"mean": 0.5, "sd": 2.5, "skew": 0, "kurtosis": -2`},
	} {
		t.Run(c.kind, func(t *testing.T) {
			m := metrictest.ParseMetric(t, fmt.Sprintf(`{"compute": %q, %s}`, c.kind, c.keys))
			expected := metrictest.DecodeJSON[map[string]*float64](t, "{"+c.expected+"}")
			metrictest.AssertValues(t, m, metrictest.NewTableInput(t, c.reference, c.overrides), expected)
		})
	}
}

func TestViewKindsLocateInvalidCells(t *testing.T) {
	definitions := []string{`{"compute": "tail", "view": {"id": "id", "period": "t", "per_unit": {"y": "sum(x * w)"}, "weight": "w"}}`}
	for _, kind := range catalog.Kinds {
		if kind.Name == "transition_rates" {
			definitions = append(definitions, fmt.Sprintf(`{"compute": %q, %s, "states": "0..5"}`, kind.Name, rowView))
		} else if kind.Family == metric.TwoSample || kind.Family == metric.Panel {
			definitions = append(definitions, fmt.Sprintf(`{"compute": %q, %s}`, kind.Name, pairView))
		}
	}
	for _, definition := range definitions {
		for overrides, location := range map[string]string{
			`{"t": [1,2,3,2,1,2]}`:     `row 6: column "t"`,
			`{"t": [1,2,3,1,null,3]}`:  `row 5: column "t"`,
			`{"id": [1,null,1,2,2,2]}`: `row 2: column "id"`,
			`{"x": [1,2,null,3,0,5]}`:  `row 3: column "x"`,
			`{"x": [1,2,4,"n.a",0,5]}`: `row 4: column "x"`,
			`{"w": [1,1,1,2,2,-2]}`:    `row 6: column "w"`,
		} {
			_, err := metrictest.ParseMetric(t, definition).Compute(t.Context(), metrictest.NewTableInput(t, smallPanel, overrides))
			if inputErr, ok := input.AsError(err); !ok || inputErr.Path != "candidate.csv" || !strings.Contains(inputErr.Problem, location) {
				t.Errorf("%s with %s: got %v, expected an input error at %s of candidate.csv", definition, overrides, err, location)
			}
		}
	}
}

func TestPerUnitViewRejectsFilterOnTimeVaryingColumn(t *testing.T) {
	definition := `{"compute": "tail", ` + formatUnitView("sum(x)") + `, "where": {"t": 1}}`
	metrictest.AssertResultContains(t, definition, metrictest.NewTableInput(t, smallPanel, `{}`), `invalid input: real.csv: row 2: column "t"`)
}

func TestViewKindsRejectInvalidOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"tail", "view": {}`:                                                            "no `values`",
		`"tail", "view": {"values": ["x"], "window": 2}`:                                "`period`",
		`"tail", "view": {"values": ["x"], "period": "t"}`:                              "`id`",
		`"tail", "view": {"values": ["x"], "covariates": ["x"]}`:                        `"x"`,
		`"tail", "view": {"values": ["w"], "weight": "w"}`:                              "`values`",
		`"tail", "view": {"values": ["x"], "id": "id", "period": "t", "step": 0}`:       "`step`",
		`"tail", "view": {"values": ["x"], "id": "id", "period": "t", "window": 257}`:   "256",
		`"tail", "view": {"id": "id", "values": ["x"], "per_unit": {"y": "sum(x)"}}`:    `"x"`,
		`"tail", "view": {"id": "id", "values": ["a"], "per_unit": {"a":"b", "b":"a"}}`: `"a"`,
		`"tail", ` + formatUnitView("sum(x"):                                            `"y"`,
		`"tail", ` + formatUnitView("sum(t)"):                                           "no candidate column",
		`"mobility", ` + formatUnitView("sum(x)"):                                       "without `per_unit`",
		`"mobility", "view": {"values": ["x"]}`:                                         "`id` and `period`",
		`"mobility", ` + rowView + `, "bins": 100`:                                      "limit of 99",
		`"mobility", ` + rowView + `, "origin": 6`:                                      "not one of the states",
		`"transition_rates", ` + rowView:                                                "`states` must list",
		`"prdc", ` + rowView + `, "k": 101`:                                             "limit of 100",
	} {
		metrictest.AssertPlanError(t, `{"compute": `+keys+`}`, expected)
	}
}
