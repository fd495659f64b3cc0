// Package regression implements the metric kinds that compare predicted numbers with true values.
package regression

import (
	"cmp"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// columnOptions contains the options that all regression kinds have.
type columnOptions struct {
	Label  string `json:"label" doc:"The column of true values."`
	Score  string `json:"score" doc:"The column of predicted values."`
	Weight string `json:"weight" doc:"The column of weights."`
}

// Plan plans a kind with a single result.
func (o *columnOptions) Plan(*metric.Metric) (metric.Plan, error) {
	return metric.PlanPrediction(o.Label, "score", o.Score, o.Weight, "")
}

// predictions contains a group's validated columns. The slices may alias the table and must not be modified.
type predictions struct{ labels, scores, weights []float64 }

func (o *columnOptions) loadPredictions(e *metric.Evaluation) (predictions, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return predictions{}, err
	}
	labels, labelErr := rows.ReadFloats(o.Label)
	scores, scoreErr := rows.ReadFloats(o.Score)
	weights, weightErr := rows.ReadWeights(o.Weight)
	return predictions{labels, scores, weights}, cmp.Or(labelErr, scoreErr, weightErr)
}

// loadTerms returns the mean of loss over this group's rows.
func (o *columnOptions) loadTerms(e *metric.Evaluation, loss func(label, score float64) float64) (metric.MeanTerms, error) {
	p, err := o.loadPredictions(e)
	return metric.MeanTerms{Count: len(p.labels), Weights: p.weights, Term: func(i int) float64 { return loss(p.labels[i], p.scores[i]) }}, err
}
