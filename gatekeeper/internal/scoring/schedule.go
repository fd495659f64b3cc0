package scoring

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// schedule contains the file reads and metric computations of one job, grouped by seed.
type schedule struct {
	evaluator *Evaluator
	job       Job
	// diagnosticSeeds are computed for every metric, and are diagnostic for those that do not list them.
	diagnosticSeeds []int
	usages          map[*gate.Table]*columnUsage
	files           map[fileKey]*tableFile
	steps           []*step
	// taskMemory has maxConcurrentTaskBytes units.
	taskMemory *semaphore.Weighted
	stepBySeed map[int]*step
	// validatesOnly is set if the tables are checked against the keys of hidden tables, and no metric is computed.
	validatesOnly bool
}

// step contains the tables and tasks of one seed.
type step struct {
	tableSet
	tasks []*task
	// copyErr is set if the candidate is a copy of the real table.
	copyErr error
	// isComplete is set if the step ran within the memory budget.
	isComplete bool
}

// task is one metric at one seed.
type task struct {
	metric *gate.Metric
	output metric.Output
	err    error
}

func (e *Evaluator) newSchedule(job Job) *schedule {
	usages := computeColumnUsages(job.Spec)
	for t, usage := range usages {
		// Comparing a candidate's copy of a hidden column with the original would test a guess of it.
		if t.SameRows != nil && e.sources.IsHidden(job.Spec.Table(t.SameRows.As).NewRef(job.Run, gate.GetSeedsOrDefault(t.Seeds)[0])) {
			usage.ignoresCopies = true
		}
	}
	return &schedule{evaluator: e, job: job, usages: usages, files: map[fileKey]*tableFile{}, stepBySeed: map[int]*step{},
		taskMemory: semaphore.NewWeighted(maxConcurrentTaskBytes)}
}

// scheduleJob returns a schedule with every task and table of job, whose spec it binds to the frozen
// tables' groups. An *input.Error is from that step.
func (e *Evaluator) scheduleJob(ctx context.Context, job Job) (s *schedule, err error) {
	s = e.newSchedule(job)
	if !job.Spec.IsBound() {
		binder := s
		if job.Spec, err = binder.bindGroups(ctx); err != nil {
			return nil, err
		}
		s = e.newSchedule(job)
		defer s.reuseFiles(binder)
	}
	if s.diagnosticSeeds, err = e.listDiagnosticSeeds(ctx, job); err != nil {
		return nil, err
	}
	for _, m := range job.Spec.Metrics {
		for _, seed := range s.listTaskSeeds(m) {
			s.addTask(m, seed)
		}
	}
	// A table that no metric reads must still exist and match its pinned digest.
	for _, t := range job.Spec.Tables {
		if isUnusedTable(job.Spec, t) {
			for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
				s.addTable(s.ensureStep(seed), t)
			}
		}
	}
	return s, nil
}

func isUnusedTable(spec *gate.Spec, t *gate.Table) bool {
	return !slices.ContainsFunc(spec.Metrics, func(m *gate.Metric) bool { return slices.Contains(spec.ListMetricTables(m), t) })
}

// isListedSeed reports whether seed is in listedSeeds, and therefore not diagnostic. An empty list means seed 0.
func isListedSeed(listedSeeds []int, seed int) bool {
	return slices.Contains(gate.GetSeedsOrDefault(listedSeeds), seed)
}

// listSeeds returns the listed seeds of m, followed by its diagnostic seeds.
func (s *schedule) listSeeds(m *gate.Metric) []int {
	return appendUnique(slices.Clone(gate.GetSeedsOrDefault(m.Seeds)), s.diagnosticSeeds...)
}

// listTaskSeeds returns the seeds at which m has a task: none if m reads no files, and only the
// first if m does not depend on the seed.
func (s *schedule) listTaskSeeds(m *gate.Metric) []int {
	switch {
	case m.Computed == nil || m.IsFormula() && m.PairedSources == nil:
		return nil
	case !m.VariesBySeed:
		return s.listSeeds(m)[:1]
	}
	return s.listSeeds(m)
}

// findTask returns the task that computes the value of m at seed.
func (s *schedule) findTask(m *gate.Metric, seed int) *task {
	if !m.VariesBySeed {
		seed = gate.GetSeedsOrDefault(m.Seeds)[0]
	}
	tasks := s.stepBySeed[seed].tasks
	return tasks[slices.IndexFunc(tasks, func(t *task) bool { return t.metric == m })]
}

// ensureStep returns the step for seed, creating it if necessary.
func (s *schedule) ensureStep(seed int) *step {
	if s.stepBySeed[seed] == nil {
		s.stepBySeed[seed] = &step{evaluator: s.evaluator, spec: s.job.Spec, seed: seed, usages: s.usages}
		s.steps = append(s.steps, s.stepBySeed[seed])
	}
	return s.stepBySeed[seed]
}

func (s *schedule) addTask(m *gate.Metric, seed int) {
	step := s.ensureStep(seed)
	step.tasks = append(step.tasks, &task{metric: m})
	for _, t := range s.listTaskTables(m) {
		s.addTable(step, t)
	}
}

// listTaskTables returns the tables that the task of m reads. A table may occur more than once.
func (s *schedule) listTaskTables(m *gate.Metric) (tables []*gate.Table) {
	for _, reader := range append([]*gate.Metric{m}, m.PairedSources...) {
		tables = append(tables, s.job.Spec.ListMetricTables(reader)...)
	}
	return tables
}

// addTable adds t to step, after the table that its `same_rows` names.
func (s *schedule) addTable(step *step, t *gate.Table) {
	if step.findTable(t.Name) != nil {
		return
	}
	if t.SameRows != nil {
		s.addTable(step, s.job.Spec.Table(t.SameRows.As))
	}
	ref := t.NewRef(s.job.Run, step.seed)
	key := s.evaluator.newFileKey(ref, t.GetReadOptions())
	if s.files[key] == nil {
		s.files[key] = &tableFile{ref: ref, options: key.options}
	}
	f := s.files[key]
	if f.ref.Diagnostic && !ref.Diagnostic {
		f.ref = ref
	}
	f.columns = appendUnique(f.columns, s.usages[t].parsedColumns...)
	step.tables = append(step.tables, &seedTable{Table: t, ref: ref, file: f})
}

// listFileRefs returns the tables, arrays and vocabularies that the step reads.
func (s *step) listFileRefs(job Job) []source.Ref {
	var refs []source.Ref
	for _, f := range s.listFiles() {
		refs = append(refs, f.ref)
	}
	for _, t := range s.tasks {
		for _, template := range t.metric.Plan.Files {
			refs = append(refs, job.Spec.NewArrayRef(t.metric, template, job.Run, s.seed))
		}
	}
	return refs
}

// prefetchFiles fetches the run file and the files of steps, in one request per revision.
func (s *schedule) prefetchFiles(ctx context.Context, steps []*step) error {
	sources := s.evaluator.sources
	headPaths := []string{s.job.Run}
	var basePaths []string
	for _, step := range steps {
		for _, ref := range step.listFileRefs(s.job) {
			if ref.Role == source.Baseline && sources.Base.Git.HasInput(ref.Path) {
				basePaths = append(basePaths, ref.Path)
			} else {
				headPaths = append(headPaths, ref.Path)
			}
		}
	}
	if err := sources.Head.Git.Prefetch(ctx, headPaths); err != nil || basePaths == nil {
		return err
	}
	return sources.Base.Git.Prefetch(ctx, basePaths)
}
