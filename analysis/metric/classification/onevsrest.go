package classification

import (
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// oneVersusRestOptions contains the options of the binary kinds that can be averaged over classes.
type oneVersusRestOptions struct {
	multiclassOptions
	Average string `json:"average" enum:"binary,macro,micro,weighted" doc:"How the classes of scores are combined, each against the rest. The default is macro."`
}

// Plan plans a kind with a single result.
func (o *oneVersusRestOptions) Plan(m *metric.Metric) (metric.Plan, error) {
	if o.Average != "" && (o.Average == averageBinary) != (o.Scores == nil) {
		return metric.Plan{}, errors.New("`average` must be binary with `score`, and macro, micro or weighted with `scores`; correct or remove it")
	}
	return o.multiclassOptions.Plan(m)
}

// loadProblems returns one binary problem per class or, for a micro average, their concatenation.
func (o *oneVersusRestOptions) loadProblems(e *metric.Evaluation, validScores scoreRange) (*scoreMatrix, []*predictions, error) {
	m, err := o.Scores.load(e, o.Label, o.Weight, validScores)
	if err != nil {
		return nil, nil, err
	}
	problems := m.splitOneVersusRest()
	if o.Average == averageMicro {
		var pooledPredictions predictions
		for _, p := range problems {
			pooledPredictions = predictions{p.rows, append(pooledPredictions.labels, p.labels...), append(pooledPredictions.scores, p.scores...), append(pooledPredictions.weights, p.weights...)}
		}
		problems = []*predictions{&pooledPredictions}
	}
	return m, problems, metric.ValidateOptionalWeights(m.weights)
}

// averageOverClasses combines the results of score on each class against the rest.
func (o *oneVersusRestOptions) averageOverClasses(ctx context.Context, e *metric.Evaluation, validScores scoreRange, score func(*predictions) float64) (float64, error) {
	m, problems, err := o.loadProblems(e, validScores)
	if err != nil {
		return 0, err
	}
	results, err := parallel.Map(ctx, problems, func(p *predictions) (float64, error) { return score(p), nil })
	if err != nil || o.Average != averageWeighted {
		return numeric.Mean(results), err
	}
	supports := make([]float64, len(problems))
	for row, label := range m.labels {
		supports[label] += metric.GetWeight(m.weights, row)
	}
	return averageBySupport(results, supports), nil
}

func averageBySupport(results, supports []float64) float64 {
	// Supports with a sum of zero give NaN.
	mean, _ := metric.ComputeMean(len(results), supports, func(class int) float64 {
		if supports[class] == 0 {
			return 0 // the result may be NaN
		}
		return results[class]
	})
	return mean
}

// prepareOverClasses is the statistic of averageOverClasses.
func (o *oneVersusRestOptions) prepareOverClasses(e *metric.Evaluation, validScores scoreRange, score stepScore) (metric.Statistic, error) {
	m, problems, err := o.loadProblems(e, validScores)
	if err != nil {
		return metric.Statistic{}, err
	}
	return metric.Statistic{Bind: func(indices []int32) metric.Evaluator {
		var scores, supports []metric.Evaluator
		for _, p := range problems {
			scores = append(scores, newRankStatistic(newRankedRows(p), p.weights, score).Bind(slices.Repeat(indices, len(p.labels)/len(m.labels))))
			if o.Average == averageWeighted {
				supports = append(supports, metric.NewMeanStatistic(p.labels, p.weights).Bind(indices))
			}
		}
		return func(counts []uint8, scratch *metric.Scratch) float64 {
			evaluateAll := func(evaluators []metric.Evaluator) []float64 {
				return metric.ListTerms(len(evaluators), func(class int) float64 { return evaluators[class](counts, scratch) })
			}
			if supports == nil {
				return numeric.Mean(evaluateAll(scores))
			}
			return averageBySupport(evaluateAll(scores), evaluateAll(supports))
		}
	}}, nil
}
