package boost

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// MaxColumns bounds the memory of a fit, which allocates up to 250 kB of histograms per column.
const MaxColumns = 1000

var sampleNames = [2]string{"real", "candidate"}

// dataset concatenates both samples and holds the state common to all fits. The real rows come first and
// have label 0; the candidate's have label 1.
type dataset struct {
	Options
	fitSeed     uint32
	sizes       [2]int
	weights     []float64
	units       []int32
	columns     []column
	validations validationOrderCache
}

// column is sorted once; every fit computes its bin edges from that order.
type column struct {
	sorted []float64
	order  []int32 // the row of each sorted value
}

func newDataset(ctx context.Context, reference, candidate Sample, options Options) (*dataset, error) {
	if !slices.Contains([]Version{"", Sklearn18, Sklearn19}, options.Version) {
		return nil, fmt.Errorf("unknown scikit-learn version %q", options.Version)
	}
	d := &dataset{
		Options: options,
		fitSeed: random.NewLegacy(options.Seed).Uint32N(math.MaxUint32),
		columns: make([]column, len(reference.Columns)),
	}
	if len(d.columns) > MaxColumns {
		return nil, newUndefinedError("the classifier accepts at most %d columns, and the view has %d", MaxColumns, len(d.columns))
	}
	for label, sample := range []Sample{reference, candidate} {
		if err := d.addSample(label, sample); err != nil {
			return nil, err
		}
	}
	if d.units != nil && len(d.units) != len(d.weights) {
		return nil, errors.New("units must be given for every row of both samples, or for none")
	}
	return d, parallel.ForEach(ctx, len(d.columns), func(i int) (err error) {
		d.columns[i], err = newColumn(reference.Columns[i], candidate.Columns[i])
		return err
	})
}

func (d *dataset) addSample(label int, sample Sample) error {
	sampleName := sampleNames[label]
	if len(sample.Columns) == 0 || len(sample.Columns) != len(d.columns) {
		return errors.New("both samples must have the same columns, and at least one")
	}
	size, weights := len(sample.Columns[0]), sample.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, size)
	}
	for _, values := range sample.Columns {
		if len(values) != len(weights) {
			return fmt.Errorf("the %s sample's columns and weights differ in length", sampleName)
		}
	}
	total := numeric.Sum(weights)
	switch {
	case size == 0:
		return newUndefinedError("the %s sample has no rows", sampleName)
	case !isFinite(total) || slices.ContainsFunc(weights, func(weight float64) bool { return weight < 0 }):
		return newUndefinedError("the %s sample's weights must not be negative, and must have a finite sum", sampleName)
	case total == 0:
		return newUndefinedError("the %s sample's weights are all zero", sampleName)
	}
	d.sizes[label] = size
	d.units = append(d.units, sample.Units...)
	d.weights = slices.Grow(d.weights, size)
	for _, weight := range weights {
		d.weights = append(d.weights, math.Abs(weight/total)) // a fit encodes the label in the sign bit, so −0 must become 0
	}
	return nil
}

func (d *dataset) getLabel(row int32) int {
	if int(row) < d.sizes[0] {
		return 0
	}
	return 1
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

func newColumn(reference, candidate []float64) (column, error) {
	sortedValues := slices.Concat(reference, candidate)
	order := numeric.SortWithOrder(sortedValues)
	if !isFinite(sortedValues[0]) || !isFinite(sortedValues[len(sortedValues)-1]) {
		return column{}, newUndefinedError("a column contains a value that is not a finite number")
	}
	return column{sortedValues, order}, nil
}
