package boost

import (
	"encoding/json/v2"
	"os"
	"slices"
	"sort"
	"testing"
)

type componentOracle struct {
	Gradients []struct {
		Raw        float64 `json:"raw"`
		Label      float64 `json:"label"`
		Weight     float64 `json:"weight"`
		Derivative float32 `json:"slope"`
		Hessian    float32 `json:"hessian"`
	} `json:"gradients"`
	Gains  []float64 `json:"gains"`
	Popped []int     `json:"popped"`
}

func readOracle[T any](t *testing.T, name string) (record T) {
	t.Helper()
	data, err := os.ReadFile("../../testdata/boost/" + name)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &record, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return record
}

func TestGradientsEqualScikitLearn(t *testing.T) {
	for _, expected := range readOracle[componentOracle](t, "parts.json").Gradients {
		got := make([]gradient, lanes)
		fillGradients(got, slices.Repeat([]float64{-expected.Raw}, lanes), slices.Repeat([]float64{expected.Weight * (1 - 2*expected.Label)}, lanes))
		if got[0] != (gradient{expected.Derivative, expected.Hessian}) {
			t.Errorf("got %v, expected %+v", got[0], expected)
		}
	}
}

func TestLeafHeapBreaksTiesLikeHeapq(t *testing.T) {
	expected := readOracle[componentOracle](t, "parts.json")
	var pending leafHeap
	var popped []int
	for index, gain := range expected.Gains {
		pending.push(&leaf{index: uint8(index), best: split{gain: gain}})
		if index%2 == 1 {
			popped = append(popped, int(pending.pop().index))
		}
	}
	for len(pending) > 0 {
		popped = append(popped, int(pending.pop().index))
	}
	if !slices.Equal(popped, expected.Popped) {
		t.Errorf("got  %v\nexpected %v", popped, expected.Popped)
	}
}

func TestDroppingDuplicateEdgesPreservesBinIndices(t *testing.T) {
	reference, candidate := sampleSpec{Rows: [2]int{900, 900}, Columns: "h", Weights: "equal"}.generateSamples()
	data, err := newDataset(t.Context(), reference, candidate, Options{Version: Sklearn18})
	if err != nil {
		t.Fatal(err)
	}
	tiedColumn := &data.columns[0]
	var b binnedData
	b.buildBins(data, tiedColumn.order, len(tiedColumn.order))
	edges := b.edgeFinder.findEdges(tiedColumn)
	if len(b.sklearnBins) > len(edges) {
		t.Fatal("the sample has no duplicate edges")
	}
	for position, value := range tiedColumn.sorted {
		if got, expected := int(b.sklearnBins[b.byColumn[0][position]]), sort.SearchFloat64s(edges, value); got != expected {
			t.Fatalf("%v is in bin %d, but has %d edges below it", value, got, expected)
		}
	}
}
