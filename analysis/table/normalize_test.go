package table

import (
	"slices"
	"testing"
)

func TestAssignMatchesOrRejectsTextVariants(t *testing.T) {
	const ambiguousVariant, invalidDate = "only in case", "YYYY-MM-DD"
	for _, c := range []struct {
		valuesJSON    string
		cells         []string
		expected      []int32
		expectedError string
	}{
		{valuesJSON: `["North", "Süd"]`, cells: []string{"NORTH", "Su\u0308d", "East", "NORTH"}, expected: []int32{0, 1, Unlisted, 0}},
		{valuesJSON: `["North", "north"]`, cells: []string{"north", "North", "East"}, expected: []int32{1, 0, Unlisted}},
		{valuesJSON: `["C"]`, cells: []string{"C", "C++", "C#"}, expected: []int32{0, Unlisted, Unlisted}},
		{valuesJSON: `["2024-01-15"]`, cells: []string{"2024-01-15 00:00:00", "2024-02-20 00:00:00"}, expected: []int32{0, Unlisted}},
		{valuesJSON: `["North"]`, cells: []string{"North", "north"}, expectedError: ambiguousVariant},
		{valuesJSON: `["North"]`, cells: []string{"North", "North."}, expectedError: ambiguousVariant},
		{valuesJSON: `["North"]`, cells: []string{"North", "Ｎorth"}, expectedError: ambiguousVariant},
		{valuesJSON: `["North"]`, cells: []string{"North", " North\u200b"}, expectedError: ambiguousVariant},
		{valuesJSON: `["North", "north"]`, cells: []string{"NORTH"}, expectedError: ambiguousVariant},
		{valuesJSON: `["2024-01-15"]`, cells: []string{"2024-01-15", "15/01/2024"}, expectedError: invalidDate},
		{valuesJSON: `["2024-01-15"]`, cells: []string{"2024-01-15 09:30:00"}, expectedError: invalidDate},
	} {
		column := &Column{Name: "x", Levels: slices.Compact(slices.Sorted(slices.Values(c.cells)))}
		for _, cell := range c.cells {
			column.Codes = append(column.Codes, int32(slices.Index(column.Levels, cell)))
		}
		got, err := (&Table{RowCount: len(c.cells), Columns: []*Column{column}}).AssignGroups(nil, Groups{{Column: "x", Values: decodeJSON[Values](t, c.valuesJSON)}})
		if c.expectedError != "" {
			assertInputError(t, err, c.expectedError)
		} else if err != nil || !slices.Equal(got, c.expected) {
			t.Errorf("%s in %q: indices = %v, %v; expected %v", c.valuesJSON, c.cells, got, err, c.expected)
		}
	}
	serialDates := &Table{RowCount: 1, Columns: []*Column{{Name: "x", Numbers: []float64{45306}}}}
	_, err := serialDates.AssignGroups(Filter{{Column: "x", Values: Values{Text("2024-01-15")}}}, nil)
	assertInputError(t, err, invalidDate)
}
