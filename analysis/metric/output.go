package metric

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Output is a metric's result at one seed.
type Output struct {
	Values []Value
	Series []Series
	// Inferences has one element per group of an Uncertainty kind, whose Values are then in order of group.
	Inferences []Inference
	// PartialTables is set by the caller, if it restricted Input.Tables to the rows that its baselines have.
	PartialTables []PartialTable
}

// Append adds the results of other to o.
func (o *Output) Append(other Output) {
	o.Values, o.Series = append(o.Values, other.Values...), append(o.Series, other.Series...)
	o.Inferences = append(o.Inferences, other.Inferences...)
}

// Value is one field in one group. Number is finite, or else NaN with a Reason.
type Value struct {
	Field  string
	Group  table.Group
	Number float64
	Reason string
	// List, if not nil, is a reported list that a formula uses instead of Number.
	List []float64
}

// SeriesKind determines the meaning of a series' fields.
type SeriesKind string

// The kinds of series.
const (
	Reliability SeriesKind = "reliability" // per bin: X is the mean score, Y the event rate
	Quantiles   SeriesKind = "quantiles"   // per level: X is the real quantile, Y the candidate's
	Drift       SeriesKind = "drift"       // for the item Name: X or Labels is the period, Y the distance
	Ranking     SeriesKind = "ranking"     // Labels in descending order of Y

	ROC             SeriesKind = "roc"              // per threshold: X is the false positive rate, Y the recall
	PrecisionRecall SeriesKind = "precision_recall" // per threshold: X is the recall, Y the precision
	Confusion       SeriesKind = "confusion"        // Labels are the classes; Y has one row of cells per true class, NaN if suppressed
)

// Series contains aggregates for a plot or a ranking, never a table's rows.
type Series struct {
	Kind   SeriesKind
	Name   string
	Group  table.Group
	Labels []string
	X, Y   []float64
}

// UndefinedError is the reason why a metric has no value for valid data, such as a label with one class.
type UndefinedError string

func (u UndefinedError) Error() string { return string(u) }

// NewOutput returns the output of a kind with a single result.
func NewOutput(number float64) Output { return Output{Values: []Value{{Number: number}}} }

// Add appends number as the value of field.
func (o *Output) Add(field string, number float64) { o.AddInGroup(field, nil, number, "") }

// AddWithReason is like Add, and reports reason if number is not finite.
func (o *Output) AddWithReason(field string, number float64, reason string) {
	o.AddInGroup(field, nil, number, reason)
}

// AddInGroup is like AddWithReason, for a field that has groups in addition to those of `by`.
func (o *Output) AddInGroup(field string, group table.Group, number float64, reason string) {
	o.Values = append(o.Values, Value{Field: field, Group: group, Number: number, Reason: reason})
}

// normalize makes v either a finite number without a reason, or NaN with a reason.
func (v *Value) normalize() {
	if !math.IsNaN(v.Number) && !math.IsInf(v.Number, 0) {
		v.Reason = ""
		return
	}
	v.Number = math.NaN()
	if v.Reason == "" {
		v.Reason = "the result is not a finite number: a denominator is zero, or the values are too large"
	}
}
