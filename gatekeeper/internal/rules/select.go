package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// choice is one choice of a `select` rule, evaluated independently of the others.
type choice struct {
	report.Choice
	// score is the objective in the worst group, negated for `minimize` so that higher is better.
	score  float64
	checks []check
	result report.Rule
}

// evaluateSelection evaluates a `select` rule. It returns the bounds, seeds and checks of the best choice.
func evaluateSelection(rule *gate.Rule, objective *Grid, checks []check) (report.Rule, []check) {
	choices := newChoices(rule, objective, checks)
	var outcomes []report.Outcome
	for _, c := range choices {
		c.result = evaluateRule(rule, c.checks)
		boundChecks := slices.DeleteFunc(slices.Clone(c.checks), func(c check) bool { return c.inconclusiveIf })
		c.Eligible = evaluateRule(rule, boundChecks).Verdict == report.Passed
		if outcomes = append(outcomes, c.result.Verdict); math.IsNaN(c.score) {
			outcomes = append(outcomes, report.Errored)
		}
	}
	slices.SortFunc(choices, func(a, b *choice) int {
		return cmp.Or(compareTrueFirst(a.Eligible, b.Eligible), cmp.Compare(b.score, a.score), cmp.Compare(a.Name, b.Name))
	})
	best := choices[0]
	result := best.result
	if worst := combineChecks(outcomes); worst == report.Errored || !best.Eligible {
		result.Verdict = worst
	}
	for _, c := range choices {
		result.Choices = append(result.Choices, c.Choice)
	}
	return result, best.checks
}

// newChoices returns a choice for each value of the `among` column. A check that is not grouped
// by that column applies to every choice.
func newChoices(rule *gate.Rule, objective *Grid, checks []check) []*choice {
	sign := 1.0
	if rule.Select.Minimize != "" {
		sign = -1
	}
	var choices []*choice
	byName := map[string]*choice{}
	for i, group := range objective.Groups {
		if objective.GetStatus(group) != gate.Included {
			continue
		}
		name, _ := group.Get(rule.Select.Among)
		c := byName[name.String()]
		if c == nil {
			c = &choice{Name: name.String(), score: math.Inf(1)}
			byName[c.Name], choices = c, append(choices, c)
		}
		c.score = min(c.score, sign*computeMean(objective.listValues(gate.GetSeedsOrDefault(rule.Seeds), i)))
		c.WorstGroupScore = report.Number(sign * c.score)
	}
	for _, check := range checks {
		name, isGrouped := check.group().Get(rule.Select.Among)
		if c := byName[name.String()]; isGrouped && c != nil {
			c.checks = append(c.checks, check)
		} else if !isGrouped {
			for _, c := range choices {
				c.checks = append(c.checks, check)
			}
		}
	}
	return choices
}
