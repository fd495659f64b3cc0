package numeric

import "math"

// AUC is scikit-learn's roc_auc_score: the weighted fraction of pairs in which a row labelled 1
// outscores a row labelled 0, ties counting half. weights must be non-negative; nil means equal. It is
// NaN if either label has zero weight, or if a score is NaN.
func AUC(labels, scores, weights []float64) float64 {
	getSign := func(i int) int8 {
		var label int8 // this form compiles without a branch
		if labels[i] != 0 {
			label = 1
		}
		return 2*label - 1
	}
	if weights == nil {
		return computeSortedAUC(sortByValue(scores, getSign))
	}
	return computeSortedAUC(sortByValue(scores, func(i int) float64 { return float64(getSign(i)) * weights[i] }))
}

// computeSortedAUC takes the rows in order of score, with the weights of label 0 negated.
func computeSortedAUC[Weight int8 | float64](keys []uint64, signedWeights []Weight) float64 {
	if len(keys) == 0 || keys[len(keys)-1] == encodeSortKey(math.NaN()) {
		return math.NaN()
	}
	// Dividing by maxWeight prevents overflow and underflow in the products.
	maxWeight := 0.0
	for _, weight := range signedWeights {
		if magnitude := math.Abs(float64(weight)); magnitude > maxWeight {
			maxWeight = magnitude
		}
	}
	var area, positives, negatives, tiedPositives, negativesBelow float64
	for i, key := range keys {
		weight := float64(signedWeights[i]) / maxWeight
		positive := float64((math.Abs(weight) + weight) * 0.5)
		tiedPositives += positive
		negatives += positive - weight
		if i+1 == len(keys) || keys[i+1] != key {
			area += float64(tiedPositives * (negativesBelow + negatives))
			positives += tiedPositives
			tiedPositives, negativesBelow = 0, negatives
		}
	}
	return min(area/(2*negatives)/positives, 1)
}
