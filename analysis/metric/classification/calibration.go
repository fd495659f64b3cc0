package classification

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
)

// binOptions contains the options of the kinds that compare probabilities with event rates per bin.
type binOptions struct {
	scoreOptions
	Bins int `json:"bins" minimum:"1" doc:"The number of bins of equal width. Each includes its lower edge, and the last also includes 1."`
}

const (
	defaultBinCount = 10
	maxBinCount     = 10_000
	// minPlottedRows prevents a plot from disclosing single rows of a restricted table.
	minPlottedRows = 5
)

func (o *binOptions) planFields(names ...string) (metric.Plan, error) {
	if err := option.ValidateRange("bins", o.Bins, 1, maxBinCount); err != nil {
		return metric.Plan{}, err
	}
	return o.scoreOptions.planFields(names...)
}

// bin summarizes the rows whose scores are in one interval.
type bin struct {
	rowCount                             int
	weightFraction, meanScore, eventRate float64
}

// calibration contains the bins with weight > 0, and the mean squared error over all rows.
type calibration struct {
	bins             []bin
	meanSquaredError float64
}

func (o *binOptions) loadCalibration(e *metric.Evaluation) (calibration, error) {
	p, err := o.loadPredictions(e, unitInterval)
	if err != nil {
		return calibration{}, err
	}
	type calibrationKey struct {
		*predictions
		binCount int
	}
	return e.Memo.Get(calibrationKey{p, o.Bins}, func() (calibration, error) { return computeCalibration(p, o.Bins) })
}

// prepareFromCalibration returns the statistic score of each draw's calibration.
func (o *binOptions) prepareFromCalibration(e *metric.Evaluation, score func(calibration) float64) (metric.Statistic, error) {
	p, err := o.loadPredictions(e, unitInterval)
	if err != nil {
		return metric.Statistic{}, err
	}
	return metric.NewWeightedStatistic(p.weights, func(weights []float64) float64 {
		c, err := computeCalibration(&predictions{p.rows, p.labels, p.scores, weights}, o.Bins)
		if err != nil {
			return math.NaN()
		}
		return score(c)
	}), nil
}

func computeCalibration(p *predictions, binCount int) (calibration, error) {
	sums := make([]struct {
		rowCount             int
		weight, score, label float64
	}, binCount)
	var weightSum, squaredErrorSum float64
	for i, score := range p.scores {
		weight, residual := metric.GetWeight(p.weights, i), score-p.labels[i]
		sum := &sums[min(int(score*float64(binCount)), binCount-1)]
		sum.rowCount++
		sum.weight += weight
		sum.score += float64(weight * score)
		sum.label += float64(weight * p.labels[i])
		weightSum += weight
		squaredErrorSum += float64(weight * residual * residual)
	}
	if err := metric.ValidateWeightSum(weightSum); err != nil {
		return calibration{}, err
	}
	result := calibration{meanSquaredError: squaredErrorSum / weightSum}
	for _, sum := range sums {
		if sum.weight > 0 {
			result.bins = append(result.bins, bin{sum.rowCount, sum.weight / weightSum, sum.score / sum.weight, sum.label / sum.weight})
		}
	}
	return result, nil
}

// sumBins returns the sum of term over the bins, weighted by weightFraction.
func (c calibration) sumBins(term func(bin) float64) (sum float64) {
	for _, b := range c.bins {
		sum += float64(b.weightFraction * term(b))
	}
	return sum
}

// buildReliabilityDiagram returns nil if no bin has minPlottedRows rows.
func (c calibration) buildReliabilityDiagram() []metric.Series {
	series := metric.Series{Kind: metric.Reliability}
	for _, b := range c.bins {
		if b.rowCount >= minPlottedRows {
			series.X, series.Y = append(series.X, b.meanScore), append(series.Y, b.eventRate)
		}
	}
	if len(series.X) == 0 {
		return nil
	}
	return []metric.Series{series}
}
