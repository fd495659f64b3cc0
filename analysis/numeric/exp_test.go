package numeric

import (
	"math"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// computeULPDistance counts the floats between two of the same sign. NaN equals NaN.
func computeULPDistance(a, b float64) uint64 {
	return max(encodeSortKey(a), encodeSortKey(b)) - min(encodeSortKey(a), encodeSortKey(b))
}

func TestExpAndLogAreAccurate(t *testing.T) {
	o := readOracle(t)
	inf, nan := math.Inf(1), math.NaN()
	for _, function := range []struct {
		name     string
		evaluate func(float64) float64
		cases    [][2]float64
		maxULPs  uint64
	}{
		{"Exp", Exp, o.Exp, 0},
		{"Exp", Exp, [][2]float64{{709.79, inf}, {1e300, inf}, {inf, inf}, {-745.2, 0}, {-inf, 0}, {nan, nan}}, 0},
		{"Log", Log, o.Log, 1},
		{"Log", Log, [][2]float64{{0, -inf}, {-1, nan}, {inf, inf}, {nan, nan}, {1, 0}}, 0},
		{"Log1p", Log1p, o.Log1p, 1},
	} {
		for _, c := range function.cases {
			if got := function.evaluate(c[0]); computeULPDistance(got, c[1]) > function.maxULPs {
				t.Errorf("%s(%v) = %v, expected %v", function.name, c[0], got, c[1])
			}
		}
	}
}

// The inputs cover every entry of powersOfTwo.
func TestExpAndLogMatchStandardLibrary(t *testing.T) {
	rng := random.NewGenerator(1)
	for range 20_000 {
		x := 80 * (rng.Float64() - 0.5)
		if y := Exp(x); computeULPDistance(y, math.Exp(x)) > 2 || computeULPDistance(Log(y), math.Log(y)) > 2 {
			t.Fatalf("Exp(%v) = %v, whose Log is %v", x, y, Log(y))
		}
	}
}

func TestVectorKernelsMatchScalar(t *testing.T) {
	rng := random.NewGenerator(2)
	checkMatchesScalar := func(name string, vectorized func(destination, values []float64), scalar func(float64) float64, values []float64) {
		t.Helper()
		got := slices.Clone(values)
		vectorized(got, got)
		for i, x := range values {
			if computeULPDistance(got[i], scalar(x)) != 0 {
				t.Fatalf("%sEach returned %v for %v, and %[1]s gives %[4]v", name, got[i], x, scalar(x))
			}
		}
	}
	for _, edgeCase := range []float64{0, 1, math.Sqrt2, 699.99, -700, 705, -720, 1e-310, math.Inf(1), math.NaN()} {
		exponents := generateValues(5003, func(i int) float64 { return (rng.Float64() - 0.5) * float64(i%1400) })
		powers := generateValues(len(exponents), func(i int) float64 { return Exp(exponents[i]) })
		exponents[4001], powers[4001] = edgeCase, edgeCase
		checkMatchesScalar("Exp", ExpSlice, Exp, exponents)
		checkMatchesScalar("Log", LogSlice, Log, powers)
	}
}
