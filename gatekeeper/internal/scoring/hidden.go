package scoring

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// prepareQuery replaces scoring for a job that reads a hidden file. Its result depends on that file's
// key columns and digest alone. If the candidate is valid, it sets result.Query.
func (e *Evaluator) prepareQuery(ctx context.Context, job Job, result *report.Run, findings *findingList) (err error) {
	result.Withheld = true
	if job.Run != "" {
		runFile, err := e.readRunFile(ctx, job, findings)
		if err != nil {
			return findings.addInputError(err, true)
		}
		if err := addUncomparedClaims(claimReader{job: job, runFile: runFile}, result); err != nil {
			return err
		}
	}
	if err := e.validateAgainstKeys(ctx, job, findings); err != nil {
		return err
	}
	if result.Inputs, err = e.listInputs(ctx, job, findings); err != nil || findings.hasBlocking() {
		return err
	}
	query := &report.Query{Gate: job.Gate}
	identity := []string{job.Gate, string(job.Definition), job.Selected}
	if slices.ContainsFunc(job.Spec.Metrics, func(m *gate.Metric) bool { return m.AsReported }) {
		identity = append(identity, e.sources.Head.Git.ID(job.Run))
	}
	for _, ref := range job.Spec.ListRefs(job.Run) {
		file, err := e.identifyFile(ctx, ref)
		if err != nil {
			return findings.addInputError(err, true)
		}
		identity = append(identity, file.SHA256)
		if table := (report.QueryTable{Path: file.Path, SHA256: file.SHA256}); e.sources.IsHidden(ref) {
			query.Tables = appendUnique(query.Tables, table)
		}
	}
	query.ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", identity)))
	result.Verdict, result.Query = report.Unscored, query
	return nil
}

// addUncomparedClaims copies the run's claims to result. Groups are omitted, because they may come from a hidden table.
func addUncomparedClaims(claims claimReader, result *report.Run) error {
	spec := claims.job.Spec
	result.Commit, result.Supersedes = claims.runFile.Commit, claims.runFile.Supersedes
	if spec.ReportedVerdict != "" {
		if passed, ok := claims.runFile.findClaim(jsonpath.MustParse(spec.ReportedVerdict)).parseVerdict(); ok {
			result.Claimed = &passed
		}
	}
	for _, m := range spec.Metrics {
		for _, field := range m.Fields {
			if len(field.Groups) > 0 || m.From != "" {
				continue
			}
			for _, seed := range gate.GetSeedsOrDefault(m.Seeds) {
				claim, _, err := claims.readClaim(rules.NewGrid(field), seed, 0)
				if err != nil {
					return err
				}
				if number := report.Number(claim.toNumber()); number.IsFinite() {
					result.Values = append(result.Values, report.Value{Metric: field.Name, Seed: rules.ToReportSeed(m, seed), Group: report.Group{},
						Basis: report.AsReported, Recomputed: report.NaN(), Reported: number})
				}
			}
		}
	}
	return nil
}

// validateAgainstKeys adds a finding for each table that is invalid whatever the hidden tables' other columns contain.
func (e *Evaluator) validateAgainstKeys(ctx context.Context, job Job, findings *findingList) error {
	for _, t := range job.Spec.Tables {
		if t.Sealed != nil {
			if err := findings.addInputError(e.checkPinnedDigest(ctx, t, t.NewRef(job.Run, 0), 0), true); err != nil {
				return err
			}
		}
	}
	job.Spec = job.Spec.ReplaceSealedTables()
	s := e.newSchedule(job)
	s.validatesOnly = true
	for t, usage := range s.usages {
		usage.parsedColumns, usage.frozenColumns = job.Spec.ListKeyColumns(t), nil
		if t.Role != source.Frozen && !e.sources.IsHidden(t.NewRef(job.Run, 0)) {
			usage.addParsedColumns(usage.candidateColumns...)
		}
	}
	for _, t := range job.Spec.Tables {
		for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
			s.addTable(s.ensureStep(seed), t)
		}
	}
	if err := s.prefetchFiles(ctx, s.steps); err != nil {
		return err
	}
	if err := s.runSteps(ctx, s.steps); err != nil {
		return err
	}
	for _, step := range s.steps {
		for _, t := range step.tables {
			if err := findings.addInputError(t.err, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateTables replaces each table's error with one that reveals nothing about a hidden table,
// and checks the candidate's own columns.
func (s *tableSet) validateTables(ctx context.Context, spec *gate.Spec) {
	isHidden := func(t *seedTable) bool { return s.evaluator.sources.IsHidden(t.ref) }
	for _, t := range s.tables {
		var frozen *seedTable
		if t.SameRows != nil {
			frozen = s.findTable(t.SameRows.As)
		}
		switch {
		case frozen != nil && frozen.err != nil:
			t.err = frozen.err
		case isHidden(t) && t.err != nil && !isAccessError(t.err):
			t.err = input.Errorf(t.ref.Path, "the id columns of this hidden table cannot be read. For the cause, a maintainer can run `gatekeeper check` with the data.")
		case isHidden(t) || t.fullTable == nil:
		case t.err == nil:
			t.err = s.validateCandidateColumns(ctx, spec, t)
		case frozen != nil && isHidden(frozen):
			t.err = input.Errorf(t.ref.Path, "the rows are not those of the hidden table %q. Give exactly one row for each of its ids, in the columns %q.", frozen.Name, t.SameRows.Keys)
		}
	}
}

// isAccessError reports whether err concerns a file as a whole, and not its cells.
func isAccessError(err error) bool {
	return slices.ContainsFunc([]error{errDigestMismatch, errDigestMissing, source.ErrNotFound, source.ErrUnavailable, source.ErrRestricted},
		func(sentinel error) bool { return errors.Is(err, sentinel) })
}

func (s *tableSet) validateCandidateColumns(ctx context.Context, spec *gate.Spec, t *seedTable) error {
	if t.Role == source.Frozen {
		return nil
	}
	for _, m := range spec.Metrics {
		if !m.Gated() || !slices.Contains(m.Plan.Tables, t.Name) {
			continue
		}
		for _, column := range m.Plan.ListColumns(t.Name) {
			if !column.FromCandidate {
				continue
			}
			if err := s.requireColumns(ctx, t, column.Name); err != nil {
				return err
			}
			// `where` may exclude a row by a hidden cell.
			if column.Name == m.ScoreColumn && m.Where == nil && m.By == nil && t.Holdout == nil {
				if _, err := t.fullTable.ReadFloats(column.Name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// AnswerQuery scores job on its hidden tables, and returns one bit. Any fault that depends on a hidden
// cell is a failure, and so is a column that the candidate chooses.
// If a sealed table cannot be decrypted, the error wraps source.ErrSealed.
func (e *Evaluator) AnswerQuery(ctx context.Context, job Job) (report.Outcome, error) {
	if err := e.CheckKey(ctx, job); err != nil {
		return "", err
	}
	job.Seeds, job.ShardValues = nil, nil
	var result report.Run
	if err := NewEvaluator(e.sources, nil).scoreRun(ctx, job, &result, &findingList{job: job}); err != nil || result.Verdict != report.Passed || len(result.UnfrozenColumns) > 0 {
		return report.Failed, err
	}
	return report.Passed, nil
}

// CheckKey returns an error that wraps source.ErrSealed if a sealed table of job cannot be decrypted.
func (e *Evaluator) CheckKey(ctx context.Context, job Job) error {
	for _, ref := range job.Spec.ListRefs(job.Run) {
		if !ref.Sealed {
			continue
		}
		file, err := e.sources.Resolve(ctx, ref)
		if err != nil {
			return err
		}
		content, _, err := file.Files.Open(ctx, file.Path)
		if err != nil {
			return err
		}
		if err := content.Close(); err != nil {
			return err
		}
	}
	return nil
}

// ApplyAnswer sets the verdict of result, whose query is answered, and returns the finding for a failure.
// The rule that failed is withheld, so the strictest `on_fail` applies.
func ApplyAnswer(job Job, result *report.Run, answer report.Outcome) []report.Finding {
	result.Verdict, result.Query.Status = answer, report.QueryAnswered
	if job.Selected != "" {
		result.Selected = new(job.Selected)
	}
	if answer == report.Passed {
		return nil
	}
	strictest := gate.Record
	for _, rule := range job.Spec.Rules {
		if onFail := job.Spec.GetOnFail(rule); strictest == gate.Record || onFail != gate.Record && onFail != gate.Ratify {
			strictest = onFail
		}
	}
	findings := &findingList{job: job}
	findings.addFailure(strictest, "The gate is not passed on its hidden table, so the values and the rule that failed are withheld")
	return findings.items
}
