package diagnose

import (
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// A bound is inside the noise if real data passes it with a probability below minPassProbability.
	minPassProbability = 0.95
	// A classifier's floor is biased if its distance from randomAUC exceeds both maxAUCBias and two standard errors.
	maxAUCBias = 0.02
)

// estimatePassProbabilities estimates, for each of the gate's bounds, the probability that real data passes it.
func (f *floorEstimator) estimatePassProbabilities() {
	for _, rule := range f.Spec.Rules {
		for _, bound := range rule.Bounds {
			for _, floor := range f.floors[bound.Field] {
				limits := bound.Limits(floor.group)
				probability := rules.EstimatePassProbability(rule, limits, floor.Values)
				f.result.Bounds = append(f.result.Bounds, report.FloorBound{
					Rule: rule.Name, Key: floor.Key, Limits: limits, OverMean: rule.OverMean(), PassProbability: *probability, WithinNoise: probability.Normal < minPassProbability,
				})
			}
		}
	}
}

// findBiasedClassifiers lists the classifiers whose floor differs from randomAUC, and tests whether
// the cause is leakage of units across folds.
func (f *floorEstimator) findBiasedClassifiers(ctx context.Context, metrics []*gate.Metric) error {
	for _, m := range metrics {
		if getClassifier(m) == nil {
			continue
		}
		var byUnit []fieldValues
		for _, floor := range f.floors[m.Fields[0]] {
			if distance := math.Abs(floor.Mean - randomAUC); distance <= max(maxAUCBias, 2*floor.SD/math.Sqrt(float64(len(f.Seeds)))) {
				continue
			}
			bias := report.BiasedClassifier{Key: floor.Key, Mean: floor.Mean, GroupedFoldsMean: report.NaN()}
			if unit := f.splitter.getUnitColumn(m); unit != "" && getClassifier(m).FoldsBy == "" && len(m.Computed.View.PerUnit) == 0 {
				if byUnit == nil {
					var err error
					if byUnit, err = f.computeSeeds(ctx, []*gate.Metric{cloneWithFoldsBy(m, unit)}); err != nil {
						return err
					}
				}
				mean := computeMeanForKey(byUnit, m.Fields[0], floor.Key)
				bias.UnitColumn, bias.GroupedFoldsMean = unit, report.Number(mean)
				bias.HasUnitLeakage = floor.Mean > randomAUC && mean-randomAUC < (floor.Mean-randomAUC)/2
			}
			f.result.BiasedClassifiers = append(f.result.BiasedClassifiers, bias)
		}
	}
	return nil
}

func cloneWithFoldsBy(m *gate.Metric, unit string) *gate.Metric {
	clone, computedMetric, classifier := *m, *m.Computed, *getClassifier(m)
	clone.Computed, computedMetric.Options, classifier.FoldsBy = &computedMetric, &classifier, unit
	return &clone
}

// computeMeanForKey returns the mean over seeds of the value of field whose floor key is key.
func computeMeanForKey(bySeed []fieldValues, field *gate.Field, key string) float64 {
	var values []float64
	for _, seed := range bySeed {
		for _, value := range seed[field.Name] {
			if formatFloorKey(field, value) == key {
				values = append(values, value.Number)
			}
		}
	}
	return numeric.Mean(values)
}
