package contrast

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// generatePanel draws units with strongly correlated rows and unequal weights.
func generatePanel(rng *rand.Rand) *Sample {
	s := &Sample{Columns: make([][]float64, 2), UnitCount: 150}
	for unit := range int32(s.UnitCount) {
		unitEffect, weight := rng.NormFloat64(), 0.5+rng.Float64()
		for range 5 {
			s.Weights, s.Units = append(s.Weights, weight), append(s.Units, unit)
			for i := range s.Columns {
				s.Columns[i] = append(s.Columns[i], unitEffect+rng.NormFloat64()/2)
			}
		}
	}
	return s
}

func TestZScoresAreStandardNormalUnderNull(t *testing.T) {
	rng, scores := rand.New(rand.NewPCG(1, 1)), map[string][]float64{}
	for range 300 {
		a, b := generatePanel(rng), generatePanel(rng)
		pairs, err := ComparePairs(t.Context(), a, b)
		if err != nil {
			t.Fatal(err)
		}
		scores["level"] = append(scores["level"], CompareColumn(a, b, 0, Steps{{1, 0}, {1, 1}, {5, 1}}).Level.ZScore())
		scores["correlation"] = append(scores["correlation"], pairs[0].All.ZScore())
	}
	// Standard errors that assumed independent rows would give an SD of about 1.8.
	for name, z := range scores {
		if sd := numeric.SD(z, 1); math.Abs(sd-1) > 0.2 || math.Abs(numeric.Mean(z)) > 0.2 {
			t.Errorf("%s has mean %v and sd %v", name, numeric.Mean(z), sd)
		}
	}
}

func TestComputeRanksAveragesTies(t *testing.T) {
	if got := computeRanks([]float64{7, 0, 7, 9}, []float64{1, 2, 3, 2}); !slices.Equal(got, []float64{0.5, 0.125, 0.5, 0.875}) {
		t.Errorf("computeRanks = %v, expected [0.5 0.125 0.5 0.875]", got)
	}
}

func TestStepsScaleWithMedianMagnitude(t *testing.T) {
	for value, expected := range map[float64][3]float64{33000: {100, 1000, 5000}, -2.5: {0.01, 0.1, 0.5}, 0: {0.01, 0.1, 0.5}} {
		steps := SelectSteps(slices.Repeat([]float64{value, 0, 0}, 100), slices.Repeat([]float64{1}, 300))
		if got := [3]float64{steps[0].Size(), steps[1].Size(), steps[2].Size()}; got != expected {
			t.Errorf("%v returned %v, expected %v", value, got, expected)
		}
	}
	if a, b := (Step{1, -1}).Round(0.31), (Step{1, 2}).Round(250); a != 0.3 || b != 200 {
		t.Errorf("Round = %v and %v, expected 0.3 and 200", a, b)
	}
}

func TestDistinctFractionIsTheMeanOverAllSubsamples(t *testing.T) {
	// Of the 6 pairs, 5 have 2 distinct values. Of the 4 triples, 2 have 3.
	for sampleSize, expected := range map[int]float64{1: 1, 2: 11.0 / 12, 3: 10.0 / 12, 4: 3.0 / 4} {
		if actual := ComputeDistinctFraction([]float64{1, 2, 1, 3}, sampleSize); math.Abs(actual-expected) > 1e-15 {
			t.Errorf("ComputeDistinctFraction at size %d = %v, expected %v", sampleSize, actual, expected)
		}
	}
}
