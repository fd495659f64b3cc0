// Package distance compares two samples by the Euclidean distances between their points.
// Results are bit-identical on every CPU: sums have a fixed order and are never fused.
package distance

// Points are weighted points in row-major order.
type Points struct {
	Dimensions  int
	Coordinates []float64
	Weights     []float64
}

// Len is the number of points.
func (p Points) Len() int { return len(p.Weights) }

func (p Points) at(i int) []float64 {
	return p.Coordinates[i*p.Dimensions:][:p.Dimensions]
}

// blockSize is the number of points per kernel call. A block stores them in column-major order.
const blockSize = 32

type lanes = [blockSize]float64

func countBlocks(points int) int { return (points + blockSize - 1) / blockSize }

// blocks holds points in the layout that the kernels read.
type blocks struct {
	dimensions int
	rows       []lanes
}

func newBlocks(points, dimensions int) blocks {
	return blocks{dimensions, make([]lanes, countBlocks(points)*dimensions)}
}

func (b blocks) at(block int) []lanes { return b.rows[block*b.dimensions:][:b.dimensions] }

func (b blocks) set(slot int, point []float64) {
	block := b.at(slot / blockSize)
	for d, x := range point {
		block[d][slot%blockSize] = x
	}
}

// computeLaneMask returns the mask of the lanes of block that are occupied, given n points in total.
func computeLaneMask(block, n int) uint32 { return uint32(1<<min(n-block*blockSize, blockSize) - 1) }
