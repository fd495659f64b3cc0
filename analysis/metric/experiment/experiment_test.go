package experiment_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestPlanRejectsInvalidOptions(t *testing.T) {
	const paired = `"paired_difference", "value": "x", "arm": "arm", "treatment": "a", "control": "b", `
	for keys, expected := range map[string]string{
		`"summary", "value": "x", "quantiles": [95]`:                         "from 0 to 1",
		paired + `"replicate": {"fit": "0..4"}`:                              "requires `treatment`, `control` and `pair`",
		paired + `"pair": {"s": "0..9"}, "by": {"control": [1]}`:             "already groups",
		paired + `"pair": {"s": "0..99999"}, "replicate": {"r": "0..999"}`:   "limit of 50000000",
		paired + `"pair": {"s": "0..9"}, "bootstrap": {"draws": 10000000}`:   "limit of 1000000",
		paired + `"pair": {"s": "0..9999"}, "bootstrap": {"draws": 1000000}`: "reduce `draws`",
		paired + `"pair": {"s": "0..9"}, "bootstrap": {"level": 95}`:         "less than 1",
	} {
		metrictest.AssertPlanError(t, `{"compute": `+keys+`}`, expected)
	}
}

func TestSummaryIgnoresMissingCellsInUnselectedRows(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"site": ["a", "a", "b", "b"], "x": [1, null, 1, 1]}`)
	in.Selected = "b"
	metrictest.AssertResultContains(t, `{"compute": "summary", "value": "x", "where": {"site": "selected"}}`, in, "n: 2; mean: 1; sd: 0;")
}

func TestPairedDifferenceRequiresOneRowPerCell(t *testing.T) {
	const definition = `{"compute": "paired_difference", "value": "x", "arm": "arm", "treatment": "selected", "control": "old",
		"pair": {"seed": "1..2"}, "replicate": {"fit": [0, 1]}, "by": {"site": "a"}}`
	const columns = `{"site": ["a", "a", "a", "a", "a", "a", "a"], "arm": ["new", "new", "new", "new", "old", "old", "other"],
		"fit": [0, 0, 1, 1, null, null, null], "seed": [1, 2, 1, 2, 1, 2, null], "x": [1, 2, 3, 6, 1, 1, null]}`
	const invalid = "invalid input: candidate.csv: "
	for overrides, expected := range map[string]string{
		`{}`: "mean site=a treatment=selected control=old: 2;",
		`{"arm": ["selected", "selected", "selected", "selected", "old", "old", "x"]}`:       "mean site=a treatment=selected control=old: 2;",
		`{"seed": [1, 2, 1, 3, 1, 2, 1]}`:                                                    invalid + "site=a, arm=selected has no row for fit=1, seed=2",
		`{"seed": [1, 2, 1, 2, 1, 1, 1]}`:                                                    invalid + `row 6: column "arm" has a second row for site=a, arm=old, seed=1`,
		`{"seed": [1, 2, 1, null, 1, 2, 1]}`:                                                 invalid + `row 4: column "seed"`,
		`{"fit": [0, 0, 1, null, 0, 0, 0]}`:                                                  invalid + `row 4: column "fit"`,
		`{"fit": [0, 0, 1, 1, 0, 0, 0]}`:                                                     "arm=old has no row for fit=1, seed=1",
		`{"x": [1, 2, 3, 6, null, 1, 1]}`:                                                    invalid + `row 5: column "x"`,
		`{"site": ["b","b","b","b","b","b","b"]}`:                                            invalid + "site=a, arm=selected has no row for seed=1",
		`{"x": [1.1, 1.1, 1.1, 1.1, 1, 1, 1]}`:                                               "relative_se site=a treatment=selected control=old: 0;",
		`{"x": [0, 2, 0, 2, 1, 1, 1]}`:                                                       "NaN the mean difference is zero",
		`{"fit": [null, null, null, null, null, null, null], "seed": [1, 2, 3, 4, 1, 2, 1]}`: "mean site=a treatment=selected control=old: 0.5;",
	} {
		in := metrictest.NewTableInput(t, columns, overrides)
		in.Selected = "new"
		metrictest.AssertResultContains(t, definition, in, expected)
	}
}

func TestPairedDifferenceMatchesPublishedInterval(t *testing.T) {
	// Forty differences with mean 17.55 and sd 10.31 have a half-width of 3.20 and a relative error of 9.3%.
	columns := metrictest.Columns{}
	for pair := range 40 {
		columns["arm"] = append(columns["arm"], "a", "b")
		columns["seed"] = append(columns["seed"], float64(pair), float64(pair))
		columns["x"] = append(columns["x"], 17.55+float64(pair%2*2-1)*10.31*math.Sqrt(39.0/40), 0.0)
	}
	m := metrictest.ParseMetric(t, `{"compute": "paired_difference", "value": "x", "arm": "arm", "treatment": "a", "control": "b", "pair": {"seed": "0..39"}}`)
	output, err := m.Compute(t.Context(), metrictest.Fixture{Candidate: columns}.NewInput())
	numbers := map[string]float64{}
	for _, value := range output.Values {
		numbers[value.Field] = value.Number
	}
	if actual := fmt.Sprintf("%.2f %.1f", numbers["high"]-numbers["mean"], 100*numbers["relative_se"]); err != nil || actual != "3.20 9.3" {
		t.Errorf("got %s, %v, expected 3.20 9.3", actual, err)
	}
}
