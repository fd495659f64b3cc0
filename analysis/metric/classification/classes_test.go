package classification_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestClassesAreMatchedByMeaning(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{
		"y": [0, 1, 0, 1], "abstains": [null, 1, 0, 1], "empty": [null, null, null, null], "inverted": [1, 0, 1, 0],
		"text": ["no", "yes", "no", "yes"], "padded": [" no", "yes\n", "no", " "], "three": ["no", "yes", "maybe", "yes"],
		"mixed": ["1", "2", "other", "2"], "decimal": ["1.0", "2.0", "other", "02"],
		"version": ["3.1", "3.10", "3.10", "3.9"], "shortened": ["3.1", "3.1", "3.1", "3.90"],
		"p0": [0.5, 0.2, 0.7, 0.1], "p1": [0.5, 0.8, 0.3, 0.9], "inflated": [0.5, 0.8, 0.301, 0.9], "site": ["a", "a", "a", "b"]}`)
	const invalid = "invalid input: candidate.csv: "
	for keys, expected := range map[string]string{
		`"accuracy", "label": "text", "prediction": "padded"`:                                  ": 0.75;",
		`"accuracy", "label": "mixed", "prediction": "decimal"`:                                ": 0.75;",
		`"accuracy", "label": "version", "prediction": "shortened"`:                            ": 0.25;",
		`"accuracy", "label": "y", "prediction": "inverted", "where": {"y": 0}`:                ": 0;",
		`"accuracy", "label": "text", "prediction": "padded", "where": {"site": "b"}`:          ": 0;",
		`"accuracy", "label": "text", "prediction": "y"`:                                       invalid + `column "y" (numbers) has no value in common with column "text" (text)`,
		`"accuracy", "label": "y", "prediction": "empty"`:                                      "no value in common",
		`"accuracy", "label": "padded", "prediction": "text"`:                                  invalid + `row 4: column "padded"`,
		`"precision", "label": "y", "prediction": "abstains"`:                                  ": 0.666667;",
		`"recall", "label": "text", "prediction": "padded", "positive": "yes"`:                 ": 0.5;",
		`"f1", "label": "text", "prediction": "padded"`:                                        invalid + `row 1: column "text"`,
		`"f1", "label": "text", "prediction": "padded", "positive": "Yes"`:                     invalid + `row 2: column "text"`,
		`"f1", "label": "text", "prediction": "three", "positive": "yes"`:                      invalid + `row 3: column "three"`,
		`"confusion_matrix", "label": "y", "prediction": "abstains"`:                           "tn: 1; fp: 1; fn: 0; tp: 2;",
		`"confusion_matrix", "label": "y", "score": "p1", "where": {"site": "z"}`:              "tn: 0; fp: 0; fn: 0; tp: 0;",
		`"confusion_matrix", "label": "y", "prediction": "abstains", "classes": [0, 1]`:        invalid + `row 1: column "abstains"`,
		`"confusion_matrix", "label": "text", "prediction": "three", "classes": ["no", "yes"]`: invalid + `row 3: column "three"`,
		`"roc_auc", "label": "y", "scores": {"0": "p0", "1": "p1"}`:                            ": 1;",
		`"log_loss", "label": "y", "scores": {"0": "p0", "1": "inflated"}`:                     invalid + `row 3: column "p0"`,
		`"log_loss", "label": "y", "scores": {"0": "p0", "2": "p1"}`:                           invalid + `row 2: column "y"`,
	} {
		metrictest.AssertResultContains(t, `{"compute": `+keys+`}`, in, expected)
	}
}

func TestPlanRejectsInvalidClassOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"f1"`:                  "`score` is missing",
		`"fbeta", "score": "p"`: "`beta`",
		`"recall_at_fpr", "score": "p", "fpr": 1`:                      "`fpr`",
		`"precision_at_recall", "score": "p"`:                          "`recall`",
		`"top_k_accuracy", "scores": {"a": "p", "b": "q"}`:             "`k` is 2",
		`"log_loss", "scores": {"a": "p", "b": "y"}`:                   "name the same column",
		`"roc_auc", "score": "p", "average": "macro"`:                  "`average`",
		`"f1", "prediction": "p", "average": "macro", "positive": "a"`: "`positive`",
	} {
		metrictest.AssertPlanError(t, `{"label": "y", "compute": `+keys+`}`, expected)
	}
}

func TestSeriesSuppressSmallSteps(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"y": [1, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0], "p": [9, 9, 8, 8, 7, 5, 4, 3, 2, 1, 0]}`)
	isEqual := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	for keys, expected := range map[string]metric.Series{
		`"roc_auc"`:                          {Kind: metric.ROC, X: []float64{0, 1.0 / 6, 1}, Y: []float64{0, 0.8, 1}},
		`"average_precision"`:                {Kind: metric.PrecisionRecall, X: []float64{0.8, 1}, Y: []float64{0.8, 5.0 / 11}},
		`"confusion_matrix", "threshold": 5`: {Kind: metric.Confusion, Y: []float64{5, math.NaN(), 0, 5}},
	} {
		output, err := metrictest.ParseMetric(t, `{"label": "y", "score": "p", "compute": `+keys+`}`).Compute(t.Context(), in)
		if err != nil || len(output.Series) != 1 {
			t.Fatalf("%s: got %v, %v, expected one series", keys, output.Series, err)
		}
		if s := output.Series[0]; s.Kind != expected.Kind || !slices.Equal(s.X, expected.X) || !slices.EqualFunc(s.Y, expected.Y, isEqual) {
			t.Errorf("%s: got %v, expected %v", keys, s, expected)
		}
	}
}
