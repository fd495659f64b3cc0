package diagnose

import (
	"github.com/gatekeeper/gatekeeper/analysis/contrast"
	"github.com/gatekeeper/gatekeeper/analysis/random"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// sample is a view's sample, with the unit of each row.
type sample struct {
	*view.Sample
	unitSample *contrast.Sample
}

// newSample groups rows by the column named unit. If the table has no such column, each row is a unit.
func newSample(s *view.Sample, unit string) (*sample, error) {
	unitSample := &contrast.Sample{Columns: s.Columns, Weights: s.Weights, Units: s.Rows, UnitCount: s.Table.RowCount}
	if s.Table.HasColumn(unit) {
		units, count, err := s.Table.ComputeRanks(unit)
		if err != nil {
			return nil, err
		}
		unitSample.Units, unitSample.UnitCount = table.TakeRows(units, s.Rows), count
	}
	return &sample{s, unitSample}, nil
}

// selectColumns returns the sample restricted to the given column indices.
func (s *sample) selectColumns(columns ...int) *view.Sample {
	subset := *s.Sample
	subset.Columns = nil
	for _, column := range columns {
		subset.Columns = append(subset.Columns, s.Columns[column])
	}
	return &subset
}

// roundValues returns the sample with each value column i rounded to steps[i][stepIndex].
func (s *sample) roundValues(steps []contrast.Steps, stepIndex int) *view.Sample {
	result := *s.Sample
	result.Columns = append(make([][]float64, s.ValueColumnCount), s.Columns[s.ValueColumnCount:]...)
	for i, column := range s.Columns[:s.ValueColumnCount] {
		result.Columns[i] = make([]float64, len(column))
		for row, value := range column {
			result.Columns[i][row] = steps[i][stepIndex].Round(value)
		}
	}
	return &result
}

// splitUnits draws each unit with probability fraction, as a holdout does, and returns the remaining and the drawn rows.
func (s *sample) splitUnits(fraction float64, seed int) (rest, drawn *view.Sample) {
	generator, isDrawn := random.NewGenerator(uint64(seed)), make([]bool, s.unitSample.UnitCount)
	for unit := range isDrawn {
		isDrawn[unit] = generator.Float64() < fraction
	}
	rows := map[bool][]int32{}
	for row, unit := range s.unitSample.Units {
		rows[isDrawn[unit]] = append(rows[isDrawn[unit]], int32(row))
	}
	return s.selectRows(rows[false]), s.selectRows(rows[true])
}

func (s *sample) selectRows(rows []int32) *view.Sample {
	subset := *s.Sample
	subset.Columns, subset.Weights, subset.Rows = nil, table.TakeRows(s.Weights, rows), table.TakeRows(s.Rows, rows)
	for _, column := range s.Columns {
		subset.Columns = append(subset.Columns, table.TakeRows(column, rows))
	}
	return &subset
}
