package scoring

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// seedTable is one table at one seed, or the input error that prevented loading it.
type seedTable struct {
	*gate.Table
	ref  source.Ref
	file *tableFile
	// fullTable is the file's content; rows is the result of applying `holdout` and `same_rows` to it.
	fullTable, rows *table.Table
	err             error
	// frozenRows contains the index in the frozen table of each of rows, if t lacks some of that table's rows.
	frozenRows []int32
	// unfrozenColumns lists the columns that must come from the table of `same_rows`, which lacks them.
	unfrozenColumns []string
}

func (t *seedTable) isValid() bool { return t != nil && t.err == nil }

// tableSet contains the tables that one seed needs.
type tableSet struct {
	evaluator *Evaluator
	spec      *gate.Spec
	seed      int
	usages    map[*gate.Table]*columnUsage
	tables    []*seedTable
}

func (s *tableSet) findTable(name string) *seedTable {
	if i := slices.IndexFunc(s.tables, func(t *seedTable) bool { return t.Name == name }); i >= 0 {
		return s.tables[i]
	}
	return nil
}

func (s *tableSet) listFiles() []*tableFile {
	var files []*tableFile
	for _, t := range s.tables {
		files = appendUnique(files, t.file)
	}
	return files
}

// loadTables stores each input error in its table, and returns any other error.
func (s *tableSet) loadTables(ctx context.Context) error {
	files := s.listFiles()
	if err := parallel.ForEach(ctx, len(files), func(i int) error { return files[i].loadContent(ctx, s.evaluator) }); err != nil {
		return err
	}
	if err := s.reserveDerivedTables(ctx); err != nil {
		return err
	}
	for _, phase := range []func(context.Context, *seedTable) error{s.selectRows, s.joinFrozenTable} {
		err := parallel.ForEach(ctx, len(s.tables), func(i int) error {
			if err := phase(ctx, s.tables[i]); err != nil {
				s.tables[i].err = err
				return input.IgnoreError(err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// selectRows verifies the digest of t and applies `holdout`.
func (s *tableSet) selectRows(ctx context.Context, t *seedTable) (err error) {
	// A digest mismatch is the likely cause of a parse error, so it takes precedence.
	if err := s.evaluator.checkPinnedDigest(ctx, t.Table, t.ref, s.seed); err != nil {
		return err
	}
	if t.file.err != nil {
		return t.file.err
	}
	t.fullTable, t.rows = t.file.content, t.file.content
	if h := t.Holdout; h != nil {
		if err := s.requireColumns(ctx, t, h.By); err != nil {
			return err
		}
		t.rows, err = table.SelectHoldout(t.fullTable, h.By, h.Fraction, s.seed, h.Rest)
	}
	return err
}

// joinFrozenTable applies `same_rows` to t.
func (s *tableSet) joinFrozenTable(ctx context.Context, t *seedTable) (err error) {
	if t.SameRows == nil || !t.isValid() {
		return nil
	}
	frozen, keys := s.findTable(t.SameRows.As), t.SameRows.Keys
	if frozen.err != nil {
		return frozen.err
	}
	for _, operand := range []*seedTable{frozen, t} {
		if err := s.requireColumns(ctx, operand, keys...); err != nil {
			return err
		}
	}
	if t.rows, err = t.GetReadOptions().AddOmittedRows(ctx, t.rows, frozen.rows, keys); err != nil {
		return err
	}
	if usage := s.usages[t.Table]; usage.ignoresCopies {
		t.rows = omitColumns(t.rows, func(name string) bool {
			return slices.Contains(usage.frozenColumns, name) && !slices.Contains(keys, name)
		})
	}
	// A column that neither table has is reported by the metric that reads it.
	t.unfrozenColumns = slices.DeleteFunc(listUnfrozenColumns(s.usages[t.Table].requiredFrozenColumns, frozen.rows), func(name string) bool { return !t.rows.HasColumn(name) })
	if s.spec.MayLackRows(t.Table) {
		t.rows, t.frozenRows, err = table.JoinCommonRows(t.rows, frozen.rows, keys, s.usages[t.Table].frozenColumns)
		return err
	}
	t.rows, err = table.JoinSameRows(t.rows, frozen.rows, keys, s.usages[t.Table].frozenColumns)
	return err
}

func omitColumns(rows *table.Table, omits func(name string) bool) *table.Table {
	remaining := *rows
	remaining.Columns = slices.DeleteFunc(slices.Clone(rows.Columns), func(c *table.Column) bool { return omits(c.Name) })
	return &remaining
}

func (s *tableSet) releaseTables() {
	for _, f := range s.listFiles() {
		f.releaseContent()
	}
	for _, t := range s.tables {
		t.fullTable, t.rows, t.frozenRows = nil, nil, nil
	}
}

// computeMetric computes m on the common rows of its tables, which must be valid.
func (s *tableSet) computeMetric(ctx context.Context, m *gate.Metric, in metric.Input, common commonRows) (metric.Output, error) {
	in.Tables, in.Frozen = map[string]*table.Table{}, map[string]metric.FrozenRows{}
	for _, name := range m.Plan.Tables {
		t := s.findTable(name)
		if in.Tables[name] = common.restrict(t, t.rows); t.SameRows != nil {
			frozen := s.findTable(t.SameRows.As)
			in.Frozen[name] = metric.FrozenRows{Table: common.restrict(frozen, frozen.rows), FromCandidate: t.SameRows.FromCandidate}
			in.Tables[name] = substituteFrozenColumns(in.Tables[name], in.Frozen[name], m.Plan.ListColumns(name))
		}
	}
	for _, name := range m.Plan.Tables {
		for _, column := range m.Plan.ListColumns(name) {
			if !in.Tables[name].HasColumn(column.Name) {
				return metric.Output{}, s.requireColumns(ctx, s.findTable(name), column.Name)
			}
		}
	}
	if err := s.checkVariants(m); err != nil {
		return metric.Output{}, err
	}
	return m.Computed.Compute(ctx, in)
}

// substituteFrozenColumns returns rows for a metric that reads columns. A column that it reads as frozen comes from the
// frozen table even if another metric reads it from the candidate; otherwise a summary of the
// label column would let the candidate replace the labels.
func substituteFrozenColumns(rows *table.Table, frozen metric.FrozenRows, columns []metric.Column) *table.Table {
	var names []string
	for _, column := range columns {
		if !column.FromCandidate && !slices.Contains(frozen.FromCandidate, column.Name) {
			names = append(names, column.Name)
		}
	}
	return rows.ReplaceColumns(frozen.Table, names)
}

// requireColumns returns an input error for the first of names that is missing from t. The error lists the file's columns.
func (s *tableSet) requireColumns(ctx context.Context, t *seedTable, names ...string) error {
	i := slices.IndexFunc(names, func(name string) bool { return !t.rows.HasColumn(name) })
	if i < 0 {
		return nil
	}
	inputErr := input.Errorf(t.file.formatPath(t.ref.Path), "has no column %q, which the gate reads; add or rename the column", names[i])
	file, _, err := s.evaluator.resolveFile(ctx, t.ref)
	// The header of a restricted file is not quoted, because its first line may be a data row.
	if err != nil || file.Origin != source.Git {
		return cmp.Or(err, error(inputErr))
	}
	header, err := t.GetReadOptions().ReadHeader(ctx, file.Files, file.Path)
	if len(header) > 0 {
		inputErr.Problem += fmt.Sprintf(". Its columns are: %.400s", strings.Join(header, ", "))
	}
	return cmp.Or(err, error(inputErr))
}

// LoadTable reads the columns that job's metrics use from the named table at seed. fullTable is the
// file's content; rows is the result of applying `holdout` and `same_rows` to it.
// Invalid data is an *input.Error.
func (e *Evaluator) LoadTable(ctx context.Context, job Job, name string, seed int) (fullTable, rows *table.Table, err error) {
	definition := job.Spec.Table(name)
	if definition == nil {
		return nil, nil, fmt.Errorf("gate %s has no table %q", job.Gate, name)
	}
	schedule := e.newSchedule(job)
	step := schedule.ensureStep(seed)
	schedule.addTable(step, definition)
	if err := schedule.prefetchFiles(ctx, schedule.steps); err != nil {
		return nil, nil, err
	}
	if err := step.loadTables(ctx); err != nil {
		return nil, nil, err
	}
	t := step.findTable(name)
	if t.err == nil && t.fullTable == nil {
		return nil, nil, fmt.Errorf("no metric of gate %s reads table %q", job.Gate, name)
	}
	return t.fullTable, t.rows, t.err
}
