// Package boost is the classifier two-sample test. It fits the same trees as scikit-learn's
// HistGradientBoostingClassifier with default settings, so it gives the same score.
package boost

import (
	"context"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// Sample is one of the two samples. Values must be finite and weights non-negative.
type Sample struct {
	Columns [][]float64
	// Weights may be nil, for equal weights.
	Weights []float64
	// Units, if set in both samples, assigns rows with the same id to the same fold, across both
	// samples. Only the order of the ids matters.
	Units []int32
}

// Version is a release of scikit-learn. Releases differ in how they bin a column.
type Version string

// The releases that the test reproduces. The zero Version means Sklearn19.
const (
	Sklearn18 Version = "1.8"
	Sklearn19 Version = "1.9"
)

// Options are the parameters that a gate sets.
type Options struct {
	// Seed is scikit-learn's random_state, for the folds and for each fit.
	Seed    uint32
	Version Version
}

// UndefinedError reports that the score is undefined for well-formed samples.
type UndefinedError struct{ Reason string }

func (e *UndefinedError) Error() string { return e.Reason }

func newUndefinedError(format string, args ...any) error {
	return &UndefinedError{fmt.Sprintf(format, args...)}
}

// ComputeTwoSampleAUC returns the weighted AUC of classifying held-out rows as candidate or real, averaged over
// five stratified folds. Each sample's weights are normalized to sum to 1. If the score is undefined, as
// for very small samples, the error is an *UndefinedError.
func ComputeTwoSampleAUC(ctx context.Context, reference, candidate Sample, options Options) (float64, error) {
	data, err := newDataset(ctx, reference, candidate, options)
	if err != nil {
		return 0, err
	}
	rowFolds, err := data.assignFolds()
	if err != nil {
		return 0, err
	}
	var scores [foldCount]float64
	err = parallel.ForEach(ctx, foldCount, func(fold int) error {
		f := newFit(data)
		defer f.returnToPool()
		testRows := f.holdOutFold(rowFolds, int32(fold))
		if err := f.train(ctx); err != nil {
			return err
		}
		labels, weights := make([]float64, len(testRows)), make([]float64, len(testRows))
		for i, row := range testRows {
			labels[i], weights[i] = float64(data.getLabel(row)), data.weights[row]
		}
		scores[fold] = numeric.AUC(labels, f.predictProbabilities(len(f.rows)-len(testRows)), weights)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return numeric.Mean(scores[:]), nil
}

// PredictProbabilities fits once, on all rows, and returns each row's probability of being
// a candidate row: the real rows first, then the candidate's.
func PredictProbabilities(ctx context.Context, reference, candidate Sample, options Options) ([]float64, error) {
	data, err := newDataset(ctx, reference, candidate, options)
	if err != nil {
		return nil, err
	}
	f := newFit(data)
	defer f.returnToPool()
	f.holdOutFold(make([]int32, len(data.weights)), foldCount) // fold index foldCount is empty
	if err := f.train(ctx); err != nil {
		return nil, err
	}
	byRow := make([]float64, len(f.rows))
	for position, probability := range f.predictProbabilities(0) {
		byRow[f.rows[position]] = probability
	}
	return byRow, nil
}
