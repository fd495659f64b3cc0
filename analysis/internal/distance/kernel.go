package distance

import "math"

// computeBoxDistancesScalar writes the squared distance from point to each box [low, high] of a block,
// and returns the mask of those at most limit. A point is a box with low == high.
func computeBoxDistancesScalar(distances *lanes, point []float64, low, high []lanes, limit float64) (within uint32) {
	*distances = lanes{}
	for d, x := range point {
		for lane := range distances {
			delta := x - min(max(x, low[d][lane]), high[d][lane])
			distances[lane] += float64(delta * delta)
		}
	}
	for lane, delta := range distances {
		if delta <= limit {
			within |= 1 << lane
		}
	}
	return within
}

// addDistancesScalar adds to each lane of sums the weighted distance from point to that
// lane's point in every block. There is one block for each element of weights.
func addDistancesScalar(sums *lanes, point []float64, rows, weights []lanes) {
	for block := range weights {
		var squares lanes
		for d, x := range point {
			for lane, y := range &rows[block*len(point)+d] {
				squares[lane] += float64((x - y) * (x - y))
			}
		}
		for lane, square := range &squares {
			sums[lane] += float64(math.Sqrt(square) * weights[block][lane])
		}
	}
}
