package metrictest

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// DecodeJSON decodes text, and fails the test if it is invalid or has an unknown key.
func DecodeJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value, json.RejectUnknownMembers(true)); err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return value
}

// ParseMetric decodes definition, a JSON object with a contract's keys for one metric.
// Unlike in a contract, `view` is the view itself instead of its name, and `operands` may define the metrics that it reads.
func ParseMetric(t testing.TB, definition string) *metric.Metric {
	t.Helper()
	return parseMetric(t, definition, nil)
}

func parseMetric(t testing.TB, definition string, operands map[string]jsontext.Value) *metric.Metric {
	t.Helper()
	keys := DecodeJSON[struct {
		Compute  string                    `json:"compute"`
		View     *view.View                `json:"view"`
		Where    table.Filter              `json:"where"`
		By       table.Groups              `json:"by"`
		Operands map[string]jsontext.Value `json:"operands"`
		Options  jsontext.Value            `json:",embed"`
	}](t, definition)
	kind, ok := catalog.Find(keys.Compute)
	if !ok {
		t.Fatalf("kind %q is not in catalog.Kinds", keys.Compute)
	}
	m := &metric.Metric{Kind: kind, Options: kind.New(), View: keys.View, Where: keys.Where, By: keys.By}
	if len(keys.Options) > 0 {
		if err := json.Unmarshal(keys.Options, m.Options, json.RejectUnknownMembers(true)); err != nil {
			t.Fatalf("%s: %v", definition, err)
		}
	}
	if keys.Operands != nil {
		operands = keys.Operands
	}
	if operands != nil {
		linkOperands(t, m, operands)
	}
	return m
}

// linkOperands sets m.Operands and m.Joins as a gate would, in which every table has the rows of the real one.
func linkOperands(t testing.TB, m *metric.Metric, definitions map[string]jsontext.Value) {
	t.Helper()
	plan, _ := m.Plan() // the test reports the error
	m.Operands, m.Joins = map[string]metric.Operand{}, map[string]metric.Join{metric.Candidate: {As: metric.Real}, baselineTable: {As: metric.Real}}
	for _, name := range plan.Operands {
		metricName, field, _ := strings.Cut(name, ".")
		operand := parseMetric(t, string(definitions[metricName]), definitions)
		m.Operands[name] = metric.Operand{Metric: operand, Field: field, Groups: operand.By}
	}
}
