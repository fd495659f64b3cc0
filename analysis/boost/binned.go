package boost

import "math"

// groupWidth is the number of columns whose histograms are built together, sized for the L1 cache.
const groupWidth = 4

// binOffsets holds the offsets of a row's bins within one group's histogram, in units of 8 bytes.
type binOffsets [groupWidth]uint16

const offsetsPerBin = 4

// binnedData stores a fit's rows as bin indices in two layouts: column-major to split a leaf, and
// row-major to build histograms.
type binnedData struct {
	byColumn [][]uint8      // all rows, padded to a multiple of rowsPerUint64
	byGroup  [][]binOffsets // the training rows
	// starts holds each column's first index in a histogram, followed by the histogram's length.
	starts []int
	// sklearnBins maps each bin of the first column to scikit-learn's index, which also counts the empty
	// bins between equal edges. Those bins are omitted here.
	sklearnBins []uint8

	edgeFinder edgeFinder
	byRow      []uint8
}

// buildBins bins rows, of which the first trainingCount are the training rows.
func (b *binnedData) buildBins(d *dataset, rows []int32, trainingCount int) {
	b.edgeFinder.prepareWeights(d, rows[:trainingCount])
	b.byColumn = resize(b.byColumn, len(d.columns))
	b.byGroup = resize(b.byGroup, (len(d.columns)+groupWidth-1)/groupWidth)
	b.starts = append(b.starts[:0], 0)
	for i := range d.columns {
		sklearnBins := b.binColumn(&d.columns[i])
		if i == 0 {
			b.sklearnBins = sklearnBins
		}
		b.starts = append(b.starts, b.starts[i]+roundUp(len(sklearnBins), lanes))

		bins, byRow := resize(b.byColumn[i], roundUp(len(rows), rowsPerUint64)), b.byRow
		for position, row := range rows {
			bins[position] = byRow[row]
		}
		group, groupIndex := resize(b.byGroup[i/groupWidth], trainingCount), i%groupWidth
		offset := uint16(b.starts[i] - b.starts[i-groupIndex])
		for position, bin := range bins[:len(group)] {
			group[position][groupIndex] = (offset + uint16(bin)) * offsetsPerBin
		}
		b.byColumn[i], b.byGroup[i/groupWidth] = bins, group
	}
}

// binColumn fills byRow with col's bin indices and returns scikit-learn's index for each bin.
func (b *binnedData) binColumn(col *column) (sklearnBins []uint8) {
	b.byRow = resize(b.byRow, len(col.order))
	edges := append(b.edgeFinder.findEdges(col), math.Inf(1))
	byRow, sortedValues, order, rank := b.byRow, col.sorted, col.order[:len(col.sorted)], 0
	for sklearnBin, edge := range edges {
		if sklearnBin > 0 && edge == edges[sklearnBin-1] {
			continue
		}
		for bin := uint8(len(sklearnBins)); rank < len(sortedValues) && sortedValues[rank] <= edge; rank++ {
			byRow[order[rank]] = bin
		}
		sklearnBins = append(sklearnBins, uint8(sklearnBin))
	}
	return sklearnBins
}

func (b *binnedData) histogramSize() int { return b.starts[len(b.starts)-1] }

// sliceColumnBins returns the bins of column in h.
func (b *binnedData) sliceColumnBins(h histogram, column int) histogram {
	return h[b.starts[column]:b.starts[column+1]]
}

// accumulateRows adds the gradients of the given training rows to h.
func (b *binnedData) accumulateRows(h histogram, gradients []gradient, rows []int32) {
	for i, group := range b.byGroup {
		first := i * groupWidth
		addRows(h[b.starts[first]:], min(groupWidth, len(b.byColumn)-first), group, gradients, rows)
	}
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// resize returns a slice of n items. It reuses buffer, uncleared, if its capacity suffices.
func resize[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, n+n/32) // extra capacity for a slightly larger fold
	}
	return buffer[:n]
}
