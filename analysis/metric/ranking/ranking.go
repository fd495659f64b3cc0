// Package ranking implements the metric kinds that score a run's ranked items against relevance judgements, as `trec_eval -c` does.
package ranking

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// NDCG is the kind ndcg.
var NDCG = metric.Kind{
	Name:    "ndcg",
	Aliases: []string{"ndcg_at_k", "ndcg_cut", "dcg"},
	Family:  metric.Retrieval,
	Doc: "Σ gain/log₂(rank + 1), divided by that of the ideal order, as trec_eval's `ndcg` and `ndcg_cut`. " +
		"Every positive relevance has a gain, whatever `min_relevance` is.",
	New: func() metric.Estimator { return &ndcg{rankingOptions: defaultOptions, Gain: "linear"} },
}

// MAP is the kind map.
var MAP = newBinaryKind("map", "The sum of the precisions at the ranks of relevant items, divided by the query's number of relevant items, "+
	"as trec_eval's `map` and `map_cut`.", false, computeAveragePrecision, "mean_average_precision", "map_at_k", "map_cut")

// MRR is the kind mrr.
var MRR = newBinaryKind("mrr", "The reciprocal of the rank of the first relevant item, as trec_eval's `recip_rank`.",
	false, computeReciprocalRank, "mean_reciprocal_rank", "reciprocal_rank", "recip_rank", "mrr_at_k")

// PrecisionAtK is the kind precision_at_k.
var PrecisionAtK = newBinaryKind("precision_at_k", "The number of relevant items among the first `k`, divided by `k`, as trec_eval's `P`.",
	true, func(ranks []int, _, k int) float64 { return float64(len(ranks)) / float64(k) }, "p_at_k")

// RecallAtK is the kind recall_at_k.
var RecallAtK = newBinaryKind("recall_at_k", "The fraction of the query's relevant items that are among the first `k`, as trec_eval's `recall`.",
	true, func(ranks []int, relevantCount, _ int) float64 { return float64(len(ranks)) / float64(relevantCount) }, "r_at_k")

// columnOptions names the inputs of a ranking kind.
type columnOptions struct {
	Qrels     string `json:"qrels" doc:"The frozen table of judgements, with the columns query, item and relevance."`
	Query     string `json:"query" doc:"The column of query ids, in both tables."`
	Item      string `json:"item" doc:"The column of item ids, in both tables."`
	Score     string `json:"score" doc:"The run's column of scores. The highest ranks first."`
	Relevance string `json:"relevance" doc:"The column of relevance grades in qrels."`
}

type rankingOptions struct {
	columnOptions
	K            int     `json:"k" minimum:"1" doc:"The number of ranks that count."`
	MinRelevance float64 `json:"min_relevance" doc:"The minimum grade of a relevant item."`
}

var defaultOptions = rankingOptions{columnOptions{metric.Real, "query", "item", "score", "relevance"}, 0, 1}

// Plan plans a kind with a single result.
func (o *rankingOptions) Plan(m *metric.Metric) (metric.Plan, error) {
	runTable := cmp.Or(m.Table, metric.Candidate)
	switch {
	case o.Qrels == runTable:
		return metric.Plan{}, errors.New("`qrels` names the metric's own table, so the run would supply its judgements; name a frozen table")
	case o.MinRelevance <= 0:
		return metric.Plan{}, errors.New("`min_relevance` must be greater than 0, which is the grade of an item that is not relevant")
	case o.Query == o.Item || o.Score == o.Query || o.Score == o.Item:
		return metric.Plan{}, errors.New("`query`, `item` and `score` must name three different columns")
	}
	return metric.Plan{
		Fields:     metric.NewFields(""),
		LabelTable: o.Qrels,
		LabelKey:   o.Query,
		Columns: append(metric.NewFrozenColumns(o.Query, o.Item),
			metric.Column{Name: o.Score, FromCandidate: true, Table: runTable}, metric.Column{Name: o.Relevance, Table: o.Qrels}),
	}, cmp.Or(option.Require("qrels", o.Qrels), option.Require("query", o.Query), option.Require("item", o.Item),
		option.Require("score", o.Score), option.Require("relevance", o.Relevance))
}

func (o *rankingOptions) getCutoff() int { return cmp.Or(o.K, math.MaxInt) }

// Describe implements metric.Describer.
func (o *rankingOptions) Describe(string) metric.Properties {
	return metric.Properties{Scale: metric.ScoreScale, Form: metric.MeanForm, Unit: []string{o.Query}}
}

// scoreQueries returns the mean of scoreQuery over this group's judged queries.
func (o *rankingOptions) scoreQueries(ctx context.Context, e *metric.Evaluation, scoreQuery func(queryResult) float64) (metric.MeanTerms, error) {
	queries, err := o.loadQueries(ctx, e)
	return metric.MeanTerms{Count: len(queries), Term: func(i int) float64 { return scoreQuery(queries[i]) }}, err
}

// binaryScore scores a query from the ascending ranks, up to k, of its relevant items. ranks is not empty.
type binaryScore func(ranks []int, relevantCount, k int) float64

// binaryMeasure is a kind for which an item is either relevant or not.
type binaryMeasure struct {
	rankingOptions
	requiresK bool
	score     binaryScore
}

func newBinaryKind(name, doc string, requiresK bool, score binaryScore, aliases ...string) metric.Kind {
	return metric.Kind{
		Name: name, Aliases: aliases, Family: metric.Retrieval, Doc: doc,
		New: func() metric.Estimator { return &binaryMeasure{defaultOptions, requiresK, score} },
	}
}

func (o *binaryMeasure) Plan(m *metric.Metric) (metric.Plan, error) {
	if o.requiresK && o.K == 0 {
		return metric.Plan{}, errors.New("`k` is missing; add it")
	}
	return o.rankingOptions.Plan(m)
}

func (o *binaryMeasure) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(ctx, e))
}

func (o *binaryMeasure) Prepare(ctx context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(ctx, e))
}

func (o *binaryMeasure) loadTerms(ctx context.Context, e *metric.Evaluation) (metric.MeanTerms, error) {
	var ranks []int
	return o.scoreQueries(ctx, e, func(q queryResult) float64 {
		ranks = ranks[:0]
		for _, h := range q.hits {
			if h.relevance >= o.MinRelevance && h.rank <= o.getCutoff() {
				ranks = append(ranks, h.rank)
			}
		}
		if len(ranks) == 0 {
			return 0
		}
		relevantCount := 0
		for relevantCount < len(q.grades) && q.grades[relevantCount] >= o.MinRelevance {
			relevantCount++
		}
		return o.score(ranks, relevantCount, o.K)
	})
}

func computeAveragePrecision(ranks []int, relevantCount, _ int) float64 {
	sum := 0.0
	for i, rank := range ranks {
		sum += float64(i+1) / float64(rank)
	}
	return sum / float64(relevantCount)
}

func computeReciprocalRank(ranks []int, _, _ int) float64 { return 1 / float64(ranks[0]) }

type ndcg struct {
	rankingOptions
	Gain string `json:"gain" enum:"linear,exponential" doc:"The gain of the grade r: r if linear, and 2^r − 1 if exponential."`
}

func (o *ndcg) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(ctx, e))
}

func (o *ndcg) Prepare(ctx context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(ctx, e))
}

func (o *ndcg) loadTerms(ctx context.Context, e *metric.Evaluation) (metric.MeanTerms, error) {
	return o.scoreQueries(ctx, e, func(q queryResult) float64 {
		var actual, ideal float64
		for i, grade := range q.grades[:min(len(q.grades), o.getCutoff())] {
			ideal += o.computeDiscountedGain(grade, i+1)
		}
		for _, h := range q.hits {
			if h.rank <= o.getCutoff() {
				actual += o.computeDiscountedGain(h.relevance, h.rank)
			}
		}
		switch {
		case math.IsInf(ideal, 0):
			return math.NaN()
		case ideal == 0:
			return 0
		}
		return actual / ideal
	})
}

// computeDiscountedGain uses the natural logarithm; the base cancels in the ratio.
func (o *ndcg) computeDiscountedGain(grade float64, rank int) float64 {
	if o.Gain == "exponential" {
		grade = numeric.Exp(grade*math.Ln2) - 1
	}
	return grade / numeric.Log(float64(rank+1))
}
