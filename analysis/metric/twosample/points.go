package twosample

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/internal/distance"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// maxPoints is the size to which a larger sample is resampled before distances are computed.
const maxPoints = 2048

// scaler standardizes one column.
type scaler struct{ mean, stdDev float64 }

func fitScalers(columns [][]float64, weights []float64) []scaler {
	scalers := make([]scaler, len(columns))
	for i, values := range columns {
		mean, stdDev := stats.MeanStdDev(values, weights)
		scalers[i] = scaler{mean, cmp.Or(stdDev, 1)}
	}
	return scalers
}

// standardizeValue returns the z-score of x. ok is false if it or stdDev reaches metric.MaxMagnitude.
func (s scaler) standardizeValue(x float64) (z float64, ok bool) {
	z = (x - s.mean) / s.stdDev
	return z, math.Abs(z) < metric.MaxMagnitude && s.stdDev < metric.MaxMagnitude
}

// buildPoints standardizes samples by reference, and resamples each that has more than
// maxPoints rows. The samples draw from one random generator, in argument order.
func buildPoints(e *metric.Evaluation, reference *view.Sample, samples ...*view.Sample) ([]distance.Points, error) {
	type scalersKey struct{ sample *view.Sample }
	scalers, err := e.Memo.Get(scalersKey{reference}, func() ([]scaler, error) {
		return fitScalers(reference.Columns, reference.Weights), nil
	})
	if err != nil {
		return nil, err
	}
	generator := random.NewGenerator(uint64(e.Seed))
	points := make([]distance.Points, len(samples))
	for i, sample := range samples {
		rows, weights := resampleRows(sample.Weights, generator)
		points[i] = distance.Points{Dimensions: len(scalers), Coordinates: make([]float64, 0, len(rows)*len(scalers)), Weights: weights}
		for _, row := range rows {
			for dimension, column := range sample.Columns {
				z, ok := scalers[dimension].standardizeValue(column[row])
				if !ok {
					return nil, metric.ErrOverflow
				}
				points[i].Coordinates = append(points[i].Coordinates, z)
			}
		}
	}
	return points, nil
}

// resampleRows returns at most maxPoints row indices, with weights that sum to 1.
func resampleRows(weights []float64, generator *random.Generator) (rows []int32, normalizedWeights []float64) {
	weightSum, normalizedWeights := numeric.Sum(weights), make([]float64, len(weights))
	for row, weight := range weights {
		normalizedWeights[row] = weight / weightSum
	}
	if len(weights) > maxPoints {
		return generator.Choice(normalizedWeights, maxPoints), slices.Repeat([]float64{1.0 / maxPoints}, maxPoints)
	}
	for row := range weights {
		rows = append(rows, int32(row))
	}
	return rows, normalizedWeights
}
