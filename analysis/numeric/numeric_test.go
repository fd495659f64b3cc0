package numeric

import (
	"cmp"
	"encoding/json/v2"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/random"
)

type oracle struct {
	Statistics []struct {
		Size        int        `json:"size"`
		Sum         float64    `json:"sum"`
		Mean        float64    `json:"mean"`
		SD          [2]float64 `json:"sd"`
		Quantiles   [5]float64 `json:"quantiles"`
		AUC         float64    `json:"auc"`
		WeightedAUC float64    `json:"weighted_auc"`
	} `json:"statistics"`
	Exp   [][2]float64 `json:"exp"`
	Log   [][2]float64 `json:"log"`
	Log1p [][2]float64 `json:"log1p"`
}

func readOracle(t *testing.T) (o oracle) {
	t.Helper()
	data, err := os.ReadFile("../../testdata/numeric/numpy.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &o, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return o
}

func generateValues(size int, value func(i int) float64) []float64 {
	values := make([]float64, size)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func TestStatisticsEqualNumPy(t *testing.T) {
	for _, expected := range readOracle(t).Statistics {
		rng := random.NewGenerator(uint64(expected.Size))
		values := generateValues(expected.Size, func(int) float64 { return 1/rng.Float64() - 3 })
		weights := generateValues(expected.Size, func(int) float64 { return math.Floor(4 * rng.Float64()) })
		labels := generateValues(expected.Size, func(i int) float64 { return float64(i % 2) })
		scores := generateValues(expected.Size, func(i int) float64 { return math.Floor(values[i] * 4) })
		original := slices.Clone(values)

		got := expected
		got.Sum, got.Mean, got.SD = Sum(values), Mean(values), [2]float64{SD(values, 0), SD(values, 1)}
		for i, level := range []float64{0, 0.025, 0.5, 0.9, 1} {
			got.Quantiles[i] = Quantile(values, level)
		}
		if got != expected {
			t.Errorf("got  %v\nexpected %v", got, expected)
		}
		unweighted, weighted := AUC(labels, scores, nil), AUC(labels, scores, weights)
		if !(math.Abs(unweighted-expected.AUC)+math.Abs(weighted-expected.WeightedAUC) < 1e-13) {
			t.Errorf("size %d: AUCs %v and %v, expected %v and %v", expected.Size, unweighted, weighted, expected.AUC, expected.WeightedAUC)
		}
		if !slices.Equal(values, original) {
			t.Errorf("size %d: the input changed", expected.Size)
		}
	}
}

func TestUndefinedStatisticsAreNaN(t *testing.T) {
	nan := math.NaN()
	for name, got := range map[string]float64{
		"mean of empty input":          Mean(nil),
		"sd of one value":              SD([]float64{1}, 1),
		"quantile of empty input":      Quantile(nil, 0.5),
		"quantile with a NaN":          Quantile([]float64{1, nan, 2}, 0),
		"AUC of empty input":           AUC(nil, nil, nil),
		"AUC without label 0":          AUC([]float64{1, 1}, []float64{1, 2}, nil),
		"AUC without label 1":          AUC([]float64{0, 0}, []float64{1, 2}, nil),
		"AUC with a zero-weight label": AUC([]float64{0, 1}, []float64{1, 2}, []float64{1, 0}),
		"AUC without weight":           AUC([]float64{0, 1}, []float64{1, 2}, []float64{0, 0}),
		"AUC with a NaN":               AUC([]float64{0, 1}, []float64{1, nan}, nil),
	} {
		if !math.IsNaN(got) {
			t.Errorf("%s = %v, expected NaN", name, got)
		}
	}
}

func TestAUCIgnoresTheScaleOfWeights(t *testing.T) {
	for _, w := range []float64{1e-300, 1, 1e308} {
		if got := AUC([]float64{0, 1, 0, 1}, []float64{1, 2, 3, 4}, []float64{w, w, w, w}); got != 0.75 {
			t.Errorf("weights of %v give %v, expected 0.75", w, got)
		}
	}
}

func TestArgsortEqualsAStableSort(t *testing.T) {
	rng := random.NewGenerator(1)
	special := []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, -5e-324, 1}
	compareNaNLast := func(a, b float64) int { return cmp.Compare(-b, -a) }
	for name, value := range map[string]func(int) float64{
		"uniform":    func(int) float64 { return rng.Float64() - 0.5 },
		"any bits":   func(int) float64 { return math.Float64frombits(rng.Uint64()) },
		"ties":       func(int) float64 { return math.Floor(rng.Float64() * 30) },
		"special":    func(int) float64 { return special[rng.Uint64()%uint64(len(special))] },
		"nested":     func(int) float64 { return math.Float64frombits(rng.Uint64() >> (rng.Uint64() % 64)) },
		"descending": func(i int) float64 { return float64(-i) },
		"constant":   func(int) float64 { return 2 },
	} {
		for _, size := range []int{0, 1, 2, 25, 1000, 30_000} {
			values := generateValues(size, value)
			expected := rng.Permutation(size)
			slices.SortFunc(expected, func(a, b int32) int { return cmp.Or(compareNaNLast(values[a], values[b]), cmp.Compare(a, b)) })
			if !slices.Equal(Argsort(values), expected) {
				t.Errorf("%s, %d values: wrong order", name, size)
			}
			sortedValues := generateValues(size, func(rank int) float64 { return values[expected[rank]] })
			if slices.Compare(Sorted(values), sortedValues) != 0 {
				t.Errorf("%s, %d values: wrong sorted copy", name, size)
			}
			if !slices.Equal(SortWithOrder(values), expected) || slices.Compare(values, sortedValues) != 0 {
				t.Errorf("%s, %d values: not sorted in place", name, size)
			}
		}
	}
}

func BenchmarkAUC(b *testing.B) {
	rng := random.NewGenerator(1)
	scores := generateValues(10_000_000, func(int) float64 { return rng.Float64() })
	labels := generateValues(len(scores), func(i int) float64 { return math.Floor(scores[i] + rng.Float64()) })
	b.ReportAllocs()
	for b.Loop() {
		AUC(labels, scores, nil)
	}
}
