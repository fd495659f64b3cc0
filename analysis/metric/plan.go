package metric

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// MaxGroups is the maximum number of groups in one field of a metric.
const MaxGroups = 10_000

const defaultTolerance = 1e-9

// Plan describes a metric's inputs and outputs. It does not depend on the data.
type Plan struct {
	Fields []Field
	Tables []string
	// LabelTable, if set, is a frozen table that is read beside the metric's own. `where` and `by` select its rows.
	LabelTable string
	// LabelKey is the column by which the rows of LabelTable are matched with those of the metric's table.
	LabelKey string
	// OwnTable and BaselineTable are the tables that a difference compares.
	OwnTable, BaselineTable string
	// OmittedFields contains the reason for each field that the kind has, but not with these options.
	OmittedFields map[string]string
	// Columns are read from each of Tables, unless they name one; see ListColumns.
	Columns []Column
	// Files lists the paths of other inputs, which may contain the placeholders {run} and {seed}.
	Files []string
	// Operands lists the values of other metrics that this one reads, as `name` or `name.field`.
	Operands []string
	// Seeded is true if the result depends on random numbers generated from the seed.
	Seeded bool
	// Tolerance is the default maximum difference between a claim and the computed value.
	Tolerance float64
}

// Field is one of a metric's results. Name is empty if the kind has a single result.
type Field struct {
	Name string
	// Groups lists the groups in which the field has values. A formula also
	// has the groups of its operands; see formula.MergeGroups.
	Groups table.Groups
}

// Column is one column that a metric reads.
type Column struct {
	Name string
	// FromCandidate is true for the values or scores under evaluation. Under `same_rows`,
	// every other column is read from the frozen table if that table contains it.
	FromCandidate bool
	// Table, if set, is the only table from which the column is read.
	Table string
}

// ListColumns returns the columns that are read from the named table.
func (p Plan) ListColumns(tableName string) []Column {
	return slices.DeleteFunc(slices.Clone(p.Columns), func(c Column) bool { return c.Table != "" && c.Table != tableName })
}

// Plan validates the metric and returns its inputs and outputs.
func (m *Metric) Plan() (Plan, error) {
	if err := m.validateFamily(); err != nil {
		return Plan{}, err
	}
	plan, err := m.Options.Plan(m)
	if err != nil {
		return Plan{}, err
	}
	plan.Tolerance = cmp.Or(plan.Tolerance, defaultTolerance)
	if m.Kind.Family.readsTables() {
		m.planRows(&plan)
	}
	for _, field := range plan.Fields {
		if err := ValidateGroups(field.Groups); err != nil {
			return Plan{}, err
		}
	}
	return plan, nil
}

func (m *Metric) validateFamily() error {
	family := m.Kind.Family
	switch {
	case family.readsView() && m.View == nil:
		return fmt.Errorf("%s requires a `view`; name one of the gate's views", m.Kind.Name)
	case !family.readsView() && m.View != nil:
		return fmt.Errorf("%s reads no view; remove `view`", m.Kind.Name)
	case family == Uncertainty && (m.Table != "" || len(m.Where) > 0 || len(m.By) > 0):
		return fmt.Errorf("%s uses the `table`, `where` and `by` of its `metric`; move them there", m.Kind.Name)
	case !family.readsTables() && (m.Table != "" || len(m.Where) > 0):
		return fmt.Errorf("%s reads no table; remove `table` and `where`", m.Kind.Name)
	case family == TwoSample && m.TableName() == Real:
		return errors.New("`table: real` would compare the real table with itself; name another table")
	}
	return nil
}

// planRows adds to plan the tables, and the groups and columns of `where` and `by`.
func (m *Metric) planRows(plan *Plan) {
	plan.Tables = []string{m.TableName()}
	if m.Kind.Family == TwoSample {
		plan.Tables = []string{Real, m.TableName()}
	} else if plan.LabelTable != "" {
		plan.Tables = []string{plan.LabelTable, m.TableName()}
	}
	for i, field := range plan.Fields {
		plan.Fields[i].Groups = slices.Concat(m.By, field.Groups)
	}
	selectionColumns := m.listSelectionColumns()
	if m.View != nil {
		selectionColumns = slices.DeleteFunc(selectionColumns, m.View.IsPerUnitColumn)
	}
	for _, name := range selectionColumns {
		plan.Columns = append(plan.Columns, Column{Name: name, Table: plan.LabelTable})
	}
	var mergedColumns []Column
	for _, column := range plan.Columns {
		// A column with both roles is read from the candidate; otherwise the frozen table would be evaluated against itself.
		if i := slices.IndexFunc(mergedColumns, func(c Column) bool { return c.Name == column.Name && c.Table == column.Table }); i >= 0 {
			mergedColumns[i].FromCandidate = mergedColumns[i].FromCandidate || column.FromCandidate
		} else {
			mergedColumns = append(mergedColumns, column)
		}
	}
	plan.Columns = mergedColumns
}

// ValidateGroups returns an error if groups exceeds MaxGroups or contains a column twice.
func ValidateGroups(groups table.Groups) error {
	if groups.Count() > MaxGroups {
		return fmt.Errorf("the metric exceeds the limit of %d groups; list fewer values", MaxGroups)
	}
	columns := groups.Columns()
	for i, column := range columns {
		if slices.Contains(columns[:i], column) {
			return fmt.Errorf("this kind already groups its values by %q; remove it from `by`", column)
		}
	}
	return nil
}

// PlanPrediction plans a kind that compares the candidate's predictionColumn, which the
// option predictionKey names, with labelColumn. weightColumn may be empty.
func PlanPrediction(labelColumn, predictionKey, predictionColumn, weightColumn string, fieldNames ...string) (Plan, error) {
	plan := Plan{
		Fields:  NewFields(fieldNames...),
		Columns: append(NewCandidateColumns(predictionColumn), NewFrozenColumns(labelColumn, weightColumn)...),
	}
	return plan, cmp.Or(
		option.Require("label", labelColumn),
		option.Require(predictionKey, predictionColumn),
		option.RequireDistinctColumns(labelColumn, predictionKey, predictionColumn),
	)
}

// NewFields returns fields that have one value in each group of `by`.
func NewFields(names ...string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return fields
}

// NewCandidateColumns returns columns that are read from the candidate. It skips empty names (unset options).
func NewCandidateColumns(names ...string) []Column { return newColumns(names, true) }

// NewFrozenColumns returns columns that the candidate must not change. It skips empty names (unset options).
func NewFrozenColumns(names ...string) []Column { return newColumns(names, false) }

func newColumns(names []string, fromCandidate bool) []Column {
	var columns []Column
	for _, name := range names {
		if name != "" {
			columns = append(columns, Column{Name: name, FromCandidate: fromCandidate})
		}
	}
	return columns
}
