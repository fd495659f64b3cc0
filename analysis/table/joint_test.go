package table_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

func TestJointRanksMatchTextsToNumbers(t *testing.T) {
	numbers := &table.Table{RowCount: 3, Columns: []*table.Column{{Name: "id", Numbers: []float64{7, 3, 7}}}}
	texts := &table.Table{RowCount: 3, Columns: []*table.Column{{Name: "id", Codes: []int32{0, 1, 2}, Levels: []string{"b", "7", "a"}}}}
	a, b, err := table.ComputeJointRanks(numbers, texts, "id")
	if err != nil || !slices.Equal(a, []int32{1, 0, 1}) || !slices.Equal(b, []int32{3, 1, 2}) {
		t.Errorf("joint ranks = %v, %v, %v; expected [1 0 1] and [3 1 2]", a, b, err)
	}
}
