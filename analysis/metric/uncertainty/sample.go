package uncertainty

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// leaf is a node that reads a table, prepared on one side of a difference.
type leaf struct {
	metric.Statistic
	units
	// rows contains the indices, in the row source, of the group's rows.
	rows []int32
	// fullTable is the table whose rows form the units, in the order of the row source.
	fullTable *table.Table
}

// units assigns rows to units. Both slices are nil if each row is a unit.
type units struct{ unitByRow, firstRows []int32 }

// getFirstRow returns the index, in the row source, of the first row of unit.
func (l *leaf) getFirstRow(unit int) int {
	if l.firstRows != nil {
		unit = int(l.firstRows[unit])
	}
	return int(l.rows[unit])
}

func (s *subject) prepareLeaf(ctx context.Context, source source, e *metric.Evaluation, target metric.Target) (*leaf, error) {
	statistic, err := source.Options.(metric.Resampler).Prepare(ctx, e, target)
	if err != nil {
		return nil, err
	}
	unitTable := cmp.Or(source.plan.LabelTable, e.TableName())
	l := &leaf{Statistic: statistic, fullTable: e.Tables[unitTable]}
	if l.rows, err = e.ListRowIndices(unitTable); err != nil || len(s.unit) == 0 {
		return l, err
	}
	rows, err := e.SelectTableRows(unitTable)
	if err != nil {
		return nil, err
	}
	type unitsKey struct {
		rows    *table.Table
		columns string
	}
	l.units, err = e.Memo.Get(unitsKey{rows, strings.Join(s.unit, "\x00")}, func() (u units, err error) {
		u.unitByRow, u.firstRows, err = dictionary.AssignUnits(rows, s.unit)
		return u, err
	})
	return l, err
}

// sample is the data of one group.
type sample struct {
	graph
	// candidate and baseline have an element for each node, which is nil for a formula or an undefined value.
	candidate, baseline []*leaf
	// rows contains the ascending indices of the rows that any leaf reads.
	rows []int32
	// undefinedErr is the reason of the first undefined leaf.
	undefinedErr error
}

func (c *computation) prepareSample(ctx context.Context, group table.Group) (*sample, error) {
	s := &sample{indexByKey: map[string]int{}}
	s.addNode(c.options.Metric, c.root, group)
	s.candidate, s.baseline = make([]*leaf, len(s.nodes)), make([]*leaf, len(s.nodes))
	isEmpty := make([]bool, len(s.nodes))
	for i, n := range s.nodes {
		if n.isFormula() {
			continue
		}
		if isEmpty[i] = c.IsPartial && c.hasNoRows(n); isEmpty[i] {
			continue
		}
		candidate, baseline, err := c.preparePair(ctx, n)
		if _, isUndefined := errors.AsType[metric.UndefinedError](err); isUndefined {
			s.undefinedErr = cmp.Or(s.undefinedErr, err)
		} else if err != nil {
			return nil, err
		} else {
			s.candidate[i], s.baseline[i], s.rows = candidate, baseline, append(s.rows, candidate.rows...)
		}
	}
	if s.removeEmptyNodes(isEmpty); c.IsPartial && isEmpty[len(isEmpty)-1] {
		return nil, errNoCommonRows
	}
	if len(s.rows) == 0 {
		return nil, cmp.Or(s.undefinedErr, error(errUndefined))
	}
	if len(s.nodes) > 1 {
		slices.Sort(s.rows)
		s.rows = slices.Compact(s.rows)
	}
	return s, nil
}

func (c *computation) findSource(n node) (source, evaluationPair) {
	i := slices.IndexFunc(c.sources, func(s source) bool { return s.Metric == n.Metric })
	return c.sources[i], c.evaluations[evaluationKey{n.Metric, n.Metric.By.FormatKey(n.group)}]
}

// hasNoRows reports whether the leaf n selects no row on either side.
func (c *computation) hasNoRows(n node) bool {
	source, pair := c.findSource(n)
	return !slices.ContainsFunc([]*metric.Evaluation{pair.candidate, cmp.Or(pair.baseline, pair.candidate)}, func(e *metric.Evaluation) bool {
		rows, err := e.ListRowIndices(cmp.Or(source.plan.LabelTable, e.TableName()))
		return err != nil || len(rows) > 0
	})
}

// preparePair returns the same leaf twice unless the baseline replaces the table of n.
func (c *computation) preparePair(ctx context.Context, n node) (candidate, baseline *leaf, err error) {
	source, pair := c.findSource(n)
	target := metric.Target{Field: n.Field, Group: n.group[len(n.Metric.By):], Baseline: pair.baseline}
	if candidate, err = c.prepareLeaf(ctx, source, pair.candidate, target); err != nil || pair.baseline == nil {
		return candidate, candidate, err
	}
	target.Baseline = nil
	if baseline, err = c.prepareLeaf(ctx, source, pair.baseline, target); err != nil {
		return nil, nil, err
	}
	if !slices.Equal(candidate.rows, baseline.rows) || !slices.Equal(candidate.unitByRow, baseline.unitByRow) {
		return nil, nil, c.newUnpairedError("`where`, `by` or `unit`")
	}
	return candidate, baseline, nil
}

func (c *computation) newUnpairedError(keys string) error {
	return input.Errorf(c.Tables[c.ownTable].Path, "the columns of %s differ from those of table %s, so the two cannot be paired; put these columns in table %s",
		keys, c.baselineTable, c.rowSource)
}

// encodeRows numbers the distinct values of the named columns among s.rows, in order of first appearance. Without names, each row is distinct.
func (s *sample) encodeRows(fullTable *table.Table, names []string) (codes []int32, count int, err error) {
	if len(names) == 0 {
		codes = make([]int32, len(s.rows))
		for i := range codes {
			codes[i] = int32(i)
		}
		return codes, len(codes), nil
	}
	columns := *fullTable
	columns.Columns = slices.DeleteFunc(slices.Clone(fullTable.Columns), func(c *table.Column) bool { return !slices.Contains(names, c.Name) })
	codes, firstRows, err := dictionary.AssignUnits(columns.Select(s.rows), names)
	return codes, len(firstRows), err
}

func (s *sample) encodeUnits(unitColumns []string) (codes []int32, count int, err error) {
	return s.encodeRows(s.candidate[slices.IndexFunc(s.candidate, func(l *leaf) bool { return l != nil })].fullTable, unitColumns)
}

// assignDraws returns the number of clusters, or else of units, and for each leaf the one to which each of its units belongs.
func (c *computation) assignDraws(s *sample) (indicesByNode [][]int32, count int, err error) {
	var codes []int32
	clusterTable, column := c.Tables[c.rowSource], c.options.Cluster
	if column != "" {
		codes, count, err = s.encodeRows(clusterTable, []string{column})
	} else {
		codes, count, err = s.encodeUnits(c.unit)
	}
	if err != nil {
		return nil, 0, err
	}
	indicesByNode = make([][]int32, len(s.nodes))
	for node, l := range s.candidate {
		if l == nil {
			continue
		}
		indices := codes
		if len(l.rows) < len(s.rows) {
			indices = make([]int32, len(l.rows))
			for i, row := range l.rows {
				position, _ := slices.BinarySearch(s.rows, row)
				indices[i] = codes[position]
			}
		}
		if indicesByNode[node] = indices; l.firstRows != nil {
			indicesByNode[node] = table.TakeRows(indices, l.firstRows)
		}
		for i, unit := range l.unitByRow {
			if indices[i] != indicesByNode[node][unit] {
				if column == "" {
					clusterTable, column = l.fullTable, c.unit[0]
				}
				return nil, 0, clusterTable.NewCellError(column, int(l.rows[i]), "differs within a unit; give all rows of a unit the same cluster")
			}
		}
	}
	return indicesByNode, count, nil
}
