package uncertainty

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/inference"
	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

const (
	errUndefined      = metric.UndefinedError("the metric is undefined on these rows")
	errNoCommonRows   = metric.UndefinedError("the baseline has no row in this group")
	errUndefinedDraws = metric.UndefinedError("the metric is undefined on these rows, or in more than a tenth of the bootstrap draws")

	undefinedSEReason = "a standard error requires two units or clusters, for an AUC two rows of each class, and values whose squares are finite"
)

// computation is an interval or a difference at one seed.
type computation struct {
	*subject
	metric.Input
	options     *options
	wrapper     *metric.Metric
	evaluations map[evaluationKey]evaluationPair
}

type evaluationKey struct {
	source *metric.Metric
	group  string
}

// evaluationPair is a source in one group of its `by`. baseline is nil unless it replaces the source's table.
type evaluationPair struct{ candidate, baseline *metric.Evaluation }

func (o *options) estimate(ctx context.Context, e *metric.Evaluation, baselineTable string) (merged metric.Output, err error) {
	s, err := o.resolveSubject(e.Metric, baselineTable)
	if err != nil {
		return merged, err
	}
	c := &computation{s, e.Input, o, e.Metric, map[evaluationKey]evaluationPair{}}
	for _, source := range s.sources {
		if err := c.addEvaluations(source); err != nil {
			return merged, err
		}
	}
	outputs, err := parallel.Map(ctx, s.root.Groups.All(), func(group table.Group) (metric.Output, error) { return c.estimateGroup(ctx, group) })
	for _, output := range outputs {
		merged.Append(output)
	}
	return merged, err
}

func (c *computation) addEvaluations(source source) error {
	candidates, err := source.NewEvaluations(c.Input)
	baselines := make([]*metric.Evaluation, len(candidates))
	if err == nil && source.TableName() == c.ownTable {
		baselines, err = source.WithTable(c.baselineTable).NewEvaluations(c.Input)
	}
	if err != nil {
		return err
	}
	for i, group := range source.By.All() {
		c.evaluations[evaluationKey{source.Metric, source.By.FormatKey(group)}] = evaluationPair{candidates[i], baselines[i]}
	}
	return nil
}

func (c *computation) estimateGroup(ctx context.Context, group table.Group) (output metric.Output, err error) {
	description := metric.Inference{
		Group: group, Method: c.method, Level: c.options.Level, Family: c.familySize, Cluster: c.options.Cluster, Direction: c.properties.Direction,
	}
	numbers, err := c.computeFields(ctx, group, &description)
	if _, isInputError := input.AsError(err); isInputError && c.wrapper.IsExcluded != nil && c.wrapper.IsExcluded(group) {
		err = metric.UndefinedError(err.Error())
	}
	reason, isUndefined := errors.AsType[metric.UndefinedError](err)
	if err != nil && !isUndefined {
		return output, err
	}
	fields, _ := c.listFields(c.options.Metric)
	for _, field := range fields {
		if number, ok := numbers[field]; ok {
			output.AddInGroup(field, group, number, undefinedSEReason)
		} else {
			output.AddInGroup(field, group, math.NaN(), string(reason))
		}
	}
	output.Inferences = []metric.Inference{description}
	return output, nil
}

// computeFields returns the number of each field, and completes description.
func (c *computation) computeFields(ctx context.Context, group table.Group, description *metric.Inference) (map[string]float64, error) {
	s, err := c.prepareSample(ctx, group)
	if errors.Is(err, errNoCommonRows) {
		// The whole group was added to the test set since the baseline, so nothing in it can have changed.
		return map[string]float64{"n": 0, "significant_drop": 0, "error_reduction": 0, "wins": 0, "losses": 0, "ties": 0}, err
	} else if err != nil {
		return nil, err
	}
	description.RowCount = len(s.rows)
	result, err := c.applyMethod(ctx, s)
	if err != nil {
		return nil, err
	}
	if math.IsInf(result.Value, 0) {
		return nil, metric.ErrOverflow
	} else if math.IsNaN(result.Value) {
		return nil, cmp.Or(s.undefinedErr, error(errUndefined))
	}
	unitCount, err := c.countUnits(s)
	numbers := map[string]float64{"value": result.Value, "se": result.SE, "low": result.Low, "high": result.High, "n": float64(unitCount)}
	if c.baselineTable == "" || err != nil {
		return numbers, err
	}
	description.IsSignificant = result.IsSignificant(c.alpha)
	numbers["candidate"], numbers["baseline"], numbers["p_value"] = result.Candidate, result.Baseline.Value, result.PValue
	numbers["mde"] = inference.ComputeMDE(result.SE, c.alpha)
	// significantGain is NaN if there was no test, so that a bound on it cannot pass.
	sign, significantGain := c.properties.Direction.Sign(), 0.0
	if description.IsSignificant {
		significantGain = sign * result.Value
	} else if math.IsNaN(result.PValue) {
		significantGain = math.NaN()
	}
	numbers["significant_drop"], numbers["error_reduction"] = max(0, -significantGain), max(0, significantGain)
	if perfect := c.properties.Perfect; perfect != nil && significantGain > 0 {
		// A baseline beyond the declared perfect score gives a null.
		numbers["error_reduction"] = significantGain / max(sign*(*perfect-result.Baseline.Value), 0)
	}
	if c.properties.Form == metric.MeanForm {
		c.countChanges(s.candidate[0], s.baseline[0], numbers, description)
	}
	return numbers, nil
}

func (c *computation) countUnits(s *sample) (int, error) {
	if c.properties.Form == metric.MeanForm {
		return len(listIncludedUnits(s.candidate[0].Values)), nil
	} else if len(c.unit) == 0 {
		return len(s.rows), nil
	}
	_, count, err := s.encodeUnits(c.unit)
	return count, err
}

func listIncludedUnits(values []float64) []int32 {
	included := make([]int32, 0, len(values))
	for unit, value := range values {
		if !math.IsNaN(value) {
			included = append(included, int32(unit))
		}
	}
	return included
}

// applyMethod sets only the embedded Estimate for an interval.
func (c *computation) applyMethod(ctx context.Context, s *sample) (result inference.Comparison, err error) {
	switch c.method {
	case methodT:
		return c.applyT(s)
	case methodBootstrap:
		return c.applyBootstrap(ctx, s)
	}
	labels, candidate := s.candidate[0].ComputePlacements()
	if c.baselineTable == "" {
		return inference.Comparison{Estimate: inference.EstimateAUC(labels, candidate, c.alpha)}, nil
	}
	baselineLabels, baseline := s.baseline[0].ComputePlacements()
	if !slices.Equal(labels, baselineLabels) {
		return result, c.newUnpairedError("`label`")
	}
	return inference.CompareAUCs(labels, candidate, baseline, c.alpha), nil
}

func (c *computation) applyT(s *sample) (result inference.Comparison, err error) {
	included := listIncludedUnits(s.candidate[0].Values)
	var clusters []int32
	if c.options.Cluster != "" {
		indices, _, err := c.assignDraws(s)
		if err != nil {
			return result, err
		}
		clusters = table.TakeRows(indices[0], included)
	}
	candidate := table.TakeRows(s.candidate[0].Values, included)
	if c.baselineTable == "" {
		return inference.Comparison{Estimate: inference.EstimateMean(candidate, clusters, c.alpha)}, nil
	}
	return inference.CompareMeans(candidate, table.TakeRows(s.baseline[0].Values, included), clusters, c.alpha), nil
}

func (c *computation) applyBootstrap(ctx context.Context, s *sample) (result inference.Comparison, err error) {
	indices, count, err := c.assignDraws(s)
	if err != nil {
		return result, err
	}
	bind := func(leaves []*leaf) inference.Statistic[metric.Scratch] {
		evaluators := make([]metric.Evaluator, len(leaves))
		for node, l := range leaves {
			if l != nil {
				evaluators[node] = l.Bind(indices[node])
			}
		}
		return s.bind(ctx, metric.Input{Selected: c.Selected, Memo: c.Memo}, evaluators)
	}
	bootstrap := inference.Bootstrap{UnitCount: count, DrawCount: c.drawCount, Seed: option.GetOrDefault(c.options.Seed, c.Seed), Alpha: c.alpha}
	if c.baselineTable == "" {
		result.Estimate, err = bootstrap.Estimate(ctx, bind(s.candidate))
	} else {
		result, err = bootstrap.Compare(ctx, bind(s.candidate), bind(s.baseline))
	}
	if math.IsNaN(result.Value) {
		err = cmp.Or(err, s.undefinedErr, error(errUndefinedDraws))
	}
	return result, err
}
