package rules

import (
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Grids maps each field of a gate to its values.
type Grids map[*gate.Field]*Grid

// Grid stores a field's value for every seed and group. Its shape comes from the gate and its frozen
// tables, never from the candidate, so that any value that a run omits is detected.
type Grid struct {
	*gate.Field
	// Groups is the expansion of Field.Groups.
	Groups     []table.Group
	BySeed     map[int]*Row
	indexByKey map[string]int
}

// Row is one seed of a Grid. Its slices are parallel to Grid.Groups.
type Row struct {
	Values []metric.Value
	// Claims has NaN where the run file reports no number.
	Claims []float64
	// HasInputError is set if an invalid file prevented the computation of Values.
	HasInputError bool
}

// NewGrid returns a grid for field with no rows.
func NewGrid(field *gate.Field) *Grid {
	g := &Grid{Field: field, Groups: field.Groups.All(), indexByKey: map[string]int{}, BySeed: map[int]*Row{}}
	for i, group := range g.Groups {
		g.indexByKey[g.Field.Groups.FormatKey(group)] = i
	}
	return g
}

// SetRow stores the elements of values that belong to the grid as the row for seed. A group
// without a value gets NaN, with inputErr as the reason if it is not nil.
func (g *Grid) SetRow(seed int, values []metric.Value, inputErr error) {
	reason := "the metric returned no value"
	if inputErr != nil {
		reason = inputErr.Error()
	}
	row := &Row{HasInputError: inputErr != nil, Claims: slices.Repeat([]float64{math.NaN()}, len(g.Groups))}
	for _, group := range g.Groups {
		row.Values = append(row.Values, metric.Value{Field: g.Part, Group: group, Number: math.NaN(), Reason: reason})
	}
	for _, value := range values {
		if value.Field != g.Part {
			continue
		}
		if i, ok := g.indexByKey[g.Field.Groups.FormatKey(value.Group)]; ok {
			value.Group = g.Groups[i]
			row.Values[i] = value
		}
	}
	g.BySeed[seed] = row
}

// listValues returns the value of the group at groupIndex for each of seeds.
func (g *Grid) listValues(seeds []int, groupIndex int) []float64 {
	values := make([]float64, len(seeds))
	for i, seed := range seeds {
		values[i] = g.BySeed[seed].Values[groupIndex].Number
	}
	return values
}

// Basis reports whether the grid's values are recomputed or taken as reported.
func (g *Grid) Basis() report.Basis {
	if g.Metric.AsReported {
		return report.AsReported
	}
	if g.Metric.Aggregated {
		return report.Aggregated
	}
	return report.Recomputed
}

// DescribeValue names one value in a message: "auc at seed 3 for region=north".
func (g *Grid) DescribeValue(seed, groupIndex int) string {
	name := g.Name
	if ToReportSeed(g.Metric, seed) != nil {
		name += fmt.Sprintf(" at seed %d", seed)
	}
	return name + formatGroupSuffix(g.Groups[groupIndex])
}

func formatGroupSuffix(group table.Group) string {
	if len(group) == 0 {
		return ""
	}
	return " for " + group.String()
}

// ToReportSeed returns seed as a report stores it: nil for the single value of a metric without seeds.
func ToReportSeed(m *gate.Metric, seed int) *int {
	if len(m.Seeds) == 0 && seed == 0 {
		return nil
	}
	return &seed
}

// getSiblingValue returns the field named part of grid's metric, at the same seed and group, or NaN.
func (grids Grids) getSiblingValue(grid *Grid, part string, seed, groupIndex int) float64 {
	for _, field := range grid.Metric.Fields {
		if sibling := grids[field]; field.Part == part {
			if i, ok := sibling.indexByKey[sibling.Field.Groups.FormatKey(grid.Groups[groupIndex])]; ok {
				return sibling.BySeed[seed].Values[i].Number
			}
		}
	}
	return math.NaN()
}

// SetInfiniteRelativeErrors sets relative_se to +Inf where mean is 0 and se is positive, provided
// that only `inconclusive_if` bounds read it. Such a result is inconclusive, not invalid data.
func (grids Grids) SetInfiniteRelativeErrors(rules []*gate.Rule) {
	fields := map[*gate.Field]bool{}
	for _, rule := range rules {
		for _, bound := range rule.InconclusiveIf {
			if bound.Field.Part == "relative_se" {
				fields[bound.Field] = true
			}
		}
	}
	for _, rule := range rules {
		for _, bound := range rule.Bounds {
			delete(fields, bound.Field)
		}
		if rule.Select != nil {
			delete(fields, rule.Select.Objective)
		}
	}
	for field := range fields {
		grid := grids[field]
		for seed, row := range grid.BySeed {
			for i := range row.Values {
				if grids.getSiblingValue(grid, "mean", seed, i) == 0 && grids.getSiblingValue(grid, "se", seed, i) > 0 {
					row.Values[i].Number = math.Inf(1)
				}
			}
		}
	}
}
