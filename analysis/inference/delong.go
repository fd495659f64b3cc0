package inference

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// EstimateAUC returns DeLong's interval, clipped to [0, 1]. labels are 0 or 1. A row's placement is the
// fraction of the other class with which it is ordered correctly, ties counting half.
func EstimateAUC(labels, placements []float64, alpha float64) Estimate {
	return estimateFromClasses(splitByLabel(labels, placements), alpha).clip()
}

// CompareAUCs is DeLong's paired test, on the placements of two models.
func CompareAUCs(labels, candidate, baseline []float64, alpha float64) Comparison {
	candidateClasses, baselineClasses := splitByLabel(labels, candidate), splitByLabel(labels, baseline)
	differences := [2][]float64{subtractValues(candidateClasses[0], baselineClasses[0]), subtractValues(candidateClasses[1], baselineClasses[1])}
	return Comparison{estimateFromClasses(differences, alpha), numeric.Mean(candidateClasses[1]), estimateFromClasses(baselineClasses, alpha).clip()}
}

func (e Estimate) clip() Estimate {
	e.Low, e.High = max(e.Low, 0), min(e.High, 1)
	return e
}

func splitByLabel(labels, values []float64) [2][]float64 {
	negativeCount := len(labels) - int(numeric.Sum(labels))
	sortedValues, next := make([]float64, len(values)), [2]int{0, negativeCount}
	for i, label := range labels {
		sortedValues[next[int(label)]] = values[i]
		next[int(label)]++
	}
	return [2][]float64{sortedValues[:negativeCount], sortedValues[negativeCount:]}
}

func estimateFromClasses(classes [2][]float64, alpha float64) Estimate {
	variance := 0.0
	for _, values := range classes {
		count := float64(len(values))
		variance += sumSquaredDeviations(values, numeric.Mean(values)) / (count - 1) / count
	}
	return summarize(numeric.Mean(classes[1]), math.Sqrt(variance), distuv.UnitNormal, alpha)
}
