package regression

import (
	"cmp"
	"context"
	"errors"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
)

// IntervalCoverage is the kind interval_coverage.
var IntervalCoverage = metric.Kind{
	Name:    "interval_coverage",
	Aliases: []string{"coverage", "picp"},
	Family:  metric.Prediction,
	Doc: "The fraction of rows whose label is from `lower` to `upper`, both included. " +
		"Wider intervals always cover more, so also bound it from above, or bound the `pinball_loss` of each end.",
	New: func() metric.Estimator { return &intervalCoverage{} },
}

type intervalCoverage struct {
	Label  string `json:"label" doc:"The column of true values."`
	Lower  string `json:"lower" doc:"The column of the intervals' lower ends."`
	Upper  string `json:"upper" doc:"The column of the intervals' upper ends."`
	Weight string `json:"weight" doc:"The column of weights."`
}

func (o *intervalCoverage) Plan(*metric.Metric) (metric.Plan, error) {
	plan, err := metric.PlanPrediction(o.Label, "lower", o.Lower, o.Weight, "")
	plan.Columns = append(plan.Columns, metric.NewCandidateColumns(o.Upper)...)
	if err == nil && o.Lower == o.Upper {
		err = errors.New("`lower` and `upper` name the same column; name one column for each end")
	}
	return plan, cmp.Or(err, option.Require("upper", o.Upper), option.RequireDistinctColumns(o.Label, "upper", o.Upper))
}

func (o *intervalCoverage) Estimate(_ context.Context, e *metric.Evaluation) (metric.Output, error) {
	return metric.EstimateMean(o.loadTerms(e))
}

func (o *intervalCoverage) Describe(string) metric.Properties {
	return metric.DescribeMean(metric.ScoreScale, o.Weight)
}

func (o *intervalCoverage) Prepare(_ context.Context, e *metric.Evaluation, _ metric.Target) (metric.Statistic, error) {
	return metric.PrepareMean(o.loadTerms(e))
}

func (o *intervalCoverage) loadTerms(e *metric.Evaluation) (metric.MeanTerms, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return metric.MeanTerms{}, err
	}
	lower, lowerErr := (&columnOptions{o.Label, o.Lower, o.Weight}).loadPredictions(e)
	upper, upperErr := rows.ReadFloats(o.Upper)
	if err := cmp.Or(lowerErr, upperErr); err != nil {
		return metric.MeanTerms{}, err
	}
	coveredValues := make([]float64, rows.RowCount)
	for row, label := range lower.labels {
		if lower.scores[row] > upper[row] {
			return metric.MeanTerms{}, rows.NewCellError(o.Lower, row, "is greater than `upper`; order the ends of the interval")
		}
		if lower.scores[row] <= label && label <= upper[row] {
			coveredValues[row] = 1
		}
	}
	return metric.MeanTerms{Count: len(coveredValues), Weights: lower.weights, Term: func(i int) float64 { return coveredValues[i] }}, nil
}
