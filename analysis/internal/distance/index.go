package distance

import (
	"math"
	"math/bits"
	"slices"
)

// spatialIndex finds the points near a query. It partitions them into blocks as a k-d tree would, and
// stores each block's bounding box, so that one kernel call prunes up to 32 blocks. All distances are
// squared. It is not safe for concurrent use.
type spatialIndex struct {
	points           Points
	order            []int32 // the point in each slot
	coordinateBlocks blocks
	low, high        blocks

	boxDistances, distances lanes
}

func newSpatialIndex(points Points) *spatialIndex {
	n, dimensions := points.Len(), points.Dimensions
	x := &spatialIndex{
		points:           points,
		order:            computeKDOrder(points),
		coordinateBlocks: newBlocks(n, dimensions),
		low:              newBlocks(countBlocks(n), dimensions),
		high:             newBlocks(countBlocks(n), dimensions),
	}
	for slot := range n {
		x.coordinateBlocks.set(slot, x.at(slot))
	}
	for block := range countBlocks(n) {
		group, lane := block/blockSize, block%blockSize
		for d := range dimensions {
			usedValues := x.coordinateBlocks.at(block)[d][:min(n-block*blockSize, blockSize)]
			x.low.at(group)[d][lane], x.high.at(group)[d][lane] = slices.Min(usedValues), slices.Max(usedValues)
		}
	}
	return x
}

func (x *spatialIndex) at(slot int) []float64 { return x.points.at(int(x.order[slot])) }

// matchBlocks returns the mask of group's blocks whose boxes are within limit of point, and writes their
// distances to x.boxDistances.
func (x *spatialIndex) matchBlocks(point []float64, group int, limit float64) uint32 {
	return computeBoxDistances(&x.boxDistances, point, x.low.at(group), x.high.at(group), limit) & computeLaneMask(group, countBlocks(len(x.order)))
}

// matchPoints returns the mask of block's points within limit of point, and writes their distances to
// x.distances.
func (x *spatialIndex) matchPoints(point []float64, block int, limit float64) uint32 {
	rows := x.coordinateBlocks.at(block)
	return computeBoxDistances(&x.distances, point, rows, rows, limit) & computeLaneMask(block, len(x.order))
}

func (x *spatialIndex) countGroups() int { return countBlocks(countBlocks(len(x.order))) }

// countNeighborsWithinRadius adds increment to counts for each slot within limit of point, and reports whether there is
// any.
func (x *spatialIndex) countNeighborsWithinRadius(point []float64, limit float64, counts []int32, increment int32) (hasMatch bool) {
	for group := range x.countGroups() {
		for blockMask := x.matchBlocks(point, group, limit); blockMask != 0; blockMask &= blockMask - 1 {
			block := group*blockSize + bits.TrailingZeros32(blockMask)
			for mask := x.matchPoints(point, block, limit); mask != 0; mask &= mask - 1 {
				counts[block*blockSize+bits.TrailingZeros32(mask)] += increment
				hasMatch = true
			}
		}
	}
	return hasMatch
}

// findNearest fills best with the smallest distances from point. It scans block first before the others,
// which prunes more if that block is close.
func (x *spatialIndex) findNearest(point []float64, first int, best nearestDistances) {
	best.clear()
	x.scanBlock(point, first, best)
	for group := range x.countGroups() {
		if best.maximum() == 0 {
			return
		}
		for blockMask := x.matchBlocks(point, group, best.maximum()); blockMask != 0; blockMask &= blockMask - 1 {
			lane := bits.TrailingZeros32(blockMask)
			if block := group*blockSize + lane; block != first && x.boxDistances[lane] < best.maximum() {
				x.scanBlock(point, block, best)
			}
		}
	}
}

func (x *spatialIndex) scanBlock(point []float64, block int, best nearestDistances) {
	for mask := x.matchPoints(point, block, best.maximum()); mask != 0; mask &= mask - 1 {
		best.add(x.distances[bits.TrailingZeros32(mask)])
	}
}

// nearestDistances retains the smallest distances added, in ascending order. It stores their bit
// patterns, which have the same order and compare without a branch.
type nearestDistances []uint64

func (s nearestDistances) clear() {
	for i := range s {
		s[i] = math.Float64bits(math.Inf(1))
	}
}

func (s nearestDistances) add(distance float64) {
	displaced := math.Float64bits(distance)
	for i, current := range s {
		s[i], displaced = min(current, displaced), max(current, displaced)
	}
}

func (s nearestDistances) at(i int) float64 { return math.Float64frombits(s[i]) }
func (s nearestDistances) maximum() float64 { return s.at(len(s) - 1) }
