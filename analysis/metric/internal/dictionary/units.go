package dictionary

import "github.com/gatekeeper/gatekeeper/analysis/table"

// AssignUnits numbers the distinct combinations of the named columns in order of first appearance.
// It returns each row's unit and each unit's first row. An empty cell is an input error.
func AssignUnits(rows *table.Table, columnNames []string) (unitByRow, firstRows []int32, err error) {
	for _, name := range columnNames {
		column, err := rows.Column(name)
		if err != nil {
			return nil, nil, err
		}
		_, codes := New(column)
		if err := RequireComplete(column, codes); err != nil {
			return nil, nil, err
		}
		unitByPair := map[[2]int32]int32{}
		for row, previous := range unitByRow {
			pair := [2]int32{previous, codes[row]}
			if _, ok := unitByPair[pair]; !ok {
				unitByPair[pair] = int32(len(unitByPair))
			}
			codes[row] = unitByPair[pair]
		}
		unitByRow = codes
	}
	for row, unit := range unitByRow {
		if int(unit) == len(firstRows) {
			firstRows = append(firstRows, int32(row))
		}
	}
	return unitByRow, firstRows, nil
}
