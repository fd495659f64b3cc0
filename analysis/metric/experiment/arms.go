package experiment

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// readArms returns the outcomes in this group of each arm in armNames.
func (o *pairedDifference) readArms(e *metric.Evaluation, armNames table.Values) ([]outcomeMatrix, error) {
	groups, err := e.SplitRows()
	if err != nil {
		return nil, err
	}
	var pairFilter table.Filter
	for _, axis := range o.Pair {
		pairFilter = append(pairFilter, table.Condition{Column: axis.Column, Values: axis.Values})
	}
	rows := groups[e.GroupIndex]
	rowsByArm, err := rows.SplitRows(pairFilter, table.Groups{{Column: o.Arm, Values: armNames.Resolve(e.Selected)}})
	if err != nil {
		return nil, err
	}
	arms := make([]outcomeMatrix, len(armNames))
	for i, name := range armNames {
		if arms[i], err = o.readArm(rows.Select(rowsByArm[i]), e.Group.With(o.Arm, name)); err != nil {
			return nil, err
		}
	}
	return arms, nil
}

// readArm requires exactly one row for each replicate and pair of arm.
func (o *pairedDifference) readArm(rows *table.Table, arm table.Group) (outcomeMatrix, error) {
	replicated, err := o.hasReplicates(rows)
	if err != nil {
		return nil, err
	}
	axes := o.Pair
	if replicated {
		axes = slices.Concat(o.Replicate, o.Pair)
	}
	cells, err := rows.AssignGroups(nil, axes)
	if err != nil {
		return nil, err
	}
	rowByCell := slices.Repeat([]int32{-1}, axes.Count())
	for row, cell := range cells {
		if cell == table.Unlisted {
			continue
		}
		if rowByCell[cell] >= 0 {
			return nil, rows.NewCellError(o.Arm, row, fmt.Sprintf("has a second row for %s; remove the duplicate", slices.Concat(arm, axes.At(int(cell)))))
		}
		rowByCell[cell] = int32(row)
	}
	if cell := slices.Index(rowByCell, -1); cell >= 0 {
		return nil, input.Errorf(rows.Path, "%s has no row for %s; every listed pair is required, so add it", arm, axes.At(cell))
	}
	outcomes, err := rows.Select(rowByCell).ReadFloats(o.Value)
	return slices.Collect(slices.Chunk(outcomes, o.Pair.Count())), err
}

func (o *pairedDifference) hasReplicates(rows *table.Table) (bool, error) {
	for _, name := range o.Replicate.Columns() {
		column, err := rows.Column(name)
		if err != nil {
			return false, err
		}
		for row := range rows.RowCount {
			if !column.IsMissing(row) {
				return true, nil
			}
		}
	}
	return false, nil
}
