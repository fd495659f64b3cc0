package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func generateRecords(rng *rand.Rand, n, length int) Records {
	points := generatePoints(rng, n, length, 0)
	return Records{slices.Collect(slices.Chunk(points.Coordinates, length)), points.Weights}
}

func TestFindCopiesEstimatesFractionFromSubsample(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	actual, candidate := generateRecords(rng, 2*maxQueries, 4), generateRecords(rng, 2*maxQueries, 4)
	copy(candidate.Values, actual.Values[len(actual.Values)*3/4:])
	got, ok, err := FindCopies(t.Context(), actual, candidate)
	if err != nil || !ok || math.Abs(got.Copied-0.25) > 0.03 || math.Abs(got.Exact-0.25) > 0.03 {
		t.Errorf("FindCopies = %v, %v, %v; expected fractions of 0.25", got, ok, err)
	}
}

func TestFindCopiesDetectsResizedRecords(t *testing.T) {
	actual := generateRecords(rand.New(rand.NewPCG(9, 10)), 300, 6)
	for name, transform := range map[string]func([]float64) []float64{
		"truncated": func(record []float64) []float64 { return record[:4] },
		"padded":    func(record []float64) []float64 { return append(slices.Clip(record), 9, 9) },
	} {
		candidate := Records{Weights: actual.Weights}
		for _, record := range actual.Values {
			candidate.Values = append(candidate.Values, transform(record))
		}
		if got, ok, _ := FindCopies(t.Context(), actual, candidate); !ok || got.Copied < 0.99 {
			t.Errorf("%s: FindCopies = %v, %v; expected a copied fraction of at least 0.99", name, got, ok)
		}
	}
}

func TestFindCopiesIsUndefinedForUndetectableCopies(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	distinctRecords := generateRecords(rng, 100, 6)
	for name, actual := range map[string]Records{
		"two records":        generateRecords(rng, 2, 6),
		"one dense column":   generateRecords(rng, 2000, 1),
		"every record twice": {slices.Repeat(distinctRecords.Values, 2), slices.Repeat(distinctRecords.Weights, 2)},
	} {
		if got, ok, _ := FindCopies(t.Context(), actual, actual); ok {
			t.Errorf("%s: FindCopies = %v, expected no result", name, got)
		}
	}
}
