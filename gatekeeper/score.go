package gatekeeper

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Score evaluates a run file, or a gate without runs, under the gates in sources.Head.Git,
// including drafts. Unlike Check it compares no locks and reads no history.
func Score(ctx context.Context, sources Sources, nameOrRun string, progress func(done, total int)) (*report.Score, error) {
	jobs, err := FindJobs(ctx, sources.Head.Git, nameOrRun)
	if err != nil {
		return nil, err
	}
	if jobs = slices.DeleteFunc(jobs, func(job scoring.Job) bool { return job.Spec.Retired }); len(jobs) == 0 {
		return nil, input.Rejectf("The gate of %.200q is retired, and accepts no more runs.", nameOrRun)
	}
	result := &report.Score{Format: report.Format, Version: Version()}
	for _, job := range jobs {
		if job.Run == "" && job.Spec.Runs != "" {
			return nil, input.Rejectf("%s has `runs`. Name a run file that matches %s.", job.Gate, job.Spec.Runs)
		}
		run, findings, err := scoring.NewEvaluator(sources, progress).Score(ctx, job)
		if err != nil {
			return nil, err
		}
		if run.Query != nil {
			run.Query.Status = report.QueryPending
			findings = append(findings, report.Finding{Code: report.HoldoutPending, Severity: report.Error, Gate: job.Gate, Path: run.Query.Tables[0].Path,
				Message: "The candidate is valid, and this table is sealed. To score it here, pass --key-file."})
		}
		status := report.Draft
		if job.Spec.Locked {
			status = report.Scored
		}
		result.Gates = append(result.Gates, report.Gate{Name: job.Gate, Path: job.Contract, Line: job.Line, Status: status})
		result.Runs, result.Findings = append(result.Runs, run), append(result.Findings, findings...)
	}
	if path := jobs[0].Run; path != "" && result.Runs[0].Verdict != report.Errored {
		counts, findings, err := manifest.VerifyPins(ctx, sources.Head.Git, manifest.NewResolveFunc(sources), []manifest.Document{{Path: path, Directories: jobs[0].Spec.PinDirectories}})
		if err != nil {
			return nil, err
		}
		result.Digests, result.Findings = counts, append(result.Findings, findings...)
	}
	result.Findings = report.SortFindings(result.Findings)
	result.Verdict = computeOutcome(result)
	return result, nil
}

func computeOutcome(result *report.Score) report.Outcome {
	for _, finding := range result.Findings {
		if finding.Severity.IsBlocking() && finding.Code != report.GateFailed {
			return report.Errored
		}
	}
	for _, run := range result.Runs {
		if run.Verdict != report.Passed {
			return run.Verdict
		}
	}
	return report.Passed
}
