package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/interval"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// check is one bound applied to one group.
type check struct {
	grid       *Grid
	groupIndex int
	limits     report.Limits
	interval   interval.Interval
	// inconclusiveIf is set for an `inconclusive_if` bound, which passes outside interval.
	inconclusiveIf bool
}

func newChecks(rule *gate.Rule, grids Grids) []check {
	var checks []check
	for i, bound := range rule.AllBounds() {
		grid := grids[bound.Field]
		for groupIndex, group := range grid.Groups {
			if grid.GetStatus(group) != gate.Included {
				continue
			}
			limits := bound.Limits(group)
			checks = append(checks, check{grid, groupIndex, limits, interval.New(limits), i >= len(rule.Bounds)})
		}
	}
	return checks
}

func (c check) group() table.Group { return c.grid.Groups[c.groupIndex] }

func (c check) listValues(seeds []int) []float64 { return c.grid.listValues(seeds, c.groupIndex) }

func (c check) evaluateValue(value float64) report.Outcome {
	switch {
	case math.IsNaN(value):
		return report.Errored
	case c.interval.Contains(value) != c.inconclusiveIf:
		return report.Passed
	case c.inconclusiveIf:
		return report.Inconclusive
	}
	return report.Failed
}

// computePassMargin returns the margin of value, signed so that it is positive where the check passes.
func (c check) computePassMargin(value float64) float64 {
	if c.inconclusiveIf {
		return -c.interval.Margin(value)
	}
	return c.interval.Margin(value)
}

// findDecidingIndex returns the index of the value that determines the bound's verdict: the
// first NaN, or else the value that ranks requiredCount-th by margin.
func (c check) findDecidingIndex(values []float64, requiredCount int) int {
	if i := slices.IndexFunc(values, math.IsNaN); i >= 0 {
		return i
	}
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	// Outcomes are compared first: a margin of 0 passes at a closed endpoint and fails at an open one.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(
			compareTrueFirst(c.evaluateValue(values[a]) == report.Passed, c.evaluateValue(values[b]) == report.Passed),
			cmp.Compare(c.computePassMargin(values[b]), c.computePassMargin(values[a])),
		)
	})
	return order[requiredCount-1]
}

// compareTrueFirst orders true before false.
func compareTrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
