package scoring

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// listUnfrozenColumns returns the elements of required that frozen lacks.
func listUnfrozenColumns(required []string, frozen *table.Table) []string {
	return slices.DeleteFunc(slices.Clone(required), frozen.HasColumn)
}

// DescribeUnfrozenColumn states the problem and the fix for a column of t that the frozen table lacks.
func DescribeUnfrozenColumn(spec *gate.Spec, t *gate.Table, column string) string {
	return fmt.Sprintf("Column %q selects, groups, weights or labels the rows of table %s, but %s does not have it, so the candidate chooses it. "+
		"Add the column to that file or, to allow this, list it in the table's same_rows.from_candidate.", column, t.Name, spec.Table(t.SameRows.As).Path)
}

// reportUnfrozenColumns returns the value of report.Run.UnfrozenColumns, and adds a warning for each column.
func (s *schedule) reportUnfrozenColumns(findings *findingList) map[string][]string {
	columnsByTable := map[string][]string{}
	for _, step := range s.steps {
		for _, t := range step.tables {
			for _, column := range t.unfrozenColumns {
				if isListedSeed(t.Seeds, step.seed) && !slices.Contains(columnsByTable[t.Name], column) {
					columnsByTable[t.Name] = append(columnsByTable[t.Name], column)
					findings.addContractFinding(report.Warning, DescribeUnfrozenColumn(s.job.Spec, t.Table, column))
				}
			}
		}
	}
	return columnsByTable
}

// FindUnfrozenColumns returns what Score reports as the UnfrozenColumns of t, and reads no candidate.
// It skips a frozen file that is unavailable, invalid, or sealed and hidden.
func (e *Evaluator) FindUnfrozenColumns(ctx context.Context, spec *gate.Spec, t *gate.Table) (columns []string, err error) {
	required := spec.ListFrozenColumns(t)
	if len(required) == 0 {
		return nil, nil
	}
	frozen := spec.Table(t.SameRows.As)
	var paths []string
	for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
		ref := frozen.NewRef("", seed)
		if slices.Contains(paths, ref.Path) || ref.Sealed && e.sources.IsHidden(ref) {
			continue
		}
		paths = append(paths, ref.Path)
		if content, err := e.readColumns(ctx, frozen, ref, slices.Concat(t.SameRows.Keys, required)); err == nil {
			columns = appendUnique(columns, listUnfrozenColumns(required, content)...)
		} else if input.IgnoreError(err) != nil {
			return nil, err
		}
	}
	return columns, nil
}

// HasSameColumns reports whether the files ref and earlier, two versions of the table t, provably have the same
// value of each of columns in each row.
func (e *Evaluator) HasSameColumns(ctx context.Context, t *gate.Table, ref, earlier source.Ref, columns []string) (bool, error) {
	columns = appendUnique(slices.Clone(t.SameRows.Keys), columns...)
	var versions [2]*table.Table
	for i, version := range []source.Ref{earlier, ref} {
		var err error
		if versions[i], err = e.readColumns(ctx, t, version, columns); err != nil || len(versions[i].Columns) < len(columns) {
			return false, input.IgnoreError(err)
		}
	}
	return versions[0].RowCount == versions[1].RowCount && table.FindMissingRow(versions[0], versions[1], t.SameRows.InOrder) < 0, nil
}

func (e *Evaluator) readColumns(ctx context.Context, t *gate.Table, ref source.Ref, columns []string) (*table.Table, error) {
	file, err := e.sources.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	return t.GetReadOptions().ReadTable(ctx, file.Files, file.Path, columns)
}
