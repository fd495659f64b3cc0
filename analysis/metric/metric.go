// Package metric plans and computes a gate's metrics. It implements row selection, grouping and
// caching once for all kinds. The kinds are in its subpackages, and package catalog lists them.
package metric

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// The default table names.
const (
	Real      = "real"
	Candidate = "candidate"
)

// Metric is one entry of a gate's `metrics`.
type Metric struct {
	Kind Kind
	// Options is the result of Kind.New, with the contract's keys decoded into it.
	Options Estimator
	View    *view.View
	// Table names the table to evaluate; empty means Candidate.
	Table string
	Where table.Filter
	By    table.Groups
	// IsExcluded, if it is not nil, reports whether a group of By, or of an aggregate's or a wrapper's operand, has too few rows to be gated.
	IsExcluded func(table.Group) bool
	// Constants contains the gate's `constants`, as encoding/json decodes them.
	Constants map[string]any
	// Operands resolves each name of Plan.Operands. The plan of an Uncertainty kind is incomplete while it is nil.
	Operands map[string]Operand
	// Joins contains, for an Uncertainty kind, the `same_rows` of each table that has one.
	Joins map[string]Join
}

// TableName returns the name of the table that m evaluates.
func (m *Metric) TableName() string { return cmp.Or(m.Table, Candidate) }

// listSelectionColumns returns the columns of `where` and `by`.
func (m *Metric) listSelectionColumns() []string {
	return slices.Concat(m.Where.Columns(), m.By.Columns())
}

// Input is the data from which the metrics of one seed are computed.
type Input struct {
	Seed int
	// Tables contains every table of Plan.Tables, after `holdout` and `same_rows` are applied.
	Tables map[string]*table.Table
	// Frozen has, for each of Tables with `same_rows`, the table from which `where` and `by` are computed.
	Frozen map[string]FrozenRows
	// Selected is the earlier stage's selection, or empty in a gate without `after`.
	Selected string
	// IsPartial is set if Tables omits the rows that a baseline lacks.
	IsPartial bool
	// ListsIDs permits an output to identify rows. It must be false if a table is restricted.
	ListsIDs bool
	Files    Files
	// Values contains this seed's values for each operand of the plan.
	Values map[string][]Value
	// Memo caches intermediate results across the metrics that read Tables. It may be nil.
	Memo *parallel.Memo
}

// Files reads the paths of Plan.Files, which may contain the placeholders {run} and {seed}.
type Files interface {
	Array(ctx context.Context, path string) (*table.Array, error)
	// Items returns the item name of each array row.
	Items(ctx context.Context, path string) ([]string, error)
}
