package random

import (
	"math"
	"math/bits"
	"slices"
	"sort"
)

// sampleWeightedIndexes draws size indices by inverse CDF, as searchsorted(side="right") does.
func sampleWeightedIndexes(uniform func() float64, probabilities []float64, size int) []int32 {
	cumulative := computeCDF(probabilities)
	// slots is a power of two, so multiplying by it is exact.
	slots := float64(int(1) << bits.Len(uint(min(size, len(cumulative)))))
	starts := buildGuideTable(cumulative, slots)

	indices := make([]int32, size)
	// Each loop over a batch is short enough for its cache misses to overlap.
	var draws [256]float64
	for batch := range slices.Chunk(indices, len(draws)) {
		for i := range batch {
			draws[i] = uniform()
		}
		for i := range batch {
			batch[i] = starts[int(draws[i]*slots)]
		}
		for i, index := range batch {
			var step int32
			if cumulative[index] <= draws[i] {
				step = 1
			}
			batch[i] += step
		}
		for i, index := range batch {
			if draw := draws[i]; cumulative[index] <= draw {
				rest := cumulative[index:starts[int(draw*slots)+1]]
				batch[i] += int32(sort.Search(len(rest), func(j int) bool { return rest[j] > draw }))
			}
		}
	}
	return indices
}

// computeCDF returns the cumulative sums of probabilities, normalized to end at exactly 1.
func computeCDF(probabilities []float64) []float64 {
	cumulative := make([]float64, len(probabilities))
	total := 0.0
	for i, probability := range probabilities {
		total += probability
		cumulative[i] = total
	}
	for i := range cumulative {
		cumulative[i] /= total
	}
	return cumulative
}

// buildGuideTable divides [0, 1] into equal slots and returns, for each edge, the number of cumulative
// values at or below it.
func buildGuideTable(cumulative []float64, slots float64) []int32 {
	starts := make([]int32, int(slots)+1)
	for _, sum := range cumulative {
		starts[int(math.Ceil(sum*slots))]++
	}
	total := int32(0)
	for slot, count := range starts {
		total += count
		starts[slot] = total
	}
	return starts
}
