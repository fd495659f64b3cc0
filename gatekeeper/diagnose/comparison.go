package diagnose

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/analysis/contrast"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// MaxPairs is the maximum number of column pairs that get a separate classifier fit: all pairs of ten columns.
const MaxPairs = 45

// comparison contains the statistics of one candidate against the reference.
type comparison struct {
	real, candidate *sample
	// window is the number of columns per value.
	window  int
	steps   []contrast.Steps
	columns []columnStatistics
	pairs   []pairStatistics
}

// columnSubset is a subset of the columns. auc is NaN unless a classifier was fitted on that subset.
type columnSubset struct {
	columns []int
	auc     float64
}

type columnStatistics struct {
	columnSubset
	contrast.Column
}

type pairStatistics struct {
	columnSubset
	contrast.Pair
}

func newComparison(ctx context.Context, reference, candidate *sample, valueCount int) (*comparison, error) {
	columnCount := len(reference.Columns)
	c := &comparison{real: reference, candidate: candidate, window: reference.ValueColumnCount / valueCount, steps: make([]contrast.Steps, columnCount), columns: make([]columnStatistics, columnCount)}
	err := parallel.ForEach(ctx, columnCount, func(i int) error {
		c.steps[i] = contrast.SelectSteps(reference.Columns[c.getLastStepColumn(i)], reference.Weights)
		c.columns[i] = columnStatistics{columnSubset{[]int{i}, math.NaN()}, contrast.CompareColumn(reference.unitSample, candidate.unitSample, i, c.steps[i])}
		return nil
	})
	if err != nil {
		return nil, err
	}
	pairs, err := contrast.ComparePairs(ctx, reference.unitSample, candidate.unitSample)
	for _, pair := range pairs {
		c.pairs = append(c.pairs, pairStatistics{columnSubset{[]int{pair.First, pair.Second}, math.NaN()}, pair})
	}
	return c, err
}

// getLastStepColumn returns the index of the column with the same value as column at the window's last step.
func (c *comparison) getLastStepColumn(column int) int {
	if column >= c.real.ValueColumnCount {
		return column
	}
	return column - column%c.window + c.window - 1
}

// selectSubsets returns each single column, and the pairs with the largest rank correlation gaps.
func (c *comparison) selectSubsets() (subsets []*columnSubset) {
	for i := range c.columns {
		subsets = append(subsets, &c.columns[i].columnSubset)
	}
	var pairs []*pairStatistics
	for i := range c.pairs {
		pairs = append(pairs, &c.pairs[i])
	}
	getGapSize := func(p *pairStatistics) float64 {
		return math.Abs(contrast.SelectMostSignificant(p.NonZero, p.All).ZScore())
	}
	slices.SortStableFunc(pairs, func(a, b *pairStatistics) int { return cmp.Compare(getGapSize(b), getGapSize(a)) })
	for _, pair := range pairs[:min(len(pairs), MaxPairs)] {
		subsets = append(subsets, &pair.columnSubset)
	}
	return subsets
}

func (c *comparison) listNames(columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, c.real.Names[column])
	}
	return names
}

// addStatistics adds the row counts, AUCs, heaping and quantiles to r.
func (c *comparison) addStatistics(r *report.Explanation) {
	r.RowCount, r.Reference.RowCount = len(c.candidate.Weights), len(c.real.Weights)
	sampleSize := min(r.RowCount, r.Reference.RowCount)
	r.ValueColumn, r.PairCount = c.real.Names[c.real.ValueColumnCount-1], len(c.pairs)
	for i, column := range c.columns {
		r.Columns = append(r.Columns, report.SubsetAUC{Columns: c.listNames(column.columns), AUC: column.auc})
		if i < c.real.ValueColumnCount && i == c.getLastStepColumn(i) {
			r.Heaping = append(r.Heaping, report.Heaping{
				Column: c.real.Names[i], Step: column.Steps[1].Size(), NonInteger: toValuePair(column.NonInteger), Round: toValuePair(column.Multiples[1]),
				Distinct: c.computeDistinctFractions(i, r.Reference.RowCount, r.RowCount), DistinctAtEqualSize: c.computeDistinctFractions(i, sampleSize, sampleSize),
			})
		}
	}
	for _, pair := range c.pairs {
		if !math.IsNaN(pair.auc) {
			r.Pairs = append(r.Pairs, report.SubsetAUC{Columns: c.listNames(pair.columns), AUC: pair.auc})
		}
	}
	percents := []int{5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99}
	x, y := computeRoundedQuantiles(c.real.LastValue(), c.real.Weights, percents), computeRoundedQuantiles(c.candidate.LastValue(), c.candidate.Weights, percents)
	for i, percent := range percents {
		if x[i].IsFinite() && y[i].IsFinite() {
			r.Quantiles = append(r.Quantiles, report.QuantilePair{Percent: percent, Real: x[i], Candidate: y[i]})
		}
	}
}

func toValuePair(gap contrast.Difference) report.SampleStatistics {
	return report.SampleStatistics{Real: report.Number(gap.Real.Value), Candidate: report.Number(gap.Candidate.Value)}
}

// computeRoundedQuantiles rounds to three significant digits, so that no quantile discloses a row's exact value.
func computeRoundedQuantiles(values, weights []float64, percents []int) []report.Number {
	levels, result := make([]float64, len(percents)), make([]report.Number, len(percents))
	for i, percent := range percents {
		levels[i] = float64(percent) / 100
	}
	for i, quantile := range privacy.ComputeSuppressedQuantiles(values, weights, levels...) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(quantile, 'e', 2, 64), 64) // FormatFloat output always parses
		result[i] = report.Number(rounded)
	}
	return result
}

// computeProfiles summarizes the top decile of candidate rows by probabilities, the other candidate rows, and the real rows.
func (c *comparison) computeProfiles(probabilities []float64) []report.Profile {
	topWeights, otherWeights := slices.Clone(c.candidate.Weights), slices.Clone(c.candidate.Weights)
	for rank, row := range numeric.Argsort(probabilities) {
		if rank < len(probabilities)-len(probabilities)/10 {
			topWeights[row] = 0
		} else {
			otherWeights[row] = 0
		}
	}
	return []report.Profile{c.computeProfile("surest tenth", c.candidate, topWeights), c.computeProfile("rest", c.candidate, otherWeights), c.computeProfile("real", c.real, c.real.Weights)}
}

func (c *comparison) computeProfile(name string, s *sample, weights []float64) report.Profile {
	first, last := s.Columns[s.ValueColumnCount-c.window], s.LastValue()
	isPositive := func(x float64) bool { return x > 0 }
	lower, logFirst, logLast := make([]float64, len(last)), make([]float64, len(last)), make([]float64, len(last))
	for row := range last {
		if lower[row] = min(first[row], last[row]); lower[row] > 0 {
			logFirst[row], logLast[row] = numeric.Log(first[row]), numeric.Log(last[row])
		}
	}
	p := report.Profile{Name: name, RowCount: stats.CountWeightedRows(weights), LogAutocorrelation: report.NaN()}
	copy(p.Quantiles[:], computeRoundedQuantiles(last, weights, report.ProfilePercents[:]))
	p.PositiveFraction = report.Number(s.unitSample.EstimateFraction(lower, weights, isPositive).Value)
	if c.window > 1 {
		p.LogAutocorrelation = report.Number(s.unitSample.EstimateCorrelation(logFirst, logLast, contrast.MaskWeights(weights, isPositive, lower)).Value)
	}
	return p
}

func (c *comparison) computeDistinctFractions(column, realSize, candidateSize int) report.SampleStatistics {
	return report.SampleStatistics{
		Real:      report.Number(contrast.ComputeDistinctFraction(c.real.Columns[column], realSize)),
		Candidate: report.Number(contrast.ComputeDistinctFraction(c.candidate.Columns[column], candidateSize)),
	}
}
