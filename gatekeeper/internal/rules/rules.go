// Package rules applies a gate's rules to metric values. It reads no files.
package rules

import (
	"math"
	"math/big"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/interval"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Apply evaluates rule on grids. If the rule does not pass, explanation gives the reason.
// The values at diagnosticSeeds affect the uncertainty estimates, but never the verdict.
func Apply(rule *gate.Rule, grids Grids, diagnosticSeeds []int) (result report.Rule, explanation string) {
	checks := newChecks(rule, grids)
	if rule.Select != nil {
		result, checks = evaluateSelection(rule, grids[rule.Select.Objective], checks)
	} else {
		result = evaluateRule(rule, checks)
	}
	estimateUncertainty(rule, grids, checks, diagnosticSeeds, &result)
	if result.Verdict != report.Passed {
		explanation = explainResult(rule, result, checks)
	}
	return result, explanation
}

// CombineRules returns the verdict of a gate whose rules have the given outcomes.
func CombineRules(outcomes []report.Outcome) report.Outcome {
	return findWorstOutcome(outcomes, report.Errored, report.Failed, report.Inconclusive)
}

// combineChecks combines the outcomes of one rule's checks. Inconclusive takes precedence over
// Failed, because data that is too noisy to establish a pass cannot establish a failure either.
func combineChecks(outcomes []report.Outcome) report.Outcome {
	return findWorstOutcome(outcomes, report.Errored, report.Inconclusive, report.Failed)
}

// findWorstOutcome returns the first element of precedence that occurs in outcomes, or Passed.
func findWorstOutcome(outcomes []report.Outcome, precedence ...report.Outcome) report.Outcome {
	for _, outcome := range precedence {
		if slices.Contains(outcomes, outcome) {
			return outcome
		}
	}
	return report.Passed
}

// combineSeeds combines per-seed outcomes, of which requiredCount must pass. A seed without a
// value makes the verdict Errored, regardless of passedCount.
func combineSeeds(outcomes []report.Outcome, requiredCount int) (verdict report.Outcome, passedCount int) {
	counts := map[report.Outcome]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	switch passedCount = counts[report.Passed]; {
	case counts[report.Errored] > 0:
		return report.Errored, passedCount
	case passedCount >= requiredCount:
		return report.Passed, passedCount
	case passedCount+counts[report.Inconclusive] >= requiredCount:
		return report.Inconclusive, passedCount
	}
	return report.Failed, passedCount
}

// evaluateSeeds returns the combined outcome of checks at each of seeds.
func evaluateSeeds(checks []check, seeds []int) []report.Outcome {
	bySeed, outcomes := make([]report.Outcome, len(seeds)), make([]report.Outcome, len(checks))
	for i, seed := range seeds {
		for k, c := range checks {
			outcomes[k] = c.evaluateValue(c.grid.BySeed[seed].Values[c.groupIndex].Number)
		}
		bySeed[i] = combineChecks(outcomes)
	}
	return bySeed
}

func zipSeedOutcomes(seeds []int, outcomes []report.Outcome) []report.SeedOutcome {
	var pairs []report.SeedOutcome
	for i, seed := range seeds {
		pairs = append(pairs, report.SeedOutcome{Seed: seed, Verdict: outcomes[i]})
	}
	return pairs
}

func evaluateRule(rule *gate.Rule, checks []check) report.Rule {
	result := report.Rule{Name: rule.Name, OverMean: rule.OverMean(), SeedsRequired: rule.RequiredSeedCount()}
	bySeed := evaluateSeeds(checks, gate.GetSeedsOrDefault(rule.Seeds))
	result.Verdict, result.SeedsPassed = combineSeeds(bySeed, rule.RequiredSeedCount())
	result.Seeds = zipSeedOutcomes(rule.Seeds, bySeed)
	var byBound []report.Outcome
	for _, c := range checks {
		bound := evaluateBound(rule, c)
		result.Bounds, byBound = append(result.Bounds, bound), append(byBound, bound.Verdict)
	}
	if rule.OverMean() {
		result.Verdict, result.SeedsRequired = combineChecks(byBound), 0
	}
	return result
}

func evaluateBound(rule *gate.Rule, c check) report.Bound {
	seeds := gate.GetSeedsOrDefault(rule.Seeds)
	values, claims := c.listValues(seeds), make([]float64, len(seeds))
	outcomes := make([]report.Outcome, len(seeds))
	for i, seed := range seeds {
		outcomes[i], claims[i] = c.evaluateValue(values[i]), c.grid.BySeed[seed].Claims[c.groupIndex]
	}
	var value, claimed float64
	if rule.OverMean() {
		value, claimed = computeMean(values), computeMean(claims)
	} else {
		i := c.findDecidingIndex(values, rule.RequiredSeedCount())
		value, claimed = values[i], claims[i]
	}
	return report.Bound{
		Metric: c.grid.Name, Group: c.group().Map(), Limits: c.limits, InconclusiveIf: c.inconclusiveIf,
		Basis: c.grid.Basis(), Verdict: c.evaluateValue(value), Seeds: zipSeedOutcomes(rule.Seeds, outcomes),
		Value: report.Number(value), Reported: report.Number(claimed), Margin: report.Number(c.interval.Margin(value)),
	}
}

// computeMean uses exact decimal arithmetic, so that the order of values is irrelevant and the
// mean of 0.52 and 0.54 satisfies `max: 0.53`. If any value is not finite, neither is the mean.
func computeMean(values []float64) float64 {
	if slices.ContainsFunc(values, math.IsNaN) {
		return math.NaN()
	}
	sum := new(big.Rat)
	for _, value := range values {
		if math.IsInf(value, 0) {
			return value
		}
		sum.Add(sum, interval.ToDecimal(value))
	}
	mean, _ := sum.Quo(sum, big.NewRat(int64(len(values)), 1)).Float64()
	return mean
}
