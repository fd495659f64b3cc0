// Package text implements the metric kinds that compare a reply with the accepted answers.
package text

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// ExactMatch is the kind exact_match.
var ExactMatch = metric.Kind{
	Name:    "exact_match",
	Aliases: []string{"em", "string_match", "match"},
	Family:  metric.Prediction,
	Doc:     "The fraction of replies that equal the label after `extract` and `normalize`.",
	New:     func() metric.Estimator { return &textScore{} },
}

// TokenF1 is the kind token_f1.
var TokenF1 = metric.Kind{
	Name:    "token_f1",
	Aliases: []string{"squad_f1", "squad", "qa_f1", "word_f1", "token_overlap"},
	Family:  metric.Prediction,
	Doc:     "The mean F1 of the reply's and the label's tokens, as in SQuAD. Tokens are separated by white space, after `extract` and `normalize`.",
	New:     func() metric.Estimator { return &textScore{countsTokens: true} },
}

type textScore struct {
	Label      string         `json:"label" doc:"The column of correct answers."`
	Prediction string         `json:"prediction" doc:"The column of replies. An empty reply scores 0."`
	Weight     string         `json:"weight" doc:"The column of weights."`
	Extract    *extraction    `json:"extract" doc:"Selects the answer within the reply. A reply without a match scores 0."`
	Normalize  *normalization `json:"normalize" doc:"Rewrites both the label and the answer: first remove, then case, then punctuation."`

	countsTokens bool
}

func (o *textScore) Plan(*metric.Metric) (metric.Plan, error) {
	plan, err := metric.PlanPrediction(o.Label, "prediction", o.Prediction, o.Weight, "")
	_, compileErr := compileRewriter(o.Extract, o.Normalize)
	return plan, cmp.Or(err, compileErr)
}

func (o *textScore) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(ctx, e))
}

func (o *textScore) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.ScoreScale, o.Weight)
}

func (o *textScore) Prepare(ctx context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(ctx, e))
}

func (o *textScore) loadTerms(ctx context.Context, e *metric.Evaluation) (metric.MeanTerms, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return metric.MeanTerms{}, err
	}
	// The metric and each comparison that wraps it share the scores.
	type scoresKey struct {
		options *textScore
		rows    *table.Table
	}
	scores, scoreErr := e.Memo.Get(scoresKey{o, rows}, func() ([]float64, error) { return o.scoreRows(ctx, rows) })
	weights, weightErr := rows.ReadWeights(o.Weight)
	return metric.MeanTerms{Count: len(scores), Weights: weights, Term: func(i int) float64 { return scores[i] }}, cmp.Or(scoreErr, weightErr)
}

func (o *textScore) scoreRows(ctx context.Context, rows *table.Table) ([]float64, error) {
	labels, labelErr := rows.RequireCompleteColumn(o.Label)
	replies, replyErr := rows.Column(o.Prediction)
	r, compileErr := compileRewriter(o.Extract, o.Normalize)
	if err := cmp.Or(labelErr, replyErr, compileErr); err != nil {
		return nil, err
	}
	const blockSize = 1024
	scores := make([]float64, rows.RowCount)
	return scores, metric.ForEachBlock(ctx, len(scores), blockSize, func(start, end int) error {
		for row := start; row < end; row++ {
			if !replies.IsMissing(row) {
				scores[row] = o.scoreAnswer(r, trimValue(labels.Value(row)), r.extractAnswer(replies.Value(row)))
			}
		}
		return nil
	})
}

func (o *textScore) scoreAnswer(r *rewriter, label, answer table.Value) float64 {
	normalizedLabel, normalizedAnswer := r.normalize(label), r.normalize(answer)
	switch {
	case answer.String() == "":
		return 0
	case dictionary.AreEqual(label, answer):
		return 1
	case normalizedAnswer.String() == "":
		return 0
	case dictionary.AreEqual(normalizedLabel, normalizedAnswer):
		return 1
	case o.countsTokens:
		return computeTokenF1(strings.Fields(normalizedLabel.String()), strings.Fields(normalizedAnswer.String()))
	}
	return 0
}

// computeTokenF1 sorts its arguments, which must not both be empty.
func computeTokenF1(expected, actual []string) float64 {
	slices.Sort(expected)
	slices.Sort(actual)
	commonCount := 0
	for i, j := 0, 0; i < len(expected) && j < len(actual); {
		switch strings.Compare(expected[i], actual[j]) {
		case -1:
			i++
		case 1:
			j++
		default:
			i, j, commonCount = i+1, j+1, commonCount+1
		}
	}
	return float64(2*commonCount) / float64(len(expected)+len(actual))
}
