package metrictest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// tolerance is the maximum error: relative, or absolute for expected values below 1.
const tolerance = 1e-11

// results maps "field column=value" to a number, which is NaN for null.
type results map[string]float64

func formatKey(field string, group table.Group) string {
	parts := []string{field}
	for _, key := range group {
		parts = append(parts, fmt.Sprintf("%s=%s", key.Column, key.Value))
	}
	return strings.Join(parts, " ")
}

func isClose(actual, expected float64) bool {
	return math.Abs(actual-expected) <= tolerance*max(1, math.Abs(expected)) || math.IsNaN(actual) && math.IsNaN(expected)
}

func (r results) isEqual(other results) bool { return maps.EqualFunc(r, other, isClose) }

func (r results) isNull() bool {
	for _, number := range r {
		if !math.IsNaN(number) {
			return false
		}
	}
	return true
}

// FormatResult returns one line with err, or else with each value of output and its reason.
func FormatResult(output metric.Output, err error) string {
	if _, ok := input.AsError(err); ok {
		return "invalid input: " + err.Error()
	} else if err != nil {
		return "error: " + err.Error()
	}
	var line strings.Builder
	for _, value := range output.Values {
		fmt.Fprintf(&line, "%s: %.6g%s; ", formatKey(value.Field, value.Group), value.Number, strings.TrimRight(" "+value.Reason, " "))
	}
	return line.String()
}

// AssertResultContains checks that the FormatResult of definition on in contains expected.
func AssertResultContains(t *testing.T, definition string, in metric.Input, expected string) {
	t.Helper()
	if actual := FormatResult(ParseMetric(t, definition).Compute(t.Context(), in)); !strings.Contains(actual, expected) {
		t.Errorf("%s\n     got %s\nexpected %s", definition, actual, expected)
	}
}

// AssertPlanError checks that planning definition fails with an error that contains expected.
func AssertPlanError(t *testing.T, definition, expected string) {
	t.Helper()
	if _, err := ParseMetric(t, definition).Plan(); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%s: got %v, expected %q", definition, err, expected)
	}
}

// AssertValues checks that m computes the expected values (see Case.Expected) from in,
// and that these are exactly the values that its plan lists.
func AssertValues(t *testing.T, m *metric.Metric, in metric.Input, expected map[string]*float64) {
	t.Helper()
	output, err := m.Compute(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	var actualKeys []string
	for _, value := range output.Values {
		key := formatKey(value.Field, value.Group)
		actualKeys = append(actualKeys, key)
		if number := expected[key]; number == nil {
			if !math.IsNaN(value.Number) || value.Reason == "" {
				t.Errorf("%q = %v, expected null with a reason", key, value.Number)
			}
		} else if !isClose(value.Number, *number) {
			t.Errorf("%q = %v (%s), expected %v", key, value.Number, value.Reason, *number)
		}
	}
	for key := range expected {
		if !slices.Contains(actualKeys, key) {
			t.Errorf("%q is missing from the output", key)
		}
	}
	slices.Sort(actualKeys)
	if plannedKeys := listPlannedKeys(t, m, in); !slices.Equal(plannedKeys, actualKeys) {
		t.Errorf("the output has %q, but the plan lists %q", actualKeys, plannedKeys)
	}
}

func listPlannedKeys(t *testing.T, m *metric.Metric, in metric.Input) (keys []string) {
	t.Helper()
	plan, err := m.Plan()
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range plan.Fields {
		groups := field.Groups
		for _, name := range plan.Operands {
			for _, value := range in.Values[name] {
				for _, key := range value.Group {
					groups = formula.MergeGroups(m.By, groups, table.Groups{{Column: key.Column, Values: table.Values{key.Value}}})
				}
			}
		}
		if m.Kind.Family == metric.Derived {
			if groups, err = formula.DeriveGroups(m, groups); err != nil {
				t.Fatal(err)
			}
		}
		for _, group := range groups.All() {
			keys = append(keys, formatKey(field.Name, group))
		}
	}
	slices.Sort(keys)
	return keys
}
