package scoring

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// columnUsage describes which columns of one table a gate reads.
type columnUsage struct {
	// parsedColumns are read from the table's file.
	parsedColumns []string
	// candidateColumns are evaluated by at least one metric; frozenColumns are the others that metrics read.
	candidateColumns, frozenColumns []string
	// selectionColumns are the inputs of `where` and `by`, which come from the frozen table even if they are evaluated.
	selectionColumns []string
	// requiredFrozenColumns is the result of Spec.ListFrozenColumns.
	requiredFrozenColumns []string
	// sampleColumns has the column list of each gated metric on a view. checkCopy compares these columns.
	sampleColumns [][]metric.Column
	// ignoresCopies is set if the table's own copies of frozenColumns are not compared with the originals.
	ignoresCopies bool
}

func computeColumnUsages(spec *gate.Spec) map[*gate.Table]*columnUsage {
	usages := map[*gate.Table]*columnUsage{}
	for _, t := range spec.Tables {
		usages[t] = &columnUsage{requiredFrozenColumns: spec.ListFrozenColumns(t)}
	}
	for _, m := range spec.Metrics {
		for _, name := range m.Plan.Tables {
			usages[spec.Table(name)].addMetric(m, spec.Table(name))
		}
		if m.NeedsGroupCounts() {
			usages[spec.FindGroupTable(m)].addParsedColumns(m.Computed.ListCountedColumns()...)
		}
	}
	for _, t := range spec.Tables {
		u := usages[t]
		if len(u.parsedColumns) > 0 {
			u.addParsedColumns(t.GetReadOptions().ListVariantColumns()...)
		}
		if t.Holdout != nil {
			u.addParsedColumns(t.Holdout.By)
		}
		if t.SameRows != nil {
			u.addParsedColumns(t.SameRows.Keys...)
			usages[spec.Table(t.SameRows.As)].addParsedColumns(slices.Concat(t.SameRows.Keys, u.frozenColumns, u.selectionColumns)...)
		}
		u.frozenColumns = slices.DeleteFunc(u.frozenColumns, func(name string) bool { return slices.Contains(u.candidateColumns, name) })
	}
	if realTable := spec.Table(metric.Real); realTable != nil {
		for _, t := range spec.Tables {
			for _, column := range slices.Concat(usages[t].sampleColumns...) {
				usages[realTable].addParsedColumns(column.Name)
			}
		}
	}
	return usages
}

func (u *columnUsage) addParsedColumns(names ...string) {
	u.parsedColumns = appendUnique(u.parsedColumns, names...)
}

func (u *columnUsage) addMetric(m *gate.Metric, t *gate.Table) {
	selectionInputs := m.Computed.ListSelectionInputs(t.ListChosenColumns())
	for _, column := range m.Plan.ListColumns(t.Name) {
		if slices.Contains(selectionInputs, column.Name) {
			u.selectionColumns = appendUnique(u.selectionColumns, column.Name)
		}
		u.addParsedColumns(column.Name)
		if column.FromCandidate || slices.Contains(t.ListChosenColumns(), column.Name) {
			u.candidateColumns = appendUnique(u.candidateColumns, column.Name)
		} else {
			u.frozenColumns = appendUnique(u.frozenColumns, column.Name)
		}
	}
	isDuplicate := slices.ContainsFunc(u.sampleColumns, func(columns []metric.Column) bool { return slices.Equal(columns, m.Plan.Columns) })
	// A frozen table counts only where a metric compares it with the real one, and a baseline was checked as a candidate.
	isEvaluated := t.Role == source.Candidate || t.Role == source.Frozen && m.Computed.Kind.Family == metric.TwoSample
	if isEvaluated && t.Name != metric.Real && m.View != "" && m.Gated() && !isDuplicate && slices.ContainsFunc(m.Plan.Columns, func(c metric.Column) bool { return c.FromCandidate }) {
		u.sampleColumns = append(u.sampleColumns, m.Plan.Columns)
	}
}
