package persample_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestKindsOnEdgeCaseColumns(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"task": ["a", "a", "b", "b"], "uneven": [1, 1, 1, 2], "x": [1, 0, 1, 1],
		"sparse": [1, 0.5, null, null], "text": ["1", " ", null, "error"], "w": [1, 2, 3, 3]}`)
	const invalid, drop = "invalid input: candidate.csv: ", `"mean", "value": "sparse", "missing": "drop", "range": [0, 1], `
	for keys, expected := range map[string]string{
		`"mean", "value": "sparse"`:                                 invalid + `row 3: column "sparse"`,
		`"mean", "value": "text", "missing": "zero"`:                invalid + `row 4: column "text"`,
		`"mean", "value": "w", "range": [0, 2]`:                     invalid + `row 3: column "w"`,
		`"mean", "value": "x", "unit": ["task", "uneven"]`:          ": 0.833333;",
		`"mean", "value": "x", "unit": ["task"], "weight": "w"`:     invalid + `row 2: column "w"`,
		drop + `"max_missing": 0.5, "unit": ["task"]`:               ": 0.75;",
		drop + `"max_missing": 0.49`:                                invalid + `column "sparse" is empty in 2 of 4 rows`,
		`"pass_at_k", "value": "x", "unit": ["uneven"]`:             invalid + `row 4: column "uneven"`,
		`"pass_at_k", "value": "x", "unit": ["task"], "trials": 3`:  invalid + `row 1: column "task"`,
		`"pass_at_k", "value": "x", "unit": ["task"], "k": 3`:       invalid + "each unit has 2 rows",
		`"pass_hat_k", "value": "w", "unit": ["task"], "trials": 2`: invalid + `row 2: column "w"`,
	} {
		metrictest.AssertResultContains(t, `{"compute": `+keys+`}`, in, expected)
	}
}

func TestPlanRejectsInvalidOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"mean", "missing": "drop", "range": [0, 1]`:       "`max_missing`",
		`"mean", "missing": "drop", "max_missing": 0.1`:    "`range`",
		`"mean", "missing": "zero", "range": [1, 5]`:       "outside `range`",
		`"mean", "reduce": "max"`:                          "`unit`",
		`"pass_at_k"`:                                      "`unit` is missing",
		`"pass_at_k", "unit": ["id"], "k": 3, "trials": 2`: "`k` is 3",
	} {
		metrictest.AssertPlanError(t, `{"value": "x", "compute": `+keys+`}`, expected)
	}
}
