package boost

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// These tests check that each kernel selected for this CPU is bit-identical to its scalar counterpart.

func generateSlice[T any](n int, item func() T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item()
	}
	return items
}

func runTrials(t *testing.T, isEqual func(rng *rand.Rand) bool) {
	t.Helper()
	for seed := range uint64(300) {
		if !isEqual(rand.New(rand.NewPCG(seed, 0))) {
			t.Fatalf("the results differ for seed %d", seed)
		}
	}
}

func TestComputeGradientsMatchesScalar(t *testing.T) {
	runTrials(t, func(rng *rand.Rand) bool {
		n, scale := rng.IntN(100), []float64{1, 20, 400}[rng.IntN(3)]
		logOdds := generateSlice(n, func() float64 { return rng.NormFloat64() * scale })
		weights := generateSlice(n, func() float64 { return math.Trunc(rng.NormFloat64()*3) * rng.Float64() })
		odds, got, expected := make([]float64, n), make([]gradient, n), make([]gradient, n)
		numeric.ExpSlice(odds, logOdds)
		computeGradients(got, logOdds, odds, weights)
		computeGradientsScalar(expected, logOdds, odds, weights)
		return slices.Equal(got, expected)
	})
}

func TestHistogramKernelsMatchScalar(t *testing.T) {
	runTrials(t, func(rng *rand.Rand) bool {
		const n = 200
		bins, width := lanes*(1+rng.IntN(256)), 1+rng.IntN(groupWidth)
		offset := func() uint16 { return uint16(rng.IntN(bins) * offsetsPerBin) }
		group := generateSlice(n, func() binOffsets { return binOffsets{offset(), offset(), offset(), offset()} })
		gradients := generateSlice(n, func() gradient { return gradient{float32(1 / rng.NormFloat64()), rng.Float32()} })
		rows := generateSlice(2+rng.IntN(n), func() int32 { return rng.Int32N(n) })

		got, expected, part := make(histogram, bins), make(histogram, bins), make(histogram, bins)
		addRows(got, width, group, gradients, rows)
		addRowsScalar(expected, width, group, gradients, rows)
		addRowsScalar(part, width, group, gradients, rows[:len(rows)/2])
		subtractHistogram(got, part)
		subtractHistogramScalar(expected, part)
		return slices.Equal(got, expected)
	})
}

func TestFindBestBinMatchesScalar(t *testing.T) {
	splits := 0
	runTrials(t, func(rng *rand.Rand) bool {
		var total gradientSums
		scale, density := []float64{1e-5, 1e-4, 1}[rng.IntN(3)], rng.Float64()
		bins := generateSlice(lanes*(1+rng.IntN(64)), func() (bin gradientSums) {
			if rng.Float64() < density { // empty bins produce equal gains
				bin = gradientSums{derivative: rng.NormFloat64() * scale, hessian: rng.Float64() * scale, rows: float64(1 + rng.IntN(5))}
			}
			total = total.add(bin)
			return bin
		})
		gain, bin := findBestBin(bins, &total, total.loss())
		expectedGain, expectedBin := findBestBinScalar(bins, &total, total.loss())
		if expectedGain > 0 {
			splits++
		}
		return gain == expectedGain && bin == expectedBin
	})
	if splits < 100 {
		t.Errorf("only %d trials found a split", splits)
	}
}

func TestPartitionKernelsMoveAndListRows(t *testing.T) {
	runTrials(t, func(rng *rand.Rand) bool {
		blockCount, leaves := 1+rng.IntN(6), 1+rng.UintN(maxLeaves-1)
		bins := generateSlice(blockCount*rowsPerUint64, func() uint8 { return uint8(rng.UintN(256)) })
		before := generateSlice(len(bins), func() uint8 { return uint8(rng.UintN(leaves)) })
		m := rowMove{uint8(rng.UintN(leaves)), uint8(leaves), uint8(255 * rng.UintN(2)), uint8(rng.UintN(255))}
		after := slices.Clone(before)
		var moved []int32
		for row := range after {
			if after[row] == m.from && bins[row]^m.flip > m.threshold {
				after[row], moved = m.to, append(moved, int32(row))
			}
		}
		isCorrect := func(moveRows func([]uint64, []uint8, []uint8, rowMove), list func([]int32, []uint64)) bool {
			rowLeaves, bitmap, rows := slices.Clone(before), generateSlice(blockCount, rng.Uint64), make([]int32, len(moved)+2*listPadding)
			moveRows(bitmap, rowLeaves, bins, m)
			list(rows, bitmap)
			overran := slices.Max(rows[len(moved)+listPadding:]) > 0
			return slices.Equal(rowLeaves, after) && slices.Equal(rows[:len(moved)], moved) && !overran
		}
		return isCorrect(moveRows, listSetBits) && isCorrect(moveRowsScalar, listSetBitsScalar)
	})
}
