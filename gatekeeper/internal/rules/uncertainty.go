package rules

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/interval"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// A bound is near if its distance from the mean is below this many per-seed standard deviations.
	nearSDCount = 3
	// A pass probability below minProbability is reported only if there are diagnostic seeds.
	minProbability = 0.001
	// The bootstrap draws maxResamples resamples, or fewer if they would read more than maxResampledValues.
	maxResamples, maxResampledValues = 10_000, 50_000_000
)

// normalFit is a sample of a check's values, with the normal distribution fitted to it.
type normalFit struct {
	check
	sample   []float64
	mean, sd float64
}

func newNormalFit(c check, sample []float64) normalFit {
	f := normalFit{check: c, sample: sample, mean: computeMean(sample)}
	if slices.Min(sample) < slices.Max(sample) {
		f.sd = numeric.SD(sample, 1)
	}
	return f
}

// EstimatePassProbability estimates the probability that a run passes rule if limits are its only
// bound and its values are distributed like values, which must be finite.
func EstimatePassProbability(rule *gate.Rule, limits report.Limits, values []float64) *report.PassProbability {
	fit, outcomes := newNormalFit(check{interval: interval.New(limits)}, values), make([]report.Outcome, len(values))
	for i, value := range values {
		outcomes[i] = fit.evaluateValue(value)
	}
	return estimateJointProbability(rule, []normalFit{fit}, outcomes)
}

// estimateUncertainty adds standard errors, diagnostic outcomes, required sample sizes and the pass
// probability to result. It never changes a verdict.
func estimateUncertainty(rule *gate.Rule, grids Grids, checks []check, diagnosticSeeds []int, result *report.Rule) {
	if result.Verdict == report.Errored {
		return
	}
	listedSeeds := gate.GetSeedsOrDefault(rule.Seeds)
	diagnosticSeeds = slices.DeleteFunc(slices.Clone(diagnosticSeeds), func(seed int) bool { return slices.Contains(listedSeeds, seed) })
	for i, c := range checks {
		if result.Bounds[i].Verdict != report.Passed {
			result.Bounds[i].PairsRequired, result.Bounds[i].RequiresReplicates = estimateRequiredPairs(grids, c, listedSeeds)
		}
		result.Bounds[i].Diagnostics = zipSeedOutcomes(diagnosticSeeds, evaluateSeeds(checks[i:i+1], diagnosticSeeds))
	}
	seeds := filterCompleteSeeds(checks, slices.Concat(listedSeeds, diagnosticSeeds))
	if len(seeds) < 2 {
		return
	}
	fits := make([]normalFit, len(checks))
	isNear, hasVariance := false, false
	for i, c := range checks {
		fit := newNormalFit(c, c.listValues(seeds))
		margin := c.interval.Margin(fit.mean)
		if standardErrors := margin / (fit.sd / math.Sqrt(float64(len(seeds)))); report.Number(standardErrors).IsFinite() {
			result.Bounds[i].StandardErrors = &standardErrors
			isNear, hasVariance = isNear || math.Abs(margin) < nearSDCount*fit.sd, true
		}
		fits[i] = fit
	}
	if hasDiagnostics := len(seeds) > len(listedSeeds); hasVariance && (isNear || hasDiagnostics) {
		if probability := estimateJointProbability(rule, fits, evaluateSeeds(checks, seeds)); hasDiagnostics || probability.Normal >= minProbability {
			result.PassProbability = probability
		}
	}
}

// filterCompleteSeeds returns the seeds at which every check has a value.
func filterCompleteSeeds(checks []check, seeds []int) []int {
	var complete []int
	for i, outcome := range evaluateSeeds(checks, seeds) {
		if outcome != report.Errored {
			complete = append(complete, seeds[i])
		}
	}
	return complete
}

// estimateJointProbability estimates the probability that a new run with the rule's seed count passes.
// The normal estimate assumes independent bounds. The empirical one preserves their dependence
// and assumes no distribution.
func estimateJointProbability(rule *gate.Rule, fits []normalFit, outcomes []report.Outcome) *report.PassProbability {
	seedCount, sdDivisor := len(gate.GetSeedsOrDefault(rule.Seeds)), 1.0
	if rule.OverMean() {
		sdDivisor = math.Sqrt(float64(seedCount))
	}
	normal := 1.0
	for _, fit := range fits {
		normal *= fit.computePassProbability(fit.sd / sdDivisor)
	}
	probability := &report.PassProbability{SeedCount: len(outcomes)}
	if rule.OverMean() {
		probability.Normal, probability.Empirical = report.Number(normal), report.Number(resampleMeans(fits, seedCount))
		return probability
	}
	_, passedCount := combineSeeds(outcomes, 0)
	probability.Normal = report.Number(numeric.BinomialTail(seedCount, rule.RequiredSeedCount(), normal))
	probability.Empirical = report.Number(numeric.BinomialTail(seedCount, rule.RequiredSeedCount(), float64(passedCount)/float64(len(outcomes))))
	return probability
}

// computePassProbability returns the probability that a draw from N(f.mean, sd²) passes the check.
func (f normalFit) computePassProbability(sd float64) float64 {
	if sd == 0 {
		if f.evaluateValue(f.mean) == report.Passed {
			return 1
		}
		return 0
	}
	inside := max(0, numeric.NormalCDF((f.interval.High-f.mean)/sd)-numeric.NormalCDF((f.interval.Low-f.mean)/sd))
	if f.inconclusiveIf {
		return 1 - inside
	}
	return inside
}

// resampleMeans returns the fraction of bootstrap resamples of seedCount seeds whose means pass every check.
func resampleMeans(fits []normalFit, seedCount int) float64 {
	resampleCount := min(maxResamples, maxResampledValues/(seedCount*len(fits))+1)
	generator, indices, passedCount := random.NewGenerator(0), make([]int32, seedCount), 0
	for range resampleCount {
		generator.FillIntegers(len(fits[0].sample), indices)
		if !slices.ContainsFunc(fits, func(f normalFit) bool {
			// Summing deviations makes the resampled mean of a constant sample exact.
			sum := 0.0
			for _, index := range indices {
				sum += f.sample[index] - f.mean
			}
			return f.evaluateValue(f.mean+sum/float64(seedCount)) != report.Passed
		}) {
			passedCount++
		}
	}
	return float64(passedCount) / float64(resampleCount)
}

// estimateRequiredPairs returns the maximum over seeds of the pair count at which c, a check on a paired
// difference, would pass with the same mean and variance. It returns 0 if no pair count would suffice,
// and sets requiresReplicates if the cause is the variance between replicates.
func estimateRequiredPairs(grids Grids, c check, seeds []int) (count int, requiresReplicates bool) {
	maxPairCount := 0.0
	for i, value := range c.listValues(seeds) {
		pairCount := grids.getSiblingValue(c.grid, "n", seeds[i], c.groupIndex)
		// The field converges to limit at the rate 1/√n.
		var limit float64
		// More pairs do not reduce this fraction of the variance.
		var replicateFraction float64
		switch c.grid.Part {
		case "low", "high":
			limit = grids.getSiblingValue(c.grid, "mean", seeds[i], c.groupIndex)
			if replicateError := grids.getSiblingValue(c.grid, "replicate_se", seeds[i], c.groupIndex); replicateError > 0 {
				pairError := grids.getSiblingValue(c.grid, "se", seeds[i], c.groupIndex)
				replicateFraction = 1 / (1 + pairError*pairError/(replicateError*replicateError))
			}
		case "se", "relative_se":
		default:
			return 0, false
		}
		if c.evaluateValue(value) == report.Passed || c.evaluateValue(limit) != report.Passed {
			continue
		}
		endpoint := c.interval.Low
		if (value > limit) != c.inconclusiveIf {
			endpoint = c.interval.High
		}
		ratio := (value - limit) / (endpoint - limit)
		remainingFraction := 1 - float64(replicateFraction*ratio*ratio)
		if remainingFraction <= 0 {
			return 0, true
		}
		if required := math.Ceil(pairCount * ratio * ratio * (1 - replicateFraction) / remainingFraction); required < math.MaxInt32 {
			maxPairCount = max(maxPairCount, required, pairCount+1)
		}
	}
	return int(maxPairCount), false
}
