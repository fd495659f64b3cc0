package gatekeeper

import (
	"context"
	"encoding/json/v2"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/admission"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// MaxRerunSeeds is the maximum number of seeds that one request recomputes.
const MaxRerunSeeds = 200

// ParseRerunArguments parses the arguments "N… [RUN_FILE]", where each N is a seed or a range such as 5..19.
// Its errors are of type input.RequestError.
func ParseRerunArguments(arguments []string) (seeds []int, runFile string, err error) {
	seedArgumentCount := slices.IndexFunc(arguments, func(token string) bool { return strings.Trim(token, "0123456789.,-") != "" })
	if seedArgumentCount < 0 {
		seedArgumentCount = len(arguments)
	}
	for token := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(arguments[:seedArgumentCount], " "), ",", " ")) {
		item := token
		if strings.Contains(token, "..") {
			item = strconv.Quote(token)
		}
		var list table.IntList
		if json.Unmarshal([]byte(item), &list) != nil || slices.Min(list) < 0 || int64(slices.Max(list)) > gate.MaxSeed {
			return nil, "", input.Rejectf("%.40q is neither a seed nor a range of seeds such as 5..19.", token)
		}
		if seeds = append(seeds, list...); len(seeds) > MaxRerunSeeds {
			return nil, "", input.Rejectf("One command accepts at most %d seeds.", MaxRerunSeeds)
		}
	}
	if len(seeds) == 0 {
		return nil, "", input.Rejectf("No seed is given.")
	}
	runFile = strings.TrimPrefix(strings.Trim(strings.Join(arguments[seedArgumentCount:], " "), "`"), "./")
	if runFile != "" && !fs.ValidPath(runFile) {
		return nil, "", input.Rejectf("Give the run file's path from the root of the repository.")
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), runFile, nil
}

// RerunSeeds checks a change, and then recomputes seeds of its runs, or of runFile, without
// using any cached result. A merged run is evaluated under the gate version that it merged under.
func RerunSeeds(ctx context.Context, repo Repository, request Request, seeds []int, runFile string) (*report.Rerun, error) {
	completed, err := NewChecker(repo).runSteps(ctx, request)
	if err != nil {
		return nil, err
	}
	evaluations := slices.DeleteFunc(completed.evaluations, func(e admission.Evaluation) bool { return runFile != "" && e.Job.Run != runFile })
	if len(evaluations) == 0 && runFile != "" && completed.change != nil {
		if evaluations, err = evaluateMergedRun(ctx, completed.change, completed.histories, runFile); err != nil {
			return nil, err
		}
	}
	switch {
	case slices.ContainsFunc(evaluations, func(e admission.Evaluation) bool { return e.Result.Withheld }),
		len(evaluations) == 0 && slices.ContainsFunc(completed.report.Runs, func(run report.Run) bool { return run.Withheld }):
		return nil, input.Rejectf("This run reads a hidden table, so its seeds are not recomputed: only a verdict may be published, and only after /evaluate.")
	case len(evaluations) == 0 && runFile == "":
		return nil, input.Rejectf("This change has no evaluated run. To recompute a merged one, name its run file after the seeds.")
	case len(evaluations) == 0:
		return nil, input.Rejectf("%.200q is not a run that a locked gate has evaluated. Give a run file's path from the root of the repository.", runFile)
	}
	result := &report.Rerun{Format: report.Format, Report: completed.report}
	for _, evaluation := range evaluations {
		recomputed, err := recomputeSeeds(ctx, request, evaluation, seeds)
		if err != nil {
			return nil, err
		}
		result.Seeds = append(result.Seeds, recomputed...)
	}
	return result, nil
}

// evaluateMergedRun evaluates the latest merged run at runFile under each gate that has one.
func evaluateMergedRun(ctx context.Context, c *change.Change, histories *history.Reader, runFile string) ([]admission.Evaluation, error) {
	var evaluations []admission.Evaluation
	for _, g := range c.Gates {
		h, err := histories.Read(ctx, g)
		if err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(h.Runs) {
			if run.Path != runFile {
				continue
			}
			evaluation, err := histories.Evaluate(ctx, g, run)
			if err != nil {
				return nil, err
			}
			// The files of diagnostic seeds may have been committed after the run, or in this change.
			sources := evaluation.Sources
			sources.Head.Git = c.Head.Files.With(run.Files, append(run.Version.Spec.ListInputFiles(run.Path), run.Path))
			evaluations = append(evaluations, admission.Evaluation{Gate: run.Version.Gate, Job: run.NewJob(), Commit: run.Commit, Sources: sources, Result: &evaluation.Result})
			break
		}
	}
	return evaluations, nil
}

func recomputeSeeds(ctx context.Context, request Request, e admission.Evaluation, seeds []int) ([]report.RerunSeed, error) {
	evaluator := scoring.NewEvaluator(e.Sources, request.Progress)
	e.Job.Seeds = slices.DeleteFunc(slices.Clone(seeds), func(seed int) bool { return len(evaluator.ListMissingFiles(ctx, e.Job, seed)) > 0 })
	run, findings, err := evaluator.Score(ctx, e.Job)
	if err != nil {
		return nil, err
	}
	if err := admission.AddFloors(ctx, e.Gate, e.Sources.Head.Git, run); err != nil {
		return nil, err
	}
	var results []report.RerunSeed
	for _, seed := range seeds {
		result := report.RerunSeed{
			Gate: e.Job.Gate, Run: e.Job.Run, Commit: e.Commit, Seed: seed,
			Diagnostic: !slices.Contains(gate.GetSeedsOrDefault(e.Job.Spec.AllSeeds()), seed),
			Seedless:   len(e.Job.Spec.AllSeeds()) == 0 && !slices.ContainsFunc(e.Job.Spec.Metrics, func(m *gate.Metric) bool { return m.VariesBySeed }),
			Values:     filterBySeed(&run, seed), PreviousValues: filterBySeed(e.Result, seed), MissingFiles: evaluator.ListMissingFiles(ctx, e.Job, seed), Rules: run.Rules,
		}
		if len(result.MissingFiles) == 0 && !slices.ContainsFunc(result.Values, func(v report.Value) bool { return v.Recomputed.IsFinite() || v.Reported.IsFinite() }) {
			result.Errors = listSeedErrors(e.Job, findings)
		}
		results = append(results, result)
	}
	return results, compareRegeneratedSeeds(ctx, request, e, results)
}

func filterBySeed(run *report.Run, seed int) []report.Value {
	return slices.DeleteFunc(slices.Concat(run.Values, run.Diagnostics), func(v report.Value) bool {
		// A gate without seeds uses seed 0.
		return v.Seed == nil && seed != 0 || v.Seed != nil && *v.Seed != seed
	})
}

// listSeedErrors lists the reasons why a seed whose files exist produced no value.
func listSeedErrors(job Job, findings []report.Finding) []string {
	var messages []string
	if len(job.Spec.AllSeeds()) == 0 {
		messages = append(messages, "This gate has no seeds. Request seed 0 to recompute it.")
	}
	for _, finding := range findings {
		if finding.Code == report.DataInvalid {
			messages = append(messages, finding.Path+": "+finding.Message)
		}
	}
	return messages
}
