package embedding_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

const driftKeys = `"compute": "drift", "vectors": "{year}", "counts": "{year}n", "items": "items", "anchor": {"year": 0}`

// generateCorpus returns centroids with the sampling noise that their counts imply. The first five
// items have a true shift after year 0, which is smaller than the noise of every tenth, rare item.
func generateCorpus(itemCount, dimensionCount, yearCount int) metrictest.Files {
	generator := rand.New(rand.NewPCG(5, 6))
	files := metrictest.Files{Arrays: map[string]*table.Array{}}
	centers := make([]float64, itemCount*dimensionCount)
	for i := range centers {
		centers[i] = generator.NormFloat64()
	}
	counts, dispersions := make([]float64, itemCount), make([]float64, itemCount)
	for item := range itemCount {
		files.ItemNames = append(files.ItemNames, fmt.Sprint("w", item))
		counts[item], dispersions[item] = 20_000, 9*float64(dimensionCount)
		if item%10 == 9 {
			counts[item] = 50
		}
	}
	for year := range yearCount {
		vectors := make([]float32, len(centers))
		for i, center := range centers {
			item := i / dimensionCount
			if item < 5 && year > 0 {
				center += 0.2
			}
			vectors[i] = float32(center + 3*generator.NormFloat64()/math.Sqrt(counts[item]))
		}
		files.Arrays[fmt.Sprint(year)] = &table.Array{Shape: []int{itemCount, dimensionCount}, Float32: vectors}
		files.Arrays[fmt.Sprint(year, "n")] = &table.Array{Shape: []int{itemCount}, Float64: counts}
		files.Arrays[fmt.Sprint(year, "d")] = &table.Array{Shape: []int{itemCount}, Float64: dispersions}
	}
	return files
}

func TestDriftRanksShiftedItemsFirstByZButNotByDistance(t *testing.T) {
	in := metric.Input{Files: generateCorpus(20_000, 32, 3)}
	listTopItems := func(keys string) []string {
		output, err := metrictest.ParseMetric(t, `{`+driftKeys+keys+`, "top": 5, "by": {"year": [1, 2], "item": "w0"}}`).Compute(t.Context(), in)
		if err != nil || len(output.Series) != 2 || !slices.Equal(output.Series[0].X, []float64{1, 2}) || output.Series[1].Kind != metric.Ranking {
			t.Fatalf("got %v, %v, expected a drift series and a ranking", output.Series, err)
		}
		return slices.Sorted(slices.Values(output.Series[1].Labels))
	}
	if actual, expected := listTopItems(`, "dispersion": "{year}d"`), []string{"w0", "w1", "w2", "w3", "w4"}; !slices.Equal(actual, expected) {
		t.Errorf("top items by z: got %v, expected %v", actual, expected)
	}
	for _, item := range listTopItems("") {
		if !strings.HasSuffix(item, "9") {
			t.Errorf("top items by distance: got %s, expected only rare items", item)
		}
	}
}

func TestKindsOnEdgeCaseArrays(t *testing.T) {
	const drift = `{` + driftKeys + `, "dispersion": "{year}d", "by": {"item": ["w1", "new"], "year": 1}}`
	const anisotropy = `{"compute": "anisotropy", "vectors": "{year}", "counts": "{year}n", "by": {"year": 1}}`
	type arrays = map[string]*table.Array
	nan := float32(math.NaN())
	for _, c := range []struct {
		definition   string
		modifyArrays func(arrays)
		expected     string
	}{
		{drift, func(arrays) {}, "distance item=new year=1: NaN the item is not in items"},
		{drift, func(a arrays) { a["1"] = a["0"] }, "distance item=w1 year=1: 0; z item=w1 year=1: 0;"},
		{drift, func(a arrays) { a["1"] = a["0"] }, "snr item=w1: NaN the noise floor is zero"},
		{drift, func(a arrays) { a["1"].Float32[5] = nan }, "invalid input: 1: row 1 (from 0) contains NaN"},
		{drift, func(a arrays) { a["0"].Float32[5] = nan }, "invalid input: 0: row 1 (from 0) contains NaN"},
		{drift, func(a arrays) { a["1"].Float32[5], a["1n"].Float64[1] = nan, 49 }, "total item=w1: NaN the item has fewer than 50"},
		{drift, func(a arrays) { clear(a["1"].Float32[4:8]) }, "total item=w1: NaN an included vector has norm zero"},
		{drift, func(a arrays) { clear(a["1d"].Float64) }, "max_z item=w1: NaN the dispersion is zero"},
		{drift, func(a arrays) { clear(a["1n"].Float64) }, "noise_floor: NaN no item is included"},
		{drift, func(a arrays) { a["1n"].Float64[2] = -1 }, "row 2 (from 0) is negative"},
		{drift, func(a arrays) { a["1d"].Float64[2] = math.NaN() }, "row 2 (from 0) is negative, NaN"},
		{drift, func(a arrays) { a["1"].Shape = []int{3, 2} }, "has shape [3 2], but the anchor's is [3 4]"},
		{drift, func(a arrays) { a["1"].Shape = []int{12} }, "items × dimensions"},
		{drift, func(a arrays) { a["1n"].Shape = []int{2} }, "one number for each of the 3 vectors"},
		{drift, func(a arrays) { delete(a, "0d") }, "error: 0d: no such array"},
		{anisotropy, func(a arrays) { a["1"].Float32[5] = nan }, "invalid input: 1: row 1"},
		{anisotropy, func(a arrays) { clear(a["1"].Float32[4:8]) }, "NaN an included vector has norm zero"},
		{anisotropy, func(a arrays) { clear(a["1n"].Float64[1:]) }, "NaN fewer than two items are included"},
	} {
		files := generateCorpus(3, 4, 2)
		c.modifyArrays(files.Arrays)
		metrictest.AssertResultContains(t, c.definition, metric.Input{Files: files}, c.expected)
	}
	files := generateCorpus(3, 4, 2)
	files.ItemNames = files.ItemNames[:2]
	metrictest.AssertResultContains(t, drift, metric.Input{Files: files}, "has 3 rows, but items names 2 items")
	plan, err := metrictest.ParseMetric(t, drift).Plan()
	if expected := []string{"0", "0d", "0n", "1", "1d", "1n", "items"}; err != nil || !slices.Equal(plan.Files, expected) {
		t.Errorf("planned files: got %v, %v, expected %v", plan.Files, err, expected)
	}
}

func TestDriftRejectsInvalidOptions(t *testing.T) {
	for keys, expected := range map[string]string{
		`"vectors": "{year}.npy", "by": {"item": ["a"]}`:              "must list the values of year",
		`"vectors": "{year}.npy", "by": {"year": [1], "item": ["a"]}`: "`items` is missing",
		`"vectors": "v.npy", "by": {"year": 1}`:                       "the same file for every year",
	} {
		metrictest.AssertPlanError(t, `{"compute": "drift", "anchor": {"year": 0}, `+keys+`}`, expected)
	}
}

func BenchmarkEmbeddings(b *testing.B) {
	in := metric.Input{Files: generateCorpus(50_000, 768, 4)}
	for _, definition := range []string{
		`{` + driftKeys + `, "dispersion": "{year}d", "by": {"year": "1..3", "item": "w0"}}`,
		`{"compute": "anisotropy", "vectors": "0"}`,
	} {
		m := metrictest.ParseMetric(b, definition)
		b.Run(m.Kind.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := m.Compute(b.Context(), in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
