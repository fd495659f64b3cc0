package persample

import (
	"context"
	"errors"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// PassAtK is the kind pass_at_k.
var PassAtK = metric.Kind{
	Name:    "pass_at_k",
	Aliases: []string{"best_of_k", "humaneval"},
	Family:  metric.PerSample,
	Doc:     "The probability that at least one of `k` trials of a unit passes: the mean of 1 − C(n−c, k)/C(n, k), for c passes in n trials.",
	New:     func() metric.Estimator { return &passRate{K: 1} },
}

// PassHatK is the kind pass_hat_k.
var PassHatK = metric.Kind{
	Name:    "pass_hat_k",
	Aliases: []string{"pass^k", "pass_pow_k", "pass_all_k"},
	Family:  metric.PerSample,
	Doc:     "The probability that all of `k` trials of a unit pass: the mean of C(c, k)/C(n, k), for c passes in n trials.",
	New:     func() metric.Estimator { return &passRate{K: 1, requiresAll: true} },
}

type passRate struct {
	sampleOptions
	K int `json:"k" minimum:"1" doc:"The number of trials that are drawn from each unit."`

	requiresAll bool
}

func (o *passRate) Plan(*metric.Metric) (metric.Plan, error) {
	switch {
	case len(o.Unit) == 0:
		return metric.Plan{}, errors.New("`unit` is missing; name the column that identifies the task of each trial")
	case o.Trials > 0 && o.K > o.Trials:
		return metric.Plan{}, fmt.Errorf("`k` is %d; it must be at most `trials`, which is %d", o.K, o.Trials)
	case o.Missing == missingDrop:
		return metric.Plan{}, errors.New("`missing: drop` would change the number of trials; use `missing: zero` to count an empty value as a failure")
	}
	return o.planSamples()
}

func (o *passRate) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	s, err := o.loadSamples(e)
	if err != nil {
		return metric.Output{}, err
	}
	rates, err := o.computeUnitRates(s)
	if err != nil {
		return metric.Output{}, err
	}
	return s.averageUnits(rates)
}

func (o *passRate) Describe(string) metric.Properties { return o.describeMean(metric.ScoreScale) }

func (o *passRate) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	s, err := o.loadSamples(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	rates, err := o.computeUnitRates(s)
	return metric.NewMeanStatistic(rates, s.weights), err
}

func (o *passRate) computeUnitRates(s *samples) ([]float64, error) {
	// Equal trial counts are required even without `trials`; otherwise a run could omit its failed trials.
	trialCount := s.trialCounts[0]
	if err := o.requireTrials(s, trialCount, "the first unit has"); err != nil {
		return nil, err
	}
	if trialCount < o.K {
		return nil, input.Errorf(s.rows.Path, "each unit has %d rows, but `k` is %d; provide at least that many trials", trialCount, o.K)
	}
	for row, value := range s.values {
		if value != 0 && value != 1 {
			return nil, s.rows.NewCellError(o.Value, row, "is not 0, 1, true or false; record whether the trial passed")
		}
	}
	// ratios[c] is C(c, k)/C(n, k): the probability that k draws are all among c given trials.
	ratios := make([]float64, trialCount+1)
	ratios[trialCount] = 1
	for c := trialCount; c > o.K; c-- {
		ratios[c-1] = ratios[c] * float64(c-o.K) / float64(c)
	}
	rates, _ := s.reduceUnits(add)
	for unit, passCount := range rates {
		if o.requiresAll {
			rates[unit] = ratios[int(passCount)]
		} else {
			rates[unit] = 1 - ratios[trialCount-int(passCount)]
		}
	}
	return rates, nil
}
