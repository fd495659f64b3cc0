package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Drift is the kind drift.
var Drift = metric.Kind{
	Name:   "drift",
	Family: metric.Embedding,
	Doc: "The displacement of items from the anchor period. Per item and period: `distance` is 1 − cosine, and `z` is the norm of the displacement " +
		"divided by √(dispersion/count at the anchor + the same in the period). Per item, over the periods in which it is included: " +
		"their sums `total` and `total_z`, `max_z`, the mean `dispersion`, the `peak` period of greatest distance, " +
		"and `snr`, which is `total` divided by `noise_floor`, the median `total` of all items.",
	New: func() metric.Estimator { return &drift{Top: 10} },
}

// itemColumn is the column of `by` that lists the items to report.
const itemColumn = "item"

const (
	maxPeriods     = 1000
	maxRankedItems = 1000
)

type drift struct {
	fileOptions
	Dispersion string `json:"dispersion" doc:"The .npy file of each item's mean squared distance from its centroid. Without it there is no z."`
	Top        int    `json:"top" minimum:"0" doc:"The number of items that the scorecard ranks."`
}

func (o *drift) getPeriods(by table.Groups) table.Groups {
	return table.Groups{{Column: o.Anchor[0].Column, Values: by.Values(o.Anchor[0].Column)}}
}

func (o *drift) validateKeys(by table.Groups) error {
	if len(o.Anchor) == 0 {
		return errors.New("`anchor` is missing; name the period to compare with, such as {year: 2018}")
	}
	periodColumn, hasItems := o.Anchor[0].Column, by.Values(itemColumn) != nil
	switch {
	case by.Values(periodColumn) == nil || periodColumn == itemColumn || len(by) > 2 || len(by) == 2 && !hasItems:
		return fmt.Errorf("`by` must list the values of %s, may list %s, and accepts no other column", periodColumn, itemColumn)
	case len(by.Values(periodColumn)) > maxPeriods:
		return fmt.Errorf("`by` exceeds the limit of %d periods; list fewer", maxPeriods)
	case hasItems && o.Items == "":
		return errors.New("`items` is missing; name the file that maps each item to its row")
	case o.Dispersion != "" && o.Counts == "":
		return errors.New("`dispersion` requires `counts`; add it")
	}
	return cmp.Or(o.validateOptions(), option.ValidateRange("top", o.Top, 0, maxRankedItems), o.requirePlaceholders(o.Anchor))
}

func (o *drift) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := o.validateKeys(m.By); err != nil {
		return metric.Plan{}, err
	}
	plan := metric.Plan{Files: slices.Concat(
		expandPaths(append(o.getPeriods(m.By).All(), o.Anchor.At(0)), o.Vectors, o.Counts, o.Dispersion),
		expandPaths([]table.Group{nil}, o.Items),
	)}
	if items := m.By.Values(itemColumn); items != nil {
		for _, name := range o.filterFields("distance", "z") {
			plan.Fields = append(plan.Fields, metric.Field{Name: name, Groups: m.By})
		}
		for _, name := range o.filterFields("total", "total_z", "max_z", "peak", "dispersion", "snr") {
			plan.Fields = append(plan.Fields, metric.Field{Name: name, Groups: table.Groups{{Column: itemColumn, Values: items}}})
		}
	}
	plan.Fields = append(plan.Fields, metric.Field{Name: "noise_floor"})
	return plan, nil
}

// filterFields removes from names the fields that require `dispersion`, if it is unset.
func (o *drift) filterFields(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return o.Dispersion == "" && slices.Contains([]string{"z", "total_z", "max_z", "dispersion"}, name)
	})
}

func (o *drift) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	periods := o.getPeriods(e.By)
	displacements, err := parallel.Map(ctx, periods.All(), func(period table.Group) ([]displacement, error) {
		return o.computeDisplacements(ctx, e, period)
	})
	if err != nil {
		return metric.Output{}, err
	}
	anchor, err := o.loadAnchor(ctx, e)
	if err != nil {
		return metric.Output{}, err
	}
	itemNames, err := o.readItemNames(ctx, e.Files, anchor.vectors)
	if err != nil {
		return metric.Output{}, err
	}
	return newDriftSummary(o, periods[0], displacements, itemNames).buildOutput(e.By), nil
}

// periodData contains the arrays of one period.
type periodData struct {
	*vectors
	counts, dispersions []float64
}

func (o *drift) readPeriod(ctx context.Context, files metric.Files, period table.Group) (data periodData, err error) {
	if data.vectors, err = readVectors(ctx, files, period.ExpandTemplate(o.Vectors)); err != nil {
		return data, err
	}
	if data.counts, err = o.readCounts(ctx, files, period, data.itemCount); err != nil || o.Dispersion == "" {
		return data, err
	}
	data.dispersions, err = readItemValues(ctx, files, period.ExpandTemplate(o.Dispersion), data.itemCount, func(item int) bool {
		return data.counts[item] >= o.minCount()
	})
	return data, err
}

func (o *drift) loadAnchor(ctx context.Context, e *metric.Evaluation) (periodData, error) {
	type anchorKey struct{ *drift }
	return e.Memo.Get(anchorKey{o}, func() (periodData, error) { return o.readPeriod(ctx, e.Files, o.Anchor.At(0)) })
}

// displacement is the change of one item's vector between the anchor and one period.
type displacement struct {
	isIncluded              bool
	distance, z, dispersion float64
}

func (o *drift) computeDisplacements(ctx context.Context, e *metric.Evaluation, period table.Group) ([]displacement, error) {
	current, err := o.readPeriod(ctx, e.Files, period)
	if err != nil {
		return nil, err
	}
	anchor, err := o.loadAnchor(ctx, e)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(current.Shape, anchor.Shape) {
		return nil, input.Errorf(current.path, "has shape %v, but the anchor's is %v; use the same items and dimensions in every period",
			current.Shape, anchor.Shape)
	}
	displacements := make([]displacement, current.itemCount)
	return displacements, metric.ForEachBlock(ctx, current.itemCount, itemsPerBlock, func(start, end int) error {
		computeNorms := newNormFunction(anchor.vectors, current.vectors)
		for item := start; item < end; item++ {
			if min(anchor.counts[item], current.counts[item]) < o.minCount() {
				continue
			}
			norms := computeNorms(item)
			switch {
			case !isInRange(norms.a):
				return anchor.newNonFiniteError(item)
			case !isInRange(norms.b):
				return current.newNonFiniteError(item)
			}
			d := displacement{isIncluded: true, distance: norms.computeCosineDistance()}
			if current.dispersions != nil {
				variance := anchor.dispersions[item]/anchor.counts[item] + current.dispersions[item]/current.counts[item]
				d.z, d.dispersion = math.Sqrt(norms.difference)/math.Sqrt(variance), current.dispersions[item]
			}
			displacements[item] = d
		}
		return nil
	})
}
