package random

import (
	"encoding/json/v2"
	"os"
	"reflect"
	"slices"
	"sort"
	"testing"
)

// draws is one generator's record in testdata/random/numpy.json.
type draws struct {
	Seeds       []uint64  `json:"seeds"`
	Odd         []int32   `json:"odd"`
	Floats      []float64 `json:"floats"`
	Single      []int32   `json:"single"`
	Rejecting   []int32   `json:"rejecting"`
	Choice      []int32   `json:"choice"`
	Permutation []int32   `json:"permutation"`
	Long        []int32   `json:"long"`
	Last        float64   `json:"last"`
}

type source interface {
	Float64() float64
	Choice(probabilities []float64, size int) []int32
	Permutation(n int) []int32
}

func replayDraws(seeds []uint64, rng source, integers func(n, size int) []int32) draws {
	return draws{
		Seeds:       seeds,
		Odd:         integers(96, 5),
		Floats:      []float64{rng.Float64(), rng.Float64(), rng.Float64()},
		Single:      integers(1, 2),
		Rejecting:   integers(1_500_000_000, 20),
		Choice:      rng.Choice([]float64{0, 1. / 16, 5. / 16, 0, 0, 2. / 16, 8. / 16, 0}, 20),
		Permutation: rng.Permutation(17),
		Long:        rng.Permutation(5000)[:5],
		Last:        rng.Float64(),
	}
}

func readOracle(t *testing.T, name string) []draws {
	t.Helper()
	data, err := os.ReadFile("../../testdata/random/numpy.json")
	if err != nil {
		t.Fatal(err)
	}
	var records map[string][]draws
	if err := json.Unmarshal(data, &records); err != nil || len(records[name]) == 0 {
		t.Fatalf("no records of %s: %v", name, err)
	}
	return records[name]
}

func TestGeneratorEqualsNumPy(t *testing.T) {
	for _, expected := range readOracle(t, "generator") {
		rng := NewGenerator(expected.Seeds[0], expected.Seeds[1:]...)
		got := replayDraws(expected.Seeds, rng, func(n, size int) []int32 {
			destination := slices.Repeat([]int32{-1}, size)
			rng.FillIntegers(n, destination)
			return destination
		})
		if !reflect.DeepEqual(got, expected) {
			t.Errorf("got  %v\nexpected %v", got, expected)
		}
	}
}

func TestLegacyEqualsNumPy(t *testing.T) {
	for _, expected := range readOracle(t, "legacy") {
		rng := NewLegacy(uint32(expected.Seeds[0]))
		got := replayDraws(expected.Seeds, rng, func(n, size int) (drawn []int32) {
			for range size {
				drawn = append(drawn, int32(rng.Uint32N(uint32(n))))
			}
			return drawn
		})
		if !reflect.DeepEqual(got, expected) {
			t.Errorf("got  %v\nexpected %v", got, expected)
		}
	}
}

func TestIntegersAreIndependentOfBatchSize(t *testing.T) {
	const n = 1_500_000_000 // about three draws in ten are rejected
	singleBatch, batched := make([]int32, 500), make([]int32, 500)
	NewGenerator(1).FillIntegers(n, singleBatch)
	rng := NewGenerator(1)
	for batch := range slices.Chunk(batched, 7) {
		rng.FillIntegers(n, batch)
	}
	if !slices.Equal(singleBatch, batched) {
		t.Error("batches of 7 drew other numbers than one call")
	}
}

func TestParallelIntegersMatchSerial(t *testing.T) {
	// The larger n is, the sooner a biased draw is rejected.
	for _, n := range []int{1, 96, 30_000, 100_000, 3 << 29} {
		for prefixLength := range 2 {
			for seed := range uint64(4) {
				serial, concurrent := NewGenerator(seed), NewGenerator(seed)
				expected, got := make([]int32, 4*blockSize+3), make([]int32, 4*blockSize+3)
				serial.FillIntegers(n, expected)
				concurrent.FillIntegers(n, got[:prefixLength])
				if err := concurrent.FillIntegersParallel(t.Context(), n, got[prefixLength:len(got)-2]); err != nil {
					t.Fatal(err)
				}
				if concurrent.FillIntegers(n, got[len(got)-2:]); !slices.Equal(got, expected) {
					t.Errorf("bound %d, seed %d: the draw at index %d differs from the expected value", n, seed, prefixLength)
				}
			}
		}
	}
}

func TestJumpAheadMatchesSequentialDraws(t *testing.T) {
	start := NewGenerator(1)
	drawn := *start
	for steps := range 1000 {
		if start.jumpAhead(steps) != drawn {
			t.Fatalf("the generator states differ after %d steps", steps)
		}
		drawn.Uint64()
	}
}

func TestChoiceSearchesFromTheRight(t *testing.T) {
	probabilities := []float64{0, 0, 0.25, 0, 0.125, 0.125, 0.5, 0}
	cumulative := []float64{0, 0, 0.25, 0.25, 0.375, 0.5, 1, 1}
	for _, u := range []float64{0, 0.1, 0.25 - 0x1p-53, 0.25, 0.375, 0.5, 0.75, 1 - 0x1p-53} {
		expected := sort.Search(len(cumulative), func(i int) bool { return cumulative[i] > u })
		for _, size := range []int{1, 3, 100} {
			if got := sampleWeightedIndexes(func() float64 { return u }, probabilities, size)[0]; int(got) != expected {
				t.Errorf("draw %v of %d chose %d, expected %d", u, size, got, expected)
			}
		}
	}
}
