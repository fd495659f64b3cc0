package classification

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// TopK is the kind top_k.
var TopK = metric.Kind{
	Name:    "top_k",
	Aliases: []string{"net_benefit", "utility"},
	Family:  metric.Prediction,
	Doc: "Selects the highest-scoring rows up to a capacity. `value` is the sum of benefit·label − cost over them, and `selected` is their count. " +
		"With `oracle`, `regret` is the value of the oracle's ranking minus `value`.",
	New: func() metric.Estimator { return &topK{Benefit: 1} },
}

type topK struct {
	labelOptions
	Score    string   `json:"score" doc:"The column that ranks the rows, highest first, ties in row order."`
	Chosen   string   `json:"chosen" doc:"Instead of score, a 0/1 column with a policy's selection. Its sum must equal the capacity."`
	K        *int     `json:"k" minimum:"1" doc:"The capacity, in rows."`
	Fraction *float64 `json:"fraction" doc:"Instead of k, the capacity as a fraction of the row count, rounded half to even."`
	Benefit  float64  `json:"benefit" doc:"The benefit of each selected row of the positive class."`
	Cost     float64  `json:"cost" doc:"The cost of each selected row. The default is 0."`
	Oracle   string   `json:"oracle" doc:"The column of true probabilities, whose ranking is the reference for regret."`
}

func (o *topK) Plan(*metric.Metric) (metric.Plan, error) {
	switch {
	case (o.Score == "") == (o.Chosen == ""):
		return metric.Plan{}, errors.New("top_k requires either `score` or `chosen`; set exactly one")
	case (o.K == nil) == (o.Fraction == nil):
		return metric.Plan{}, errors.New("top_k requires either `k` or `fraction`; set exactly one")
	case o.K != nil && *o.K < 1:
		return metric.Plan{}, fmt.Errorf("`k` is %d; it must be at least 1", *o.K)
	case o.Fraction != nil && (*o.Fraction <= 0 || *o.Fraction > 1):
		return metric.Plan{}, fmt.Errorf("`fraction` is %v; it must be greater than 0 and at most 1", *o.Fraction)
	}
	plan := metric.Plan{
		Fields:  metric.NewFields("value", "selected"),
		Columns: append(metric.NewCandidateColumns(o.Score, o.Chosen), metric.NewFrozenColumns(o.Label, o.Oracle)...),
	}
	if o.Oracle != "" {
		plan.Fields = metric.NewFields("value", "regret", "selected")
	}
	return plan, cmp.Or(
		option.Require("label", o.Label),
		option.RequireDistinctColumns(o.Label, "score", o.Score),
		option.RequireDistinctColumns(o.Label, "chosen", o.Chosen),
	)
}

func (o *topK) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	rows, err := e.SelectRows()
	if err != nil {
		return output, err
	}
	labels, err := o.loadLabels(e, rows)
	if err != nil {
		return output, err
	}
	k := o.computeCapacity(rows.RowCount)
	positives, err := o.countSelectedPositives(rows, labels, k)
	if err != nil {
		return output, err
	}
	output.Add("value", float64(o.Benefit*positives)-float64(o.Cost*float64(k)))
	if o.Oracle != "" {
		trueProbabilities, err := rows.ReadProbabilities(o.Oracle)
		if err != nil {
			return output, err
		}
		output.Add("regret", o.Benefit*(countTopPositives(labels, trueProbabilities, k)-positives))
	}
	output.Add("selected", float64(k))
	return output, nil
}

func (o *topK) Describe(field string) (p metric.Properties) {
	p.Direction = map[string]metric.Direction{"value": metric.Higher, "regret": metric.Lower}[field]
	if o.Chosen != "" {
		p.Unsupported = "a resample of `chosen` would not fill the capacity; use `score`"
	}
	return p
}

func (o *topK) Prepare(ctx context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	return metric.PrepareByRepeatingRows(ctx, e, target)
}

func (o *topK) computeCapacity(rowCount int) int {
	if o.K != nil {
		return min(*o.K, rowCount)
	}
	return int(math.RoundToEven(*o.Fraction * float64(rowCount)))
}

func (o *topK) countSelectedPositives(rows *table.Table, labels []float64, k int) (float64, error) {
	if o.Chosen == "" {
		scores, err := rows.ReadFloats(o.Score)
		if err != nil {
			return 0, err
		}
		return countTopPositives(labels, scores, k), nil
	}
	selectedValues, err := rows.ReadFlags(o.Chosen, "is not 0, 1, true or false; set it to 1 in selected rows and to 0 in the others")
	if err != nil {
		return 0, err
	}
	if selectedCount := int(numeric.Sum(selectedValues)); selectedCount != k {
		return 0, input.Errorf(rows.Path, "column %q selects %d of %d rows, but the capacity is %d; select exactly that many",
			o.Chosen, selectedCount, rows.RowCount, k)
	}
	return countTopPositives(labels, selectedValues, k), nil
}

// countTopPositives returns the sum of labels over the k highest scores. Ties are broken by row order.
func countTopPositives(labels, scores []float64, k int) (positives float64) {
	if k == 0 {
		return 0
	}
	threshold := numeric.SelectByRank(scores, len(scores)-k)
	for i, score := range scores {
		if score > threshold {
			positives += labels[i]
			k--
		}
	}
	for i := 0; k > 0; i++ {
		if scores[i] == threshold {
			positives += labels[i]
			k--
		}
	}
	return positives
}
