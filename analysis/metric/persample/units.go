// Package persample implements the metric kinds that aggregate scores that a run supplies for each sample.
package persample

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// sampleOptions contains the options that all per-sample kinds have.
type sampleOptions struct {
	Value      string   `json:"value" doc:"The column of per-sample scores. True and false are 1 and 0."`
	Unit       []string `json:"unit" doc:"The column or columns that identify a unit, such as a task with several trials. Without it each row is a unit."`
	Trials     int      `json:"trials" minimum:"1" doc:"The exact number of rows of every unit."`
	Weight     string   `json:"weight" doc:"The column of weights, which must be constant within a unit."`
	Missing    string   `json:"missing" enum:"error,zero,drop" doc:"Whether an empty value is invalid, counts as 0, or is excluded. The default is error."`
	MaxMissing *float64 `json:"max_missing" doc:"The maximum fraction of empty values. Required with drop."`
}

// The values of `missing`, other than the default.
const (
	missingZero = "zero"
	missingDrop = "drop"
)

func (o *sampleOptions) planSamples() (metric.Plan, error) {
	plan := metric.Plan{
		Fields:  metric.NewFields(""),
		Columns: slices.Concat(metric.NewCandidateColumns(o.Value), metric.NewFrozenColumns(o.Unit...), metric.NewFrozenColumns(o.Weight)),
	}
	switch {
	case o.Value == "":
		return plan, option.Require("value", o.Value)
	case slices.Contains(o.Unit, o.Value) || o.Weight == o.Value:
		return plan, errors.New("`value` is also the column of `unit` or `weight`; name different columns")
	case o.Trials != 0 && len(o.Unit) == 0:
		return plan, errors.New("`trials` requires `unit`; add it")
	case o.MaxMissing == nil && o.Missing == missingDrop:
		return plan, errors.New("`missing: drop` requires `max_missing`, the maximum fraction of empty values; add it")
	case o.MaxMissing == nil:
		return plan, nil
	case o.Missing != missingDrop && o.Missing != missingZero:
		return plan, errors.New("`max_missing` has no effect unless `missing` is zero or drop; remove it")
	case *o.MaxMissing < 0 || *o.MaxMissing >= 1:
		return plan, fmt.Errorf("`max_missing` is %v; it must be at least 0 and less than 1", *o.MaxMissing)
	}
	return plan, nil
}

func (o *sampleOptions) describeMean(scale metric.Scale) metric.Properties {
	p := metric.DescribeMean(scale, o.Weight)
	p.Unit, p.DropsValues = o.Unit, o.Missing == missingDrop
	return p
}

// samples contains a group's values, and the assignment of its rows to units.
type samples struct {
	rows *table.Table
	// values is NaN where a row is dropped.
	values []float64
	// unitByRow numbers the units in order of their firstRows. Both are nil if each row is a unit.
	unitByRow, firstRows []int32
	// trialCounts and weights have one element per unit. weights may be nil.
	trialCounts []int
	weights     []float64
}

func (o *sampleOptions) loadSamples(e *metric.Evaluation) (*samples, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return nil, err
	}
	values, valueErr := o.readValues(rows)
	weights, weightErr := rows.ReadWeights(o.Weight)
	s := &samples{rows: rows, values: values, weights: weights}
	if err := cmp.Or(valueErr, weightErr); err != nil || len(o.Unit) == 0 {
		return s, err
	}
	if err := s.assignUnits(o.Unit); err != nil {
		return nil, err
	}
	if weights != nil {
		s.weights = table.TakeRows(weights, s.firstRows)
		for row, unit := range s.unitByRow {
			if weights[row] != s.weights[unit] {
				return nil, rows.NewCellError(o.Weight, row, "differs within a unit; give all rows of a unit the same weight")
			}
		}
	}
	if o.Trials > 0 {
		return s, o.requireTrials(s, o.Trials, "`trials` is")
	}
	return s, nil
}

// requireTrials returns an input error unless every unit has expected rows. source states where that number is from.
func (o *sampleOptions) requireTrials(s *samples, expected int, source string) error {
	for unit, count := range s.trialCounts {
		if count != expected {
			return s.rows.NewCellError(o.Unit[0], int(s.firstRows[unit]),
				fmt.Sprintf("identifies a unit with %d rows, but %s %d; provide that many trials of every unit", count, source, expected))
		}
	}
	return nil
}

// readValues applies `missing` to the empty cells. Any other cell must be a finite number.
func (o *sampleOptions) readValues(rows *table.Table) ([]float64, error) {
	column, err := rows.Column(o.Value)
	if err != nil || o.Missing != missingZero && o.Missing != missingDrop {
		return rows.ReadFloats(o.Value)
	}
	var presentRows []int32
	for row := range rows.RowCount {
		if !column.IsMissing(row) && (!column.IsText() || strings.TrimSpace(column.Value(row).String()) != "") {
			presentRows = append(presentRows, int32(row))
		}
	}
	missingCount := rows.RowCount - len(presentRows)
	if o.MaxMissing != nil && float64(missingCount)/float64(rows.RowCount) > *o.MaxMissing {
		return nil, input.Errorf(rows.Path, "column %q is empty in %d of %d rows, which exceeds `max_missing` (%v); provide the missing values",
			o.Value, missingCount, rows.RowCount, *o.MaxMissing)
	}
	values := make([]float64, rows.RowCount)
	if o.Missing == missingDrop {
		values = slices.Repeat([]float64{math.NaN()}, rows.RowCount)
	}
	present, err := (&table.Table{Path: rows.Path, RowCount: rows.RowCount, Columns: []*table.Column{column}}).Select(presentRows).ReadFloats(o.Value)
	for i, value := range present {
		values[presentRows[i]] = value
	}
	return values, err
}

func (s *samples) assignUnits(columnNames []string) (err error) {
	s.unitByRow, s.firstRows, err = dictionary.AssignUnits(s.rows, columnNames)
	s.trialCounts = make([]int, len(s.firstRows))
	for _, unit := range s.unitByRow {
		s.trialCounts[unit]++
	}
	return err
}

// reduceUnits folds each unit's values with combine, and counts them. A unit without values is NaN.
func (s *samples) reduceUnits(combine func(a, b float64) float64) (results, counts []float64) {
	results, counts = slices.Repeat([]float64{math.NaN()}, len(s.firstRows)), make([]float64, len(s.firstRows))
	for row, value := range s.values {
		if unit := s.unitByRow[row]; !math.IsNaN(value) {
			if counts[unit] > 0 {
				value = combine(results[unit], value)
			}
			results[unit], counts[unit] = value, counts[unit]+1
		}
	}
	return results, counts
}

func add(a, b float64) float64 { return a + b }

// averageUnits returns the weighted mean of the unitValues that are not NaN.
func (s *samples) averageUnits(unitValues []float64) (metric.Output, error) {
	weights := s.weights
	if slices.ContainsFunc(unitValues, math.IsNaN) {
		unitValues, weights = slices.Clone(unitValues), make([]float64, len(unitValues))
		for unit, value := range unitValues {
			if math.IsNaN(value) {
				unitValues[unit] = 0
			} else {
				weights[unit] = metric.GetWeight(s.weights, unit)
			}
		}
	}
	mean, err := metric.ComputeMean(len(unitValues), weights, func(i int) float64 { return unitValues[i] })
	return metric.NewOutput(mean), err
}
