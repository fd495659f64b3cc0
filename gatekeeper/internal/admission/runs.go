package admission

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// addedRun is a run that the change adds to one gate.
type addedRun struct {
	*checker
	gate     *change.Gate
	spec     *gate.Spec
	history  *history.History
	path     string
	metadata *scoring.RunFile
	// selected is the selection of the earlier stage.
	selected string
	outcome  report.Run
}

func (a *checker) evaluateAddedRuns(ctx context.Context, g *change.Gate) error {
	_, spec := g.Effective()
	h, err := a.histories.Read(ctx, g)
	if err != nil {
		return err
	}
	attempts := h.ListAttempts()
	attemptCount := len(attempts.Runs)
	for _, path := range g.AddedRuns {
		run := &addedRun{checker: a, gate: g, spec: spec, history: h, path: path}
		if slices.Contains(g.InheritedRuns, path) {
			if err := run.evaluateInheritedRun(ctx, attempts); err != nil {
				return err
			}
			continue
		}
		if !run.checkEligibility() {
			continue
		}
		if run.metadata, err = a.Loader.LoadRunMetadata(ctx, a.Head.Files, spec, path); err != nil {
			return err
		}
		evaluated, err := run.evaluate(ctx)
		if err != nil {
			return err
		}
		if supersededRun, number := attempts.FindSuperseded(path, run.metadata.Supersedes); supersededRun == nil {
			attemptCount++
			run.checkAttempt(attemptCount)
		} else {
			run.checkCorrection(supersededRun, number)
		}
		if evaluated {
			a.result.Runs = append(a.result.Runs, run.outcome)
		}
	}
	a.result.Attempts[g] = attemptCount
	return nil
}

// addFinding adds a finding at the run file.
func (r *addedRun) addFinding(code report.Code, severity report.Severity, format string, args ...any) {
	r.result.Add(r.gate.NewFinding(code, severity, r.path, format, args...))
}

// checkEligibility adds a finding if the gate cannot accept a run in this change. It returns
// whether to score the run, which may be true in spite of the finding.
func (r *addedRun) checkEligibility() bool {
	definition, _ := r.gate.Effective()
	switch {
	case r.gate.Inherited && !definition.Retired:
	case r.gate.Before == nil, r.gate.Kind == amendment.Locked:
		r.addFinding(report.RunSelfRescue, report.Error, "This change both locks `%s` and adds a run to it, so the bounds could have been "+
			"chosen after the result was known. Merge the lock first, and add the run in a later pull request.", definition.Name)
		return true
	case r.gate.Kind == amendment.Flipped:
		r.addFinding(report.RunSelfRescue, report.Error, "This change both amends `%s` and adds a run to it. "+
			"Merge the amendment first, then make a new run and add it in a later pull request.", r.gate.After.Name)
		return change.IsRun(r.spec, r.path)
	case definition.Retired:
		r.addFinding(report.RunNotAllowed, report.Error, "`%s` is retired and accepts no more runs. "+
			"Move this run out of %s, to a path that matches the `runs` of an active gate.", definition.Name, r.spec.Runs)
		return false
	}
	return change.IsRun(r.spec, r.path)
}

// evaluate scores the run and checks its lineage. It returns false if the earlier stage has not
// passed, or if the gate may not read the run's inputs, which AuthorizeGates has reported.
func (r *addedRun) evaluate(ctx context.Context) (evaluated bool, err error) {
	r.checkRegistration()
	if r.NewSources(r.gate, r.spec, r.path).IsRestricted(ctx, r.spec.ListRefs(r.path)) {
		return false, nil
	}
	var open bool
	if r.selected, open, err = r.checkEarlierStage(ctx, r.gate, r.spec, r.path); err != nil || !open {
		return false, err
	}
	if r.selected != "" && r.metadata.Selected != r.selected {
		r.addFinding(report.RunNotAllowed, report.Error, "`%s` selected `%s`, so this run must test that selection and declare it with `\"selected\": %q`.",
			r.spec.After, r.selected, r.selected)
	}
	var findings []report.Finding
	if r.outcome, findings, err = r.scoreRun(ctx, r.gate, r.path, r.selected); err != nil {
		return false, err
	}
	r.result.Add(findings...)
	return true, r.checkSelfRescue(ctx)
}

// evaluateInheritedRun scores a run that was admitted on a protected branch, under the gate version and
// with the files that it had there. It counts as an attempt here too.
func (r *addedRun) evaluateInheritedRun(ctx context.Context, attempts *history.Attempts) error {
	run, number := attempts.FindByPath(r.path)
	if r.NewSources(r.gate, r.spec, r.path).IsRestricted(ctx, r.spec.ListRefs(r.path)) {
		return nil
	}
	evaluation, err := r.histories.Evaluate(ctx, r.gate, run)
	if err != nil {
		return err
	}
	r.outcome = evaluation.Result
	r.outcome.Attempt = number
	if allowed := run.Version.Spec.Attempts; allowed > 0 && number > allowed {
		r.checkAttempt(number)
	}
	r.recordCandidates(r.gate, run.Version.Spec, &r.outcome)
	r.result.Add(evaluation.Findings...)
	r.result.Runs = append(r.result.Runs, r.outcome)
	return nil
}

func (r *addedRun) checkAttempt(attempt int) {
	r.outcome.Attempt = attempt
	if r.metadata != nil && r.metadata.Supersedes != "" {
		r.addFinding(report.RunNotAllowed, report.Error, "`supersedes` names `%s`, which is not a merged run of `%s`. "+
			"Give the path of the run file that this one corrects.", r.metadata.Supersedes, r.gate.Latest().Name)
	}
	if r.spec.Attempts > 0 && attempt > r.spec.Attempts {
		r.addFinding(report.RunNotAllowed, report.Error, "This would be attempt %d on `%s`, which has `attempts: %d`; deleted runs count too. "+
			"To correct an earlier run, name it in `supersedes`. For more attempts, propose an amendment.", attempt, r.gate.Latest().Name, r.spec.Attempts)
	}
}

func (r *addedRun) checkCorrection(superseded *history.Run, attempt int) {
	r.outcome.Attempt, r.outcome.Supersedes = attempt, superseded.Path
	r.requireRatification("This run supersedes %s and would replace it as attempt %d. Both stay in the history. "+
		"Ask a maintainer to ratify the correction.", superseded.Path, attempt)
}

// requireRatification adds a run.unproven finding whose subject covers the run file and its inputs.
func (r *addedRun) requireRatification(format string, args ...any) {
	finding := r.gate.NewFinding(report.RunUnproven, report.NeedsRatification, r.path, format, args...)
	finding.Subject = r.ComputeSubject(finding, change.ListInputFields(&r.outcome)...)
	r.result.Add(finding)
}

func (r *addedRun) checkRegistration() {
	if r.spec.Registered == "" {
		return
	}
	if r.metadata.Registered == "" {
		r.addFinding(report.RunNotAllowed, report.Error, "`%s` accepts only registered runs, and this one names no specification. "+
			"Give that file's path at %s.", r.gate.Latest().Name, r.spec.Registered)
		return
	}
	paths := change.ExpandReference(r.path, r.metadata.Registered)
	if i := slices.IndexFunc(paths, r.Head.Files.Has); i < 0 || r.IsModified(paths[i]) {
		r.addFinding(report.RunNotAllowed, report.Error, "The run's specification, `%s`, must already be on the base, unchanged. "+
			"Merge it in a separate pull request, and then add the run.", r.metadata.Registered)
	}
}
