package scoring

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// gridBuilder builds the grid of every field from a completed schedule, the run file and the formulas.
type gridBuilder struct {
	schedule *schedule
	claims   claimReader
	findings *findingList
}

func (b gridBuilder) buildGrids(ctx context.Context) (rules.Grids, error) {
	spec, grids := b.schedule.job.Spec, rules.Grids{}
	// Sorting by depth puts each formula after its operands.
	for _, m := range slices.SortedStableFunc(slices.Values(spec.Metrics), func(a, b *gate.Metric) int { return cmp.Compare(a.Depth, b.Depth) }) {
		for _, field := range m.Fields {
			grids[field] = rules.NewGrid(field)
		}
		var err error
		switch {
		case m.Computed == nil:
			err = b.setReportedValues(grids[m.Fields[0]])
		case m.IsFormula():
			err = b.computeFormula(ctx, m, grids)
		default:
			b.setComputedValues(m, grids)
		}
		if err != nil {
			return nil, err
		}
	}
	grids.SetInfiniteRelativeErrors(spec.Rules)
	return grids, nil
}

func (b gridBuilder) setComputedValues(m *gate.Metric, grids rules.Grids) {
	for _, seed := range b.schedule.listSeeds(m) {
		t := b.schedule.findTask(m, seed)
		for _, field := range m.Fields {
			grids[field].SetRow(seed, t.output.Values, t.err)
		}
	}
}

func (b gridBuilder) setReportedValues(grid *rules.Grid) error {
	for _, seed := range b.schedule.listSeeds(grid.Metric) {
		values := make([]metric.Value, len(grid.Groups))
		for i, group := range grid.Groups {
			claim, query, err := b.claims.readClaim(grid, seed, i)
			if err != nil {
				return err
			}
			values[i] = metric.Value{Group: group, Number: claim.toNumber(), List: claim.toList()}
			if list := values[i].List; list != nil {
				values[i].Reason = fmt.Sprintf("it is a list of %d numbers, which only a formula can use", len(list))
			} else if _, isList := claim.value.([]any); isList {
				values[i].Reason = fmt.Sprintf("the list at %s is empty or has an element that is not a finite number", query)
			} else if math.IsNaN(values[i].Number) {
				values[i].Reason = fmt.Sprintf("%s has %s at %s; expected one finite number", describeClaimFile(grid.Metric), claim, query)
			}
		}
		grid.SetRow(seed, values, nil)
	}
	return nil
}

func (b gridBuilder) computeFormula(ctx context.Context, m *gate.Metric, grids rules.Grids) error {
	seeds := b.schedule.listSeeds(m)
	tasks, err := parallel.Map(ctx, seeds, func(seed int) (t task, err error) {
		if m.PairedSources != nil {
			t = *b.schedule.findTask(m, seed)
		}
		if t.err == nil {
			output, err := b.evaluateFormula(ctx, m, seed, grids, groupByField(t.output.Values))
			t = task{output: output, err: err}
		}
		return t, input.IgnoreError(t.err)
	})
	if err != nil {
		return err
	}
	for i, t := range tasks {
		grids[m.Fields[0]].SetRow(seeds[i], t.output.Values, t.err)
		// The error of a scheduled task already has a finding.
		if isListedSeed(m.Seeds, seeds[i]) && t.err != nil && t.metric == nil {
			if err := b.findings.addInputError(t.err, m.Gated()); err != nil {
				return err
			}
		}
	}
	return nil
}

// evaluateFormula computes m at seed. recomputed, unless it is nil, contains by field name the values on the rows that a
// baseline has. They replace those of grids, also within the formulas that m reads.
func (b gridBuilder) evaluateFormula(ctx context.Context, m *gate.Metric, seed int, grids rules.Grids, recomputed map[string][]metric.Value) (metric.Output, error) {
	operands := map[string][]metric.Value{}
	for _, operand := range m.Operands {
		operandSeed := seed
		if len(operand.Metric.Seeds) == 0 && isListedSeed(m.Seeds, seed) {
			operandSeed = 0
		}
		if recomputed != nil && recomputed[operand.Name] == nil && operand.Metric.IsFormula() && operand.Metric.PairedSources == nil {
			output, err := b.evaluateFormula(ctx, operand.Metric, operandSeed, grids, recomputed)
			if err != nil {
				return output, err
			}
			recomputed[operand.Name] = output.Values
		}
		if operands[operand.Name] = recomputed[operand.Name]; operands[operand.Name] == nil {
			operands[operand.Name] = grids[operand].BySeed[operandSeed].Values
		}
	}
	if m.AsReported {
		if err := formula.CheckReportedShapes(m.Computed, operands); err != nil {
			return metric.Output{}, input.Errorf(b.schedule.job.Run, "metric %s is the same for any numbers: %v", m.Name, err)
		}
	}
	return m.Computed.Compute(ctx, metric.Input{Seed: seed, Selected: b.schedule.job.Selected, Values: operands})
}

// groupByField returns nil for no values.
func groupByField(values []metric.Value) map[string][]metric.Value {
	if len(values) == 0 {
		return nil
	}
	valuesByField := map[string][]metric.Value{}
	for _, value := range values {
		valuesByField[value.Field] = append(valuesByField[value.Field], value)
	}
	return valuesByField
}

// checkGatedValues adds a finding for each gated field with missing values, unless the cause is an
// input error or a missing operand, which has a separate finding.
func checkGatedValues(spec *gate.Spec, grids rules.Grids, findings *findingList) {
	isBounded := map[*gate.Field]bool{}
	for _, rule := range spec.Rules {
		for _, field := range rule.Fields() {
			isBounded[field] = true
		}
	}
	for _, m := range spec.Metrics {
		hasInvalidOperand := slices.ContainsFunc(m.Operands, func(operand *gate.Field) bool {
			_, missingCount, hasInputError := countMissingValues(grids[operand], false)
			return missingCount > 0 || hasInputError
		})
		for _, field := range m.Fields {
			description, missingCount, _ := countMissingValues(grids[field], isBounded[field])
			if !field.Gated || hasInvalidOperand || missingCount == 0 {
				continue
			}
			fix := "Correct the data so that it is defined"
			if m.Computed == nil {
				fix = "Write it in " + describeClaimFile(m)
			}
			findings.addFinding(report.DataInvalid, report.Error, "", "%s.%s %s: a gated value is required at every seed and in every group.", description, formatAffectedCount(missingCount), fix)
		}
	}
}

// countMissingValues counts the missing values of grid at listed seeds, and describes the first.
// A list counts as missing if requireNumber is set. A row with an input error only sets hasInputError.
func countMissingValues(grid *rules.Grid, requireNumber bool) (description string, count int, hasInputError bool) {
	for _, seed := range gate.GetSeedsOrDefault(grid.Metric.Seeds) {
		row := grid.BySeed[seed]
		hasInputError = hasInputError || row.HasInputError
		for i, value := range row.Values {
			if row.HasInputError || !math.IsNaN(value.Number) || value.List != nil && !requireNumber || grid.GetStatus(value.Group) != gate.Included {
				continue
			}
			if count++; count == 1 {
				description = fmt.Sprintf("%s has no value: %s", grid.DescribeValue(seed, i), value.Reason)
			}
		}
	}
	return description, count, hasInputError
}
