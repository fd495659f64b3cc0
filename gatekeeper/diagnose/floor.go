package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// defaultSeedCount is the number of seeds for a gate that lists fewer than two.
const defaultSeedCount = 20

// FloorRequest specifies a gate and the parameters of its noise floor.
type FloorRequest struct {
	scoring.Job
	// Seeds overrides the gate's seeds.
	Seeds []int
	// File is the path of the floor file, for the suggested `floor_run`.
	File string
	// K is the distance from the floor's mean to a suggested bound, in standard deviations; 0 selects the default.
	K        float64
	Progress Progress
}

// floorEstimator contains the state of one noise floor estimate.
type floorEstimator struct {
	FloorRequest
	splitter *splitter
	result   *report.NoiseFloor
	floors   map[*gate.Field][]groupFloor
}

// groupFloor is a field's floor in one group.
type groupFloor struct {
	*report.FieldFloor
	group table.Group
}

// ComputeFloor computes the gate's metrics between disjoint samples of its real table. Invalid data is
// an *input.Error, and a gate without a floor is an *input.RequestError.
func ComputeFloor(ctx context.Context, sources source.Sources, request FloorRequest) (*report.NoiseFloor, error) {
	evaluator := scoring.NewEvaluator(sources, nil)
	if realTable := request.Spec.Table(metric.Real); realTable == nil || realTable.Role != source.Frozen {
		return nil, input.Rejectf("%s has no frozen table named real, which a noise floor requires.", request.Gate)
	}
	var err error
	if request.Spec, err = evaluator.BindGroups(ctx, request.Job); err != nil {
		return nil, err
	}
	if len(request.Seeds) == 0 {
		request.Seeds = listDefaultSeeds(request.Spec)
	}
	if len(request.Seeds) < 2 || len(request.Seeds) > gate.MaxSeeds || slices.Min(request.Seeds) < 0 || int64(slices.Max(request.Seeds)) > gate.MaxSeed {
		return nil, input.Rejectf("A floor requires from 2 to %d seeds, each from 0 to %d.", gate.MaxSeeds, int64(gate.MaxSeed))
	}
	request.K = cmp.Or(request.K, computeDefaultK(len(request.Seeds)))
	f := &floorEstimator{FloorRequest: request, splitter: newSplitter(ctx, evaluator, request.Job, request.Seeds), floors: map[*gate.Field][]groupFloor{}}
	f.result = &report.NoiseFloor{
		Format: report.Format, Gate: f.Gate, File: f.File, Seeds: f.Seeds, K: f.K, SampleFraction: f.splitter.sampleFraction(), EvaluationFraction: f.splitter.evaluatedFraction,
	}
	metrics := f.selectMetrics()
	if len(metrics) == 0 {
		return nil, input.Rejectf("No metric of %s compares samples or describes a panel, so none has a real-against-real floor.", f.Gate)
	}
	bySeed, err := f.computeSeeds(ctx, metrics)
	if err != nil {
		return nil, err
	}
	for _, m := range metrics {
		for _, field := range m.Fields {
			f.addFieldFloors(field, bySeed)
		}
	}
	if len(f.result.Floors) == 0 {
		skipped := f.result.Skipped[len(f.result.Skipped)-1]
		return nil, input.Rejectf("No metric is defined on half of the real table. For %s, %s.", skipped.Metric, skipped.Reason)
	}
	f.estimatePassProbabilities()
	f.suggestRules()
	return f.result, f.findBiasedClassifiers(ctx, metrics)
}

func listDefaultSeeds(spec *gate.Spec) []int {
	seeds := spec.AllSeeds()
	if len(seeds) < 2 {
		seeds = make([]int, defaultSeedCount)
		for i := range seeds {
			seeds[i] = i
		}
	}
	return seeds
}

// getSkipReason returns why real data cannot replace the candidate in m, or "" if it can.
func getSkipReason(m *gate.Metric) string {
	switch {
	case m.Computed == nil:
		return "it is taken as reported"
	case m.IsFormula():
		if i := slices.IndexFunc(m.Operands, func(o *gate.Field) bool { return getSkipReason(o.Metric) != "" }); i >= 0 {
			return "it uses " + m.Operands[i].Name + ", which has none"
		}
	case m.View == "":
		return "it reads no view, so real data cannot replace the candidate"
	case m.Table != "" && m.Table != metric.Candidate && m.Table != metric.Real:
		return "it evaluates the table " + m.Table
	}
	return ""
}

// selectMetrics returns the metrics that have a floor, in dependency order, and records the others as skipped.
func (f *floorEstimator) selectMetrics() (metrics []*gate.Metric) {
	for _, m := range f.Spec.Metrics {
		if reason := getSkipReason(m); reason != "" {
			f.result.Skipped = append(f.result.Skipped, report.SkippedMetric{Metric: m.Name, Reason: reason})
		} else {
			metrics = append(metrics, m)
		}
	}
	slices.SortStableFunc(metrics, func(a, b *gate.Metric) int { return cmp.Compare(a.Depth, b.Depth) })
	return metrics
}

// fieldValues maps field names to their values at one seed.
type fieldValues map[string][]metric.Value

func (s fieldValues) addOutput(m *gate.Metric, output metric.Output) {
	for _, field := range m.Fields {
		s[field.Name] = slices.DeleteFunc(slices.Clone(output.Values), func(v metric.Value) bool { return v.Field != field.Part })
	}
}

func (f *floorEstimator) computeSeeds(ctx context.Context, metrics []*gate.Metric) ([]fieldValues, error) {
	bySeed, tasks := make([]fieldValues, len(f.Seeds)), make([]func() error, len(f.Seeds))
	for i, seed := range f.Seeds {
		tasks[i] = func() (err error) {
			bySeed[i], err = f.computeSeed(ctx, metrics, seed)
			return err
		}
	}
	return bySeed, f.Progress.runTasks(ctx, tasks)
}

func (f *floorEstimator) computeSeed(ctx context.Context, metrics []*gate.Metric, seed int) (fieldValues, error) {
	tableMetrics := slices.DeleteFunc(slices.Clone(metrics), (*gate.Metric).IsFormula)
	byUnit := map[string]metric.Input{}
	for _, m := range tableMetrics {
		if unit := f.splitter.getUnitColumn(m); byUnit[unit].Tables == nil {
			tables, err := f.splitter.drawTables(unit, seed)
			if err != nil {
				return nil, err
			}
			byUnit[unit] = metric.Input{Seed: seed, Tables: tables, Memo: new(parallel.Memo)}
		}
	}
	outputs, err := parallel.Map(ctx, tableMetrics, func(m *gate.Metric) (metric.Output, error) {
		return m.Computed.Compute(ctx, byUnit[f.splitter.getUnitColumn(m)])
	})
	if err != nil {
		return nil, err
	}
	values := fieldValues{}
	for i, m := range tableMetrics {
		values.addOutput(m, outputs[i])
	}
	for _, m := range metrics {
		if m.IsFormula() {
			output, err := m.Computed.Compute(ctx, metric.Input{Seed: seed, Values: values})
			if err != nil {
				return nil, err
			}
			values.addOutput(m, output)
		}
	}
	return values, nil
}

// addFieldFloors adds the floor of field for each group that has a value at every seed.
func (f *floorEstimator) addFieldFloors(field *gate.Field, bySeed []fieldValues) {
	for groupIndex, first := range bySeed[0][field.Name] {
		floor := &report.FieldFloor{Key: formatFloorKey(field, first), Metric: field.Name, Group: first.Group.Map()}
		reason := ""
		for i, seed := range f.Seeds {
			value := bySeed[i][field.Name][groupIndex]
			if floor.Values = append(floor.Values, value.Number); math.IsNaN(value.Number) {
				reason = cmp.Or(reason, fmt.Sprintf("at seed %d %s", seed, value.Reason))
			}
		}
		if floor.Mean, floor.SD = numeric.Mean(floor.Values), numeric.SD(floor.Values, 1); !report.Number(floor.Mean + floor.SD).IsFinite() {
			f.result.Skipped = append(f.result.Skipped, report.SkippedMetric{Metric: floor.Key, Reason: cmp.Or(reason, "its values are too large")})
			continue
		}
		f.floors[field] = append(f.floors[field], groupFloor{floor, first.Group})
		f.result.Floors = append(f.result.Floors, floor)
	}
}

func formatFloorKey(field *gate.Field, value metric.Value) string {
	if len(value.Group) == 0 {
		return field.Name
	}
	return field.Name + "[" + value.Group.String() + "]"
}

// EncodeFloorFile encodes floor in the format that `derivations` reads.
func EncodeFloorFile(floor *report.NoiseFloor) ([]byte, error) {
	type statistics struct {
		Mean   float64   `json:"mean"`
		SD     float64   `json:"sd"`
		Values []float64 `json:"values"`
		Seeds  []int     `json:"seeds"`
	}
	file := map[string]statistics{}
	for _, f := range floor.Floors {
		file[f.Key] = statistics{f.Mean, f.SD, f.Values, floor.Seeds}
	}
	return report.EncodeJSON(file)
}
