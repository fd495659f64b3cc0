package regression

import (
	"context"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// R2 is the kind r2.
var R2 = metric.Kind{
	Name:    "r2",
	Aliases: []string{"r_squared", "coefficient_of_determination"},
	Family:  metric.Prediction,
	Doc: "1 − the mean squared error divided by the labels' variance, as scikit-learn's `r2_score`. " +
		"For constant labels it is 1 if every score is exact, and otherwise 0.",
	New: func() metric.Estimator {
		return &ratio{prepare: prepareR2, scale: metric.ScoreScale, reason: "there are fewer than two rows"}
	},
}

// WAPE is the kind wape.
var WAPE = metric.Kind{
	Name:    "wape",
	Aliases: []string{"wmape", "weighted_absolute_percentage_error"},
	Family:  metric.Prediction,
	Doc:     "Σ|score − label| / Σ|label|, as a fraction.",
	New: func() metric.Estimator {
		return &ratio{prepare: prepareWAPE, scale: metric.LossScale, reason: "every label is 0"}
	},
}

const constantColumnReason = "the labels or the scores are constant"

// Pearson is the kind pearson.
var Pearson = metric.Kind{
	Name:    "pearson",
	Aliases: []string{"pearsonr", "correlation", "corr"},
	Family:  metric.Prediction,
	Doc:     "The linear correlation of `score` and `label`, as SciPy's `pearsonr`. A weight counts as that many copies of its row.",
	New: func() metric.Estimator {
		return &ratio{prepare: preparePearson, scale: metric.ScoreScale, reason: constantColumnReason}
	},
}

// Spearman is the kind spearman.
var Spearman = metric.Kind{
	Name:    "spearman",
	Aliases: []string{"spearmanr", "rank_correlation", "rho"},
	Family:  metric.Prediction,
	Doc:     "The correlation of the ranks, with ties averaged, as SciPy's `spearmanr`. A weight counts as that many copies of its row.",
	New: func() metric.Estimator {
		return &ratio{prepare: prepareSpearman, scale: metric.ScoreScale, reason: constantColumnReason}
	},
}

// weightedScore computes a metric under weights, which are nil or have a positive sum. It is NaN if undefined.
type weightedScore func(weights []float64) float64

// ratio is a metric that is not a mean over rows.
type ratio struct {
	columnOptions
	prepare func(labels, scores []float64) weightedScore
	scale   metric.Scale
	// reason explains an undefined result.
	reason string
}

func (o *ratio) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	p, err := o.loadPredictions(e)
	if err == nil {
		err = metric.ValidateOptionalWeights(p.weights)
	}
	if err != nil {
		return output, err
	}
	output.AddWithReason("", o.prepare(p.labels, p.scores)(p.weights), o.reason+", or the values are too large")
	return output, nil
}

func (o *ratio) Describe(string) metric.Properties { return metric.Properties{Scale: o.scale} }

func (o *ratio) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	p, err := o.loadPredictions(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	return metric.NewWeightedStatistic(p.weights, o.prepare(p.labels, p.scores)), metric.ValidateOptionalWeights(p.weights)
}

// divideFinite returns NaN for an infinite denominator, which would otherwise give a perfect score.
func divideFinite(numerator, denominator float64) float64 {
	if math.IsInf(denominator, 0) {
		return math.NaN()
	}
	return numerator / denominator
}

func prepareWAPE(labels, scores []float64) weightedScore {
	return func(weights []float64) float64 {
		var errorSum, labelSum float64
		for i, label := range labels {
			weight := metric.GetWeight(weights, i)
			errorSum += float64(weight * math.Abs(scores[i]-label))
			labelSum += float64(weight * math.Abs(label))
		}
		return divideFinite(errorSum, labelSum)
	}
}

// moments contains weighted sums: of the centered products, and of (x − y)².
type moments struct{ xx, yy, xy, squaredError float64 }

func computeMoments(x, y, weights []float64) (m moments) {
	// Values are shifted by those of a row with weight > 0, so that a constant column has exactly zero variance.
	first := max(slices.IndexFunc(weights, func(weight float64) bool { return weight > 0 }), 0)
	shiftX, shiftY := x[first], y[first]
	var sumX, sumY, weightSum float64
	for i := range x {
		weight := metric.GetWeight(weights, i)
		sumX, sumY, weightSum = sumX+float64(weight*(x[i]-shiftX)), sumY+float64(weight*(y[i]-shiftY)), weightSum+weight
	}
	meanX, meanY := shiftX+sumX/weightSum, shiftY+sumY/weightSum
	for i := range x {
		weight, dx, dy, residual := metric.GetWeight(weights, i), x[i]-meanX, y[i]-meanY, x[i]-y[i]
		m.xx += float64(weight * dx * dx)
		m.yy += float64(weight * dy * dy)
		m.xy += float64(weight * dx * dy)
		m.squaredError += float64(weight * residual * residual)
	}
	return m
}

func prepareR2(labels, scores []float64) weightedScore {
	return func(weights []float64) float64 {
		switch m := computeMoments(labels, scores, weights); {
		case len(labels) < 2:
			return math.NaN()
		case m.squaredError == 0:
			return 1
		case m.xx == 0:
			return 0
		default:
			return 1 - divideFinite(m.squaredError, m.xx)
		}
	}
}

func preparePearson(labels, scores []float64) weightedScore {
	return func(weights []float64) float64 {
		m := computeMoments(labels, scores, weights)
		// A subnormal or underflowed sum of squares has too few digits.
		if min(m.xx, m.yy) < 1/(metric.MaxMagnitude*metric.MaxMagnitude) {
			return math.NaN()
		}
		return min(max(divideFinite(m.xy, math.Sqrt(m.xx)*math.Sqrt(m.yy)), -1), 1)
	}
}

func prepareSpearman(labels, scores []float64) weightedScore {
	rankLabels, rankScores := prepareRanks(labels), prepareRanks(scores)
	return func(weights []float64) float64 {
		return preparePearson(rankLabels(weights), rankScores(weights))(weights)
	}
}

// prepareRanks returns a function that computes each row's rank: the weight of the smaller values, plus half that of the equal ones.
func prepareRanks(values []float64) func(weights []float64) []float64 {
	sortedValues := slices.Clone(values)
	order := numeric.SortWithOrder(sortedValues)
	return func(weights []float64) []float64 {
		ranks := make([]float64, len(order))
		start, weightBelow, tiedWeight := 0, 0.0, 0.0
		for i, row := range order {
			tiedWeight += metric.GetWeight(weights, int(row))
			if i+1 == len(order) || sortedValues[i+1] != sortedValues[i] {
				for _, tiedRow := range order[start : i+1] {
					ranks[tiedRow] = weightBelow + float64(tiedWeight/2)
				}
				start, weightBelow, tiedWeight = i+1, weightBelow+tiedWeight, 0
			}
		}
		return ranks
	}
}
