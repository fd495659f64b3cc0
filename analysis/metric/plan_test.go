package metric_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestPlanRejectsInvalidDefinitions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"roc_auc", "label": "y"`:                                     "`score` is missing",
		`"roc_auc", "label": "y", "score": "y"`:                       "name the same column",
		`"roc_auc", "label": "y", "score": "p", "view": {}`:           "reads no view",
		`"rmse", "label": "y", "score": "p", "by": {"a": "0..10000"}`: "limit of 10000 groups",
		`"formula", "expression": "1", "where": {"a": 1}`:             "reads no table",
		`"tail"`: "requires a `view`",
	} {
		metrictest.AssertPlanError(t, `{"compute": `+keys+`}`, expected)
	}
}

func TestPlanReadsOnlyScoresFromCandidate(t *testing.T) {
	for keys, expected := range map[string]string{
		`"top_k", "label": "y", "score": "p", "oracle": "o", "k": 1, "where": {"p": {"min": 0}}, "by": {"g": 1}`: "[{p true } {y false } {o false } {g false }]",
		`"conformal", "label": "y", "score": "p", "weight": "w", "calibration": {"s": 1}`:                        "[{p true } {y false } {w false } {s false }]",
	} {
		plan, err := metrictest.ParseMetric(t, `{"compute": `+keys+`}`).Plan()
		if actual := fmt.Sprint(plan.Columns); actual != expected || err != nil {
			t.Errorf("%s: got %s, %v, expected %s", keys, actual, err, expected)
		}
	}
}

func TestPlanReadsOnlyPerUnitValueInputsFromCandidate(t *testing.T) {
	m := metrictest.ParseMetric(t, `{"compute": "tail", "where": {"sex": 1, "old": 1}, "view": {
		"id": "id", "period": "t", "values": ["pension"], "covariates": ["region"],
		"per_unit": {"total": "sum(x * t * region * sex)", "pension": "min(total, cap)", "old": "last(age) > 60"}}}`)
	m.Constants = map[string]any{"cap": 9.0}
	plan, err := m.Plan()
	actual := map[string]bool{}
	for _, column := range plan.Columns {
		actual[column.Name] = column.FromCandidate
	}
	if expected := (map[string]bool{"x": true, "id": false, "t": false, "region": false, "sex": false, "age": false}); !maps.Equal(actual, expected) {
		t.Errorf("got %v, %v, expected %v", actual, err, expected)
	}
}
