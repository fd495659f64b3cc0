package distance

import (
	"math"
	"slices"
)

// ComputeEnergy is the energy distance 2·E|a−b| − E|a−a′| − E|b−b′| of two samples whose weights
// each sum to 1. It is never negative.
func ComputeEnergy(a, b Points) float64 {
	// With b's weights negated, the three terms are one sum over all pairs: −Σ wᵢwⱼ|xᵢ−xⱼ|.
	points := mergeSignedPoints(a, b)
	coordinateBlocks := newBlocks(points.Len(), points.Dimensions)
	weights := make([]lanes, countBlocks(points.Len()))
	for i, weight := range points.Weights {
		coordinateBlocks.set(i, points.at(i))
		weights[i/blockSize][i%blockSize] = weight
	}
	halfEnergy := 0.0
	for i, weight := range points.Weights {
		// Count each pair once: in point i's block, include only the points before i.
		currentBlock := i / blockSize
		var sums lanes
		var precedingWeights [1]lanes
		copy(precedingWeights[0][:], weights[currentBlock][:i%blockSize])
		addDistances(&sums, points.at(i), coordinateBlocks.rows, weights[:currentBlock])
		addDistances(&sums, points.at(i), coordinateBlocks.at(currentBlock), precedingWeights[:])
		sum := 0.0
		for _, lane := range &sums {
			sum += lane
		}
		halfEnergy -= float64(weight * sum)
	}
	return max(2*halfEnergy, 0)
}

// mergeSignedPoints concatenates a and b, with b's weights negated. It merges equal points, which are
// common after resampling and rounding.
func mergeSignedPoints(a, b Points) Points {
	capacity := a.Len() + b.Len()
	mergedPoints := Points{a.Dimensions, make([]float64, 0, capacity*a.Dimensions), make([]float64, 0, capacity)}
	indexByHash := make(map[uint64]int, capacity)
	add := func(from Points, sign float64) {
		for i, weight := range from.Weights {
			point := from.at(i)
			key := hashValues(point)
			position, ok := indexByHash[key]
			if !ok || !slices.Equal(point, mergedPoints.at(position)) {
				position, indexByHash[key] = mergedPoints.Len(), mergedPoints.Len()
				mergedPoints.Coordinates = append(mergedPoints.Coordinates, point...)
				mergedPoints.Weights = append(mergedPoints.Weights, 0)
			}
			mergedPoints.Weights[position] += float64(sign * weight)
		}
	}
	add(a, 1)
	add(b, -1)
	return mergedPoints
}

// hashValues is an unseeded hash, so results are reproducible across processes.
func hashValues(values []float64) (hash uint64) {
	for _, x := range values {
		hash = (hash ^ math.Float64bits(x)) * 0x9e3779b97f4a7c15
		hash ^= hash >> 32
	}
	return hash
}
