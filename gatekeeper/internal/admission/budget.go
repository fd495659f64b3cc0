package admission

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// findRecord returns the first record of query. A record that would not count against each of the query's budgets is ignored.
func findRecord(log *report.QueryLog, query *report.Query) *report.RecordedQuery {
	for i, record := range log.Queries {
		if record.ID == query.ID && record.Gate == query.Gate &&
			slices.EqualFunc(record.Tables, query.Tables, func(a, b report.QueryTable) bool { return a.SHA256 == b.SHA256 }) {
			return &log.Queries[i]
		}
	}
	return nil
}

// findTable returns the table of spec that reads the file at path, and the seed at which it does.
func findTable(spec *gate.Spec, path string) (*gate.Table, int) {
	for _, t := range spec.Tables {
		for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
			if t.NewRef("", seed).Path == path {
				return t, seed
			}
		}
	}
	return nil, 0
}

// measureTables sets the sketch and the budget of each hidden table. The lowest `queries` of any gate applies.
func (h *hiddenRun) measureTables(ctx context.Context) (err error) {
	if len(h.query.Tables) > 0 {
		h.query.TablesInForce = h.listTablesInForce()
	}
	for i := range h.query.Tables {
		hidden, defaultBudget := &h.query.Tables[i], scoring.MinQueries
		if t, seed := findTable(h.job.Spec, hidden.Path); t != nil {
			if hidden.Sketch, defaultBudget, err = h.evaluator.MeasureHiddenTable(ctx, h.job, t, seed); err != nil {
				return err
			}
		}
		for _, spec := range append(h.ListSpecsInForce(), h.job.Spec) {
			if t, _ := findTable(spec, hidden.Path); t != nil && t.Queries != nil && !spec.Retired {
				hidden.Budget = min(cmp.Or(hidden.Budget, *t.Queries), *t.Queries)
			}
		}
		hidden.Budget = cmp.Or(hidden.Budget, defaultBudget)
	}
	return nil
}

// numberQuery sets the numbers of the query, which is one of queries.
func (h *hiddenRun) numberQuery(queries []report.RecordedQuery) {
	countDistinct := func(matches func(report.Query) bool) int {
		ids := map[string]bool{}
		for _, record := range queries {
			if len(record.Tables) > 0 && matches(record.Query) {
				ids[record.ID] = true
			}
		}
		return len(ids)
	}
	if len(h.query.Tables) > 0 {
		h.query.Attempt = countDistinct(func(other report.Query) bool { return other.Gate == h.query.Gate })
	}
	for i, hidden := range h.query.Tables {
		// Tables that were ever in force together are independent, since unrelated data sets may both number their rows from 0.
		isIndependent := map[string]bool{}
		for _, record := range append(slices.Clip(queries), report.RecordedQuery{Query: *h.query}) {
			if slices.Contains(record.TablesInForce, hidden.Path) {
				for _, path := range record.TablesInForce {
					isIndependent[path] = path != hidden.Path
				}
			}
		}
		h.query.Tables[i].Number = countDistinct(func(other report.Query) bool {
			return slices.ContainsFunc(other.Tables, func(earlier report.QueryTable) bool {
				return earlier.SHA256 == hidden.SHA256 || !isIndependent[earlier.Path] && h.isPredecessor(other.Gate, earlier, hidden)
			})
		})
	}
}

// isPredecessor reports whether hidden replaces the table earlier, which the gate called gateName queried.
func (h *hiddenRun) isPredecessor(gateName string, earlier, hidden report.QueryTable) bool {
	if earlier.Sketch == "" || hidden.Sketch == "" {
		return earlier.Path == hidden.Path || gateName == h.job.Gate
	}
	return scoring.SharesIDs(earlier.Sketch, hidden.Sketch)
}

// listTablesInForce returns the frozen files of the default branch's gates that are not retired.
func (h *hiddenRun) listTablesInForce() (paths []string) {
	for _, spec := range h.ListSpecsInForce() {
		if !spec.Retired {
			paths = append(paths, spec.ListFrozenFiles()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
