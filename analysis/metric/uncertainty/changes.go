package uncertainty

import (
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

const maxListedIDs = 20

// unitChange is the absolute change of one unit's value.
type unitChange struct {
	unit int
	size float64
}

// changeList counts changes, and retains the largest. Of equal ones, the first ranks first.
type changeList struct {
	count   int
	largest []unitChange
}

func (l *changeList) add(change unitChange) {
	l.count++
	i := len(l.largest)
	for i > 0 && l.largest[i-1].size < change.size {
		i--
	}
	if i < maxListedIDs {
		l.largest = slices.Insert(l.largest[:min(len(l.largest), maxListedIDs-1)], i, change)
	}
}

// countChanges adds the fields wins, losses and ties to numbers, and their ids to description.
func (c *computation) countChanges(candidate, baseline *leaf, numbers map[string]float64, description *metric.Inference) {
	var wins, losses changeList
	tieCount := 0
	for unit, value := range candidate.Values {
		switch change := value - baseline.Values[unit]; {
		case change == 0:
			tieCount++
		case math.IsNaN(change):
		case (change > 0) == (c.properties.Direction == metric.Higher):
			wins.add(unitChange{unit, math.Abs(change)})
		default:
			losses.add(unitChange{unit, math.Abs(change)})
		}
	}
	numbers["wins"], numbers["losses"], numbers["ties"] = float64(wins.count), float64(losses.count), float64(tieCount)
	if c.ListsIDs && c.properties.Direction != "" {
		description.WinIDs, description.LossIDs = c.formatIDs(candidate, wins), c.formatIDs(candidate, losses)
	}
}

// formatIDs identifies units by the columns of their unit, or else by the keys of `same_rows`, or else by their location.
func (c *computation) formatIDs(l *leaf, changes changeList) (ids []string) {
	names := c.unit
	for _, tableName := range []string{c.ownTable, c.baselineTable} {
		if len(names) == 0 {
			names = c.wrapper.Joins[tableName].Keys
		}
	}
	for _, change := range changes.largest {
		row := l.getFirstRow(change.unit)
		var key table.Group
		for _, name := range names {
			if column, err := l.fullTable.Column(name); err == nil {
				key = key.With(name, column.Value(row))
			}
		}
		switch len(key) {
		case 0:
			ids = append(ids, l.fullTable.Columns[0].LocateRow(row))
		case 1:
			ids = append(ids, strings.Clone(key[0].Value.String()))
		default:
			ids = append(ids, key.String())
		}
	}
	return ids
}
