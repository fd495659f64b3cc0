package scoring

import (
	"context"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// computeMetrics completes every task, from the job's shard values or else from the files, and
// adds the input errors to findings.
func (s *schedule) computeMetrics(ctx context.Context, findings *findingList) error {
	pending, err := s.loadShardValues(ctx)
	if err != nil {
		return err
	}
	if err := s.runSteps(ctx, pending); err != nil {
		return err
	}
	return s.reportInputErrors(findings)
}

func (s *schedule) runConcurrently(ctx context.Context, steps []*step) error {
	// Files that several seeds use are parsed first, so that no worker blocks on another's parsing.
	var commonFiles []*tableFile
	total := 0
	for _, step := range steps {
		total += 1 + len(step.tasks)
		for _, f := range step.listFiles() {
			if f.referenceCount.Add(1) == 2 {
				commonFiles = append(commonFiles, f)
			}
		}
	}
	advanceProgress := s.evaluator.startProgress(total + len(commonFiles))
	err := parallel.ForEach(ctx, len(commonFiles), func(i int) error {
		defer advanceProgress()
		return commonFiles[i].loadContent(ctx, s.evaluator)
	})
	if err != nil {
		return err
	}
	return parallel.ForEach(ctx, len(steps), func(i int) error { return s.runBudgetedStep(ctx, steps[i], advanceProgress) })
}

func (e *Evaluator) startProgress(total int) (advanceProgress func()) {
	if e.progress == nil || total == 0 {
		return func() {}
	}
	var mu sync.Mutex
	done := 0
	e.progress(done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		e.progress(done, total)
	}
}

func (s *schedule) runStep(ctx context.Context, step *step, advanceProgress func()) error {
	defer step.releaseTables()
	if err := step.loadTables(ctx); err != nil {
		return err
	}
	if s.validatesOnly {
		step.validateTables(ctx, s.job.Spec)
		return nil
	}
	step.copyErr = step.checkCopy()
	advanceProgress()
	memo := new(parallel.Memo)
	return parallel.ForEach(ctx, len(step.tasks), func(i int) error {
		defer advanceProgress()
		t := step.tasks[i]
		byteCount := step.estimateTaskBytes(t.metric)
		if err := s.taskMemory.Acquire(ctx, byteCount); err != nil {
			return err
		}
		defer s.taskMemory.Release(byteCount)
		t.output, t.err = step.computeTask(ctx, t.metric, metric.Input{
			Seed: step.seed, Selected: s.job.Selected, Memo: memo,
			Files: &arrayReader{evaluator: s.evaluator, job: s.job, seed: step.seed, metric: t.metric, memo: memo},
		})
		return input.IgnoreError(t.err)
	})
}

// reportInputErrors adds one finding for each distinct input error at a listed seed. The finding
// blocks unless the error affects only ungated metrics.
func (s *schedule) reportInputErrors(findings *findingList) error {
	var inputErrors []error
	gatedByMessage := map[string]bool{}
	recordError := func(err error, isGated bool) {
		if err == nil {
			return
		}
		alreadyGated, seen := gatedByMessage[err.Error()]
		if gatedByMessage[err.Error()] = alreadyGated || isGated; !seen {
			inputErrors = append(inputErrors, err)
		}
	}
	for _, step := range s.steps {
		for _, t := range step.tasks {
			if isListedSeed(t.metric.Seeds, step.seed) {
				recordError(t.err, t.metric.Gated())
				recordError(step.copyErr, true)
				for _, definition := range s.job.Spec.ListMetricTables(t.metric) {
					recordError(step.findTable(definition.Name).err, t.metric.Gated())
				}
			}
		}
		for _, t := range step.tables {
			if t.err != nil && isListedSeed(t.Seeds, step.seed) && isUnusedTable(s.job.Spec, t.Table) {
				recordError(t.err, true)
			}
		}
	}
	for _, inputErr := range inputErrors {
		if err := findings.addInputError(inputErr, gatedByMessage[inputErr.Error()]); err != nil {
			return err
		}
	}
	return nil
}

// listSeries returns the series that the tasks at listed seeds computed.
func (s *schedule) listSeries() []report.Series {
	var result []report.Series
	for _, m := range s.job.Spec.Metrics {
		for _, seed := range s.listTaskSeeds(m) {
			if !isListedSeed(m.Seeds, seed) {
				continue
			}
			for _, series := range s.findTask(m, seed).output.Series {
				result = append(result, report.Series{
					Metric: m.Name, Kind: report.SeriesKind(series.Kind), Name: series.Name, Seed: rules.ToReportSeed(m, seed),
					Group: series.Group.Map(), Labels: series.Labels, X: toReportNumbers(series.X), Y: toReportNumbers(series.Y),
				})
			}
		}
	}
	return result
}

func toReportNumbers(values []float64) []report.Number {
	numbers := make([]report.Number, len(values))
	for i, value := range values {
		numbers[i] = report.Number(value)
	}
	return numbers
}
