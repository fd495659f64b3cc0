// Package scoring scores one run under one gate: it reads the tables, recomputes the metrics,
// compares them with the run's claims and applies the rules. It does not read git history.
package scoring

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Evaluator scores runs. It is stateless, and safe for concurrent use.
type Evaluator struct {
	sources  source.Sources
	progress func(done, total int)
	// maxFileBytes is maxConcurrentFileBytes, except in tests.
	maxFileBytes int64
}

// NewEvaluator returns an Evaluator. Each Score serializes its calls to progress, which may be nil.
func NewEvaluator(sources source.Sources, progress func(done, total int)) *Evaluator {
	return &Evaluator{sources, progress, maxConcurrentFileBytes}
}

// Job is one run under one gate.
type Job struct {
	Gate string
	Spec *gate.Spec
	// Contract and Line are the gate's location, for findings about a gate without `runs`.
	Contract string
	Line     int
	// Run is the run file's path, or empty for a gate without `runs`.
	Run string
	// Selected is the selection of the gate that `after` names.
	Selected string
	// Seeds requests diagnostic seeds, in addition to those for which the run has committed files.
	Seeds []int
	// ShardValues, if it is not nil, must contain every seed, computed for a gate with the same Definition.
	ShardValues ShardValues
	Definition  []byte
}

// Score evaluates job. Defects of the run are findings; an error means that it could not be evaluated.
// A job that reads a hidden file is only validated, and AnswerQuery returns its verdict.
func (e *Evaluator) Score(ctx context.Context, job Job) (report.Run, []report.Finding, error) {
	result := report.Run{Gate: job.Gate, Run: job.Run, Verdict: report.Errored, Rules: []report.Rule{}, Values: []report.Value{}}
	findings := &findingList{job: job}
	evaluate := e.scoreRun
	if e.readsHiddenTable(job) {
		evaluate = e.prepareQuery
	}
	if err := evaluate(ctx, job, &result, findings); err != nil {
		return report.Run{Gate: job.Gate, Run: job.Run, Verdict: report.Errored}, nil, err
	}
	return result, report.SortFindings(findings.items), nil
}

func (e *Evaluator) readsHiddenTable(job Job) bool {
	return e.sources.HidesAny(job.Spec.ListRefs(job.Run))
}

func (e *Evaluator) scoreRun(ctx context.Context, job Job, result *report.Run, findings *findingList) error {
	schedule, err := e.scheduleJob(ctx, job)
	if err != nil {
		return findings.addInputError(err, true)
	}
	job = schedule.job
	if err := schedule.prefetchFiles(ctx, schedule.steps); err != nil {
		return err
	}
	claims := claimReader{job: job, runFile: &RunFile{}}
	if job.Run != "" {
		if claims.runFile, err = e.readRunFile(ctx, job, findings); err == nil {
			claims.fromFiles, err = e.readFromFiles(ctx, job)
		}
		if err != nil {
			return findings.addInputError(err, true)
		}
		result.Commit, result.Supersedes = claims.runFile.Commit, claims.runFile.Supersedes
	}
	if err := schedule.computeMetrics(ctx, findings); err != nil {
		return err
	}
	grids, err := gridBuilder{schedule, claims, findings}.buildGrids(ctx)
	if err != nil {
		return err
	}
	result.Series, result.Since = schedule.listSeries(), schedule.getValuesRevision()
	schedule.addComparisons(result, findings)
	if result.Inputs, err = e.listInputs(ctx, job, findings); err != nil {
		return err
	}
	result.UnfrozenColumns = schedule.reportUnfrozenColumns(findings)
	checkGatedValues(job.Spec, grids, findings)
	isDataValid := !findings.hasBlocking()
	if err := (claimComparer{schedule, claims, findings}).addValues(grids, result); err != nil {
		return err
	}
	verdictEvaluator{job, claims.runFile, findings, &result.Claims}.applyRules(grids, schedule.diagnosticSeeds, isDataValid, result)
	return nil
}
