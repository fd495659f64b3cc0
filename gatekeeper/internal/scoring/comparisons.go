package scoring

import (
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const maxIDBytes = 200

// addComparisons adds the intervals and comparisons at listed seeds to result, and a notice for each baseline that lacks rows.
func (s *schedule) addComparisons(result *report.Run, findings *findingList) {
	isReported := map[string]bool{}
	for _, m := range s.job.Spec.Metrics {
		if len(s.listTaskSeeds(m)) == 0 {
			continue
		}
		for _, seed := range gate.GetSeedsOrDefault(m.Seeds) {
			output := s.findTask(m, seed).output
			addInferences(m, seed, output, result)
			for _, t := range output.PartialTables {
				if !isReported[t.Name] {
					isReported[t.Name] = true
					findings.addFinding(report.DataPartialBaseline, report.Notice, s.job.Spec.Table(t.Name).NewRef(s.job.Run, seed).Path,
						"Baseline %s is missing %d of the %d rows of table %s, so it is compared on the other %d. A bound on the candidate alone uses every row.",
						t.Name, t.MissingCount, t.MissingCount+t.RowCount, t.Frozen, t.RowCount)
				}
			}
		}
	}
}

func addInferences(m *gate.Metric, seed int, output metric.Output, result *report.Run) {
	for i, inference := range output.Inferences {
		if m.Fields[0].GetStatus(inference.Group) == gate.Nonexistent {
			continue
		}
		numbers := map[string]report.Number{}
		for _, value := range output.Values[i*len(m.Fields):][:len(m.Fields)] {
			numbers[value.Field] = report.Number(value.Number)
		}
		interval := report.Interval{
			Name: m.Name, Metric: m.Operands[0].Name, Seed: rules.ToReportSeed(m, seed), Group: inference.Group.Map(),
			Method: inference.Method, Level: inference.Level, Family: inference.Family, Cluster: inference.Cluster, RowCount: inference.RowCount,
			Gated: m.Gated() && m.Fields[0].GetStatus(inference.Group) == gate.Included,
			Value: numbers["value"], Low: numbers["low"], High: numbers["high"],
		}
		if m.Plan.BaselineTable == "" {
			result.Intervals = append(result.Intervals, interval)
			continue
		}
		comparison := report.Comparison{
			Interval: interval, BaselineTable: m.Plan.BaselineTable, Direction: string(inference.Direction), Significant: inference.IsSignificant,
			Candidate: numbers["candidate"], Baseline: numbers["baseline"], PValue: numbers["p_value"], MDE: numbers["mde"],
		}
		for _, t := range output.PartialTables {
			if t.Name == comparison.BaselineTable {
				comparison.MissingRowCount = t.MissingCount
			}
		}
		if wins, ok := numbers["wins"]; ok && wins.IsFinite() {
			comparison.Units = &report.UnitChanges{
				Wins: int(wins), Losses: int(numbers["losses"]), Ties: int(numbers["ties"]), WinIDs: truncateIDs(inference.WinIDs), LossIDs: truncateIDs(inference.LossIDs),
			}
		}
		result.Comparisons = append(result.Comparisons, comparison)
	}
}

func truncateIDs(ids []string) (truncated []string) {
	for _, id := range ids {
		truncated = append(truncated, report.Truncate(id, maxIDBytes))
	}
	return truncated
}
