package distance

import "golang.org/x/sys/cpu"

func computeBoxDistances(distances *lanes, point []float64, low, high []lanes, limit float64) uint32 {
	if cpu.X86.HasAVX2 {
		return computeBoxDistancesAVX2(distances, point, &low[0], &high[0], limit)
	}
	return computeBoxDistancesScalar(distances, point, low, high, limit)
}

func addDistances(sums *lanes, point []float64, rows, weights []lanes) {
	switch {
	case !cpu.X86.HasAVX2:
		addDistancesScalar(sums, point, rows, weights)
	case cpu.X86.HasAVX512F: // square roots dominate the time, and AVX-512 computes twice as many
		addDistancesAVX512(sums, point, rows, weights)
	default:
		addDistancesAVX2(sums, point, rows, weights)
	}
}

//go:noescape
func computeBoxDistancesAVX2(distances *lanes, point []float64, low, high *lanes, limit float64) uint32

//go:noescape
func addDistancesAVX2(sums *lanes, point []float64, rows, weights []lanes)

//go:noescape
func addDistancesAVX512(sums *lanes, point []float64, rows, weights []lanes)
