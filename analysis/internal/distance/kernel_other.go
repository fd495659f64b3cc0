//go:build !amd64

package distance

func computeBoxDistances(distances *lanes, point []float64, low, high []lanes, limit float64) uint32 {
	return computeBoxDistancesScalar(distances, point, low, high, limit)
}

func addDistances(sums *lanes, point []float64, rows, weights []lanes) {
	addDistancesScalar(sums, point, rows, weights)
}
