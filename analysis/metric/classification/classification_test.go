package classification_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestKindsOnEdgeCaseColumns(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{
		"y": [0, 1, 0, 1], "p": [0.1, 0.4, 0.5, 0.8], "site": ["a", "a", "b", "b"],
		"text": ["no", "yes", "no", "yes"], "three": ["no", "yes", "maybe", "yes"], "flag": ["FALSE", "true", "0", "1"],
		"coded": [1, 2, 1, 2], "logit": [-2, 0, 1, 3], "missing": [1, null, 1, 1], "zero": [0, 0, 0, 0],
		"predicted": ["no", "yes", "no", "no"], "mask": [1, 1, 0, 0]}`)
	in.Selected = "b"
	const invalid = "invalid input: candidate.csv: "
	for keys, expected := range map[string]string{
		`"roc_auc", "label": "text", "positive": "yes", "score": "logit"`:                     ": 0.75;",
		`"roc_auc", "label": "coded", "positive": 1, "score": "p"`:                            ": 0.25;",
		`"roc_auc", "label": "flag", "score": "p"`:                                            ": 0.75;",
		`"roc_auc", "label": "y", "score": "p", "by": {"site": ["b", "z"]}`:                   " site=b: 1;  site=z: NaN no row of table candidate has the site",
		`"roc_auc", "label": "y", "score": "p", "where": {"y": 1}`:                            `NaN column "y" has fewer than two classes`,
		`"roc_auc", "label": "coded", "score": "p"`:                                           invalid + `row 2: column "coded" is not 0, 1`,
		`"roc_auc", "label": "text", "positive": "Yes", "score": "p"`:                         invalid + `row 2: column "text" contains a second value`,
		`"ece", "label": "three", "positive": "yes", "score": "p", "by": {"site": ["a","b"]}`: invalid + `row 3: column "three" contains a second value`,
		`"log_loss", "label": "y", "score": "logit"`:                                          invalid + `row 1: column "logit"`,
		`"log_loss", "label": "missing", "score": "p"`:                                        invalid + `row 2: column "missing"`,
		`"brier", "label": "y", "score": "p", "weight": "logit"`:                              invalid + `row 1: column "logit"`,
		`"brier", "label": "y", "score": "p", "weight": "missing"`:                            invalid + `row 2: column "missing"`,
		`"brier", "label": "y", "score": "p", "weight": "zero"`:                               "uncertainty: NaN the weights sum to zero",
		`"accuracy", "label": "y", "score": "logit"`:                                          invalid + `row 1: column "logit"`,
		`"accuracy", "label": "y", "score": "logit", "threshold": 0`:                          ": 0.75;",
		`"accuracy", "label": "three", "prediction": "predicted"`:                             ": 0.5;",
		`"accuracy", "label": "y", "prediction": "flag"`:                                      ": 1;",
		`"accuracy", "label": "y", "prediction": "missing"`:                                   ": 0.25;",
		`"top_k", "label": "y", "chosen": "mask", "k": 2, "oracle": "y"`:                      "value: 1; regret: 1; selected: 2;",
		`"top_k", "label": "y", "chosen": "mask", "k": 3`:                                     "selects 2 of 4 rows, but the capacity is 3",
		`"top_k", "label": "y", "score": "zero", "k": 1`:                                      "value: 0;",
		`"top_k", "label": "y", "score": "p", "fraction": 0.625`:                              "selected: 2;",
		`"conformal", "label": "y", "score": "p", "calibration": {"site": "a"}`:               "NaN alpha 0.1 requires at least 9 calibration rows",
	} {
		metrictest.AssertResultContains(t, `{"compute": `+keys+`}`, in, expected)
	}
}

func TestPlanRejectsInvalidOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"ece", "bins": 1000000000`:     "limit of 10000",
		`"accuracy", "prediction": "q"`: "remove `score`",
		`"conformal"`:                   "`calibration` is missing",
		`"top_k"`:                       "either `k` or `fraction`",
		`"top_k", "fraction": 10`:       "at most 1",
	} {
		metrictest.AssertPlanError(t, `{"label": "y", "score": "p", "compute": `+keys+`}`, expected)
	}
}

func TestReliabilityDiagramSuppressesSmallBins(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"y": [1, 0, 0, 0, 0, 1], "p": [0.25, 0.25, 0.25, 0.25, 0.25, 0.9]}`)
	output, err := metrictest.ParseMetric(t, `{"compute": "ece", "label": "y", "score": "p"}`).Compute(t.Context(), in)
	if err != nil || len(output.Series) != 1 || !slices.Equal(output.Series[0].X, []float64{0.25}) || !slices.Equal(output.Series[0].Y, []float64{0.2}) {
		t.Errorf("got %v, %v, expected the single point (0.25, 0.2)", output.Series, err)
	}
}
