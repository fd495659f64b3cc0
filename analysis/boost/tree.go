package boost

import "github.com/gatekeeper/gatekeeper/analysis/numeric"

const maxLeaves = 31

// tree grows successive trees, best split first, in reused buffers.
//
// Rows are never reordered. Each stores its leaf index in one byte, so a split is a scan of two byte
// arrays, and sums are accumulated in row order, as in scikit-learn.
type tree struct {
	binnedData
	gradients []gradient
	rowLeaves []uint8
	leaves    [maxLeaves]leaf
	leafCount int
	pending   leafHeap

	freeHistograms []histogram
	bitmap         []uint64
	allRows        []int32
	movedRows      []int32
}

type leaf struct {
	index     uint8
	total     gradientSums
	histogram histogram
	best      split
}

func (t *tree) prepareBuffers(d *dataset, rows []int32, trainingCount int) {
	t.buildBins(d, rows, trainingCount)
	t.gradients = resize(t.gradients, trainingCount)
	t.rowLeaves = resize(t.rowLeaves, roundUp(len(rows), rowsPerUint64))
	t.bitmap = resize(t.bitmap, len(t.rowLeaves)/rowsPerUint64)
	t.movedRows = resize(t.movedRows, trainingCount/2+listPadding)
	t.allRows = resize(t.allRows, trainingCount)
	for i := range t.allRows {
		t.allRows[i] = int32(i)
	}
}

// growLeaves fits a tree to t.gradients and reports whether it has any split.
func (t *tree) growLeaves() bool {
	clear(t.rowLeaves)
	root := &t.leaves[0]
	root.histogram = t.buildHistogram(t.allRows)
	root.total = t.sumRootBins(root.histogram)
	t.leafCount = 1
	t.enqueueBestSplit(root, 0) // scikit-learn gives the root a value of 0
	for len(t.pending) > 0 && t.leafCount < maxLeaves {
		t.splitLeaf(t.pending.pop())
	}
	for i := range t.leafCount {
		t.releaseHistogram(&t.leaves[i])
	}
	t.pending = t.pending[:0]
	return t.leafCount > 1
}

// sumRootBins sums the first column's bins as NumPy does, pairwise over all 256 slots.
func (t *tree) sumRootBins(h histogram) gradientSums {
	var derivatives, hessians [maxBins + 1]float64
	for bin, sklearnBin := range t.sklearnBins {
		derivatives[sklearnBin], hessians[sklearnBin] = h[bin].derivative, h[bin].hessian
	}
	return gradientSums{derivative: numeric.Sum(derivatives[:]), hessian: numeric.Sum(hessians[:]), rows: float64(len(t.gradients))}
}

// enqueueBestSplit pushes l onto t.pending if it has a split with positive gain.
func (t *tree) enqueueBestSplit(l *leaf, loss float64) {
	l.best = split{}
	if l.total.maySplit() {
		for column := range t.byColumn {
			if gain, bin := findBestBin(t.sliceColumnBins(l.histogram, column), &l.total, loss); gain > l.best.gain {
				l.best = split{gain, column, bin}
			}
		}
	}
	if l.best.gain > 0 {
		t.pending.push(l)
	} else {
		t.releaseHistogram(l)
	}
}

// splitLeaf moves the smaller child's rows to a new leaf. The larger child reuses parent's index, and
// parent's histogram minus the smaller child's.
func (t *tree) splitLeaf(parent *leaf) {
	var leftTotal gradientSums
	for _, bin := range t.sliceColumnBins(parent.histogram, parent.best.column)[:parent.best.bin+1] {
		leftTotal = leftTotal.add(bin)
	}
	rightTotal := parent.total.subtract(leftTotal)

	smaller := &t.leaves[t.leafCount]
	smaller.index = uint8(t.leafCount)
	t.leafCount++
	left, right := parent, smaller
	m := rowMove{from: parent.index, to: smaller.index, threshold: uint8(parent.best.bin)}
	if leftTotal.rows < rightTotal.rows {
		left, right = smaller, parent
		m.flip, m.threshold = 255, 254-m.threshold
	}
	left.total, right.total = leftTotal, rightTotal
	moveRows(t.bitmap, t.rowLeaves, t.byColumn[parent.best.column], m)

	if t.leafCount == maxLeaves || !left.total.maySplit() && !right.total.maySplit() {
		t.releaseHistogram(parent)
		return
	}
	smaller.histogram = t.buildHistogram(t.listMovedTrainingRows(int(smaller.total.rows)))
	subtractHistogram(parent.histogram, smaller.histogram)
	t.enqueueBestSplit(left, left.total.loss())
	t.enqueueBestSplit(right, right.total.loss())
}

func (t *tree) listMovedTrainingRows(rowCount int) []int32 {
	trainingCount := len(t.gradients)
	bitmap := t.bitmap[:roundUp(trainingCount, rowsPerUint64)/rowsPerUint64]
	bitmap[len(bitmap)-1] &= ^uint64(0) >> (len(bitmap)*rowsPerUint64 - trainingCount)
	listSetBits(t.movedRows, bitmap)
	return t.movedRows[:rowCount]
}

func (t *tree) buildHistogram(rows []int32) histogram {
	var h histogram
	if last := len(t.freeHistograms) - 1; last >= 0 {
		h, t.freeHistograms = t.freeHistograms[last], t.freeHistograms[:last]
	}
	h = resize(h, t.histogramSize())
	clear(h)
	t.accumulateRows(h, t.gradients, rows)
	return h
}

func (t *tree) releaseHistogram(l *leaf) {
	if l.histogram != nil {
		t.freeHistograms, l.histogram = append(t.freeHistograms, l.histogram), nil
	}
}

// updateLogOdds subtracts each row's leaf value from its entry in logOdds.
func (t *tree) updateLogOdds(logOdds []float64) {
	var steps [256]float64
	for i, l := range t.leaves[:t.leafCount] {
		steps[i] = l.total.newtonStep() * learningRate
	}
	for position, index := range t.rowLeaves[:len(logOdds)] {
		logOdds[position] -= steps[index]
	}
}
