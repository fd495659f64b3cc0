package classification

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// ConfusionMatrix is the kind confusion_matrix.
var ConfusionMatrix = metric.Kind{
	Name:    "confusion_matrix",
	Aliases: []string{"confusion", "contingency_table", "false_positives", "false_negatives"},
	Family:  metric.Prediction,
	Doc: "The number, or total weight, of rows by true and predicted class, as scikit-learn's `confusion_matrix`. For two classes the fields are " +
		"`tn`, `fp`, `fn` and `tp`. With `classes` or `scores`, the field `count` has a group for each `label` and `prediction`.",
	New: func() metric.Estimator { return &confusionMatrix{} },
}

type confusionMatrix struct {
	classOptions
	Classes table.Values `json:"classes" doc:"Every class of label and prediction. Required for more than two classes."`
}

var binaryCellNames = []string{"tn", "fp", "fn", "tp"}

// listClasses returns nil for a binary matrix.
func (o *confusionMatrix) listClasses() table.Values {
	if o.Classes != nil {
		return o.Classes
	}
	return o.Scores.listClasses()
}

func (o *confusionMatrix) listCells() table.Groups {
	return table.Groups{{Column: "label", Values: o.listClasses()}, {Column: "prediction", Values: o.listClasses()}}
}

func (o *confusionMatrix) Plan(*metric.Metric) (metric.Plan, error) {
	plan, err := o.planFields(binaryCellNames...)
	switch {
	case err != nil || o.listClasses() == nil:
	case o.Positive != nil || o.Classes != nil && o.Prediction == "":
		err = errors.New("`classes` requires `prediction`, and `positive` requires a binary matrix; remove `classes` or `positive`")
	default:
		plan.Fields = []metric.Field{{Name: "count", Groups: o.listCells()}}
	}
	return plan, err
}

func (o *confusionMatrix) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	if e.HasZeroCount() {
		return o.buildOutput(make([]float64, max(o.listCells().Count(), len(binaryCellNames)))), nil
	}
	c, err := o.loadListedClasses(e)
	if err != nil {
		return output, err
	}
	cells := c.computeMatrix(c.weights)
	output = o.buildOutput(cells)
	output.Series = c.buildConfusionSeries(cells)
	return output, metric.ValidateOptionalWeights(c.weights)
}

// Describe gives `count` no direction, since that of its diagonal differs from that of its other cells.
func (o *confusionMatrix) Describe(field string) metric.Properties {
	scales := map[string]metric.Scale{"tn": {Direction: metric.Higher}, "tp": {Direction: metric.Higher}, "fp": metric.LossScale, "fn": metric.LossScale}
	return metric.Properties{Scale: scales[field]}
}

func (o *confusionMatrix) Prepare(_ context.Context, e *metric.Evaluation, target metric.Target) (metric.Statistic, error) {
	c, err := o.loadListedClasses(e)
	if err != nil {
		return metric.Statistic{}, err
	}
	cell := slices.Index(binaryCellNames, target.Field)
	if cell < 0 {
		cell = slices.IndexFunc(o.listCells().All(), func(g table.Group) bool { return slices.Equal(g, target.Group) })
	}
	isInCell := make([]int32, len(c.labels))
	for row, label := range c.labels {
		isInCell[row] = int32(toIndicator(int(label)*len(c.classes)+int(c.predicted[row]) == cell))
	}
	return metric.NewCellStatistic(isInCell, 2, c.weights, func(totals []float64) float64 { return totals[1] }), metric.ValidateOptionalWeights(c.weights)
}

func (o *confusionMatrix) buildOutput(cells []float64) (output metric.Output) {
	groups := o.listCells()
	for i := range groups.Count() {
		output.AddInGroup("count", groups.At(i), cells[i], "")
	}
	if groups.Count() == 0 {
		for i, name := range binaryCellNames {
			output.Add(name, cells[i])
		}
	}
	return output
}

// loadListedClasses rejects a prediction that is in no cell, since it would lower every count of errors.
func (o *confusionMatrix) loadListedClasses(e *metric.Evaluation) (*classifiedRows, error) {
	if o.Classes == nil {
		return o.loadClasses(e, o.Scores == nil)
	}
	rows, err := e.SelectRows()
	if err != nil {
		return nil, err
	}
	if dictionary.NewFromValues(o.Classes).ReferenceCount < len(o.Classes) {
		return nil, metric.UndefinedError("`classes` has an empty class, or two that differ only in the space around them")
	}
	labels, labelErr := encodeListedClasses(rows, o.Label, o.Classes)
	predicted, predictionErr := encodeListedClasses(rows, o.Prediction, o.Classes)
	weights, weightErr := rows.ReadWeights(o.Weight)
	return &classifiedRows{rows, o.Classes, labels, predicted, weights}, cmp.Or(labelErr, predictionErr, weightErr)
}

// computeMatrix returns the confusion matrix in row-major order, with a row per label.
func (c *classifiedRows) computeMatrix(weights []float64) []float64 {
	cells := make([]float64, len(c.classes)*len(c.classes))
	for row, label := range c.labels {
		cells[int(label)*len(c.classes)+int(c.predicted[row])] += metric.GetWeight(weights, row)
	}
	return cells
}

// buildConfusionSeries suppresses each nonempty cell of fewer than minPlottedRows rows.
func (c *classifiedRows) buildConfusionSeries(cells []float64) []metric.Series {
	const maxPlottedClasses = 20
	if len(c.classes) > maxPlottedClasses || len(c.labels) < minPlottedRows {
		return nil
	}
	series := metric.Series{Kind: metric.Confusion, Y: slices.Clone(cells)}
	for _, class := range c.classes {
		series.Labels = append(series.Labels, class.String())
	}
	for i, rowCount := range c.computeMatrix(nil) {
		if rowCount > 0 && rowCount < minPlottedRows {
			series.Y[i] = math.NaN()
		}
	}
	return []metric.Series{series}
}
