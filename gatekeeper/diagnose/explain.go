package diagnose

import (
	"cmp"
	"context"
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// floorSplitCount is the number of random splits of the reference that estimate the floor.
const floorSplitCount = 5

// File is a table that the gate does not name.
type File struct {
	Source source.Files
	// Path is relative to Source; Name is the path as the user specified it.
	Path, Name string
}

// ExplainRequest specifies a run and the reference data to compare it with.
type ExplainRequest struct {
	scoring.Job
	// Other is a second run file of the same gate, or "".
	Other string
	// Against and Holdout each replace the training split as the reference. At most one is set.
	Against *File
	Holdout bool
	// Metric names a classifier. The default is the gated one with the highest AUC.
	Metric string
	// Seed defaults to the classifier's first seed.
	Seed     *int
	Progress Progress
}

// explainer contains the state of one Explain call.
type explainer struct {
	ExplainRequest
	sources     source.Sources
	evaluator   *scoring.Evaluator
	classifiers []*gate.Metric
	metric      *gate.Metric
	result      *report.Explanation
	// tasks contains the pending classifier fits.
	tasks []func() error
}

// Explain finds the features that distinguish a run's candidate from real data. Invalid data is
// an *input.Error, and an unsatisfiable request is an *input.RequestError.
func Explain(ctx context.Context, sources source.Sources, request ExplainRequest) (*report.Explanation, error) {
	e := &explainer{ExplainRequest: request, sources: sources, evaluator: scoring.NewEvaluator(sources, nil)}
	e.result = &report.Explanation{Format: report.Format, Gate: e.Gate, Run: e.Run}
	if err := e.buildExplanation(ctx); err != nil {
		return nil, convertUndefinedToRejection(err)
	}
	return e.result, nil
}

func (e *explainer) buildExplanation(ctx context.Context) (err error) {
	if e.Spec.Table(metric.Real) == nil {
		return input.Rejectf("%s has no table named real, so a classifier has no reference to compare the candidate with.", e.Gate)
	}
	if e.classifiers, err = e.listClassifiers(); err != nil {
		return err
	}
	e.result.Seed = *cmp.Or(e.Seed, &gate.GetSeedsOrDefault(e.classifiers[0].Seeds)[0])
	reference, err := e.loadReference(ctx)
	if err != nil {
		return err
	}
	candidate, err := e.loadCandidate(ctx, e.Run)
	if err != nil {
		return err
	}
	if err := e.selectMetric(ctx, reference, candidate); err != nil {
		return err
	}
	first, err := e.compareTables(ctx, reference, candidate)
	if err != nil {
		return err
	}
	e.scheduleFits(ctx, first)
	floors := e.scheduleFloor(ctx, first)
	other, err := e.scheduleOtherRun(ctx, reference, first)
	if err != nil {
		return err
	}
	if err := e.Progress.runTasks(ctx, e.tasks); err != nil {
		return err
	}
	r := e.result
	r.Floor = report.Floor{Mean: numeric.Mean(floors), SD: numeric.SD(floors, 1)}
	r.NoiseThreshold = first.computeAUCThreshold(r.Floor)
	r.Causes = first.findCauses(r.AUC, r.NoiseThreshold)
	first.addStatistics(r)
	if other != nil {
		r.Comparison.Causes = other.findCauses(r.Comparison.AUC, r.NoiseThreshold)
		r.Comparison.Similarity = classifySimilarity(r)
	}
	return nil
}

// selectMetric computes every classifier's AUC and selects the highest, preferring gated classifiers.
func (e *explainer) selectMetric(ctx context.Context, reference, candidate *table.Table) error {
	aucs, err := parallel.Map(ctx, e.classifiers, func(m *gate.Metric) (float64, error) {
		a, b, err := e.buildSamples(ctx, m, reference, candidate)
		auc := math.NaN()
		if err == nil {
			auc, err = getClassifier(m).ComputeAUC(ctx, a.Sample, b.Sample, e.result.Seed)
		}
		if len(e.classifiers) == 1 {
			return auc, err
		}
		return convertUndefinedToNaN(auc, err)
	})
	if err != nil {
		return err
	}
	bestIndex, maxPriority := -1, -1.0
	for i, m := range e.classifiers {
		priority := aucs[i]
		if m.Gated() {
			priority++ // no AUC is above 1
		}
		if priority > maxPriority {
			bestIndex, maxPriority = i, priority
		}
	}
	if bestIndex < 0 {
		return input.Rejectf("No classifier of %s has a score on these tables. Name one with --metric to see why.", e.Gate)
	}
	e.metric = e.classifiers[bestIndex]
	e.result.Metric, e.result.View, e.result.AUC = e.metric.Name, e.metric.View, aucs[bestIndex]
	for i, m := range e.classifiers {
		if i != bestIndex {
			e.result.Classifiers = append(e.result.Classifiers, report.Classifier{Metric: m.Name, AUC: report.Number(aucs[i])})
		}
	}
	return nil
}

func (e *explainer) compareTables(ctx context.Context, reference, candidate *table.Table) (*comparison, error) {
	a, b, err := e.buildSamples(ctx, e.metric, reference, candidate)
	if err != nil {
		return nil, err
	}
	if rowCount := min(stats.CountWeightedRows(a.Weights), stats.CountWeightedRows(b.Weights)); rowCount < privacy.MinRows {
		return nil, input.Rejectf("A sample has %d rows. Statistics of fewer than %d rows could disclose individual values, so use larger tables.", rowCount, privacy.MinRows)
	}
	return newComparison(ctx, a, b, len(e.metric.Computed.View.ValueColumns()))
}

func (e *explainer) computeAUC(ctx context.Context, a, b *view.Sample) (float64, error) {
	return getClassifier(e.metric).ComputeAUC(ctx, a, b, e.result.Seed)
}

// scheduleAUC adds a task that stores an AUC in destination. The task calls buildSamples, so that few samples are in memory at once.
func (e *explainer) scheduleAUC(ctx context.Context, destination *float64, buildSamples func() (a, b *view.Sample)) {
	e.tasks = append(e.tasks, func() (err error) {
		a, b := buildSamples()
		*destination, err = e.computeAUC(ctx, a, b)
		return err
	})
}

// scheduleFits adds the fits on rounded values and on column subsets, and the fit for the row profiles.
func (e *explainer) scheduleFits(ctx context.Context, c *comparison) {
	e.result.Rounding = make([]report.RoundedAUC, len(c.steps[0]))
	for stepIndex, step := range c.steps[c.real.ValueColumnCount-1] {
		e.result.Rounding[stepIndex].Step = step.Size()
		e.scheduleAUC(ctx, &e.result.Rounding[stepIndex].AUC, func() (a, b *view.Sample) { return c.real.Sample, c.candidate.roundValues(c.steps, stepIndex) })
	}
	for _, subset := range c.selectSubsets() {
		if len(subset.columns) == len(c.columns) {
			subset.auc = e.result.AUC
			continue
		}
		e.scheduleAUC(ctx, &subset.auc, func() (a, b *view.Sample) {
			return c.real.selectColumns(subset.columns...), c.candidate.selectColumns(subset.columns...)
		})
	}
	e.tasks = append(e.tasks, func() error {
		probabilities, err := getClassifier(e.metric).PredictProbabilities(ctx, c.real.Sample, c.candidate.Sample, e.result.Seed)
		if err == nil {
			e.result.Profiles = c.computeProfiles(probabilities[len(c.real.Weights):])
		}
		return err
	})
}

// scheduleFloor adds fits on splits of the reference with the same size ratio as the reference and the candidate.
func (e *explainer) scheduleFloor(ctx context.Context, c *comparison) []float64 {
	floors, rowCount := make([]float64, floorSplitCount), float64(len(c.candidate.Weights))
	fraction := min(rowCount/(rowCount+float64(len(c.real.Weights))), 0.5)
	for i := range floors {
		e.scheduleAUC(ctx, &floors[i], func() (a, b *view.Sample) { return c.real.splitUnits(fraction, poolSeedOffset+i) })
	}
	return floors
}

func (e *explainer) scheduleOtherRun(ctx context.Context, reference *table.Table, first *comparison) (*comparison, error) {
	if e.Other == "" {
		return nil, nil
	}
	candidate, err := e.loadCandidate(ctx, e.Other)
	if err != nil {
		return nil, err
	}
	other, err := e.compareTables(ctx, reference, candidate)
	if err != nil {
		return nil, err
	}
	e.result.Comparison = &report.RunComparison{Run: e.Other}
	e.scheduleAUC(ctx, &e.result.Comparison.AUC, func() (a, b *view.Sample) { return other.real.Sample, other.candidate.Sample })
	e.scheduleAUC(ctx, &e.result.Comparison.BetweenRunsAUC, func() (a, b *view.Sample) { return first.candidate.Sample, other.candidate.Sample })
	return other, nil
}
