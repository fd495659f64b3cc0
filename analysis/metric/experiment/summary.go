// Package experiment implements the metric kinds that summarize outcomes and compare the arms of an experiment.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// Summary is the kind summary.
var Summary = metric.Kind{
	Name:    "summary",
	Aliases: []string{"median", "quantile", "percentile", "std", "count"},
	Family:  metric.Experiment,
	Doc: "A column's `n`, `mean`, `sd` (ddof 1), `se` (sd/√n), `min`, `max`, `median` and quantiles, by NumPy's default method. If no row matches, `n` is 0. " +
		"With weights, the quantiles are NumPy's `inverted_cdf` and `sd` is that of `numpy.cov` with `aweights`, and the n of `se` is (Σw)²/Σw².",
	New: func() metric.Estimator {
		return &summary{Quantiles: []float64{0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99}}
	},
}

type summary struct {
	Value     string    `json:"value" doc:"The column to summarize."`
	Weight    string    `json:"weight" doc:"The column of weights. A row with weight 0 affects only n."`
	Quantiles []float64 `json:"quantiles" doc:"The levels of the quantiles. 0.95 gives the field q95, and 0.999 gives q99_9."`
}

const maxQuantiles = 100

func formatQuantileField(level float64) string {
	return "q" + strings.Replace(strconv.FormatFloat(math.Round(level*1e8)/1e6, 'f', -1, 64), ".", "_", 1)
}

func (o *summary) Plan(*metric.Metric) (metric.Plan, error) {
	if len(o.Quantiles) > maxQuantiles {
		return metric.Plan{}, fmt.Errorf("`quantiles` lists %d levels, which exceeds the limit of %d; list fewer", len(o.Quantiles), maxQuantiles)
	}
	fieldNames := []string{"n", "mean", "sd", "se", "min", "max", "median"}
	for _, level := range o.Quantiles {
		if level < 0 || level > 1 || slices.Contains(fieldNames, formatQuantileField(level)) {
			return metric.Plan{}, errors.New("`quantiles` must list distinct levels from 0 to 1, such as [0.5, 0.95]")
		}
		fieldNames = append(fieldNames, formatQuantileField(level))
	}
	return metric.Plan{
		Fields:  metric.NewFields(fieldNames...),
		Columns: append(metric.NewCandidateColumns(o.Value), metric.NewFrozenColumns(o.Weight)...),
	}, option.Require("value", o.Value)
}

func (o *summary) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	rows, err := e.SelectRows()
	if err != nil && e.HasZeroCount() {
		output.Add("n", 0)
		plan, _ := o.Plan(e.Metric)
		for _, field := range plan.Fields[1:] {
			output.AddWithReason(field.Name, math.NaN(), err.Error())
		}
		return output, nil
	}
	if err != nil {
		return output, err
	}
	values, valueErr := rows.ReadFloats(o.Value)
	weights, weightErr := rows.ReadWeights(o.Weight)
	if err := cmp.Or(valueErr, weightErr); err != nil {
		return output, err
	}
	mean, err := metric.ComputeMean(len(values), weights, func(i int) float64 { return values[i] })
	if err != nil {
		return output, err
	}
	computeQuantile := newQuantileFunction(values, weights)
	output.Add("n", float64(len(values)))
	output.Add("mean", mean)
	const reason = "a standard deviation requires two rows with weight > 0"
	stdDev, effectiveCount := computeSampleStdDev(values, weights, mean)
	output.AddWithReason("sd", stdDev, reason)
	output.AddWithReason("se", stdDev/math.Sqrt(effectiveCount), reason)
	output.Add("min", computeQuantile(0))
	output.Add("max", computeQuantile(1))
	output.Add("median", computeQuantile(0.5))
	for _, level := range o.Quantiles {
		output.Add(formatQuantileField(level), computeQuantile(level))
	}
	return output, nil
}

// computeSampleStdDev returns the square root of numpy.cov(values, aweights=weights), which has ddof 1,
// and Kish's effective sample size.
func computeSampleStdDev(values, weights []float64, mean float64) (stdDev, effectiveCount float64) {
	if weights == nil {
		return numeric.SD(values, 1), float64(len(values))
	}
	weightSum := numeric.Sum(weights)
	var variance, squaredFractionSum float64
	for i, weight := range weights {
		fraction, deviation := weight/weightSum, values[i]-mean
		variance += float64(fraction * deviation * deviation)
		squaredFractionSum += float64(fraction * fraction)
	}
	return math.Sqrt(variance / (1 - squaredFractionSum)), 1 / squaredFractionSum
}

// newQuantileFunction returns numpy.quantile of values: with the default method if weights
// is nil, and otherwise with "inverted_cdf", the only method for which NumPy accepts weights.
func newQuantileFunction(values, weights []float64) func(level float64) float64 {
	if weights == nil {
		sortedValues := numeric.Sorted(values)
		return func(level float64) float64 { return numeric.ComputeSortedQuantile(sortedValues, level) }
	}
	order := slices.DeleteFunc(numeric.Argsort(values), func(row int32) bool { return weights[row] == 0 })
	cumulativeWeights, weightSum := make([]float64, len(order)), 0.0
	for i, row := range order {
		weightSum += weights[row]
		cumulativeWeights[i] = weightSum
	}
	return func(level float64) float64 {
		if level == 1 { // the last weights may be too small to change weightSum
			return values[order[len(order)-1]]
		}
		return values[order[sort.Search(len(order)-1, func(i int) bool { return cumulativeWeights[i]/weightSum >= level })]]
	}
}
