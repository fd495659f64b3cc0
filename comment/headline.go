package comment

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// headlineReason is the headline text for a finding code. "{gate}" and "{path}" are placeholders for the finding's Gate
// and Path.
type headlineReason struct {
	code     report.Code
	template string
}

// headlineReasons is in order of precedence: findings that invalidate the rules come before findings that result from
// applying them.
var headlineReasons = []headlineReason{
	{report.MergeConflict, "the change has a merge conflict with its base"},
	{report.LockChanged, "the lock on {gate} was changed"},
	{report.ContractInvalid, "{path} is invalid"},
	{report.RunSelfRescue, "the change adds a run and also edits the rules of {gate}"},
	{report.AmendmentNotAdditive, "a proposal for {gate} is not purely additive"},
	{report.AmendmentMismatch, "the amendment to {gate} differs from its proposal"},
	{report.DataFrozen, "{path} is frozen, and was changed"},
	{report.DigestMismatch, "a digest does not match its file"},
	{report.DigestMissing, "a digest or its file is missing"},
	{report.DerivationMismatch, "a threshold of {gate} does not match its derivation from the floor"},
	{report.RunNotAllowed, "{gate} does not accept this run"},
	{report.RunMissing, "{gate} needs a run"},
	{report.DataInvalid, "the data for {gate} cannot be evaluated"},
	{report.RunMisreported, "a run of {gate} misreports its results"},
	{report.GateFailed, "{gate} is not passed"},
	{report.LedgerUnprotected, "the ledger's branch is not protected"},
	{report.HoldoutUnavailable, "the hidden table of {gate} cannot be read"},
	{report.HoldoutExhausted, "{gate} has no queries left"},
	{report.HoldoutPending, "{gate} has a valid candidate, which is not scored yet"},
	{report.AmendmentUnratified, "the amendment to {gate}"},
	{report.SettingsLoosened, "the settings are loosened"},
	{report.HistoryEdited, "the history of {gate} was edited"},
	{report.EvidenceChanged, "{path} is evidence, and was changed"},
	{report.DataRegrouped, "{path} changes how {gate} selects, groups or weights rows"},
	{report.RunUnproven, "a run of {gate} is unproven"},
	{report.DataRestricted, "{gate} could read restricted data"},
	{report.DataNoBase, "{gate} has no baseline to compare with"},
	{report.HistoryAmbiguous, "the history of {gate} would depend on the merge method"},
}

func buildHeadline(r *report.Report) (document.Status, document.Line) {
	status, title := buildVerdictHeadline(r)
	if len(r.OnlyGates) > 0 {
		title = buildLine(title, " (partial check: other gates were not evaluated)")
	}
	return status, title
}

func buildVerdictHeadline(r *report.Report) (document.Status, document.Line) {
	if r.Verdict != report.Pass {
		return buildBlockedHeadline(r)
	}
	runs := sortRuns(r)
	if scoredRuns := filterItems(runs, func(run report.Run) bool { return run.Verdict != report.Unscored }); len(scoredRuns) > 0 {
		runs = scoredRuns
	}
	exceptions := filterItems(runs, func(run report.Run) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return f.Code == report.GateFailed && f.Gate == run.Gate && f.RatifiedBy != ""
		})
	})
	switch {
	case !r.IsEnforced():
		return document.Warn, buildLine("Nothing enforced: no gate is locked")
	case len(runs) == 0:
		return document.Info, buildLine("No run evaluated: ", summarizeChange(r))
	case len(exceptions) > 0:
		return document.Warn, buildLine("Merged by exception: ", summarizeRun(exceptions[0]), ", with ratification", formatRemainder(len(exceptions)-1, "more run"))
	case runs[0].Verdict == report.Unscored:
		return document.Info, buildLine("No run evaluated: ", summarizeRun(runs[0]), formatRemainder(len(runs)-1, "more gate"), formatRatificationSuffix(r))
	case runs[0].Verdict != report.Passed:
		prefix := "May merge as evidence, not as a pass: "
		if runs[0].Run == "" {
			prefix = "May merge with a warning, not as a pass: "
		}
		otherCount := countMatches(runs[1:], func(run report.Run) bool { return run.Verdict != report.Passed })
		return document.Warn, buildLine(prefix, summarizeRun(runs[0]), formatRemainder(otherCount, "more run"))
	case !slices.ContainsFunc(runs, func(run report.Run) bool { return !run.Unchanged }):
		return document.Pass, buildLine("Passed, unchanged: ", newNameSpan(runs[0].Gate, "a gate"), formatRemainder(len(runs)-1, "more gate"),
			" has the base's inputs, so nothing new was evaluated", formatRatificationSuffix(r))
	case len(runs) == 1:
		return document.Pass, buildLine("Passed: ", summarizeRun(runs[0]), formatBasisSuffix(runs), formatRatificationSuffix(r))
	}
	return document.Pass, buildLine("Passed: ", len(runs), " runs meet every rule", formatBasisSuffix(runs), formatRatificationSuffix(r))
}

func buildBlockedHeadline(r *report.Report) (document.Status, document.Line) {
	blocking := filterItems(r.Findings, func(f report.Finding) bool { return f.Severity.IsBlocking() })
	if len(blocking) == 0 {
		return document.Fail, buildLine("Blocked")
	}
	first := slices.MinFunc(blocking, compareFindings)
	if failedRuns := filterItems(r.Runs, func(run report.Run) bool { return run.Gate == first.Gate }); first.Severity == report.NeedsRatification && first.Code == report.GateFailed && len(failedRuns) > 0 {
		otherCount := countMatches(blocking, func(f report.Finding) bool { return f.Code != first.Code || f.Gate != first.Gate })
		return document.Fail, buildLine("Blocked until ratified: ", summarizeRun(failedRuns[0]), formatRemainder(otherCount, "more finding"))
	}
	if first.Code == report.HoldoutPending {
		return document.Pending, buildLine("Blocked until /evaluate: ", describeFinding(first), formatRemainder(len(blocking)-1, "more finding"))
	}
	if first.Severity == report.NeedsRatification {
		return document.Pending, buildLine("Blocked until ratified: ", describeFinding(first), formatRemainder(len(blocking)-1, "more finding"))
	}
	otherCount := countMatches(blocking, func(f report.Finding) bool { return f.Code != first.Code || f.Gate != first.Gate })
	runs := filterItems(sortRuns(r), func(run report.Run) bool { return run.Gate == first.Gate && run.Verdict != report.Passed })
	if first.Code == report.GateFailed && len(runs) > 0 {
		return document.Fail, buildLine("Blocked: ", summarizeRun(runs[0]), formatRemainder(otherCount+len(runs)-1, "more problem"))
	}
	return document.Fail, buildLine("Blocked: ", describeFinding(first), formatRemainder(len(blocking)-1, "more problem"))
}

func getPrecedence(c report.Code) int {
	if i := slices.IndexFunc(headlineReasons, func(r headlineReason) bool { return r.code == c }); i >= 0 {
		return i
	}
	return len(headlineReasons)
}

func describeFinding(f report.Finding) document.Line {
	i := getPrecedence(f.Code)
	if i == len(headlineReasons) {
		return buildLine(newCodeSpan(string(f.Code)))
	}
	if before, after, ok := strings.Cut(headlineReasons[i].template, "{gate}"); ok {
		return buildLine(before, newNameSpan(f.Gate, "a gate"), after)
	}
	if before, after, ok := strings.Cut(headlineReasons[i].template, "{path}"); ok {
		return buildLine(before, newNameSpan(f.Path, "a file"), after)
	}
	return buildLine(headlineReasons[i].template)
}

// newNameSpan returns name as a monospace span truncated for a title, or fallback if name is empty.
func newNameSpan(name, fallback string) document.Span {
	if name == "" {
		return document.Span{Text: fallback}
	}
	return newCodeSpan(report.Truncate(name, 80))
}

func formatRemainder(count int, noun string) string {
	if count == 0 {
		return ""
	}
	return " (and " + document.FormatCount(count, noun) + ")"
}

// summarizeChange summarizes a passing change that has no run.
func summarizeChange(r *report.Report) document.Line {
	if len(r.Amendments) > 0 {
		return buildLine(summarizeAmendment(r.Amendments[0]), formatRemainder(len(r.Amendments)-1, "more amendment"), formatRatificationSuffix(r))
	}
	if addedFindings := filterItems(r.Findings, func(f report.Finding) bool { return f.Code == report.LockAdded }); len(addedFindings) > 0 {
		return buildLine(newNameSpan(addedFindings[0].Gate, "a gate"), " is now locked", formatRemainder(len(addedFindings)-1, "more gate"), formatRatificationSuffix(r))
	}
	return buildLine("nothing blocks this change", formatRatificationSuffix(r))
}

func summarizeRun(run report.Run) document.Line {
	if run.Withheld {
		return summarizeWithheldRun(run)
	}
	gate, total := newNameSpan(run.Gate, "a gate"), len(run.Rules)
	count := countMatches(run.Rules, func(rule report.Rule) bool { return rule.Verdict == run.Verdict })
	ruleText := document.FormatInteger(count) + " of " + document.FormatCount(total, "rule")
	switch {
	case total == 1:
		ruleText = "its rule"
	case count == total && total == 2:
		ruleText = "both rules"
	case count == total:
		ruleText = "all " + document.FormatCount(total, "rule")
	}
	hasChoices := slices.ContainsFunc(run.Rules, func(rule report.Rule) bool { return len(rule.Choices) > 0 })
	switch {
	case run.Verdict == report.Passed && hasChoices && run.Selected != nil:
		return buildLine(gate, " meets ", ruleText, " and selects ", newNameSpan(*run.Selected, "a choice"))
	case run.Verdict == report.Passed:
		return buildLine(gate, " meets ", ruleText)
	case run.Verdict == report.Failed && count == 0:
		return buildLine(gate, " fails")
	case run.Verdict == report.Failed:
		return buildLine(gate, " fails ", ruleText)
	case run.Verdict == report.Inconclusive:
		return buildLine(gate, " is inconclusive on ", ruleText)
	}
	return buildLine(gate, " could not be evaluated")
}

// formatBasisSuffix returns a suffix that distinguishes a pass on reported values from a pass on recomputed values.
func formatBasisSuffix(runs []report.Run) string {
	switch recomputed, aggregated, reported := countBases(runs); {
	case reported == 0:
		return ""
	case recomputed+aggregated == 0:
		return ", on values taken as reported"
	}
	return ", partly on values taken as reported"
}

func countBases(runs []report.Run) (recomputed, aggregated, reported int) {
	for _, run := range runs {
		for _, rule := range run.Rules {
			for _, bound := range rule.Bounds {
				switch {
				case !bound.Value.IsFinite():
				case bound.Basis == report.Recomputed:
					recomputed++
				case bound.Basis == report.Aggregated:
					aggregated++
				default:
					reported++
				}
			}
		}
	}
	return recomputed, aggregated, reported
}

func formatRatificationSuffix(r *report.Report) string {
	if slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.RatifiedBy != "" }) {
		return ", with ratification"
	}
	return ""
}
