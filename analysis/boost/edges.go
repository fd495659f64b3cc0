package boost

import (
	"math"
	"slices"
	"sort"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

const (
	maxBins       = 255
	subsampleRows = 200_000
	maxEdge       = 1e300
	epsilon       = 0x1p-52
)

// edgeFinder computes the bin edges of each column for one fit.
type edgeFinder struct {
	// binningWeights holds each dataset row's weight, or its count in the subsample.
	binningWeights   []float64
	percentile       func(distribution, float64) float64
	allowsDuplicates bool
	cumulative       []float64
}

// prepareWeights sets binningWeights and the quantile method as scikit-learn d.Version does.
func (c *edgeFinder) prepareWeights(d *dataset, training []int32) {
	c.binningWeights, c.cumulative = resize(c.binningWeights, len(d.weights)), resize(c.cumulative, len(d.weights))
	c.allowsDuplicates = d.Version == Sklearn18
	clear(c.binningWeights)
	switch subsampled := len(training) > subsampleRows; {
	case d.Version == Sklearn18 && subsampled:
		c.percentile = distribution.computeMidpoint
		for _, sampleIndex := range random.NewLegacy(d.fitSeed).Permutation(len(training))[:subsampleRows] {
			c.binningWeights[training[sampleIndex]] = 1
		}
	case d.Version == Sklearn18:
		c.percentile = distribution.computeMidpoint
		for _, row := range training {
			c.binningWeights[row] = 1
		}
	case subsampled:
		c.percentile = distribution.computeAveragedInverse
		probabilities := c.cumulative[:len(training)]
		for i, row := range training {
			probabilities[i] = d.weights[row]
		}
		total := numeric.Sum(probabilities)
		for i := range probabilities {
			probabilities[i] /= total
		}
		for _, sampleIndex := range random.NewLegacy(d.fitSeed).Choice(probabilities, subsampleRows) {
			c.binningWeights[training[sampleIndex]]++
		}
	default:
		c.percentile = distribution.computeWeightedAveragedInverse
		for _, row := range training {
			c.binningWeights[row] = d.weights[row]
		}
	}
}

// findEdges returns col's bin edges in ascending order. A value's bin is the number of edges below it.
func (c *edgeFinder) findEdges(col *column) []float64 {
	weightedColumn := distribution{col, c.binningWeights, c.cumulative}
	edges := make([]float64, 0, maxBins)
	if values, ok := weightedColumn.listDistinctValues(); ok {
		for i := 1; i < len(values); i++ {
			edges = append(edges, (values[i-1]+values[i])/2)
		}
	} else {
		weightedColumn.accumulateWeights()
		for k := 1; k < maxBins; k++ {
			edges = append(edges, c.percentile(weightedColumn, float64(k)*(100.0/maxBins)/100))
		}
	}
	if !c.allowsDuplicates {
		edges = slices.Compact(edges)
	}
	for i, edge := range edges {
		edges[i] = min(edge, maxEdge)
	}
	return edges
}

// distribution is a column restricted to the rows with a positive binning weight.
type distribution struct {
	*column
	binningWeights []float64 // by row
	cumulative     []float64 // by rank
}

// listDistinctValues returns the distinct values, or false if there are more than maxBins.
func (d distribution) listDistinctValues() (values []float64, ok bool) {
	values = make([]float64, 0, maxBins)
	for rank, value := range d.sorted {
		if (len(values) == 0 || value != values[len(values)-1]) && d.binningWeights[d.order[rank]] > 0 {
			if len(values) == maxBins {
				return nil, false
			}
			values = append(values, value)
		}
	}
	return values, true
}

func (d distribution) accumulateWeights() {
	total, binningWeights, cumulative := 0.0, d.binningWeights, d.cumulative[:len(d.order)]
	for rank, row := range d.order {
		total += binningWeights[row]
		cumulative[rank] = total
	}
}

func (d distribution) totalWeight() float64 { return d.cumulative[len(d.cumulative)-1] }

// selectValue returns the value at a 0-based integer index, where the weights are counts.
func (d distribution) selectValue(index float64) float64 {
	return d.sorted[sort.SearchFloat64s(d.cumulative, index+1)]
}

// computeMidpoint implements NumPy's quantile method "midpoint".
func (d distribution) computeMidpoint(level float64) float64 {
	index := (d.totalWeight() - 1) * level
	return numeric.Lerp(d.selectValue(math.Floor(index)), d.selectValue(math.Ceil(index)), 0.5)
}

// computeAveragedInverse implements NumPy's quantile method "averaged_inverted_cdf".
func (d distribution) computeAveragedInverse(level float64) float64 {
	index := float64(d.totalWeight()*level) - 1
	below := math.Floor(index)
	if below == index {
		return numeric.Lerp(d.selectValue(below), d.selectValue(below+1), 0.5)
	}
	return d.selectValue(below + 1)
}

// computeWeightedAveragedInverse is scikit-learn's weighted form of computeAveragedInverse.
func (d distribution) computeWeightedAveragedInverse(level float64) float64 {
	target := float64(level * d.totalWeight())
	rank := sort.SearchFloat64s(d.cumulative, target)
	if d.cumulative[rank]-target <= epsilon {
		for next := rank + 1; next < len(d.order); next++ {
			if d.binningWeights[d.order[next]] > 0 {
				return (d.sorted[rank] + d.sorted[next]) / 2
			}
		}
	}
	return d.sorted[rank]
}
