package contrast

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// Pair compares the correlation of two columns. It uses ranks within each sample, so it is invariant to
// monotonic transformations.
type Pair struct {
	First, Second int
	// All is over every row, and NonZero over those at which neither column is zero.
	All, NonZero Difference
}

// ComparePairs compares every pair of columns.
func ComparePairs(ctx context.Context, actual, candidate *Sample) ([]Pair, error) {
	var pairs []Pair
	for first := range actual.Columns {
		for second := first + 1; second < len(actual.Columns); second++ {
			pairs = append(pairs, Pair{First: first, Second: second})
		}
	}
	a, b := newRankedSample(actual), newRankedSample(candidate)
	return parallel.Map(ctx, pairs, func(p Pair) (Pair, error) {
		p.All.Real, p.NonZero.Real = a.computeCorrelations(p.First, p.Second)
		p.All.Candidate, p.NonZero.Candidate = b.computeCorrelations(p.First, p.Second)
		return p, nil
	})
}

// rankedSample holds each column's ranks among all its values, and among its non-zero values.
type rankedSample struct {
	*Sample
	all, nonZero [][]float64
}

func newRankedSample(s *Sample) rankedSample {
	r := rankedSample{Sample: s}
	for _, column := range s.Columns {
		r.all = append(r.all, computeRanks(column, s.Weights))
		r.nonZero = append(r.nonZero, computeRanks(column, MaskWeights(s.Weights, isNonZero, column)))
	}
	return r
}

func (r rankedSample) computeCorrelations(i, j int) (all, withoutZeros Estimate) {
	return r.EstimateCorrelation(r.all[i], r.all[j], r.Weights),
		r.EstimateCorrelation(r.nonZero[i], r.nonZero[j], MaskWeights(r.Weights, isNonZero, r.Columns[i], r.Columns[j]))
}
