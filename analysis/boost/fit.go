package boost

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

const (
	maxRounds    = 100
	learningRate = 0.1
)

// fit is one boosted classifier. It stores no trees: the rows to predict are routed through each tree as
// it grows, together with the training rows.
type fit struct {
	data *dataset
	// rows lists the training rows, then the validation rows, then the held-out rows.
	// A row's position in rows indexes the slices below.
	rows                         []int32
	trainingCount, validationEnd int // end offsets of the first two ranges
	// logOdds is the log odds that the row is real: scikit-learn's raw prediction, negated.
	logOdds []float64
	// signedWeights is the weight, negated for candidate rows.
	signedWeights []float64
	tree          tree

	scratch    []float64
	sortedRows []int32
}

// fitPool reuses buffers across folds and tests.
var fitPool = sync.Pool{New: func() any { return new(fit) }}

func newFit(data *dataset) *fit {
	f := fitPool.Get().(*fit)
	f.data = data
	return f
}

func (f *fit) returnToPool() {
	f.data = nil
	fitPool.Put(f)
}

// holdOutFold fills f.rows, with the rows of fold last, and returns those rows.
func (f *fit) holdOutFold(rowFolds []int32, fold int32) (testRows []int32) {
	f.rows = resize(f.rows, len(rowFolds))
	front, back := 0, len(rowFolds)
	// Writing each row to both ends avoids an unpredictable branch.
	for row, rowFold := range rowFolds {
		f.rows[front], f.rows[back-1] = int32(row), int32(row)
		isTestRow := 0
		if rowFold == fold {
			isTestRow = 1
		}
		front, back = front+1-isTestRow, back-isTestRow
	}
	f.trainingCount, f.validationEnd = front, front
	slices.Reverse(f.rows[front:])
	return f.rows[front:]
}

func (f *fit) train(ctx context.Context) error {
	if err := f.prepareTraining(); err != nil {
		return err
	}
	var losses []float64
	for range maxRounds {
		if err := ctx.Err(); err != nil {
			return err
		}
		if f.validationEnd > f.trainingCount {
			if losses = append(losses, f.computeValidationLoss()); hasConverged(losses) {
				break
			}
		}
		fillGradients(f.tree.gradients, f.logOdds, f.signedWeights)
		if !f.tree.growLeaves() {
			break // the gradients are unchanged, so no later round can split either
		}
		f.tree.updateLogOdds(f.logOdds)
	}
	return nil
}

func (f *fit) prepareTraining() error {
	// With fewer rows scikit-learn scores 0.5 for any data, which would pass any gate.
	if f.trainingCount < 2*minLeafRows {
		return newUndefinedError("the classifier needs %d training rows to make one split, and has %d", 2*minLeafRows, f.trainingCount)
	}
	if f.trainingCount > earlyStoppingRows {
		if err := f.splitValidationRows(); err != nil {
			return err
		}
	}
	f.logOdds, f.scratch = resize(f.logOdds, len(f.rows)), resize(f.scratch, f.trainingCount)
	f.signedWeights = resize(f.signedWeights, f.validationEnd)
	for position, row := range f.rows[:f.validationEnd] {
		f.signedWeights[position] = f.data.weights[row] * float64(1-2*f.data.getLabel(row))
	}
	isAllZero := func(weights []float64) bool {
		return len(weights) > 0 && !slices.ContainsFunc(weights, func(weight float64) bool { return weight != 0 })
	}
	if isAllZero(f.signedWeights[:f.trainingCount]) || isAllZero(f.signedWeights[f.trainingCount:]) {
		return newUndefinedError("too few rows have a positive weight to both train and validate the classifier")
	}
	baseline := f.computeBaseline()
	for position := range f.logOdds {
		f.logOdds[position] = -baseline
	}
	f.tree.prepareBuffers(f.data, f.rows, f.trainingCount)
	return nil
}

func (f *fit) splitValidationRows() error {
	rows := f.rows[:f.validationEnd]
	realRows, _ := slices.BinarySearch(rows, int32(f.data.sizes[0]))
	sizes := [2]int{realRows, len(rows) - realRows}
	if min(sizes[0], sizes[1]) < 2 {
		return newUndefinedError("the classifier needs 2 rows in each sample for the validation split")
	}
	f.sortedRows = append(f.sortedRows[:0], rows...)
	for position, index := range f.data.validations.get(sizes, f.data.fitSeed) {
		rows[position] = f.sortedRows[index]
	}
	f.trainingCount -= computeValidationSize(len(rows))
	return nil
}

// computeBaseline returns the logit of the candidate's fraction of the training weight.
func (f *fit) computeBaseline() float64 {
	weights := f.signedWeights[:f.trainingCount]
	for i, signed := range weights {
		f.scratch[i] = math.Abs(signed)
	}
	total := numeric.Sum(f.scratch)
	for i, signed := range weights {
		f.scratch[i] = (math.Abs(signed) - signed) / 2
	}
	fraction := min(max(numeric.Sum(f.scratch)/total, 10*epsilon), 1-10*epsilon)
	// SciPy's logit, which is accurate near 0.5.
	if fraction < 0.3 || fraction > 0.65 {
		return numeric.Log(fraction / (1 - fraction))
	}
	centered := float64(2 * (fraction - 0.5))
	return numeric.Log1p(centered) - numeric.Log1p(-centered)
}

// predictProbabilities returns the probability of label 1 for f.rows[from:]. The result is valid until f
// is released.
func (f *fit) predictProbabilities(from int) []float64 {
	f.scratch = resize(f.scratch, len(f.rows)-from)
	probabilities := f.scratch
	numeric.ExpSlice(probabilities, f.logOdds[from:])
	for i, odds := range probabilities {
		probabilities[i] = 1 / (1 + odds)
	}
	return probabilities
}
