package distance

import (
	"math"
	"math/bits"
)

// Overlap measures how much of each sample is inside the other's neighbourhoods. A point's neighbourhood
// is the closed ball that reaches its k-th nearest neighbour in the same sample.
type Overlap struct {
	Precision float64 // the candidate's weight inside some real neighbourhood
	Recall    float64 // the real weight inside some candidate neighbourhood
	Density   float64 // the mean number of real neighbourhoods around a candidate point, over k
	Coverage  float64 // the real weight whose neighbourhood contains a candidate point
}

// ComputePRDC measures the overlap of two samples, each of more than k points with weights that sum to 1.
func ComputePRDC(actual, candidate Points, k int) Overlap {
	r, c := newSpatialIndex(actual), newSpatialIndex(candidate)
	candidateCounts, coverage := r.computeCoverage(c, k)
	realCounts, _ := c.computeCoverage(r, k)
	precision, weightedCount := c.sumWeights(candidateCounts)
	recall, _ := r.sumWeights(realCounts)
	return Overlap{precision, recall, weightedCount / float64(k), coverage}
}

// computeCoverage returns the number of x's neighbourhoods that contain each slot of other, and the
// weight of x's points whose neighbourhoods contain a point of other.
func (x *spatialIndex) computeCoverage(other *spatialIndex, k int) (counts []int32, occupied float64) {
	counts = make([]int32, len(other.order))
	best := make(nearestDistances, k+1) // the nearest is the point itself
	for block := range countBlocks(len(x.order)) {
		for remaining := computeLaneMask(block, len(x.order)); remaining != 0; {
			// Equal points are common; they have the same neighbourhood and usually the same block.
			point := x.at(block*blockSize + bits.TrailingZeros32(remaining))
			equal := x.matchPoints(point, block, 0) & remaining
			remaining &^= equal
			x.findNearest(point, block, best)
			if other.countNeighborsWithinRadius(point, findMaxWithSameRoot(best.maximum()), counts, int32(bits.OnesCount32(equal))) {
				for ; equal != 0; equal &= equal - 1 {
					occupied += x.points.Weights[x.order[block*blockSize+bits.TrailingZeros32(equal)]]
				}
			}
		}
	}
	return counts, min(occupied, 1)
}

// sumWeights returns the weight of the slots with count > 0, and the weighted sum of counts.
func (x *spatialIndex) sumWeights(counts []int32) (coveredWeight, sum float64) {
	for slot, count := range counts {
		if count > 0 {
			weight := x.points.Weights[x.order[slot]]
			coveredWeight += weight
			sum += float64(weight * float64(count))
		}
	}
	return min(coveredWeight, 1), sum
}

// findMaxWithSameRoot returns the largest float64 with the same square root as square. PRDC compares
// roots, and in rounded data many distances tie only after the root is taken.
func findMaxWithSameRoot(square float64) float64 {
	root := math.Sqrt(square)
	for {
		next := math.Float64frombits(math.Float64bits(square) + 1)
		if math.Sqrt(next) != root {
			return square
		}
		square = next
	}
}
