package metric

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Compute returns the value of every field in every group. A value that is undefined for valid
// data is NaN with a reason. Invalid data is an *input.Error; any other error is from in.Files or ctx.
func (m *Metric) Compute(ctx context.Context, in Input) (Output, error) {
	plan, err := m.Plan()
	if err != nil {
		return Output{}, err
	}
	evaluations, err := m.NewEvaluations(in)
	if err != nil {
		return Output{}, err
	}
	outputs, err := parallel.Map(ctx, evaluations, func(e *Evaluation) (Output, error) { return e.computeGroup(ctx, plan) })
	if err != nil {
		return Output{}, err
	}
	var mergedOutput Output
	for _, output := range outputs {
		mergedOutput.Append(output)
	}
	return mergedOutput, nil
}

// NewEvaluations returns an Evaluation for each group of `by`, or a single one if the kind reads no table.
func (m *Metric) NewEvaluations(in Input) (evaluations []*Evaluation, err error) {
	if in.Memo == nil {
		in.Memo = new(parallel.Memo)
	}
	selector := &rowSelector{}
	if m.Kind.Family.readsTables() {
		if selector, err = newRowSelector(m.Where.Resolve(in.Selected), m.By.Resolve(in.Selected)); err != nil {
			return nil, err
		}
	}
	for i, group := range selector.by.All() {
		evaluations = append(evaluations, &Evaluation{Metric: m, Input: in, Group: group, GroupIndex: i, selector: selector})
	}
	return evaluations, nil
}

// Evaluation is the computation of one metric at one seed in one group of `by`.
type Evaluation struct {
	*Metric
	Input
	Group table.Group
	// GroupIndex is the index of Group in the result of SplitRows.
	GroupIndex int

	selector *rowSelector
}

func (e *Evaluation) computeGroup(ctx context.Context, plan Plan) (Output, error) {
	output, err := e.Options.Estimate(ctx, e)
	if _, isInputError := input.AsError(err); isInputError && e.Kind.Family.readsTables() && e.IsExcluded != nil && e.IsExcluded(e.Group) {
		err = UndefinedError(err.Error())
	}
	if reason, ok := errors.AsType[UndefinedError](err); ok {
		output = Output{}
		for _, field := range plan.Fields {
			for _, group := range field.Groups[len(e.Group):].All() {
				output.AddInGroup(field.Name, group, math.NaN(), string(reason))
			}
		}
	} else if err != nil {
		return Output{}, err
	}
	// Estimate may return memoized slices, so they are cloned before they are modified.
	output.Values, output.Series = slices.Clone(output.Values), slices.Clone(output.Series)
	for i := range output.Values {
		output.Values[i].Group = slices.Concat(e.Group, output.Values[i].Group)
		output.Values[i].normalize()
	}
	for i := range output.Series {
		output.Series[i].Group = slices.Concat(e.Group, output.Series[i].Group)
	}
	return output, nil
}

// ForEachBlock calls process concurrently on the blocks [start, end) of [0, count). The block
// boundaries depend only on blockSize, so results do not vary with the number of cores.
func ForEachBlock(ctx context.Context, count, blockSize int, process func(start, end int) error) error {
	return parallel.ForEach(ctx, (count+blockSize-1)/blockSize, func(block int) error {
		return process(block*blockSize, min((block+1)*blockSize, count))
	})
}
