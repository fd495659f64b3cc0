package diagnose

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
)

// poolSeedOffset is added to a seed to sample the pool of units that is then split in half.
const poolSeedOffset = 1000

// splitter draws two disjoint samples of the real table.
type splitter struct {
	real *gate.Table
	// evaluatedFraction is the fraction of the real table's units that a candidate is compared with.
	evaluatedFraction float64
	// defaultUnit is the unit column for a view without an id, or "" to split by row.
	defaultUnit  string
	loaderBySeed map[int]func() (*table.Table, error)
}

func newSplitter(ctx context.Context, evaluator *scoring.Evaluator, job scoring.Job, seeds []int) *splitter {
	s := &splitter{real: job.Spec.Table(metric.Real), evaluatedFraction: 1, loaderBySeed: map[int]func() (*table.Table, error){}}
	if holdout := s.real.Holdout; holdout != nil {
		if s.evaluatedFraction = holdout.Fraction; holdout.Rest {
			s.evaluatedFraction = 1 - holdout.Fraction
		}
	}
	for _, m := range job.Spec.Metrics {
		if getSkipReason(m) == "" && !m.IsFormula() {
			s.defaultUnit = cmp.Or(s.defaultUnit, m.Computed.View.ID)
		}
	}
	listedSeeds, loaderByPath := gate.GetSeedsOrDefault(s.real.Seeds), map[string]func() (*table.Table, error){}
	for _, seed := range seeds {
		// If each listed seed has a separate file, an unlisted seed splits one of those files differently.
		fileSeed := seed
		if !slices.Contains(listedSeeds, seed) {
			fileSeed = listedSeeds[seed%len(listedSeeds)]
		}
		path := gate.ExpandPath(s.real.Path, "", fileSeed)
		if loaderByPath[path] == nil {
			loaderByPath[path] = sync.OnceValues(func() (*table.Table, error) {
				fullTable, _, err := evaluator.LoadTable(ctx, job, metric.Real, fileSeed)
				return fullTable, err
			})
		}
		s.loaderBySeed[seed] = loaderByPath[path]
	}
	return s
}

// sampleFraction returns the fraction of the units in each sample.
func (s *splitter) sampleFraction() float64 { return min(s.evaluatedFraction, 0.5) }

func (s *splitter) getUnitColumn(m *gate.Metric) string {
	if s.real.Holdout != nil {
		return s.real.Holdout.By
	}
	return cmp.Or(m.Computed.View.ID, s.defaultUnit)
}

// drawTables returns one sample as the real table and the other as the candidate.
func (s *splitter) drawTables(unit string, seed int) (map[string]*table.Table, error) {
	pool, err := s.loaderBySeed[seed]()
	if err != nil {
		return nil, err
	}
	if unit == "" {
		pool = addRowIndexColumn(pool)
	}
	if pool, err = table.SelectHoldout(pool, unit, 2*s.sampleFraction(), poolSeedOffset+seed, false); err != nil {
		return nil, err
	}
	realSample, err := table.SelectHoldout(pool, unit, 0.5, seed, false)
	if err != nil {
		return nil, err
	}
	candidateSample, err := table.SelectHoldout(pool, unit, 0.5, seed, true)
	return map[string]*table.Table{metric.Real: realSample, metric.Candidate: candidateSample}, err
}

// addRowIndexColumn returns t with a column of row indices. Its name is "", which no gate can reference.
func addRowIndexColumn(t *table.Table) *table.Table {
	numbers := make([]float64, t.RowCount)
	for row := range numbers {
		numbers[row] = float64(row)
	}
	return &table.Table{Path: t.Path, RowCount: t.RowCount, Columns: append(slices.Clip(t.Columns), &table.Column{Numbers: numbers})}
}
