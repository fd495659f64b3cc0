package classification

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// rankSteps contains the rows of each class in descending order of score, and the steps of their curve.
type rankSteps struct {
	rows    [2][]int32
	weights [2][]float64 // nil if unweighted
	steps   []rankStep
}

// rankStep counts the rows at or above one distinct score of a positive row.
type rankStep struct {
	positives, negatives int32
	// negativesAbove excludes the negatives with exactly that score.
	negativesAbove int32
}

// stepScore is a function of each class's cumulative weights, which start with 0.
type stepScore func(steps []rankStep, positives, negatives []float64) float64

func newRankSteps(r *rankedRows, weights []float64) *rankSteps {
	s := &rankSteps{}
	var previous rankStep
	for i, row := range slices.Backward(r.order) {
		class := int(r.labels[i])
		if s.rows[class] = append(s.rows[class], row); weights != nil {
			s.weights[class] = append(s.weights[class], weights[row])
		}
		if i == 0 || r.scores[i-1] != r.scores[i] {
			step := rankStep{int32(len(s.rows[positiveClass])), int32(len(s.rows[negativeClass])), previous.negatives}
			if step.positives > previous.positives {
				s.steps = append(s.steps, step)
			}
			previous = step
		}
	}
	return s
}

// newRankStatistic returns a statistic whose draws take two passes without a data-dependent branch.
func newRankStatistic(r *rankedRows, weights []float64, score stepScore) metric.Statistic {
	return metric.Statistic{Bind: func(indices []int32) metric.Evaluator {
		s := newRankSteps(r, weights)
		for _, rows := range s.rows {
			for i, row := range rows {
				rows[i] = indices[row]
			}
		}
		return func(counts []uint8, scratch *metric.Scratch) float64 {
			buffer, boundary := scratch.GetFloats(len(indices)+2), len(s.rows[positiveClass])+1
			positives, negatives := buffer[:boundary], buffer[boundary:]
			accumulateCounts(positives, counts, s.rows[positiveClass], s.weights[positiveClass])
			accumulateCounts(negatives, counts, s.rows[negativeClass], s.weights[negativeClass])
			return score(s.steps, positives, negatives)
		}
	}}
}

// accumulateCounts sets sums[n] to the sum over i < n of counts[indices[i]] × weights[i]. weights may be nil.
func accumulateCounts(sums []float64, counts []uint8, indices []int32, weights []float64) {
	sums[0], sums = 0, sums[1:][:len(indices)]
	if weights == nil {
		total := 0
		for i, index := range indices {
			total += int(counts[index])
			sums[i] = float64(total)
		}
		return
	}
	total := 0.0
	for i, index := range indices {
		total += float64(float64(counts[index]) * weights[i])
		sums[i] = total
	}
}

func sumPrecisionSteps(steps []rankStep, positives, negatives []float64) float64 {
	// Adding epsilon changes no other denominator, and makes 0/0 zero.
	const epsilon = 1e-300
	var area, previous float64
	for _, step := range steps {
		truePositives := positives[step.positives]
		area += float64((truePositives - previous) * (truePositives / (truePositives + negatives[step.negatives] + epsilon)))
		previous = truePositives
	}
	return min(area/previous, 1)
}

func sumROCSteps(steps []rankStep, positives, negatives []float64) float64 {
	var area, previous float64
	negativeSum := negatives[len(negatives)-1]
	for _, step := range steps {
		truePositives := positives[step.positives]
		area += float64((truePositives - previous) * ((negativeSum - negatives[step.negatives]) + (negativeSum - negatives[step.negativesAbove])))
		previous = truePositives
	}
	return min(area/(2*negativeSum)/previous, 1)
}

// computePlacements returns, for each row, the fraction of the other class with which it is ordered
// correctly, ties counting half. They are NaN if there is only one class.
func (r *rankedRows) computePlacements() []float64 {
	var totals, below, tied [2]float64
	for _, label := range r.labels {
		totals[positiveClass] += label
	}
	totals[negativeClass] = float64(len(r.labels)) - totals[positiveClass]
	if min(totals[0], totals[1]) == 0 {
		return slices.Repeat([]float64{math.NaN()}, len(r.order))
	}
	placements, start := make([]float64, len(r.order)), 0
	for i, label := range r.labels {
		tied[int(label)]++
		if i+1 < len(r.order) && r.scores[i+1] == r.scores[i] {
			continue
		}
		byClass := [2]float64{
			negativeClass: 1 - (below[positiveClass]+float64(tied[positiveClass]/2))/totals[positiveClass],
			positiveClass: (below[negativeClass] + float64(tied[negativeClass]/2)) / totals[negativeClass],
		}
		for ; start <= i; start++ {
			placements[r.order[start]] = byClass[int(r.labels[start])]
		}
		below, tied = [2]float64{below[0] + tied[0], below[1] + tied[1]}, [2]float64{}
	}
	return placements
}
