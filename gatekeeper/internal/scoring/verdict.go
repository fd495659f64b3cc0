package scoring

import (
	"strings"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/rules"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// verdictEvaluator computes a run's verdict and selection, and compares them with the run file's.
type verdictEvaluator struct {
	job         Job
	runFile     *RunFile
	findings    *findingList
	claimCounts *report.CheckCounts
}

// applyRules sets the rules and the verdict of result. If isDataValid is false, the verdict is
// Errored regardless of the rules' outcomes.
func (v verdictEvaluator) applyRules(grids rules.Grids, diagnosticSeeds []int, isDataValid bool, result *report.Run) {
	spec := v.job.Spec
	if len(spec.Rules) == 0 {
		v.findings.addFinding(report.ContractInvalid, report.Error, "", "The draft has no rules yet, so no run can pass. Run \"gatekeeper floor\" for suggested rules.")
		return
	}
	var outcomes []report.Outcome
	explanations := map[*gate.Rule]string{}
	for _, rule := range spec.Rules {
		ruleResult, explanation := rules.Apply(rule, grids, diagnosticSeeds)
		if onFail := spec.GetOnFail(rule); onFail == gate.Ratify || onFail != spec.OnFail {
			ruleResult.OnFail = onFail
		}
		result.Rules, outcomes = append(result.Rules, ruleResult), append(outcomes, ruleResult.Verdict)
		if ruleResult.Verdict != report.Passed {
			explanations[rule] = explanation
		}
	}
	result.Verdict = rules.CombineRules(outcomes)
	if !isDataValid {
		result.Verdict = report.Errored
	} else if result.Verdict == report.Errored {
		v.findings.addFinding(report.DataInvalid, report.Error, "", "A gated value is missing. Provide a value for every seed and group that the gate lists.")
	}
	if spec.HasVerdictPath {
		v.requireClaim(spec.ReportedVerdict, "The gate")
	}
	for _, rule := range spec.Rules {
		v.requireClaim(rule.ReportedVerdict, "Rule "+rule.Name)
	}
	result.Claimed = v.checkVerdictClaim(spec.ReportedVerdict, "The gate", result.Verdict)
	if result.Verdict != report.Errored {
		v.addFailures(explanations)
		v.checkRuleClaims(result)
	}
}

func (v verdictEvaluator) addFailures(explanations map[*gate.Rule]string) {
	for rule, explanation := range explanations {
		v.findings.addFailure(v.job.Spec.GetOnFail(rule), explanation)
	}
}

// addFailure adds a gate.failed finding, whose severity depends on onFail.
func (l *findingList) addFailure(onFail, explanation string) {
	severity, hint := report.Error, "Improve the result and push again; changing the gate requires an amendment, which does not apply to this run."
	switch onFail {
	case gate.Record:
		severity, hint = report.Warning, "The gate records failures, so this may merge as evidence."
	case gate.Ratify:
		severity, hint = report.NeedsRatification, "Improve the result and push again, or ask a maintainer to ratify it as an exception."
	}
	l.addFinding(report.GateFailed, severity, "", "%s. %s", explanation, hint)
}

// checkRuleClaims checks the claimed verdict and selection of each rule, and sets result.Selected.
func (v verdictEvaluator) checkRuleClaims(result *report.Run) {
	if v.job.Selected != "" {
		result.Selected = new(v.job.Selected)
	}
	for i, rule := range v.job.Spec.Rules {
		v.checkVerdictClaim(rule.ReportedVerdict, "Rule "+rule.Name, result.Rules[i].Verdict)
		if rule.Select != nil {
			result.Selected = v.checkSelectionClaim(result.Rules[i])
		}
	}
}

// checkSelectionClaim compares the reported selection with the choice that rule selects. It returns that
// choice, or nil if rule does not pass.
func (v verdictEvaluator) checkSelectionClaim(rule report.Rule) (selected *string) {
	best, description := rule.Choices[0], "nothing"
	if rule.Verdict == report.Passed {
		selected, description = &best.Name, best.Name
	}
	claimed := v.runFile.Selected
	// In a later stage, the reported selection is the earlier stage's choice.
	if claimed == "" || claimed == v.job.Selected {
		return selected
	}
	isCorrect := best.Eligible && isSameChoice(claimed, best.Name)
	if v.claimCounts.RecordResult(isCorrect); isCorrect {
		return selected
	}
	v.findings.addFinding(report.RunMisreported, report.Error, "", "Rule %s selects %s, but the run file has %.80q at %s. Correct or remove it.", rule.Name, description, claimed, v.job.Spec.ReportedSelection)
	return selected
}

// isSameChoice compares a and b as strings and, if both are numeric, as numbers: 0.10 equals 0.1.
func isSameChoice(a, b string) bool {
	x, aIsNumber := table.Text(a).Float()
	y, bIsNumber := table.Text(b).Float()
	return a == b || aIsNumber && bIsNumber && x == y
}

// requireClaim warns if query, the `reported_verdict` of subject, matches nothing in the run file.
func (v verdictEvaluator) requireClaim(query, subject string) {
	if query == "" || v.job.Run == "" || v.runFile.findClaim(jsonpath.MustParse(query)).matchCount > 0 {
		return
	}
	fix := "Write it there, or correct the path"
	if strings.Contains(query, "{") {
		fix = "A verdict covers all groups and seeds, so this path has no placeholders; correct it"
	}
	v.findings.addFinding(report.RunUnchecked, report.Warning, "", "%s has `reported_verdict: %s`, but the run file has nothing there, so no claimed verdict was checked. %s.", subject, query, fix)
}

// checkVerdictClaim compares the run file's verdict at query with verdict. It returns the claimed
// verdict, or nil if that is missing or invalid.
func (v verdictEvaluator) checkVerdictClaim(query, subject string, verdict report.Outcome) *bool {
	if query == "" || v.job.Run == "" {
		return nil
	}
	claim := v.runFile.findClaim(jsonpath.MustParse(query))
	passed, ok := claim.parseVerdict()
	if !claim.isMissing() && (!ok || verdict != report.Errored) {
		v.claimCounts.RecordResult(ok && passed == (verdict == report.Passed))
	}
	switch {
	case claim.isMissing():
		return nil
	case !ok:
		v.findings.addFinding(report.RunMisreported, report.Error, "", "The run file has %s at %s, which is not a verdict. Write true or false, or omit it.", claim, query)
		return nil
	case verdict != report.Errored && passed != (verdict == report.Passed):
		v.findings.addFinding(report.RunMisreported, report.Error, "", "%s %s, but the run file claims the opposite at %s. Write %t there.", subject, rules.DescribeVerdict(verdict), query, !passed)
	}
	return &passed
}
