package scoring

import (
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// BindGroups returns the spec of job with the groups that its metrics take from frozen tables.
// Invalid data, or a gate that is invalid for those groups, is an *input.Error.
func (e *Evaluator) BindGroups(ctx context.Context, job Job) (*gate.Spec, error) {
	return e.newSchedule(job).bindGroups(ctx)
}

// CheckGroups returns the findings of BindGroups, except that of a table that it cannot obtain.
// It reads no hidden table, because those findings depend on its cells.
func (e *Evaluator) CheckGroups(ctx context.Context, job Job) ([]report.Finding, error) {
	if e.readsHiddenTable(job) {
		return nil, nil
	}
	_, err := e.BindGroups(ctx, job)
	if err == nil || errors.Is(err, source.ErrNotFound) || errors.Is(err, source.ErrUnavailable) || errors.Is(err, source.ErrRestricted) {
		return nil, nil
	}
	findings := findingList{job: job}
	err = findings.addInputError(err, true)
	return findings.items, err
}

// bindGroups reads the frozen tables at their listed seeds. s then retains the files that do not depend on the seed.
func (s *schedule) bindGroups(ctx context.Context) (*gate.Spec, error) {
	spec := s.job.Spec
	if spec.IsBound() {
		return spec, nil
	}
	counts := map[string]*metric.GroupCounts{}
	for _, m := range spec.Metrics {
		if !m.NeedsGroupCounts() {
			continue
		}
		counts[m.Name] = &metric.GroupCounts{}
		t, seeds := spec.FindGroupTable(m), gate.GetSeedsOrDefault(m.Seeds)
		if !spec.VariesBySeed(t) {
			seeds = seeds[:1]
		}
		for _, seed := range seeds {
			step := s.ensureStep(seed)
			step.tasks = append(step.tasks, &task{metric: m})
			s.addTable(step, t)
		}
	}
	if err := s.prefetchFiles(ctx, s.steps); err != nil {
		return nil, err
	}
	for _, step := range s.steps {
		for _, t := range step.tasks {
			if err := s.countGroups(ctx, step, t.metric, counts[t.metric.Name]); err != nil {
				return nil, err
			}
		}
		unloadFiles(slices.DeleteFunc(step.listFiles(), func(f *tableFile) bool {
			return !slices.ContainsFunc(step.tables, func(t *seedTable) bool { return t.file == f && t.ref.Path != t.Path })
		}))
	}
	bound, problems := spec.BindGroups(counts)
	if problems != nil {
		return nil, &input.Error{Path: s.job.Contract, Line: s.job.Line, Problem: problems[0].Message, Err: errContractInvalid}
	}
	return bound, nil
}

// countGroups adds the groups of m at one step to counts. It first unloads the other files if they exceed the memory budget.
func (s *schedule) countGroups(ctx context.Context, step *step, m *gate.Metric, counts *metric.GroupCounts) error {
	spec, tables := s.job.Spec, step.tableSet
	frozen := step.findTable(spec.FindGroupTable(m).Name)
	if others := slices.DeleteFunc(step.listFiles(), func(f *tableFile) bool { return f == frozen.file }); computeFileBytes(others) > s.evaluator.maxFileBytes {
		unloadFiles(others)
	}
	tables.tables = slices.DeleteFunc(slices.Clone(step.tables), func(t *seedTable) bool {
		return t != frozen && (frozen.SameRows == nil || t.Name != frozen.SameRows.As)
	})
	defer func() {
		for _, t := range tables.tables {
			t.fullTable, t.rows = nil, nil
		}
	}()
	if err := tables.loadTables(ctx); err != nil {
		return err
	}
	if frozen.err != nil {
		return frozen.err
	}
	rows := metric.FrozenRows{Table: frozen.rows, FromCandidate: spec.Table(m.Plan.Tables[len(m.Plan.Tables)-1]).ListChosenColumns()}
	return counts.AddSample(ctx, m.Computed, rows, s.job.Selected)
}

// reuseFiles takes the content of each file that other has parsed with all the columns that s needs.
func (s *schedule) reuseFiles(other *schedule) {
	for key, parsedTableFile := range other.files {
		f := s.files[key]
		if f != nil && parsedTableFile.content != nil && !slices.ContainsFunc(f.columns, func(name string) bool { return !slices.Contains(parsedTableFile.columns, name) }) {
			f.once.Do(func() {
				f.content, f.origin, f.isBaseCopy, f.account = parsedTableFile.content, parsedTableFile.origin, parsedTableFile.isBaseCopy, parsedTableFile.account
			})
		}
	}
}
