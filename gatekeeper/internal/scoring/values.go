package scoring

import (
	"cmp"
	"fmt"
	"math"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// claimReader looks up metric values in a job's run file.
type claimReader struct {
	job     Job
	runFile *RunFile
	// fromFiles has the file of each metric with `from`.
	fromFiles map[string]*RunFile
}

// readClaim returns the claim for one value of grid, and the JSONPath that selects it.
func (r claimReader) readClaim(grid *rules.Grid, seed, groupIndex int) (claim, *jsonpath.Path, error) {
	if r.job.Run == "" {
		return claim{}, nil, nil
	}
	var pathSeed *int
	if len(grid.Metric.Seeds) > 0 {
		pathSeed = &seed
	}
	query, err := grid.BuildClaimPath(pathSeed, grid.Groups[groupIndex].Map())
	if err != nil {
		return claim{}, nil, fmt.Errorf("gate %s: the reported path of %s: %w", r.job.Gate, grid.DescribeValue(seed, groupIndex), err)
	}
	return cmp.Or(r.fromFiles[grid.Metric.From], r.runFile).findClaim(query), query, nil
}

func describeClaimFile(m *gate.Metric) string { return cmp.Or(m.From, "the run file") }

// claimComparer compares metric values with the run's claims.
type claimComparer struct {
	schedule *schedule
	claims   claimReader
	findings *findingList
}

// addValues appends every value and its claim to result, and adds findings for misreported values.
func (c claimComparer) addValues(grids rules.Grids, result *report.Run) error {
	for _, m := range c.schedule.job.Spec.Metrics {
		for _, field := range m.Fields {
			if err := c.addFieldValues(grids[field], result); err != nil {
				return err
			}
		}
		if err := c.requireClaims(m, grids); err != nil {
			return err
		}
	}
	return nil
}

// requireClaims adds a warning for each `reported` path of m that matches nothing at some seed and group.
// A path that several fields use must match for at least one of them.
func (c claimComparer) requireClaims(m *gate.Metric, grids rules.Grids) error {
	type claimKey struct {
		path, group string
		seed        int
	}
	var keys []claimKey
	// unmatchedQueries has nil for a key that some field matches.
	unmatchedQueries := map[claimKey]*jsonpath.Path{}
	for _, field := range m.Fields {
		// A gated value that is taken as reported and missing is invalid data.
		if field.ClaimPath == "" || c.claims.job.Run == "" || m.Computed == nil && field.Gated {
			continue
		}
		for _, seed := range gate.GetSeedsOrDefault(m.Seeds) {
			for i, group := range grids[field].Groups {
				if field.GetStatus(group) == gate.Nonexistent {
					continue
				}
				claimed, query, err := c.claims.readClaim(grids[field], seed, i)
				if err != nil {
					return err
				}
				key := claimKey{field.ClaimPath, group.String(), seed}
				if _, seen := unmatchedQueries[key]; !seen {
					keys, unmatchedQueries[key] = append(keys, key), query
				}
				if claimed.matchCount > 0 {
					unmatchedQueries[key] = nil
				}
			}
		}
	}
	queriesByPath := map[string][]*jsonpath.Path{}
	for _, key := range keys {
		if query := unmatchedQueries[key]; query != nil {
			queriesByPath[key.path] = append(queriesByPath[key.path], query)
		}
	}
	for path, queries := range queriesByPath {
		c.findings.addFinding(report.RunUnchecked, report.Warning, "", "Metric %s has `reported: %s`, but %s has nothing at %s, so that claim was not checked.%s Write the value there, or correct the path.",
			m.Name, path, describeClaimFile(m), queries[0], formatAffectedCount(len(queries)))
	}
	return nil
}

func (c claimComparer) addFieldValues(grid *rules.Grid, result *report.Run) error {
	var misreported, unverifiable []string
	for _, seed := range c.schedule.listSeeds(grid.Metric) {
		for i, group := range grid.Groups {
			status := grid.GetStatus(group)
			if status == gate.Nonexistent {
				continue
			}
			value, mismatch, err := c.compareValue(grid, seed, i)
			if status == gate.BelowMinRows {
				value.Gated, value.BelowMinRows = false, true
			}
			switch {
			case err != nil:
				return err
			case !isListedSeed(grid.Metric.Seeds, seed):
				value.Gated = false
				result.Diagnostics = append(result.Diagnostics, value)
				continue
			case value.Misreported:
				misreported = append(misreported, mismatch)
				if grid.Metric.AsReported {
					result.Since = report.Revision1
				}
			case mismatch != "" && !value.Gated:
				unverifiable = append(unverifiable, mismatch)
			}
			if isChecked := value.Misreported || value.Reported.IsFinite() && value.Recomputed.IsFinite(); isChecked {
				result.Claims.RecordResult(!value.Misreported)
			}
			result.Values = append(result.Values, value)
		}
	}
	if misreported != nil {
		c.findings.addFinding(report.RunMisreported, report.Error, "", "%s.%s Correct or remove the claim; gatekeeper score --write records the recomputed values.", misreported[0], formatAffectedCount(len(misreported)))
	}
	if unverifiable != nil {
		c.findings.addFinding(report.RunMisreported, report.Warning, "", "%s.%s Remove the claim, or correct the data.", unverifiable[0], formatAffectedCount(len(unverifiable)))
	}
	return nil
}

// compareValue compares one value of grid with its claim, which it stores in the grid's row.
// mismatch describes the discrepancy, and is empty if there is none.
func (c claimComparer) compareValue(grid *rules.Grid, seed, groupIndex int) (value report.Value, mismatch string, err error) {
	row, m := grid.BySeed[seed], grid.Metric
	number := row.Values[groupIndex].Number
	value = report.Value{
		Metric: grid.Name, Seed: rules.ToReportSeed(m, seed), Group: grid.Groups[groupIndex].Map(), Gated: grid.Gated,
		Reason: row.Values[groupIndex].Reason, Basis: grid.Basis(), Recomputed: report.Number(number), Approximate: m.Approximate,
	}
	var claimed claim
	var query *jsonpath.Path
	if m.Computed != nil {
		if claimed, query, err = c.claims.readClaim(grid, seed, groupIndex); err != nil {
			return value, "", err
		}
	}
	if row.Claims[groupIndex] = claimed.toNumber(); m.AsReported {
		// A formula over reported values counts as reported, not as recomputed.
		row.Claims[groupIndex], value.Recomputed = number, report.NaN()
	}
	value.Reported = report.Number(row.Claims[groupIndex])
	switch isFinite := report.Number(number).IsFinite(); {
	case claimed.isMissing() || row.HasInputError:
	case isFinite && !claimed.matchesValue(number, m.Plan.Tolerance):
		value.Misreported = true
		if m.AsReported {
			value.Reported, value.Recomputed = report.Number(claimed.toNumber()), report.Number(number)
		}
		displayValue := rules.RoundForMessage(number, func(rounded float64) bool { return !claimed.matchesValue(rounded, m.Plan.Tolerance) })
		mismatch = fmt.Sprintf("%s is %v, but %s has %s at %s", grid.DescribeValue(seed, groupIndex), displayValue, describeClaimFile(m), claimed, query)
	case !isFinite && !math.IsNaN(claimed.toNumber()):
		mismatch = fmt.Sprintf("%s has no value (%s), but %s has %s at %s", grid.DescribeValue(seed, groupIndex), value.Reason, describeClaimFile(m), claimed, query)
	}
	return value, mismatch, nil
}
