package formula

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Aggregate is the kind aggregate.
var Aggregate = metric.Kind{
	Name:    "aggregate",
	Aliases: []string{"fairness_gap", "worst_group", "macro_average", "demographic_parity", "equalized_odds"},
	Family:  metric.Derived,
	Doc: "One statistic of another metric's groups, such as the worst group or the gap between groups. Each group counts equally, " +
		"and those under `min_rows` are omitted. It is undefined if any other group is.",
	New: func() metric.Estimator { return &aggregate{Statistic: "mean"} },
}

type aggregate struct {
	Metric    string   `json:"metric" doc:"The metric whose groups are combined, as name or name.field."`
	Over      []string `json:"over" doc:"The group columns to combine. The result has a group for each value of the others. The default is all."`
	Statistic string   `json:"statistic" enum:"mean,sum,min,max,range,ratio" doc:"The statistic. range is max − min, and ratio is min / max, of values that are not negative."`
	metric.ScaleOptions
}

func (o *aggregate) Plan(m *metric.Metric) (metric.Plan, error) {
	if len(m.By) > 0 {
		return metric.Plan{}, errors.New("aggregate has the groups of its `metric`, except the columns of `over`; remove `by`")
	}
	if o.Over != nil && len(o.Over) == 0 {
		return metric.Plan{}, errors.New("`over` is empty; list the columns to combine, or remove it to combine all")
	}
	return metric.Plan{Fields: metric.NewFields(""), Operands: []string{o.Metric}}, cmp.Or(option.Require("metric", o.Metric), o.ValidateScale())
}

// comparesGroups reports whether the statistic of a single group is a constant.
func (o *aggregate) comparesGroups() bool { return o.Statistic == "range" || o.Statistic == "ratio" }

// listRemainingGroups returns the columns of operandGroups that are not combined.
func (o *aggregate) listRemainingGroups(operandGroups table.Groups) table.Groups {
	return slices.DeleteFunc(slices.Clone(operandGroups), func(axis table.Axis) bool { return o.Over == nil || slices.Contains(o.Over, axis.Column) })
}

func (o *aggregate) deriveGroups(operandGroups table.Groups) (table.Groups, error) {
	if len(operandGroups) == 0 {
		return nil, fmt.Errorf("%s has no groups to combine; add `by` to it", o.Metric)
	}
	for _, column := range o.Over {
		if operandGroups.Values(column) == nil {
			return nil, fmt.Errorf("`over` lists %q, but %s is grouped by %s; list some of those", column, o.Metric, strings.Join(operandGroups.Columns(), ", "))
		}
	}
	groups := o.listRemainingGroups(operandGroups)
	if o.comparesGroups() && groups.Count() == operandGroups.Count() {
		return nil, fmt.Errorf("the %s of a single group is the same for every run; give %s at least two groups to compare", o.Statistic, o.Metric)
	}
	return groups, nil
}

func (o *aggregate) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	values := e.Values[o.Metric]
	groups := o.listRemainingGroups(newOperand(o.Metric, values).groups)
	numbersByKey, reasonByKey := map[string][]float64{}, map[string]string{}
	for _, value := range values {
		if e.IsExcluded != nil && e.IsExcluded(value.Group) {
			continue
		}
		key := groups.FormatKey(value.Group)
		numbersByKey[key] = append(numbersByKey[key], value.Number)
		if math.IsNaN(value.Number) && reasonByKey[key] == "" {
			reasonByKey[key] = fmt.Sprintf("%s is null for %s: %s", o.Metric, value.Group, cmp.Or(value.Reason, "it has no value"))
		}
	}
	for _, group := range groups.All() {
		key := groups.FormatKey(group)
		number, reason := math.NaN(), reasonByKey[key]
		if reason == "" {
			number, reason = o.computeStatistic(numbersByKey[key])
		}
		output.AddInGroup("", group, number, reason)
	}
	return output, nil
}

// computeStatistic returns the statistic of numbers, none of which is NaN, or NaN and the reason.
func (o *aggregate) computeStatistic(numbers []float64) (_ float64, reason string) {
	if len(numbers) == 0 || len(numbers) == 1 && o.comparesGroups() {
		return math.NaN(), fmt.Sprintf("too few groups of %s have enough rows for a %s", o.Metric, o.Statistic)
	}
	low, high := slices.Min(numbers), slices.Max(numbers)
	switch o.Statistic {
	case "sum":
		return numeric.Sum(numbers), ""
	case "min":
		return low, ""
	case "max":
		return high, ""
	case "range":
		return high - low, ""
	case "ratio":
		if low < 0 || high == 0 {
			return math.NaN(), fmt.Sprintf("a ratio requires %s to be 0 or more in every group, and above 0 in one", o.Metric)
		}
		return low / high, ""
	}
	return numeric.Mean(numbers), ""
}
