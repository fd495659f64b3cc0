package scoring

import (
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// errRenamedCopy is the input.Error.Err of a copy of the real table that is not named `candidate`. Revision 1 added that check.
var errRenamedCopy = errors.New("a table other than the candidate is a copy of the real table")

// getValuesRevision returns the last rules revision that changed how the job's values are computed. Before
// revision 1, a column that a metric evaluates could also select its rows under `same_rows`.
func (s *schedule) getValuesRevision() report.RulesRevision {
	for _, m := range s.job.Spec.Metrics {
		for _, name := range m.Plan.Tables {
			t := s.job.Spec.Table(name)
			if t.SameRows == nil {
				continue
			}
			selectionInputs := m.Computed.ListSelectionInputs(t.ListChosenColumns())
			for _, column := range m.Plan.ListColumns(name) {
				if column.FromCandidate && slices.Contains(selectionInputs, column.Name) {
					return report.Revision1
				}
			}
		}
	}
	return 0
}
