// Package uncertainty implements the metric kinds that give another metric a confidence interval, or compare it with a baseline.
package uncertainty

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/inference"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// Interval is the kind interval.
var Interval = metric.Kind{
	Name:    "interval",
	Aliases: []string{"ci", "confidence_interval", "bootstrap", "standard_error", "stderr"},
	Family:  metric.Uncertainty,
	Doc:     "The confidence interval of another metric, in each of its groups. The fields are `value`, `se`, `low`, `high` and `n`.",
	New:     func() metric.Estimator { return &interval{defaultOptions} },
}

// Difference is the kind difference.
var Difference = metric.Kind{
	Name:    "difference",
	Aliases: []string{"delta", "diff", "compare", "comparison", "paired_test", "t_test", "mcnemar", "delong"},
	Family:  metric.Uncertainty,
	Doc: "Another metric on its own table minus the same metric on `baseline`, paired by row, in each of its groups. It has the fields of `interval`, " +
		"and `candidate`, `baseline`, `p_value`, `mde`, `significant_drop`, `error_reduction`, `wins`, `losses` and `ties`.",
	New: func() metric.Estimator { return &difference{options: defaultOptions} },
}

// The values of `method`.
const (
	methodT         = "t"
	methodDeLong    = "delong"
	methodBootstrap = "bootstrap"
)

const (
	defaultDraws = 2000
	maxDraws     = 1_000_000
)

// options contains the keys of both kinds.
type options struct {
	Metric  string     `json:"metric" doc:"The metric, as name or name.field. Its table, where and by apply."`
	Cluster string     `json:"cluster" doc:"A frozen column. Rows with the same value are sampled together."`
	Level   float64    `json:"level" doc:"The confidence level."`
	Family  FamilySize `json:"family" doc:"The number of simultaneous intervals, for the Bonferroni correction, or auto for the number of gated groups."`
	Method  string     `json:"method" enum:"t,delong,bootstrap" doc:"The default is the first method that applies to the metric."`
	Draws   *int       `json:"draws" minimum:"1" doc:"The number of bootstrap draws. The default is 2,000, or 20/α if that is more."`
	Seed    *int       `json:"seed" minimum:"0" doc:"The seed of the bootstrap. The default is the gate's seed."`
}

var defaultOptions = options{Level: 0.95, Family: 1}

type interval struct{ options }

func (o *interval) Plan(m *metric.Metric) (metric.Plan, error) { return o.plan(m, "") }

func (o *interval) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimate(ctx, e, "")
}

type difference struct {
	options
	Baseline string `json:"baseline" doc:"The table to compare with. It needs same_rows with the same table as the metric's own, except under a ranking kind."`
}

func (o *difference) Plan(m *metric.Metric) (metric.Plan, error) {
	if err := option.Require("baseline", o.Baseline); err != nil {
		return metric.Plan{}, err
	}
	return o.plan(m, o.Baseline)
}

func (o *difference) Estimate(ctx context.Context, e *metric.Evaluation) (metric.Output, error) {
	return o.estimate(ctx, e, o.Baseline)
}

// FamilySize is a positive number, or autoFamily.
type FamilySize int

const autoFamily FamilySize = -1

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *FamilySize) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var value any
	if err := json.UnmarshalDecode(dec, &value); err != nil {
		return err
	}
	switch number, _ := value.(float64); {
	case value == "auto":
		*f = autoFamily
	case number >= 1 && number <= maxDraws && number == math.Trunc(number):
		*f = FamilySize(number)
	default:
		return fmt.Errorf("it must be auto, or an integer from 1 to %d", maxDraws)
	}
	return nil
}

func (o *options) validate() error {
	err := cmp.Or(option.Require("metric", o.Metric), option.ValidateFraction("level", o.Level))
	if o.Draws != nil {
		err = cmp.Or(err, option.ValidateRange("draws", *o.Draws, 1, maxDraws))
	}
	if o.Seed != nil {
		err = cmp.Or(err, option.ValidateRange("seed", *o.Seed, 0, math.MaxUint32))
	}
	return err
}

// design contains the settings that follow from the options and the wrapped metric.
type design struct {
	method                string
	familySize, drawCount int
	alpha                 float64
}

func (o *options) resolveDesign(p metric.Properties, groupCount int) (d design, err error) {
	if d.familySize = int(o.Family); o.Family == autoFamily {
		d.familySize = max(groupCount, 1)
	}
	// Rounding makes 1 − 0.9 exactly 0.1, so that a p-value of 0.1 is significant.
	d.alpha = numeric.RoundSignificant(1-o.Level) / float64(d.familySize)
	applicable := methodBootstrap
	switch {
	case p.IsWeighted:
	case p.Form == metric.MeanForm:
		applicable = methodT
	case p.Form == metric.AUCForm && o.Cluster == "":
		applicable = methodDeLong
	}
	switch d.method = cmp.Or(o.Method, applicable); {
	case d.method == methodT && applicable != methodT:
		return d, errors.New("`method: t` applies only to an unweighted mean over units; remove `method`")
	case d.method == methodDeLong && applicable != methodDeLong:
		return d, errors.New("`method: delong` applies only to an unweighted, unclustered, binary roc_auc; remove `method`")
	}
	drawCount, requiredCount := max(defaultDraws, math.Ceil(numeric.RoundSignificant(20/d.alpha))), inference.CountRequiredDraws(d.alpha)
	if o.Draws != nil {
		drawCount = float64(*o.Draws)
	}
	switch {
	case drawCount < requiredCount:
		return d, fmt.Errorf("`draws` is %.0f, so no p-value could reach α = %.3g; set it to at least %.0f, or remove it", drawCount, d.alpha, requiredCount)
	case d.method == methodBootstrap && drawCount > maxDraws:
		return d, fmt.Errorf("α = %.3g requires more than the limit of %d draws; lower `level` or `family`", d.alpha, maxDraws)
	}
	d.drawCount = int(min(drawCount, maxDraws))
	return d, nil
}
