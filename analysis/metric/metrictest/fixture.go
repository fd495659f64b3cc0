// Package metrictest provides the conformance suite for metric kinds, and helpers for their tests.
package metrictest

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

const baselineTable = "baseline"

// OracleFile is a file that testdata/oracle/fixtures.py writes.
type OracleFile struct {
	NumPy    string    `json:"numpy"`
	Sklearn  string    `json:"sklearn"`
	Fixtures []Fixture `json:"fixtures"`
}

// Fixture is an input, with the expected results of some metrics on it.
type Fixture struct {
	Name      string         `json:"name"`
	Seed      int            `json:"seed"`
	Constants map[string]any `json:"constants"`
	Real      Columns        `json:"real"`
	// Candidate contains the columns in which the candidate differs from Real.
	Candidate Columns `json:"candidate"`
	// Baseline, if set, contains the columns in which the table baseline differs from Real.
	Baseline Columns `json:"baseline"`
	// Run, if set, is the whole candidate, whose rows are then unrelated to those of Real.
	Run Columns `json:"run"`
	Files
	Values map[string][]OperandValue `json:"values"`
	Cases  []Case                    `json:"cases"`
}

// Case is a metric's definition and its expected values.
type Case struct {
	Metric jsontext.Value `json:"metric"`
	// Expected is keyed by "field column=value". A nil or missing value means null.
	Expected map[string]*float64 `json:"expected"`
}

// OperandValue is one value of a metric that a derived kind reads.
type OperandValue struct {
	// Group has one value per column.
	Group  table.Groups `json:"group"`
	Number float64      `json:"number"`
}

// NewInput returns a new input with the tables real.csv and candidate.csv, and copies of f's arrays.
func (f Fixture) NewInput() metric.Input {
	values := map[string][]metric.Value{}
	for name, operand := range f.Values {
		for _, value := range operand {
			values[name] = append(values[name], metric.Value{Group: value.Group.At(0), Number: value.Number})
		}
	}
	candidate := f.Run
	if candidate == nil {
		candidate = f.Real.Merge(f.Candidate)
	}
	in := metric.Input{Seed: f.Seed, Files: f.cloneFiles(), Values: values, Tables: map[string]*table.Table{
		metric.Real:      f.Real.buildTable(metric.Real + ".csv"),
		metric.Candidate: candidate.buildTable(metric.Candidate + ".csv"),
	}}
	if f.Baseline != nil {
		in.Tables[baselineTable] = f.Real.Merge(f.Baseline).buildTable(baselineTable + ".csv")
	}
	return in
}

// NewTableInput returns the input of a Fixture whose Real and Candidate are given as JSON.
func NewTableInput(t testing.TB, realJSON, candidateJSON string) metric.Input {
	t.Helper()
	return Fixture{Real: DecodeJSON[Columns](t, realJSON), Candidate: DecodeJSON[Columns](t, candidateJSON)}.NewInput()
}

// Columns maps a column name to its cells: float64, string, or nil for a missing cell.
type Columns map[string][]any

// Merge returns a copy of c in which the columns of overrides are added or replaced.
func (c Columns) Merge(overrides Columns) Columns {
	mergedColumns := Columns{}
	maps.Copy(mergedColumns, c)
	maps.Copy(mergedColumns, overrides)
	return mergedColumns
}

func (c Columns) buildTable(path string) *table.Table {
	t := &table.Table{Path: path}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		column := &table.Column{Name: name, Source: &table.Source{Path: path}}
		isText := slices.ContainsFunc(c[name], func(cell any) bool { _, ok := cell.(string); return ok })
		for _, cell := range c[name] {
			if isText {
				text := fmt.Sprint(cell)
				if cell != nil && !slices.Contains(column.Levels, text) {
					column.Levels = append(column.Levels, text)
				}
				column.Codes = append(column.Codes, int32(slices.Index(column.Levels, text)))
			} else if number, ok := cell.(float64); ok {
				column.Numbers = append(column.Numbers, number)
			} else {
				column.Numbers = append(column.Numbers, math.NaN())
			}
		}
		t.RowCount, t.Columns = len(c[name]), append(t.Columns, column)
	}
	return t
}

// Files is an in-memory metric.Files.
type Files struct {
	Arrays    map[string]*table.Array `json:"arrays"`
	ItemNames []string                `json:"items"`
}

// Array implements metric.Files.
func (f Files) Array(_ context.Context, path string) (*table.Array, error) {
	if f.Arrays[path] == nil {
		return nil, fmt.Errorf("%s: no such array", path)
	}
	return f.Arrays[path], nil
}

// Items implements metric.Files. It returns ItemNames for every path.
func (f Files) Items(context.Context, string) ([]string, error) { return f.ItemNames, nil }

func (f Files) cloneFiles() Files {
	clonedFiles := Files{map[string]*table.Array{}, slices.Clone(f.ItemNames)}
	for path, array := range f.Arrays {
		clonedFiles.Arrays[path] = &table.Array{Shape: slices.Clone(array.Shape), Float32: slices.Clone(array.Float32), Float64: slices.Clone(array.Float64)}
	}
	return clonedFiles
}
