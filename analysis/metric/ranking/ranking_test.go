package ranking_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestRunCannotGainByChangingRows(t *testing.T) {
	qrels := metrictest.DecodeJSON[metrictest.Columns](t, `{"query": ["a", "a", "b"], "item": [7, 8, 7], "relevance": [1, 1, 1], "topic": ["x", "x", "y"]}`)
	const invalid = "invalid input: candidate.csv: "
	for name, c := range map[string]struct{ run, keys, expected string }{
		"omitted query":       {`"query": ["a", "a"], "item": [7, 8], "score": [2, 1]`, "", ": 0.5;"},
		"omitted group":       {`"query": ["a", "a"], "item": [7, 8], "score": [2, 1], "topic": ["y", "y"]`, `, "by": {"topic": ["x", "y"]}`, "topic=x: 1;  topic=y: 0;"},
		"invented query":      {`"query": ["b", "c"], "item": [7, 7], "score": [2, 1]`, "", ": 0.5;"},
		"invented relevance":  {`"query": ["b", "b"], "item": [9, 7], "score": [2, 1], "relevance": [1, 1]`, "", ": 0.25;"},
		"ids compare as text": {`"query": ["b", "b"], "item": [10, 7], "score": [1, 1]`, "", ": 0.5;"},
		"duplicate":           {`"query": ["a", "b", "a"], "item": [9, 9, 9], "score": [3, 2, 1]`, "", invalid + `row 3: column "item" repeats the item of row 1`},
		"respelled item":      {`"query": ["a", "a"], "item": ["7", "7.0"], "score": [2, 1]`, "", invalid + `row 2: column "item" repeats`},
		"respelled query":     {`"query": ["a", "a "], "item": [7, 7], "score": [2, 1]`, "", invalid + `row 2: column "item" repeats`},
		"no judged query":     {`"query": [1], "item": [7], "score": [1]`, "", invalid + `column "query" (numbers) has no value in common`},
	} {
		t.Run(name, func(t *testing.T) {
			in := metrictest.Fixture{Real: qrels, Run: metrictest.DecodeJSON[metrictest.Columns](t, "{"+c.run+"}")}.NewInput()
			metrictest.AssertResultContains(t, `{"compute": "map"`+c.keys+`}`, in, c.expected)
		})
	}
}

func TestDuplicateJudgementIsInvalid(t *testing.T) {
	in := metrictest.NewTableInput(t, `{"query": [1, 1], "item": [7, 7], "relevance": [1, 0]}`, `{"item": [7, 8], "score": [2, 1]}`)
	metrictest.AssertResultContains(t, `{"compute": "ndcg"}`, in, `invalid input: real.csv: row 2: column "item" repeats`)
}

func TestPlanRejectsInvalidOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"ndcg", "qrels": "candidate"`: "`qrels`",
		`"map", "min_relevance": 0`:    "`min_relevance`",
		`"recall_at_k"`:                "`k` is missing",
	} {
		metrictest.AssertPlanError(t, `{"compute": `+keys+`}`, expected)
	}
}
