package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// EstimateMean returns Student's t interval of the mean. clusters, which may be nil, contains a small non-negative
// number for each value, and makes SE cluster-robust. Unclustered values that are all 0 or 1 get Wilson's limits.
func EstimateMean(values []float64, clusters []int32, alpha float64) Estimate {
	estimate := estimateWithT(values, clusters, alpha)
	if clusters == nil && areBinary(values) {
		estimate.Low, estimate.High = computeWilsonLimits(estimate.Value, float64(len(values)), alpha)
	}
	return estimate
}

// CompareMeans is the paired t test. Unclustered values that are all 0 or 1 get the exact McNemar p-value.
func CompareMeans(candidate, baseline []float64, clusters []int32, alpha float64) Comparison {
	differences := subtractValues(candidate, baseline)
	c := Comparison{estimateWithT(differences, clusters, alpha), numeric.Mean(candidate), EstimateMean(baseline, clusters, alpha)}
	if clusters == nil && areBinary(candidate) && areBinary(baseline) {
		var discordantCount, netCount float64
		for _, difference := range differences {
			discordantCount, netCount = discordantCount+math.Abs(difference), netCount+difference
		}
		c.PValue = min(2*numeric.BinomialTail(int(discordantCount), int(discordantCount+math.Abs(netCount))/2, 0.5), 1)
	}
	return c
}

func areBinary(values []float64) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value float64) bool { return value*(1-value) != 0 })
}

// estimateWithT uses SE = √(G/(G−1) × Σ s²) / n and G−1 degrees of freedom, where s is the sum of residuals in each of G clusters.
func estimateWithT(values []float64, clusters []int32, alpha float64) Estimate {
	mean := numeric.Mean(values)
	sums, center, clusterCount := values, mean, len(values)
	if len(clusters) > 0 {
		sums, center, clusterCount = make([]float64, slices.Max(clusters)+1), 0, 0
		isOccupied := make([]bool, len(sums))
		for i, cluster := range clusters {
			if sums[cluster] += values[i] - mean; !isOccupied[cluster] {
				isOccupied[cluster], clusterCount = true, clusterCount+1
			}
		}
	}
	se := math.NaN()
	if clusterCount > 1 {
		se = math.Sqrt(float64(clusterCount)/float64(clusterCount-1)*sumSquaredDeviations(sums, center)) / float64(len(values))
	}
	return summarize(mean, se, distuv.StudentsT{Sigma: 1, Nu: float64(clusterCount - 1)}, alpha)
}

func sumSquaredDeviations(values []float64, center float64) float64 {
	return numeric.SumChunks(len(values), func(terms []float64, first int) {
		for i, value := range values[first:][:len(terms)] {
			terms[i] = (value - center) * (value - center)
		}
	})
}

func computeWilsonLimits(proportion, count, alpha float64) (low, high float64) {
	z := computeCriticalValue(distuv.UnitNormal, alpha)
	zSquared, successCount := float64(z*z), float64(count*proportion)
	center := (successCount + float64(zSquared/2)) / (count + zSquared)
	halfWidth := z * math.Sqrt(float64(successCount*(1-proportion))+float64(zSquared/4)) / (count + zSquared)
	// At a proportion of 0 or 1, rounding could otherwise exclude it or exceed the range.
	return min(max(center-halfWidth, 0), proportion), max(min(center+halfWidth, 1), proportion)
}
