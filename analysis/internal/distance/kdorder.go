package distance

import "math"

// pointKey packs a point's index with its coordinate in the split dimension, rounded to float32. The
// order affects only the speed of queries, not their results.
type pointKey uint64

func newPointKey(coordinate float64, point int32) pointKey {
	b := math.Float32bits(float32(coordinate))
	b ^= uint32(int32(b)>>31) | 1<<31 // maps float order to unsigned integer order
	return pointKey(b)<<32 | pointKey(point)
}

func (k pointKey) point() int32 { return int32(uint32(k)) }

// computeKDOrder orders the points so that each block is spatially compact: it recursively bisects them
// along the widest dimension, at a block boundary, down to single blocks.
func computeKDOrder(points Points) []int32 {
	keys := make([]pointKey, points.Len())
	for i := range keys {
		keys[i] = pointKey(i)
	}
	var splitPartition func(partition []pointKey)
	splitPartition = func(partition []pointKey) {
		if len(partition) <= blockSize {
			return
		}
		d := findWidestDimension(points, partition)
		for i, k := range partition {
			partition[i] = newPointKey(points.Coordinates[int(k.point())*points.Dimensions+d], k.point())
		}
		middle := countBlocks(len(partition)) / 2 * blockSize
		selectSmallest(partition, middle)
		splitPartition(partition[:middle])
		splitPartition(partition[middle:])
	}
	splitPartition(keys)
	order := make([]int32, len(keys))
	for slot, k := range keys {
		order[slot] = k.point()
	}
	return order
}

// findWidestDimension estimates each dimension's width from the mean distance within a few pairs, which
// is more robust to outliers than the range.
func findWidestDimension(points Points, partition []pointKey) (dimension int) {
	const pairs = 16
	stride, maxWidth := len(partition)/(2*pairs), 0.0
	for d := range points.Dimensions {
		width := 0.0
		for i := range pairs {
			a, b := partition[i*stride].point(), partition[(i+pairs)*stride].point()
			width += math.Abs(points.at(int(a))[d] - points.at(int(b))[d])
		}
		if width > maxWidth {
			dimension, maxWidth = d, width
		}
	}
	return dimension
}

// selectSmallest moves the n smallest keys to the front. No two keys are equal.
func selectSmallest(keys []pointKey, n int) {
	for state := uint64(1); n > 0 && n < len(keys); {
		state = state*6364136223846793005 + 1442695040888963407
		last, pivotIndex := len(keys)-1, int((state>>32)*uint64(len(keys))>>32)
		keys[pivotIndex], keys[last] = keys[last], keys[pivotIndex]
		pivot, below := keys[last], 0
		for i, key := range keys[:last] {
			keys[i], keys[below] = keys[below], key
			below += boolToInt(key < pivot)
		}
		keys[last], keys[below] = keys[below], pivot
		if n <= below {
			keys = keys[:below]
		} else {
			keys, n = keys[below+1:], n-below-1
		}
	}
}

// boolToInt compiles without a branch, which random data would mispredict half of the time.
func boolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
