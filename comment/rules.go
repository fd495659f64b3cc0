package comment

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// maxExpandedBounds is the maximum number of non-failing bounds displayed for a rule. If there are more, all are
	// collapsed.
	maxExpandedBounds = 8
	// maxSeedSymbols is the maximum seed count for which each seed has a symbol.
	maxSeedSymbols = 10
	// borderlineStandardErrors is the distance from a bound, in standard errors, below which a result may be sampling noise.
	borderlineStandardErrors = 3
	// notRecomputed is the text of the Recomputed column for an unverified value.
	notRecomputed = "not recomputed"
)

// buildRuleTables lists each rule followed by its bounds, failures first. For a large rule, collapsed receives the
// bounds that pass and those without a value, which a finding explains.
func buildRuleTables(rules []report.Rule) (expanded, collapsed document.Table) {
	expanded.Columns = document.NewColumns("Gated", "Group", "Bound", "#Reported", "#Recomputed", "#Margin", "Seeds")
	collapsed.Columns = expanded.Columns
	for _, rule := range SortByOutcome(rules, func(r report.Rule) report.Outcome { return r.Verdict }) {
		var failedRows, otherRows []document.Row
		for _, bound := range SortByOutcome(rule.Bounds, func(b report.Bound) report.Outcome { return b.Verdict }) {
			if row := buildBoundRow(rule, bound); row.Rank == document.Essential && bound.Verdict != report.Errored {
				failedRows = append(failedRows, row)
			} else {
				otherRows = append(otherRows, row)
			}
		}
		note := ""
		if len(otherRows) > maxExpandedBounds {
			collapsed.Rows = append(append(collapsed.Rows, buildRuleRow(rule, "")), otherRows...)
			note, otherRows = document.FormatInteger(len(otherRows))+" under Other bounds", nil
		}
		expanded.Rows = append(expanded.Rows, buildRuleRow(rule, note))
		expanded.Rows = append(append(expanded.Rows, failedRows...), otherRows...)
	}
	return expanded, collapsed
}

func buildRuleRow(rule report.Rule, note string) document.Row {
	seeds := formatSeedOutcomes(rule.Seeds)
	if rule.OverMean {
		seeds = ""
	} else if seeds != "" {
		seeds += fmt.Sprintf(", needs %d", rule.SeedsRequired)
	}
	return document.Row{
		Status: ToStatus(rule.Verdict), Heading: true, Rank: toRank(rule.Verdict),
		Cells: document.NewCells(document.NewBoldSpan("Rule "+rule.Name), "", note, "", "", "", seeds),
	}
}

func buildBoundRow(rule report.Rule, b report.Bound) document.Row {
	reported, recomputed := FormatNumber(b.Reported, b.Limits), cmp.Or(FormatNumber(b.Value, b.Limits), "no value")
	if !b.Basis.IsComputed() {
		reported, recomputed = recomputed, notRecomputed
	} else if b.Basis == report.Aggregated {
		recomputed += " (aggregated)"
	}
	seeds := formatSeedOutcomes(b.Seeds)
	if count := max(len(rule.Seeds), len(b.Seeds)); rule.OverMean && count > 0 {
		seeds = fmt.Sprintf("mean of %d", count)
	}
	row := document.Row{
		Status: ToStatus(b.Verdict), Rank: document.Main,
		Cells: document.NewCells(newCodeSpan(b.Metric), FormatGroup(b.Group), FormatBound(rule, b), reported, recomputed, formatMargin(orientMargin(b, b.Margin)), seeds),
	}
	// A rule can fail although each bound passes individually, if the bounds fail on different seeds.
	hasFailure := b.Verdict != report.Passed || !rule.OverMean && countMatches(b.Seeds, isSeedPassed) < len(b.Seeds)
	if hasFailure && rule.Verdict != report.Passed {
		row.Rank = document.Essential
		if b.Verdict == report.Passed {
			row.Status = document.Warn
		}
	}
	return row
}

// orientMargin converts distance, which is positive inside b.Limits, so that positive means passing.
func orientMargin(b report.Bound, distance report.Number) report.Number {
	if b.InconclusiveIf {
		return -distance
	}
	return distance
}

// FormatBound formats the condition that rule imposes through b.
func FormatBound(rule report.Rule, b report.Bound) string {
	text := FormatLimits(b.Limits)
	if rule.OverMean {
		text = "mean " + text
	}
	if b.InconclusiveIf {
		text = "inconclusive if " + text
	}
	return text
}

func isSeedPassed(s report.SeedOutcome) bool { return s.Verdict == report.Passed }

func formatSeedOutcomes(seeds []report.SeedOutcome) string {
	if len(seeds) == 0 {
		return ""
	}
	var symbols strings.Builder
	if len(seeds) <= maxSeedSymbols {
		for _, seed := range seeds {
			symbols.WriteString(ToStatus(seed.Verdict).Symbol())
		}
		symbols.WriteByte(' ')
	}
	return fmt.Sprintf("%s%d/%d", symbols.String(), countMatches(seeds, isSeedPassed), len(seeds))
}

// buildNoiseNotes returns notes on the sampling uncertainty of borderline results and inconclusive differences.
func buildNoiseNotes(rules []report.Rule) document.List {
	var notes document.List
	addNote := func(parts ...any) {
		notes = append(notes, document.Item{Status: document.Info, Line: buildLine(parts...), Rank: document.Detail})
	}
	for _, rule := range SortByOutcome(rules, func(r report.Rule) report.Outcome { return r.Verdict }) {
		if c := rule.PassProbability; c != nil && (c.Normal.IsFinite() || c.Empirical.IsFinite()) {
			addNote("The probability that a similar run passes ", newCodeSpan(rule.Name), " is ", formatPassProbability(*c), ", from ", document.FormatCount(c.SeedCount, "seed"), ".")
		}
		for _, b := range rule.Bounds {
			subject := document.JoinLines(" for ", buildLine(newCodeSpan(b.Metric)), buildLine(FormatGroup(b.Group)))
			if b.StandardErrors != nil && shouldReportStandardErrors(rule, b) {
				direction := " inside"
				if orientMargin(b, report.Number(*b.StandardErrors)) < 0 {
					direction = " outside"
				}
				addNote("The mean of ", subject, " lies ", formatStandardErrors(*b.StandardErrors), " standard errors", direction, " its bound of ", FormatLimits(b.Limits), ".", formatFloor(b.Floor))
			}
			if b.RequiresReplicates {
				addNote("More replicates are needed for ", subject, ": they differ so much that no number of pairs would give a conclusive result.")
			}
			if b.PairsRequired > 0 {
				addNote("About ", document.FormatCount(b.PairsRequired, "pair"), " would give a conclusive result for ", subject, ".")
			}
		}
	}
	return notes
}

// shouldReportStandardErrors reports whether b is within borderlineStandardErrors of its limit, or determines the result
// of a borderline rule.
func shouldReportStandardErrors(rule report.Rule, b report.Bound) bool {
	failed := b.Verdict != report.Passed || countMatches(b.Seeds, isSeedPassed) < len(b.Seeds)
	return math.Abs(*b.StandardErrors) < borderlineStandardErrors || rule.PassProbability != nil && (failed || len(rule.Bounds) == 1)
}

func formatStandardErrors(count float64) string {
	if count = math.Abs(count); count < 1 {
		return document.FormatRounded(count, 1)
	}
	return fmt.Sprintf("%.1f", count)
}

func formatPassProbability(c report.PassProbability) document.Line {
	var normal, empirical document.Line
	if c.Normal.IsFinite() {
		normal = buildLine(formatNormalProbability(c.Normal), " by a normal fit")
	}
	if c.Empirical.IsFinite() {
		empirical = buildLine(document.FormatPercent(float64(c.Empirical)), " empirically")
	}
	return document.JoinLines(" and ", normal, empirical)
}

func formatFloor(floor *report.Floor) string {
	if floor == nil {
		return ""
	}
	return " The noise floor is " + document.FormatRounded(floor.Mean, defaultDigits) + " (sd " + document.FormatRounded(floor.SD, 2) + ")."
}
