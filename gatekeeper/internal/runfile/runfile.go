// Package runfile writes recomputed results into a run file and preserves its other content.
package runfile

import (
	"context"
	"slices"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// RecordResults returns content updated with the values, verdicts and digests of runs, which are its
// results for a subset of jobs. A claim path that cannot be written is an *input.Error.
func RecordResults(ctx context.Context, content []byte, sources source.Sources, jobs []scoring.Job, runs []report.Run) ([]byte, error) {
	e, err := newEditor(content)
	for _, job := range jobs {
		i := slices.IndexFunc(runs, func(run report.Run) bool { return run.Gate == job.Gate })
		if err == nil && i >= 0 {
			err = e.recordRun(job.Spec, runs[i])
		}
	}
	if err != nil {
		return nil, input.Errorf(runs[0].Run, "the file was not updated: %v. Correct or remove that value.", err)
	}
	if err := e.recordDigests(ctx, sources, runs); err != nil {
		return nil, err
	}
	return e.render(), nil
}

func (e *editor) recordRun(spec *gate.Spec, run report.Run) error {
	if passed := run.Verdict == report.Passed; run.Claimed == nil || *run.Claimed != passed {
		if err := e.setQuery(spec.ReportedVerdict, passed); err != nil {
			return err
		}
	}
	for i, rule := range spec.Rules {
		if err := e.setQuery(rule.ReportedVerdict, run.Rules[i].Verdict == report.Passed); err != nil {
			return err
		}
		// In a later stage, the reported selection is that of the earlier stage.
		if rule.Select != nil && spec.After == "" {
			if err := e.setQuery(spec.ReportedSelection, run.Selected); err != nil {
				return err
			}
		}
	}
	for _, value := range run.Values {
		if err := e.recordValue(spec.Field(value.Metric), value); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) recordValue(field *gate.Field, value report.Value) error {
	// A metric with no computation is only reported, so its value is not overwritten. No other file is edited.
	if field.Metric.Computed == nil || field.Metric.From != "" {
		return nil
	}
	path, err := field.BuildClaimPath(value.Seed, value.Group)
	if err != nil {
		return err
	}
	number := value.Recomputed
	if value.Basis == report.AsReported && !number.IsFinite() {
		number = value.Reported
	}
	switch {
	case number.IsFinite():
		return e.setValue(path.Query(), float64(number))
	case value.Reported.IsFinite():
		return e.setValue(path.Query(), nil)
	}
	return nil
}

func (e *editor) setQuery(query string, value any) error {
	if query == "" {
		return nil
	}
	path, err := jsonpath.Parse(query)
	if err != nil {
		return err
	}
	return e.setValue(path.Query(), value)
}
