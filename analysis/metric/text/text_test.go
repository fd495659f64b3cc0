package text_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestRepliesAreMatchedByMeaning(t *testing.T) {
	in := metrictest.NewTableInput(t, `{}`, `{"number": [18, 1000, 3, 4], "reply": ["is 18.0", "is 1,000", null, "none"],
		"symbol": ["?", "?", "?", "?"], "other": ["!", "?", "", null]}`)
	for keys, expected := range map[string]string{
		`"label": "number", "prediction": "reply", "extract": {"regex": "is (.*)"}`:                                 ": 0.25;",
		`"label": "number", "prediction": "reply", "extract": {"regex": "is (.*)"}, "normalize": {"remove": [","]}`: ": 0.5;",
		`"label": "symbol", "prediction": "other", "normalize": {"ignore_punctuation": true}`:                       ": 0.25;",
		`"label": "reply", "prediction": "other"`:                                                                   `invalid input: candidate.csv: row 3: column "reply"`,
		`"label": "other", "prediction": "reply"`:                                                                   `invalid input: candidate.csv: row 4: column "other"`,
	} {
		metrictest.AssertResultContains(t, `{"compute": "exact_match", `+keys+`}`, in, expected)
	}
}

func TestPlanRejectsInvalidPatterns(t *testing.T) {
	for keys, expected := range map[string]string{
		`"extract": {"regex": "(?<=a)b"}`: "`extract.regex` is invalid",
		`"extract": {}`:                   "`extract.regex` is missing",
		`"normalize": {"remove": ["("]}`:  "`normalize.remove` is invalid",
	} {
		metrictest.AssertPlanError(t, `{"compute": "token_f1", "label": "y", "prediction": "p", `+keys+`}`, expected)
	}
}
