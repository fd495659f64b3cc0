package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// PairedDifference is the kind paired_difference.
var PairedDifference = metric.Kind{
	Name:   "paired_difference",
	Family: metric.Experiment,
	Doc: "Treatment minus control in each pair: `n`, `mean`, `sd` (ddof 1), `se` (sd/√n), `relative_se` (|se/mean|, and 0 when sd is 0), " +
		"and the interval from `low` to `high`, which is mean ± 1.96·se unless `bootstrap` is set. " +
		"Over all pairs and replicates: `max_abs`, the largest absolute difference, and `n_different`, the number that are not 0. " +
		"With `bootstrap` and `replicate`: `replicate_se`, the sd (ddof 0) of the replicates' means divided by the square root of their number.",
	New: func() metric.Estimator { return &pairedDifference{} },
}

// The columns that identify a contrast in a value's group.
const (
	treatmentColumn = "treatment"
	controlColumn   = "control"
)

// maxCells is the limit on groups × contrasts × pairs × replicates.
const maxCells = 50_000_000

type pairedDifference struct {
	Value     string       `json:"value" doc:"The column of outcomes."`
	Arm       string       `json:"arm" doc:"The column that names each row's arm."`
	Treatment table.Values `json:"treatment" doc:"The arms to evaluate, or selected for the earlier stage's selection."`
	Control   table.Values `json:"control" doc:"The arms that each treatment is compared with."`
	Pair      table.Groups `json:"pair" doc:"The column that pairs rows across arms, with every value, such as {seed: 0..39}."`
	Replicate table.Groups `json:"replicate" doc:"The column of repeated fits, with every value. It is empty in an arm without replicates."`
	Bootstrap *bootstrap   `json:"bootstrap" doc:"Computes low and high by resampling pairs and replicates."`
}

func (o *pairedDifference) Plan(m *metric.Metric) (metric.Plan, error) {
	if len(o.Treatment) == 0 || len(o.Control) == 0 || len(o.Pair) == 0 {
		return metric.Plan{}, errors.New("paired_difference requires `treatment`, `control` and `pair`, such as pair: {seed: 0..39}")
	}
	contrasts := table.Groups{{Column: treatmentColumn, Values: o.Treatment}, {Column: controlColumn, Values: o.Control}}
	frozenColumns := slices.Concat([]string{o.Arm}, o.Pair.Columns(), o.Replicate.Columns())
	plan := metric.Plan{
		Fields:  metric.NewFields("n", "mean", "sd", "se", "relative_se", "low", "high", "max_abs", "n_different"),
		Columns: append(metric.NewCandidateColumns(o.Value), metric.NewFrozenColumns(frozenColumns...)...),
	}
	if o.resamplesReplicates() {
		plan.Fields = append(plan.Fields, metric.Field{Name: "replicate_se"})
	}
	for i := range plan.Fields {
		plan.Fields[i].Groups = contrasts
	}
	// The counts are multiplied as float64 to avoid integer overflow.
	cellCount := float64(m.By.Count()) * float64(contrasts.Count()) * float64(o.Pair.Count()) * float64(o.Replicate.Count())
	if cellCount > maxCells {
		return metric.Plan{}, fmt.Errorf("groups × contrasts × pairs × replicates exceeds the limit of %d; list fewer values", maxCells)
	}
	if o.Bootstrap != nil {
		if err := o.Bootstrap.validateOptions(o.Pair.Count()+o.Replicate.Count(), cellCount); err != nil {
			return metric.Plan{}, err
		}
		plan.Seeded = o.Bootstrap.Seed == nil
	}
	return plan, cmp.Or(option.Require("value", o.Value), option.Require("arm", o.Arm))
}

func (o *pairedDifference) resamplesReplicates() bool {
	return o.Bootstrap != nil && len(o.Replicate) > 0
}

func (o *pairedDifference) Estimate(ctx context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	treatments, treatmentErr := o.readArms(e, o.Treatment)
	controls, controlErr := o.readArms(e, o.Control)
	if err := cmp.Or(treatmentErr, controlErr); err != nil {
		return output, err
	}
	for i, treatment := range o.Treatment {
		for j, control := range o.Control {
			differences := o.subtractArms(treatments[i], controls[j])
			group := table.Group{{Column: treatmentColumn, Value: treatment}, {Column: controlColumn, Value: control}}
			if err := o.addStatistics(ctx, e, &output, group, differences); err != nil {
				return output, err
			}
		}
	}
	return output, nil
}

// outcomeMatrix is indexed by replicate and pair.
type outcomeMatrix [][]float64

// subtractArms returns treatment − control. It broadcasts an arm that has no replicates.
func (o *pairedDifference) subtractArms(treatment, control outcomeMatrix) outcomeMatrix {
	differences := make(outcomeMatrix, o.Replicate.Count())
	for replicate := range differences {
		differences[replicate] = slices.Clone(treatment[min(replicate, len(treatment)-1)])
		for pair, outcome := range control[min(replicate, len(control)-1)] {
			differences[replicate][pair] -= outcome
		}
	}
	return differences
}

// computePairMeans averages over replicates, because they are not independent observations.
func (m outcomeMatrix) computePairMeans() []float64 {
	means := make([]float64, len(m[0]))
	for pair := range means {
		for _, replicate := range m {
			means[pair] += replicate[pair]
		}
		means[pair] /= float64(len(m))
	}
	return means
}

func (o *pairedDifference) addStatistics(ctx context.Context, e *metric.Evaluation, output *metric.Output, group table.Group, differences outcomeMatrix) (err error) {
	const criticalValue = 1.96
	pairMeans := differences.computePairMeans()
	n, mean, stdDev := float64(len(pairMeans)), numeric.Mean(pairMeans), numeric.SD(pairMeans, 1)
	if n > 1 && slices.Min(pairMeans) == slices.Max(pairMeans) {
		stdDev = 0 // discards the rounding error of mean
	}
	standardError := stdDev / math.Sqrt(n)
	relativeError, margin := math.Abs(standardError/mean), float64(criticalValue*standardError)
	low, high := mean-margin, mean+margin
	if stdDev == 0 {
		relativeError = 0
	}
	if o.Bootstrap != nil {
		if low, high, err = o.Bootstrap.computeInterval(ctx, e, differences); err != nil {
			return err
		}
	}
	reason := ""
	if n == 1 {
		reason = "a standard deviation requires at least two pairs"
	}
	output.AddInGroup("n", group, n, "")
	output.AddInGroup("mean", group, mean, "")
	output.AddInGroup("sd", group, stdDev, reason)
	output.AddInGroup("se", group, standardError, reason)
	output.AddInGroup("relative_se", group, relativeError, cmp.Or(reason, "the mean difference is zero"))
	output.AddInGroup("low", group, low, reason)
	output.AddInGroup("high", group, high, reason)
	o.addCellStatistics(output, group, differences)
	return nil
}

// addCellStatistics adds the fields that do not average over replicates first.
func (o *pairedDifference) addCellStatistics(output *metric.Output, group table.Group, differences outcomeMatrix) {
	var maxAbsolute, differentCount float64
	replicateMeans := make([]float64, len(differences))
	for i, replicate := range differences {
		replicateMeans[i] = numeric.Mean(replicate)
		for _, difference := range replicate {
			if difference != 0 {
				maxAbsolute, differentCount = max(maxAbsolute, math.Abs(difference)), differentCount+1
			}
		}
	}
	output.AddInGroup("max_abs", group, maxAbsolute, "")
	output.AddInGroup("n_different", group, differentCount, "")
	if o.resamplesReplicates() {
		output.AddInGroup("replicate_se", group, numeric.SD(replicateMeans, 0)/math.Sqrt(float64(len(replicateMeans))), "")
	}
}
