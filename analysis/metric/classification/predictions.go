// Package classification implements the metric kinds that compare scores or predicted classes with class labels.
package classification

import (
	"cmp"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// labelOptions names a binary label.
type labelOptions struct {
	Label    string       `json:"label" doc:"The column of true labels: 0 and 1, true and false, or any two values of which positive names one."`
	Positive *table.Value `json:"positive" doc:"The label of the positive class."`
}

// scoreOptions contains the options of the kinds that compare scores with a binary label.
type scoreOptions struct {
	labelOptions
	Score  string `json:"score" doc:"The column of scores. A higher score means that the positive class is more probable."`
	Weight string `json:"weight" doc:"The column of weights. By default all rows have equal weight."`
}

// Plan plans a kind with a single result.
func (o *scoreOptions) Plan(*metric.Metric) (metric.Plan, error) { return o.planFields("") }

func (o *scoreOptions) planFields(names ...string) (metric.Plan, error) {
	return metric.PlanPrediction(o.Label, "score", o.Score, o.Weight, names...)
}

// predictions contains a group's validated columns. The slices may alias the table and must not be modified.
type predictions struct {
	rows                    *table.Table
	labels, scores, weights []float64
}

// scoreRange is the set of valid scores.
type scoreRange bool

const (
	anyScore     scoreRange = false
	unitInterval scoreRange = true
)

func (r scoreRange) read(rows *table.Table, column string) ([]float64, error) {
	if r == unitInterval {
		return rows.ReadProbabilities(column)
	}
	return rows.ReadFloats(column)
}

func (o *scoreOptions) loadPredictions(e *metric.Evaluation, validScores scoreRange) (*predictions, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return nil, err
	}
	labels, err := o.loadLabels(e, rows)
	if err != nil {
		return nil, err
	}
	type predictionsKey struct {
		rows          *table.Table
		labels        *float64
		score, weight string
		validScores   scoreRange
	}
	return e.Memo.Get(predictionsKey{rows, &labels[0], o.Score, o.Weight, validScores}, func() (*predictions, error) {
		scores, scoreErr := validScores.read(rows, o.Score)
		weights, weightErr := rows.ReadWeights(o.Weight)
		return &predictions{rows, labels, scores, weights}, cmp.Or(scoreErr, weightErr)
	})
}

// loadLabels returns 1 for each row of the positive class and 0 for every other row.
func (o *labelOptions) loadLabels(e *metric.Evaluation, rows *table.Table) ([]float64, error) {
	type labelsKey struct {
		rows     *table.Table
		label    string
		positive table.Value
	}
	if o.Positive == nil {
		return e.Memo.Get(labelsKey{rows: rows, label: o.Label}, func() ([]float64, error) {
			return rows.ReadFlags(o.Label, "is not 0, 1, true or false; correct it or, if there are two other labels, name one as `positive`")
		})
	}
	return e.Memo.Get(labelsKey{rows, o.Label, *o.Positive}, func() ([]float64, error) {
		groups, err := e.SplitRows()
		if err != nil {
			return nil, err
		}
		return o.encodeLabels(rows, groups)
	})
}

func (o *labelOptions) encodeLabels(rows *table.Table, groups []*table.Table) ([]float64, error) {
	column, err := rows.RequireCompleteColumn(o.Label)
	if err != nil {
		return nil, err
	}
	classes, err := o.findClasses(groups)
	if err != nil {
		return nil, err
	}
	labels := make([]float64, rows.RowCount)
	for row, class := range column.FindIndices(classes) {
		if class < 0 {
			return nil, column.NewCellError(row, "contains a second value other than `positive`; use two labels, and spell `positive` as the file does")
		}
		labels[row] = float64(1 - class)
	}
	return labels, nil
}

// findClasses returns the positive label and the first other label, which must be the same in all groups.
func (o *labelOptions) findClasses(groups []*table.Table) (table.Values, error) {
	classes := table.Values{*o.Positive}
	for _, group := range groups {
		column, err := group.Column(o.Label)
		if err != nil {
			return nil, err
		}
		if row := slices.Index(column.FindIndices(classes), table.Unlisted); row >= 0 {
			return append(classes, column.Value(row)), nil
		}
	}
	return classes, nil
}

// toIndicator returns 1 if condition is true, else 0. Converting through an int compiles without a branch.
func toIndicator(condition bool) float64 {
	indicator := 0
	if condition {
		indicator = 1
	}
	return float64(indicator)
}

// computeClassProbability returns the probability that score assigns to class, which is 0 or 1.
// It uses arithmetic because a branch on class would be mispredicted.
func computeClassProbability(class, score float64) float64 {
	return float64(class*score) + float64((1-class)*(1-score))
}
