package classification

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// Brier is the kind brier.
var Brier = metric.Kind{
	Name:    "brier",
	Aliases: []string{"brier_score_loss"},
	Family:  metric.Prediction,
	Doc: "`score` is the mean squared error of the probabilities. Over bins with weight fraction s, mean score p and event rate y, " +
		"`reliability` is Σ s(p−y)², `resolution` is Σ s(y−ȳ)², and `uncertainty` is ȳ(1−ȳ).",
	New: func() metric.Estimator { return &brier{Bins: defaultBinCount} },
}

type brier struct{ binOptions }

var brierFields = []string{"score", "reliability", "resolution", "uncertainty"}

func (o *brier) Plan(*metric.Metric) (metric.Plan, error) {
	return o.planFields(brierFields...)
}

func (o *brier) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	c, err := o.loadCalibration(e)
	if err != nil {
		return output, err
	}
	for i, number := range decomposeBrier(c) {
		output.Add(brierFields[i], number)
	}
	output.Series = c.buildReliabilityDiagram()
	return output, nil
}

// decomposeBrier returns the value of each of brierFields.
func decomposeBrier(c calibration) [4]float64 {
	baseRate := c.sumBins(func(b bin) float64 { return b.eventRate })
	return [...]float64{
		c.meanSquaredError,
		c.sumBins(func(b bin) float64 { return (b.meanScore - b.eventRate) * (b.meanScore - b.eventRate) }),
		c.sumBins(func(b bin) float64 { return (b.eventRate - baseRate) * (b.eventRate - baseRate) }),
		max(baseRate*(1-baseRate), 0),
	}
}

func (o *brier) Describe(field string) metric.Properties {
	if field == "score" {
		return metric.DescribeMean(metric.LossScale, o.Weight)
	}
	return metric.Properties{Scale: map[string]metric.Scale{"reliability": metric.LossScale, "resolution": {Direction: metric.Higher}}[field]}
}

func (o *brier) Prepare(_ context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	if i := slices.Index(brierFields, target.Field); i > 0 {
		return o.prepareFromCalibration(e, func(c calibration) float64 { return decomposeBrier(c)[i] })
	}
	p, err := o.loadPredictions(e, unitInterval)
	if err != nil {
		return metric.Statistic{}, err
	}
	squaredErrors := metric.ListTerms(len(p.labels), func(i int) float64 { return (p.scores[i] - p.labels[i]) * (p.scores[i] - p.labels[i]) })
	return metric.NewMeanStatistic(squaredErrors, p.weights), nil
}
