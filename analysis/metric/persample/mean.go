package persample

import (
	"context"
	"errors"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// Mean is the kind mean.
var Mean = metric.Kind{
	Name:    "mean",
	Aliases: []string{"average", "avg", "pass_rate", "win_rate", "success_rate"},
	Family:  metric.PerSample,
	Doc:     "The mean of `value` over units.",
	New:     func() metric.Estimator { return &mean{} },
}

type mean struct {
	sampleOptions
	Reduce string `json:"reduce" enum:"mean,min,max" doc:"How the rows of a unit are combined. The default is mean."`
	metric.ScaleOptions
}

func (o *mean) Plan(*metric.Metric) (metric.Plan, error) {
	switch {
	case o.Reduce != "" && len(o.Unit) == 0:
		return metric.Plan{}, errors.New("`reduce` requires `unit`; add it")
	case o.ValidateScale() != nil:
		return metric.Plan{}, o.ValidateScale()
	case o.Missing == missingDrop && o.Range == nil:
		return metric.Plan{}, errors.New("`missing: drop` requires `range`, so that a comparison can count a missing value as the worst one; add it")
	case o.Missing == missingZero && o.Range != nil && (o.Range[0] > 0 || o.Range[1] < 0):
		return metric.Plan{}, errors.New("`missing: zero` gives a value outside `range`; extend the range to 0, or use `missing: drop`")
	}
	return o.planSamples()
}

func (o *mean) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	s, err := o.loadSamplesInRange(e)
	if err != nil {
		return metric.Output{}, err
	}
	return s.averageUnits(o.computeUnitValues(s))
}

func (o *mean) Describe(field string) metric.Properties {
	return o.describeMean(o.ScaleOptions.Describe(field).Scale)
}

func (o *mean) Prepare(_ context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	s, err := o.loadSamplesInRange(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	if target.Baseline != nil && o.Missing == missingDrop {
		baseline, err := o.loadSamplesInRange(target.Baseline)
		if err != nil {
			return metric.Statistic{}, err
		}
		s.values = o.pairMissingValues(s.values, baseline.values)
	}
	return metric.NewMeanStatistic(o.computeUnitValues(s), s.weights), nil
}

// pairMissingValues returns the candidate's values, without those that the baseline is missing. A value that
// only the candidate is missing becomes the worst of `range`, so that omitting a value cannot hide a regression.
func (o *mean) pairMissingValues(candidate, baseline []float64) []float64 {
	worst := o.Range[0]
	if o.Direction == metric.Lower {
		worst = o.Range[1]
	}
	return metric.ListTerms(len(candidate), func(row int) float64 {
		switch {
		case math.IsNaN(baseline[row]):
			return math.NaN()
		case math.IsNaN(candidate[row]):
			return worst
		}
		return candidate[row]
	})
}

func (o *mean) loadSamplesInRange(e *metric.Evaluation) (*samples, error) {
	s, err := o.loadSamples(e)
	if err != nil || o.Range == nil {
		return s, err
	}
	for row, value := range s.values {
		if value < o.Range[0] || value > o.Range[1] {
			return nil, s.rows.NewCellError(o.Value, row, "is outside `range`; correct the value or the range")
		}
	}
	return s, nil
}

func (o *mean) computeUnitValues(s *samples) (values []float64) {
	switch {
	case s.unitByRow == nil:
		return s.values
	case o.Reduce == "min":
		values, _ = s.reduceUnits(math.Min)
	case o.Reduce == "max":
		values, _ = s.reduceUnits(math.Max)
	default:
		var counts []float64
		values, counts = s.reduceUnits(add)
		for unit, count := range counts {
			values[unit] /= count
		}
	}
	return values
}
