package classification

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// classTotal contains the weights of the rows with one class as their label, as their prediction, and as both.
type classTotal struct{ actual, predicted, correct float64 }

// classTotals contains the margins and the diagonal of a confusion matrix.
type classTotals []classTotal

// computeTotals returns the totals of every class under weights, which may be nil.
func (c *classifiedRows) computeTotals(weights []float64) classTotals {
	totals := make(classTotals, len(c.classes))
	for row, label := range c.labels {
		totals.add(label, c.predicted[row], metric.GetWeight(weights, row))
	}
	return totals
}

func (totals classTotals) add(label, predicted int32, weight float64) {
	totals[label].actual += weight
	totals[label].correct += float64(weight * toIndicator(label == predicted))
	totals[predicted].predicted += weight
}

func (totals classTotals) sum() (sum classTotal) {
	for _, t := range totals {
		sum = classTotal{sum.actual + t.actual, sum.predicted + t.predicted, sum.correct + t.correct}
	}
	return sum
}

// totalsScore is a function of the confusion matrix. rowCounts contains the unweighted totals.
type totalsScore func(totals, rowCounts classTotals) float64

func (o *classOptions) estimateFromTotals(e *metric.Evaluation, isBinary bool, score totalsScore, reason string) (output metric.Output, err error) {
	c, err := o.loadClasses(e, isBinary)
	if err != nil {
		return output, err
	}
	type totalsKey struct{ *classifiedRows }
	totals, err := e.Memo.Get(totalsKey{c}, func() ([2]classTotals, error) {
		rowCounts := c.computeTotals(nil)
		if c.weights == nil {
			return [2]classTotals{rowCounts, rowCounts}, nil
		}
		return [2]classTotals{c.computeTotals(c.weights), rowCounts}, metric.ValidateOptionalWeights(c.weights)
	})
	output.AddWithReason("", score(totals[0], totals[1]), reason)
	return output, err
}

// prepareFromTotals treats a count as a weight, so a class that a draw omits still counts in a macro average.
func (o *classOptions) prepareFromTotals(e *metric.Evaluation, isBinary bool, score totalsScore) (metric.Statistic, error) {
	c, err := o.loadClasses(e, isBinary)
	if err != nil {
		return metric.Statistic{}, err
	}
	// The cells are the pairs of label and prediction that occur.
	var pairs [][2]int32
	cells, cellsByLabel := make([]int32, len(c.labels)), make([][]int32, len(c.classes))
	for row, label := range c.labels {
		pair := [2]int32{label, c.predicted[row]}
		i, exists := slices.BinarySearchFunc(cellsByLabel[label], pair[1], func(cell, predicted int32) int { return int(pairs[cell][1] - predicted) })
		if !exists {
			cellsByLabel[label], pairs = slices.Insert(cellsByLabel[label], i, int32(len(pairs))), append(pairs, pair)
		}
		cells[row] = cellsByLabel[label][i]
	}
	rowCounts := c.computeTotals(nil)
	return metric.NewCellStatistic(cells, len(pairs), c.weights, func(cellWeights []float64) float64 {
		totals := make(classTotals, len(c.classes))
		for cell, pair := range pairs {
			totals.add(pair[0], pair[1], cellWeights[cell])
		}
		return score(totals, rowCounts)
	}), metric.ValidateOptionalWeights(c.weights)
}

// divideOrZero returns 0 for a zero denominator, as scikit-learn does by default.
func divideOrZero(numerator, denominator float64) float64 {
	if denominator == 0 {
		return 0
	}
	return numerator / denominator
}
