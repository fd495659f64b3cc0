package embedding

import (
	"context"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

const itemsPerBlock = 1024

const errZeroVector = metric.UndefinedError("an included vector has norm zero, so its cosine is undefined")

// vectors is an array of items × dimensions.
type vectors struct {
	*table.Array
	path                      string
	itemCount, dimensionCount int
}

func readVectors(ctx context.Context, files metric.Files, path string) (*vectors, error) {
	array, err := files.Array(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(array.Shape) != 2 || array.Shape[1] == 0 {
		return nil, input.Errorf(path, "has shape %v; save vectors as items × dimensions", array.Shape)
	}
	return &vectors{array, path, array.Shape[0], array.Shape[1]}, nil
}

// getRow returns the vector of item. A float32 vector is converted into buffer.
func (v *vectors) getRow(item int, buffer []float64) []float64 {
	if v.Float32 == nil {
		return v.Float64[item*v.dimensionCount:][:v.dimensionCount]
	}
	for i, x := range v.Float32[item*v.dimensionCount:][:len(buffer)] {
		buffer[i] = float64(x)
	}
	return buffer
}

func (v *vectors) newNonFiniteError(item int) error {
	return newItemError(v.path, item, "contains NaN, an infinity or a number that is too large, and its item is included; use finite values")
}

func newItemError(path string, item int, problem string) error {
	return input.Errorf(path, "row %d (from 0) %s", item, problem)
}

// readItemValues reads one number per item. If isRequired(item), the number must be finite and non-negative.
func readItemValues(ctx context.Context, files metric.Files, path string, itemCount int, isRequired func(item int) bool) ([]float64, error) {
	array, err := files.Array(ctx, path)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(array.Shape, []int{itemCount}) && !slices.Equal(array.Shape, []int{itemCount, 1}) {
		return nil, input.Errorf(path, "has shape %v; save one number for each of the %d vectors", array.Shape, itemCount)
	}
	values := (&vectors{Array: array, dimensionCount: itemCount}).getRow(0, make([]float64, itemCount))
	for item, x := range values {
		if isRequired(item) && !(x >= 0 && x <= math.MaxFloat64) {
			return nil, newItemError(path, item, "is negative, NaN or infinite; use a finite, non-negative number")
		}
	}
	return values, nil
}

// squaredNorms contains the squared norms of two vectors and of their difference.
type squaredNorms struct{ a, b, difference float64 }

func computeSquaredNorms[T float32 | float64](a, b []T, kernel func(a, b []T, sums *laneSums), sums *laneSums) squaredNorms {
	alignedLength := len(a) - len(a)%laneCount
	kernel(a[:alignedLength], b[:alignedLength], sums)
	sumLanes := func(lanes *[laneCount]float64) float64 { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]) }
	norms := squaredNorms{sumLanes(&sums[0]), sumLanes(&sums[1]), sumLanes(&sums[2])}
	for i := alignedLength; i < len(a); i++ {
		x, y := float64(a[i]), float64(b[i])
		norms = squaredNorms{norms.a + float64(x*x), norms.b + float64(y*y), norms.difference + float64((x-y)*(x-y))}
	}
	return norms
}

// computeCosineDistance returns 1 − cosine, by the law of cosines, or NaN if either vector is zero.
func (n squaredNorms) computeCosineDistance() float64 {
	a, b := math.Sqrt(n.a), math.Sqrt(n.b)
	if a == 0 || b == 0 {
		return math.NaN()
	}
	return min(max((n.difference-float64((a-b)*(a-b)))/(2*a*b), 0), 2)
}

// newNormFunction returns a function that computes the squared norms of an item's
// vectors in a and b. The function is not safe for concurrent use.
func newNormFunction(a, b *vectors) func(item int) squaredNorms {
	var sums laneSums
	n := a.dimensionCount
	if a.Float32 != nil && b.Float32 != nil {
		return func(item int) squaredNorms {
			return computeSquaredNorms(a.Float32[item*n:][:n], b.Float32[item*n:][:n], sumSquares32, &sums)
		}
	}
	buffer := make([]float64, n) // at most one of a and b is float32
	return func(item int) squaredNorms {
		return computeSquaredNorms(a.getRow(item, buffer), b.getRow(item, buffer), sumSquaresScalar[float64], &sums)
	}
}

// isInRange reports whether squaredNorm is less than metric.MaxMagnitude. It is false for NaN.
func isInRange(squaredNorm float64) bool { return squaredNorm < metric.MaxMagnitude }
