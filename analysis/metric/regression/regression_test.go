package regression_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestRMSEOnEdgeCaseColumns(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"y": [0, 1], "p": [0.1, 0.4], "missing": [1, null], "huge": [1e308, 1e308]}`)
	for keys, expected := range map[string]string{
		`"score": "p", "weight": "huge"`:       "NaN the sum of the weights overflows",
		`"score": "huge"`:                      "NaN the result is not a finite number",
		`"score": "p", "by": {"missing": [1]}`: `invalid input: candidate.csv: row 2: column "missing"`,
	} {
		metrictest.AssertResultContains(t, `{"compute": "rmse", "label": "y", `+keys+`}`, in, expected)
	}
}

func TestOverflowAndReversedIntervalsDoNotPass(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"y": [0, 1], "p": [0.1, 0.4], "q": [0.2, 0.3], "huge": [1e308, -1e308]}`)
	for keys, expected := range map[string]string{
		`"wape", "label": "huge", "score": "p"`:                         ": NaN",
		`"r2", "label": "huge", "score": "p"`:                           ": NaN",
		`"pearson", "label": "y", "score": "huge"`:                      ": NaN",
		`"interval_coverage", "label": "y", "lower": "p", "upper": "q"`: `invalid input: candidate.csv: row 2: column "p"`,
	} {
		metrictest.AssertResultContains(t, `{"compute": `+keys+`}`, in, expected)
	}
}
