package metrictest

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
)

// Suite is the conformance suite. It derives all of its checks from a kind's oracle cases.
type Suite struct {
	Fixtures []Fixture
	// OrderSensitive lists the kinds that are documented to depend on row order.
	OrderSensitive []string
	// EmptyCellKeys lists the keys with which an empty cell of the evaluated column is valid, as an empty reply is.
	EmptyCellKeys []string
	// SumsWeights lists the kinds whose results are proportional to the weights.
	SumsWeights []string
}

// oracleCase is a Case with its parsed metric and its fixture.
type oracleCase struct {
	name             string
	fixture          Fixture
	metric           *metric.Metric
	plan             metric.Plan
	allowsEmptyCells bool
	expected         map[string]*float64
}

// Run checks each of kinds in a subtest. A kind without an oracle case fails.
func (s Suite) Run(t *testing.T, kinds []metric.Kind) {
	casesByKind := map[string][]oracleCase{}
	for _, fixture := range s.Fixtures {
		for i, c := range fixture.Cases {
			m := ParseMetric(t, string(c.Metric))
			m.Constants = fixture.Constants
			plan, err := m.Plan()
			if err != nil {
				t.Fatalf("%s: %v", c.Metric, err)
			}
			name := fmt.Sprintf("%s[%d]", fixture.Name, i)
			keys := DecodeJSON[map[string]any](t, string(c.Metric))
			allowsEmptyCells := slices.ContainsFunc(s.EmptyCellKeys, func(key string) bool { return keys[key] != nil })
			casesByKind[m.Kind.Name] = append(casesByKind[m.Kind.Name], oracleCase{name, fixture, m, plan, allowsEmptyCells, c.Expected})
		}
	}
	for _, kind := range kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			cases := casesByKind[kind.Name]
			if err := validateCoverage(cases); err != nil {
				t.Fatalf("%v; add a case to testdata/oracle/kinds.py or samples.py, and run that script", err)
			}
			t.Run("oracle", func(t *testing.T) { checkOracle(t, cases) })
			t.Run("resampling", func(t *testing.T) { checkResampling(t, cases) })
			// A case whose values are all null would satisfy most of the other checks trivially.
			cases = slices.DeleteFunc(slices.Clone(cases), func(c oracleCase) bool { return c.getExpectedResults().isNull() })
			t.Run("empty input", func(t *testing.T) { checkEmptyInput(t, cases) })
			t.Run("NaN", func(t *testing.T) { checkNaN(t, cases) })
			t.Run("weights", func(t *testing.T) { checkWeights(t, cases, slices.Contains(s.SumsWeights, kind.Name)) })
			t.Run("row order", func(t *testing.T) { checkRowOrder(t, cases, slices.Contains(s.OrderSensitive, kind.Name)) })
		})
	}
}

// validateCoverage returns an error unless every planned field has two distinct expected numbers,
// so that no constant can pass.
func validateCoverage(cases []oracleCase) error {
	if len(cases) == 0 {
		return errors.New("the kind has no oracle case")
	}
	numbersByField := map[string][]float64{}
	for _, c := range cases {
		for key, number := range c.expected {
			if field, _, _ := strings.Cut(key, " "); number != nil {
				numbersByField[field] = append(numbersByField[field], *number)
			}
		}
	}
	for _, c := range cases {
		for _, field := range c.plan.Fields {
			if numbers := numbersByField[field.Name]; len(numbers) == 0 || isClose(slices.Min(numbers), slices.Max(numbers)) {
				return fmt.Errorf("field %q has fewer than two distinct expected values", field.Name)
			}
		}
	}
	return nil
}

// getExpectedResults returns c.expected, with NaN for null.
func (c oracleCase) getExpectedResults() results {
	expected := results{}
	for key, number := range c.expected {
		expected[key] = option.GetOrDefault(number, math.NaN())
	}
	return expected
}

// computeResults returns the values of the metric on in, or its input error. Any other error fails the test.
func (c oracleCase) computeResults(t *testing.T, in metric.Input) (results, *input.Error) {
	t.Helper()
	output, err := c.metric.Compute(t.Context(), in)
	if inputErr, ok := input.AsError(err); ok {
		return nil, inputErr
	} else if err != nil {
		t.Fatalf("%s: %v", c.name, err)
	}
	actual := results{}
	for _, value := range output.Values {
		actual[formatKey(value.Field, value.Group)] = value.Number
	}
	return actual, nil
}

// checkOracle compares each case with its expected values, and checks that the input is not modified.
func checkOracle(t *testing.T, cases []oracleCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			in := c.fixture.NewInput()
			AssertValues(t, c.metric, in, c.expected)
			if !slices.EqualFunc(flattenInput(in), flattenInput(c.fixture.NewInput()), isClose) {
				t.Error("the metric modified its input")
			}
		})
	}
}

// checkEmptyInput requires an input error or null values when the evaluated input has no rows.
func checkEmptyInput(t *testing.T, cases []oracleCase) {
	for _, c := range cases {
		in := c.fixture.NewInput()
		selectRows(&in, func(int) []int32 { return []int32{} })
		if len(c.plan.Tables) > 1 {
			in.Tables[metric.Real] = c.fixture.NewInput().Tables[metric.Real]
		}
		if actual, _ := c.computeResults(t, in); !actual.isNull() {
			t.Errorf("%s: got %v, expected an input error or null", c.name, actual)
		}
	}
}

// checkNaN makes one cell, and then all cells, of each planned input missing. The result must
// be an input error in that file. Otherwise no value may change to another number, which would
// mean that the cell was skipped or read as a number; and without the evaluated data, all must be null.
func checkNaN(t *testing.T, cases []oracleCase) {
	for _, c := range selectSmallCases(cases) {
		expected := c.getExpectedResults()
		for i, plannedVector := range listVectors(c.fixture.NewInput(), c.plan) {
			if plannedVector.isEvaluated && c.allowsEmptyCells {
				continue
			}
			for _, allCells := range []bool{false, true} {
				in := c.fixture.NewInput()
				v := listVectors(in, c.plan)[i]
				for cell := range v.length {
					if allCells || cell == v.length/2 {
						v.setMissing(cell)
					}
				}
				actual, inputErr := c.computeResults(t, in)
				if inputErr != nil && inputErr.Path != v.path {
					t.Errorf("%s: NaN in %s of %s: the error names another file: %v", c.name, v.name, v.path, inputErr)
				}
				for key, number := range actual {
					if !math.IsNaN(number) && (allCells && v.isEvaluated || !isClose(number, expected[key])) {
						t.Errorf("%s: NaN in %s of %s: %q = %v, expected an input error or null", c.name, v.name, v.path, key, number)
					}
				}
			}
		}
	}
}

// selectSmallCases omits the cases with large tables, to limit the run time, unless there are no others.
func selectSmallCases(cases []oracleCase) []oracleCase {
	const maxRows = 1000
	smallCases := slices.DeleteFunc(slices.Clone(cases), func(c oracleCase) bool {
		return c.fixture.NewInput().Tables[metric.Candidate].RowCount > maxRows
	})
	if len(smallCases) == 0 {
		return cases
	}
	return smallCases
}

// getWeightColumn returns the `weight` of m's view or options. ok is false if the kind has neither key.
func getWeightColumn(m *metric.Metric) (name string, ok bool) {
	if m.View != nil {
		return m.View.Weight, true
	}
	options := reflect.ValueOf(m.Options).Elem()
	for _, field := range reflect.VisibleFields(options.Type()) {
		if field.Tag.Get("json") == "weight" {
			return options.FieldByIndex(field.Index).String(), true
		}
	}
	return "", false
}

// checkWeights requires an oracle case whose result depends on the weights, if the kind accepts weights.
// Scaling the weights must change nothing unless sumsWeights, zero weights must give null, and negative ones an input error.
func checkWeights(t *testing.T, cases []oracleCase, sumsWeights bool) {
	if _, acceptsWeights := getWeightColumn(cases[0].metric); !acceptsWeights {
		t.Skip("the kind has no `weight`")
	}
	dependsOnWeights := false
	for _, c := range selectSmallCases(cases) {
		name, _ := getWeightColumn(c.metric)
		if name == "" {
			continue
		}
		computeReweighted := func(transform func(weight float64) float64) (results, *input.Error) {
			in := c.fixture.NewInput()
			for _, tableName := range c.plan.Tables {
				column, err := in.Tables[tableName].Column(name)
				if err != nil {
					t.Fatal(err)
				}
				for row, weight := range column.Numbers {
					column.Numbers[row] = transform(weight)
				}
			}
			return c.computeResults(t, in)
		}
		expected := c.getExpectedResults()
		if !dependsOnWeights {
			actual, inputErr := computeReweighted(func(float64) float64 { return 1 })
			dependsOnWeights = inputErr == nil && !actual.isEqual(expected)
		}
		if sumsWeights {
			for key := range expected {
				expected[key] *= 4
			}
		}
		if actual, inputErr := computeReweighted(func(weight float64) float64 { return 4 * weight }); !actual.isEqual(expected) {
			t.Errorf("%s: weights × 4: got %v, %v, expected %v", c.name, actual, inputErr, expected)
		}
		if actual, inputErr := computeReweighted(func(float64) float64 { return 0 }); inputErr != nil || !actual.isNull() {
			t.Errorf("%s: zero weights: got %v, %v, expected null", c.name, actual, inputErr)
		}
		if actual, inputErr := computeReweighted(func(float64) float64 { return -1 }); inputErr == nil {
			t.Errorf("%s: negative weights: got %v, expected an input error", c.name, actual)
		}
	}
	if !dependsOnWeights {
		t.Error("no oracle case depends on `weight`; add one with unequal weights")
	}
}

// checkRowOrder shuffles the rows of every input. No result may change, unless
// isOrderSensitive; then one must, so that the exemption cannot become stale.
func checkRowOrder(t *testing.T, cases []oracleCase, isOrderSensitive bool) {
	for _, c := range cases {
		in := c.fixture.NewInput()
		ShuffleRows(&in)
		actual, inputErr := c.computeResults(t, in)
		switch expected := c.getExpectedResults(); {
		case inputErr != nil:
			t.Errorf("%s: %v", c.name, inputErr)
		case actual.isEqual(expected):
		case isOrderSensitive:
			return
		default:
			t.Errorf("%s: got %v after shuffling the rows, expected %v", c.name, actual, expected)
		}
	}
	if isOrderSensitive {
		t.Error("no result depends on row order; remove the kind from OrderSensitive")
	}
}
