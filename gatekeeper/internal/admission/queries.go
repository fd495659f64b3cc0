package admission

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// hiddenRun is a valid run of the change on hidden tables. A check never spends a query: it
// answers only those that the ledger already records.
type hiddenRun struct {
	*checker
	gate      *change.Gate
	job       scoring.Job
	evaluator *scoring.Evaluator
	query     *report.Query
}

// scoreOrQuery scores job, or treats it as a query if it reads a hidden table or needs approval.
func (a *checker) scoreOrQuery(ctx context.Context, g *change.Gate, job scoring.Job) (report.Run, []report.Finding, error) {
	sources, refs := a.NewSources(g, job.Spec, job.Run), job.Spec.ListRefs(job.Run)
	isUnchanged := job.Run == "" && hasUnchangedInputs(a.Change, job.Spec)
	needsApproval := false
	if !sources.HidesAny(refs) && a.Holdouts.Untrusted && a.Holdouts.ReadQueries != nil && !isUnchanged {
		sources, needsApproval = hideRestrictedTables(sources, job), true
	}
	if !sources.HidesAny(refs) {
		return a.scorer.score(ctx, a.Change, g, job)
	}
	h := &hiddenRun{checker: a, gate: g, job: job, evaluator: scoring.NewEvaluator(sources, nil)}
	run, findings, err := h.evaluator.Score(ctx, job)
	if h.query = run.Query; err != nil || h.query == nil {
		return run, findings, err
	}
	var answer report.Outcome
	switch {
	case needsApproval:
		h.query.Tables = nil
		log, err := a.Holdouts.ReadQueries()
		if err != nil {
			return run, nil, err
		}
		if findRecord(log, h.query) != nil {
			return a.scorer.score(ctx, a.Change, g, job)
		}
		h.query.Status, a.unrecorded = report.QueryPending, append(a.unrecorded, h)
	case isUnchanged, job.Run == "" && g.IsLockedOrFlipped() && job.Spec.HasSealedTable() && (a.RestrictData || sources.Key == nil):
		h.query.Status = report.QueryUnneeded
	default:
		answer, err = h.findAnswer(ctx)
	}
	if answer != "" && err == nil {
		findings = append(findings, scoring.ApplyAnswer(job, &run, answer)...)
	}
	return run, findings, err
}

// hideRestrictedTables returns sources in which each restricted, frozen table of job is hidden.
func hideRestrictedTables(sources source.Sources, job scoring.Job) source.Sources {
	sources.Secrecy = maps.Clone(sources.Secrecy)
	for _, ref := range job.Spec.ListRefs(job.Run) {
		if ref.Role == source.Frozen && sources.Secrecy != nil {
			sources.Secrecy[ref.Path] = source.HiddenIfRestricted
		}
	}
	return sources
}

// findAnswer returns the verdict, or "" after adding a finding or deferring the query to checkUnrecordedQueries.
func (h *hiddenRun) findAnswer(ctx context.Context) (report.Outcome, error) {
	if slices.ContainsFunc(h.job.Spec.Rules, func(rule *gate.Rule) bool { return rule.Select != nil }) {
		return h.reject("`%s` has `select`, which would publish more than a verdict about %s. Amend the gate: set `disclose: values` on that table, or remove `select`.", h.job.Gate, h.query.Tables[0].Path)
	}
	log := &report.QueryLog{}
	if h.Holdouts.ReadQueries != nil {
		var err error
		if log, err = h.Holdouts.ReadQueries(); err != nil {
			return "", err
		}
		if err := h.measureTables(ctx); err != nil {
			return "", err
		}
	}
	record := findRecord(log, h.query)
	if record != nil {
		h.numberQuery(log.Queries[:record.PrefixLength])
		if answer := log.Answers[h.query.ID]; answer != "" {
			return answer, nil
		}
	}
	if err := h.evaluator.CheckKey(ctx, h.job); errors.Is(err, source.ErrSealed) {
		return h.reportMissingKey(err)
	} else if err != nil {
		return "", err
	}
	switch {
	case h.Holdouts.ReadQueries == nil:
	case h.Holdouts.LedgerUnprotected && h.job.Spec.HasSealedTable():
		return h.reject("`%s` is not scored while the ledger can be rewritten, because that would reset its query budget. Protect the ledger's branch.", h.job.Gate)
	case record == nil:
		h.query.Status, h.unrecorded = report.QueryPending, append(h.unrecorded, h)
		return "", nil
	case h.describeExcess() != "" && !h.requireBudget(h.describeExcess()):
		return "", nil
	}
	if h.scorer.ShardCount > 0 {
		return "", nil
	}
	return h.evaluator.AnswerQuery(ctx, h.job)
}

func (h *hiddenRun) addFinding(code report.Code, format string, args ...any) {
	h.result.Add(h.gate.NewFinding(code, report.Error, h.job.Run, format, args...))
}

func (h *hiddenRun) reject(format string, args ...any) (report.Outcome, error) {
	h.query.Status = report.QueryUnavailable
	h.addFinding(report.HoldoutUnavailable, format, args...)
	return "", nil
}

func (h *hiddenRun) reportMissingKey(cause error) (report.Outcome, error) {
	switch {
	case h.Sources.Secrecy == nil:
		h.query.Status = report.QueryPending
		h.addFinding(report.HoldoutPending, "The candidate is valid, and the labels of `%s` are sealed. Push it, and ask someone with write access to comment `/evaluate` with the commit's SHA.", h.job.Gate)
		return "", nil
	case h.RestrictData && !h.gate.InForce:
		return h.reject("A sealed table is decrypted only for a gate that the default branch has, with the same frozen files. Merge `%s` there first.", h.job.Gate)
	case h.Holdouts.Key == nil:
		return h.reject("`%s` reads a sealed table, and this job has neither the key nor a signed answer for these inputs. Set the Action's input `key`, or pass --key-file. "+
			"In a merge queue, update the pull request and comment `/evaluate` on it again.", h.job.Gate)
	}
	inputErr, _ := input.AsError(cause)
	return h.reject("%s", inputErr.Error())
}

// requireBudget reports that the query exceeds a budget, and returns whether that is ratified.
func (h *hiddenRun) requireBudget(excess string) (ratified bool) {
	finding := h.gate.NewFinding(report.HoldoutExhausted, report.NeedsRatification, h.job.Run,
		"%s Each answer reveals something about the hidden labels. Submit fewer runs, replace the table, or ask a maintainer to ratify the excess.", excess)
	finding.Subject = h.ComputeSubject(finding, h.query.ID)
	h.result.Add(finding)
	if ratified = h.IsRatified(finding); !ratified {
		h.query.Status = report.QueryExhausted
	}
	return ratified
}

// describeExcess names the budget that the numbered query exceeds, or returns "".
func (h *hiddenRun) describeExcess() string {
	for _, t := range h.query.Tables {
		if t.Number > t.Budget {
			return fmt.Sprintf("This change needs query %d on %s, whose budget is %d.", t.Number, t.Path, t.Budget)
		}
	}
	if allowed := h.job.Spec.Attempts; allowed > 0 && h.query.Attempt > allowed {
		return fmt.Sprintf("This change needs query %d of `%s`, which has `attempts: %d`; queries in unmerged pull requests count too.", h.query.Attempt, h.job.Gate, allowed)
	}
	return ""
}

// checkUnrecordedQueries reports the queries that wait for /evaluate. If they do not all fit the budgets, none does.
func (a *checker) checkUnrecordedQueries() error {
	if len(a.unrecorded) == 0 {
		return nil
	}
	log, err := a.Holdouts.ReadQueries()
	if err != nil {
		return err
	}
	queries, excess := slices.Clone(log.Queries), ""
	for _, h := range a.unrecorded {
		queries = append(queries, report.RecordedQuery{Query: *h.query})
		if h.numberQuery(queries); h.describeExcess() != "" {
			excess = h.describeExcess()
		}
	}
	for _, h := range a.unrecorded {
		switch {
		case len(h.query.Tables) == 0:
			h.addFinding(report.HoldoutPending, "`%s` reads restricted data, and the author has no write access. To score this candidate, someone who has it comments `/evaluate %s`.", h.job.Gate, a.HeadCommit)
		case excess == "" || h.requireBudget(excess):
			h.addFinding(report.HoldoutPending, "The candidate is valid. To spend a query on it, someone with write access comments `/evaluate %s`.", a.HeadCommit)
		}
	}
	return nil
}
