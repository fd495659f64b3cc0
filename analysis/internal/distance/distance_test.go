package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// generatePoints draws n weighted points. If grid > 0 they are rounded to it, which produces ties.
func generatePoints(rng *rand.Rand, n, dimensions int, grid float64) Points {
	p := Points{dimensions, make([]float64, n*dimensions), make([]float64, n)}
	for i := range p.Coordinates {
		p.Coordinates[i] = rng.NormFloat64()
		if grid > 0 {
			p.Coordinates[i] = math.Round(p.Coordinates[i]/grid) * grid
		}
	}
	total := 0.0
	for i := range p.Weights {
		p.Weights[i] = rng.Float64()
		total += p.Weights[i]
	}
	for i := range p.Weights {
		p.Weights[i] /= total
	}
	return p
}

// computeDistanceMatrix is SciPy's cdist.
func computeDistanceMatrix(a, b Points) [][]float64 {
	rows := make([][]float64, a.Len())
	for i := range rows {
		for j := range b.Len() {
			square := 0.0
			for d, x := range a.at(i) {
				square += float64((x - b.at(j)[d]) * (x - b.at(j)[d]))
			}
			rows[i] = append(rows[i], math.Sqrt(square))
		}
	}
	return rows
}

func computeMeanDistance(a, b Points) (mean float64) {
	for i, row := range computeDistanceMatrix(a, b) {
		for j, distance := range row {
			mean += a.Weights[i] * b.Weights[j] * distance
		}
	}
	return mean
}

// computeCoverageBruteForce returns the weight of b inside a's neighbourhoods, the weighted count of
// those neighbourhoods, and the weight of a whose neighbourhoods are non-empty.
func computeCoverageBruteForce(a, b Points, k int) (inside, weightedCount, occupied float64) {
	selfDistances, counts := computeDistanceMatrix(a, a), make([]float64, b.Len())
	for i, row := range computeDistanceMatrix(a, b) {
		slices.Sort(selfDistances[i])
		if slices.Min(row) <= selfDistances[i][k] {
			occupied += a.Weights[i]
		}
		for j, distance := range row {
			if distance <= selfDistances[i][k] {
				counts[j]++
			}
		}
	}
	for j, count := range counts {
		inside += b.Weights[j] * min(count, 1)
		weightedCount += b.Weights[j] * count
	}
	return inside, weightedCount, occupied
}

func TestEnergyAndPRDCMatchBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{6, 31, 32, 33, 64, 200, 1060} {
		for _, grid := range []float64{0, 0.3, 100} {
			dimensions, k := 1+rng.IntN(5), 1+rng.IntN(5)
			a, b := generatePoints(rng, n, dimensions, grid), generatePoints(rng, 6+rng.IntN(200), dimensions, grid)
			got := ComputePRDC(a, b, k)
			precision, weightedCount, coverage := computeCoverageBruteForce(a, b, k)
			recall, _, _ := computeCoverageBruteForce(b, a, k)
			for name, pair := range map[string][2]float64{
				"energy":    {ComputeEnergy(a, b), 2*computeMeanDistance(a, b) - computeMeanDistance(a, a) - computeMeanDistance(b, b)},
				"precision": {got.Precision, precision},
				"recall":    {got.Recall, recall},
				"density":   {got.Density, weightedCount / float64(k)},
				"coverage":  {got.Coverage, coverage},
			} {
				if !(math.Abs(pair[0]-pair[1]) < 1e-11) {
					t.Errorf("%d points, %d dimensions, grid %v: %s = %v, expected %v", n, dimensions, grid, name, pair[0], pair[1])
				}
			}
		}
	}
}

func TestEnergyOfASampleWithItselfIsZero(t *testing.T) {
	a := generatePoints(rand.New(rand.NewPCG(3, 4)), 100, 3, 0)
	if got := ComputeEnergy(a, a); got != 0 {
		t.Errorf("ComputeEnergy(a, a) = %v, expected 0", got)
	}
}

func TestKernelsMatchScalar(t *testing.T) { checkKernels(t, addDistances) }

func checkKernels(t *testing.T, add func(sums *lanes, point []float64, rows, weights []lanes)) {
	rng := rand.New(rand.NewPCG(5, 6))
	generateBlocks := func(n int) []lanes {
		rows := make([]lanes, n)
		for i := range rows {
			copy(rows[i][:], generatePoints(rng, blockSize, 1, float64(i%2)).Coordinates)
		}
		return rows
	}
	for range 300 {
		dimensions, count := 1+rng.IntN(9), rng.IntN(4)
		point, low, high := generatePoints(rng, 1, dimensions, float64(count%2)).Coordinates, generateBlocks(dimensions), generateBlocks(dimensions)
		for d := range high {
			for lane, x := range low[d] {
				high[d][lane] = max(high[d][lane], x)
			}
		}
		var got, expected lanes
		computeBoxDistancesScalar(&expected, point, low, high, 0)
		limit := expected[rng.IntN(blockSize)]
		if computeBoxDistances(&got, point, low, high, limit) != computeBoxDistancesScalar(&expected, point, low, high, limit) || got != expected {
			t.Fatalf("computeBoxDistances = %v, expected %v", got, expected)
		}
		rows, weights := generateBlocks(count*dimensions), generateBlocks(count)
		add(&got, point, rows, weights)
		addDistancesScalar(&expected, point, rows, weights)
		if got != expected {
			t.Fatalf("addDistances = %v, expected %v", got, expected)
		}
	}
}

func BenchmarkEnergy(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := generatePoints(rng, 2048, 3, 0), generatePoints(rng, 2048, 3, 0)
	for b.Loop() {
		ComputeEnergy(x, y)
	}
}

func BenchmarkPRDC(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := generatePoints(rng, 2048, 4, 0), generatePoints(rng, 2048, 4, 0)
	for b.Loop() {
		ComputePRDC(x, y, 5)
	}
}
