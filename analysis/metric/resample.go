package metric

import (
	"context"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Resampler is a kind that `interval` and `difference` can wrap.
type Resampler interface {
	Describer
	// Prepare validates and sorts the rows of e's group once, for all draws. Its errors are those of Estimate.
	Prepare(ctx context.Context, e *Evaluation, target Target) (Statistic, error)
}

// Target is the value that Prepare is called for.
type Target struct {
	Field string
	// Group contains the field's own group columns, if it has any in addition to those of `by`.
	Group table.Group
	// Baseline is set for the candidate of a difference. It has the same rows.
	Baseline *Evaluation
}

// Statistic is one field in one group, as a function of how often each unit is drawn.
// The units are numbered in order of their first rows; see Properties.Unit.
type Statistic struct {
	// Bind returns an Evaluator for which unit i is drawn counts[indices[i]] times. Units of one cluster have the same index.
	Bind func(indices []int32) Evaluator
	// Values contains each unit's value under MeanForm. It is NaN where a unit is excluded.
	Values []float64
	// ComputePlacements is set under AUCForm. For each row it returns the label, and the fraction
	// of the other class with which the row is ordered correctly, ties counting half.
	ComputePlacements func() (labels, placements []float64)
}

// Evaluator returns a statistic's value in one draw, or NaN if it is undefined. It is called concurrently.
// A count fits in a byte: the probability that one of n units is drawn 256 times in n draws is less than 1/256!.
type Evaluator func(counts []uint8, scratch *Scratch) float64

// Scratch is one goroutine's working memory.
type Scratch struct{ floats []float64 }

// GetFloats returns length uninitialized numbers, which are valid until the next call.
func (s *Scratch) GetFloats(length int) []float64 {
	s.floats = slices.Grow(s.floats[:0], length)
	return s.floats[:length]
}

// Transform returns the statistic apply(s).
func (s Statistic) Transform(apply func(float64) float64) Statistic {
	return Statistic{Bind: func(indices []int32) Evaluator {
		evaluate := s.Bind(indices)
		return func(counts []uint8, scratch *Scratch) float64 { return apply(evaluate(counts, scratch)) }
	}}
}

// ListTerms returns term(0) … term(count-1).
func ListTerms(count int, term func(i int) float64) []float64 {
	terms := make([]float64, count)
	for i := range terms {
		terms[i] = term(i)
	}
	return terms
}

// MeanTerms is a mean of Term(0) … Term(Count-1). Weights may be nil.
type MeanTerms struct {
	Count   int
	Weights []float64
	Term    func(i int) float64
}

// EstimateMean implements Estimate, from the result of a function that loads a kind's terms.
func EstimateMean(terms MeanTerms, err error) (Output, error) {
	if err != nil {
		return Output{}, err
	}
	mean, err := ComputeMean(terms.Count, terms.Weights, terms.Term)
	return NewOutput(mean), err
}

// PrepareMean implements Prepare, from the result of a function that loads a kind's terms.
func PrepareMean(terms MeanTerms, err error) (Statistic, error) {
	if err != nil {
		return Statistic{}, err
	}
	values := ListTerms(terms.Count, terms.Term)
	if slices.ContainsFunc(values, math.IsNaN) {
		return Statistic{}, ErrOverflow // NaN would exclude the unit
	}
	return NewMeanStatistic(values, terms.Weights), nil
}

// NewMeanStatistic returns the mean of the values that are not NaN. weights may be nil.
func NewMeanStatistic(values, weights []float64) Statistic {
	return Statistic{Values: values, Bind: func(indices []int32) Evaluator {
		// Consecutive units with the same index are summed in advance.
		type term struct {
			index       int32
			sum, weight float64
		}
		var terms []term
		for i, value := range values {
			if math.IsNaN(value) {
				continue
			}
			if len(terms) == 0 || terms[len(terms)-1].index != indices[i] {
				terms = append(terms, term{index: indices[i]})
			}
			last, weight := &terms[len(terms)-1], GetWeight(weights, i)
			last.sum, last.weight = last.sum+float64(weight*value), last.weight+weight
		}
		return func(counts []uint8, _ *Scratch) float64 {
			var sum, weightSum float64
			for _, t := range terms {
				count := float64(counts[t.index])
				sum, weightSum = sum+float64(count*t.sum), weightSum+float64(count*t.weight)
			}
			if math.IsInf(weightSum, 0) {
				return math.NaN()
			}
			return sum / weightSum
		}
	}}
}

// NewCellStatistic returns a function of the total weight in each of cellCount cells, such as
// those of a confusion matrix. cells contains each unit's cell, and weights may be nil.
func NewCellStatistic(cells []int32, cellCount int, weights []float64, score func(totals []float64) float64) Statistic {
	return Statistic{Bind: func(indices []int32) Evaluator {
		indicesByCell, weightsByCell := make([][]int32, cellCount), make([][]float64, cellCount)
		for i, cell := range cells {
			if indicesByCell[cell] = append(indicesByCell[cell], indices[i]); weights != nil {
				weightsByCell[cell] = append(weightsByCell[cell], weights[i])
			}
		}
		return func(counts []uint8, scratch *Scratch) float64 {
			totals := scratch.GetFloats(cellCount)
			for cell := range totals {
				totals[cell] = sumCounts(counts, indicesByCell[cell], weightsByCell[cell])
			}
			if slices.Max(totals) == 0 {
				return math.NaN()
			}
			return score(totals)
		}
	}}
}

// sumCounts returns the sum of counts[indices[i]] × weights[i]. weights may be nil.
func sumCounts(counts []uint8, indices []int32, weights []float64) (sum float64) {
	if weights == nil {
		total := 0
		for ; len(indices) >= 4; indices = indices[4:] {
			total += int(counts[indices[0]]) + int(counts[indices[1]]) + int(counts[indices[2]]) + int(counts[indices[3]])
		}
		for _, index := range indices {
			total += int(counts[index])
		}
		return float64(total)
	}
	for i, index := range indices {
		sum += float64(float64(counts[index]) * weights[i])
	}
	return sum
}

// NewWeightedStatistic returns a function of each unit's weight × count. weights may be nil.
// score is called only with a positive sum of weights, and must not retain them.
func NewWeightedStatistic(weights []float64, score func(weights []float64) float64) Statistic {
	return Statistic{Bind: func(indices []int32) Evaluator {
		return func(counts []uint8, scratch *Scratch) float64 {
			drawn := scratch.GetFloats(len(indices))
			for i, index := range indices {
				drawn[i] = float64(counts[index]) * GetWeight(weights, i)
			}
			if !slices.ContainsFunc(drawn, func(weight float64) bool { return weight > 0 }) {
				return math.NaN()
			}
			return score(drawn)
		}
	}}
}

// PrepareByRepeatingRows implements Prepare for a kind in which a count is not a weight. Each draw
// calls Estimate on a table in which every row is repeated, so it is much slower than the other forms.
func PrepareByRepeatingRows(ctx context.Context, e *Evaluation, target Target) (Statistic, error) {
	rows, err := e.SelectRows()
	if err == nil {
		_, err = e.Options.Estimate(ctx, e)
	}
	return Statistic{Bind: func(indices []int32) Evaluator {
		return func(counts []uint8, _ *Scratch) float64 {
			repeated := make([]int32, 0, len(indices))
			for row, index := range indices {
				for range counts[index] {
					repeated = append(repeated, int32(row))
				}
			}
			in := Input{Selected: e.Selected, Tables: map[string]*table.Table{e.TableName(): rows.Select(repeated)}, Memo: new(parallel.Memo)}
			output, err := e.Options.Estimate(ctx, &Evaluation{Metric: e.Metric, Input: in, selector: &rowSelector{}})
			if i := slices.IndexFunc(output.Values, func(v Value) bool { return v.Field == target.Field }); i >= 0 && err == nil {
				return output.Values[i].Number
			}
			return math.NaN()
		}
	}}, err
}
