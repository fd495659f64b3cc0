package view

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

func newTable(columns map[string][]float64) *table.Table {
	t := new(table.Table)
	for name, numbers := range columns {
		t.RowCount, t.Columns = len(numbers), append(t.Columns, &table.Column{Name: name, Numbers: numbers})
	}
	return t
}

func TestSampleOrdersCompleteWindowsByFirstRow(t *testing.T) {
	rows := newTable(map[string][]float64{
		"id":   {2, 1, 2, 1, 1, 1, 1},
		"year": {2, 0, 0, 2, 6, 1, 3}, // unit 1 also has rows between the steps, and has a gap
		"x":    {10, 11, 12, 13, 14, 15, 16},
		"y":    {20, 21, 22, 23, 24, 25, 26},
		"w":    {1, 2, 3, 4, 5, 6, 7},
	})
	v := View{ID: "id", Period: "year", Step: new(2.0), Window: new(2), Values: []string{"x", "y"}, Covariates: []string{"year"}, Weight: "w"}
	panel, err := NewPanel(rows, v.ID, v.Period)
	if err != nil {
		t.Fatal(err)
	}
	got, err := v.BuildSample(rows, panel)
	expected := &Sample{
		Names:            []string{"x_t0", "x_t1", "y_t0", "y_t1", "year"},
		Columns:          [][]float64{{11, 12, 15}, {13, 10, 16}, {21, 22, 25}, {23, 20, 26}, {0, 0, 1}},
		ValueColumnCount: 4, Weights: []float64{2, 3, 6}, Table: rows, Rows: []int32{1, 2, 5},
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("Sample = %v, %v; expected %v", got, err, expected)
	}
}

func TestSampleRejectsOversizedWindowsBeforeAllocating(t *testing.T) {
	v := View{ID: "id", Period: "year", Window: new(MaxColumns), Values: []string{"x"}}
	_, err := v.BuildSample(&table.Table{RowCount: MaxCells/MaxColumns + 1}, nil)
	if inputError, ok := input.AsError(err); !ok || !strings.Contains(inputError.Problem, "exceeds the limit") {
		t.Errorf("error = %v, expected a limit error", err)
	}
}

func TestPerUnitReadsTextsInPeriodOrder(t *testing.T) {
	rows := newTable(map[string][]float64{"id": {2, 1, 2, 1}, "year": {2, 2, 1, 1}, "x": {1, 2, 4, 8}})
	rows.Columns = append(rows.Columns, &table.Column{Name: "job", Codes: []int32{0, 1, 1, 1}, Levels: []string{"public", "private"}})
	v := View{PerUnit: map[string]string{"a": "b + first(x)", "b": `sum(x[job == "private"])`}}
	panel, panelErr := NewPanel(rows, "id", "year")
	reduction, err := v.Compile(nil)
	if err := errors.Join(panelErr, err); err != nil {
		t.Fatal(err)
	}
	units, err := reduction.Apply(t.Context(), rows, panel)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := units.ReadFloats("a"); !reflect.DeepEqual(got, []float64{18, 8}) {
		t.Errorf("column a = %v, %v; expected [18 8]", got, err)
	}
}
