package embedding

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Anisotropy is the kind anisotropy.
var Anisotropy = metric.Kind{
	Name:   "anisotropy",
	Family: metric.Embedding,
	Doc:    "The mean cosine over all pairs of included items.",
	New:    func() metric.Estimator { return &anisotropy{} },
}

type anisotropy struct{ fileOptions }

func (o *anisotropy) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := cmp.Or(o.validateOptions(), metric.ValidateGroups(m.By), o.requirePlaceholders(m.By)); err != nil {
		return metric.Plan{}, err
	}
	groups := m.By.All()
	files := slices.Concat(expandPaths(groups, o.Vectors, o.Counts), expandPaths([]table.Group{nil}, o.Items))
	if len(o.Anchor) > 0 {
		for i, group := range groups {
			groups[i] = o.prependAnchor(group)
		}
		files = append(files, expandPaths(groups, o.Counts)...)
	}
	return metric.Plan{Fields: []metric.Field{{Groups: m.By}}, Files: files}, nil
}

// prependAnchor returns group with the anchor first, so that Group.Fill substitutes the anchor's period.
func (o *anisotropy) prependAnchor(group table.Group) table.Group {
	return slices.Concat(o.Anchor.At(0), group)
}

func (o *anisotropy) Estimate(ctx context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	for _, group := range e.By.All() {
		cosine, err := o.computeMeanCosine(ctx, e.Files, group)
		reason, undefined := errors.AsType[metric.UndefinedError](err)
		if err != nil && !undefined {
			return output, err
		}
		output.AddInGroup("", group, cosine, string(reason))
	}
	return output, nil
}

// computeMeanCosine takes linear time: for n unit vectors u, the mean is (‖Σu‖² − n) / (n(n−1)).
func (o *anisotropy) computeMeanCosine(ctx context.Context, files metric.Files, group table.Group) (float64, error) {
	v, err := readVectors(ctx, files, group.ExpandTemplate(o.Vectors))
	if err != nil {
		return 0, err
	}
	items, err := o.listIncludedItems(ctx, files, group, v)
	if err != nil {
		return 0, err
	}
	if len(items) < 2 {
		return math.NaN(), metric.UndefinedError("fewer than two items are included")
	}
	blockSums := make([][]float64, (len(items)+itemsPerBlock-1)/itemsPerBlock)
	err = metric.ForEachBlock(ctx, len(items), itemsPerBlock, func(start, end int) (err error) {
		blockSums[start/itemsPerBlock], err = sumUnitVectors(v, items[start:end])
		return err
	})
	if err != nil {
		return math.NaN(), err
	}
	squaredNorm := 0.0
	for dimension := range v.dimensionCount {
		sum := 0.0
		for _, block := range blockSums {
			sum += block[dimension]
		}
		squaredNorm += float64(sum * sum)
	}
	n := float64(len(items))
	return (squaredNorm - n) / (n * (n - 1)), nil
}

func (o *anisotropy) listIncludedItems(ctx context.Context, files metric.Files, group table.Group, v *vectors) ([]int, error) {
	if _, err := o.readItemNames(ctx, files, v); err != nil {
		return nil, err
	}
	groupCounts, err := o.readCounts(ctx, files, group, v.itemCount)
	if err != nil {
		return nil, err
	}
	anchorCounts, err := o.readCounts(ctx, files, o.prependAnchor(group), v.itemCount)
	if err != nil {
		return nil, err
	}
	var items []int
	for item := range v.itemCount {
		if min(groupCounts[item], anchorCounts[item]) >= o.minCount() {
			items = append(items, item)
		}
	}
	return items, nil
}

func sumUnitVectors(v *vectors, items []int) ([]float64, error) {
	sum, buffer, computeNorms := make([]float64, v.dimensionCount), make([]float64, v.dimensionCount), newNormFunction(v, v)
	for _, item := range items {
		squaredNorm := computeNorms(item).a
		if !isInRange(squaredNorm) {
			return nil, v.newNonFiniteError(item)
		}
		if squaredNorm == 0 {
			return nil, errZeroVector
		}
		scale := 1 / math.Sqrt(squaredNorm)
		for i, x := range v.getRow(item, buffer) {
			sum[i] += float64(x * scale)
		}
	}
	return sum, nil
}
