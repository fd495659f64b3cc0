package boost

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// A fit on more than earlyStoppingRows holds out validationFraction of them, and stops when their loss
// has not fallen by lossTolerance for maxRoundsWithoutImprovement rounds.
const (
	earlyStoppingRows           = 10_000
	validationFraction          = 0.1
	maxRoundsWithoutImprovement = 10
	lossTolerance               = 1e-7
)

func computeValidationSize(rows int) int { return int(math.Ceil(validationFraction * float64(rows))) }

// validationOrderCache memoizes computeValidationOrder, since most folds have the same sizes.
type validationOrderCache struct{ memo parallel.Memo }

func (v *validationOrderCache) get(sizes [2]int, seed uint32) []int32 {
	order, _ := v.memo.Get(sizes, func() ([]int32, error) { return computeValidationOrder(sizes, seed), nil })
	return order
}

// computeValidationOrder is the stratified train_test_split of rows sorted by label. It returns the
// training rows, then the validation rows, in scikit-learn's order.
func computeValidationOrder(sizes [2]int, seed uint32) []int32 {
	rng := random.NewLegacy(seed)
	rows := sizes[0] + sizes[1]
	trainingCount := rows - computeValidationSize(rows)
	trainingSizes := allocateDraws(sizes, trainingCount, rng)
	// The result is already determined, but rounding can make this call advance rng.
	allocateDraws([2]int{sizes[0] - trainingSizes[0], sizes[1] - trainingSizes[1]}, rows-trainingCount, rng)

	first, second := rng.Permutation(sizes[0]), rng.Permutation(sizes[1])
	for i := range second {
		second[i] += int32(sizes[0])
	}
	order := slices.Concat(first[:trainingSizes[0]], second[:trainingSizes[1]], first[trainingSizes[0]:], second[trainingSizes[1]:])
	rng.Shuffle(order[:trainingCount])
	rng.Shuffle(order[trainingCount:])
	return order
}

// allocateDraws divides draws between the labels by largest remainder, breaking a tie at random.
func allocateDraws(sizes [2]int, draws int, rng *random.Legacy) (counts [2]int) {
	var remainders [2]float64
	for label, size := range sizes {
		exact := float64(float64(size) / float64(sizes[0]+sizes[1]) * float64(draws))
		counts[label] = int(exact)
		remainders[label] = exact - math.Floor(exact)
	}
	missing := draws - counts[0] - counts[1]
	order := []int32{0, 1}
	if remainders[1] > remainders[0] {
		slices.Reverse(order)
	} else if remainders[1] == remainders[0] && missing > 0 {
		rng.Shuffle(order)
	}
	for _, label := range order[:missing] {
		counts[label]++
	}
	return counts
}

// computeValidationLoss is the weighted mean log loss of the validation rows.
func (f *fit) computeValidationLoss() float64 {
	logOdds, weights := f.logOdds[f.trainingCount:f.validationEnd], f.signedWeights[f.trainingCount:f.validationEnd]
	// The loss is log(1 + odds) for a candidate row, and log(1 + odds) − logOdds for a real row.
	losses := f.scratch[:len(logOdds)]
	numeric.ExpSlice(losses, logOdds)
	for i := range losses {
		losses[i]++
	}
	numeric.LogSlice(losses, losses)
	var loss, total float64
	for i, signed := range weights {
		if logOdds[i] >= saturationLogOdds {
			losses[i] = logOdds[i] // the odds may have overflowed
		}
		weight := math.Abs(signed)
		realWeight := (weight + signed) / 2
		loss += float64(weight*losses[i]) - float64(realWeight*logOdds[i])
		total += weight
	}
	return loss / total
}

// hasConverged reports whether none of the last maxRoundsWithoutImprovement losses improves on the loss
// that precedes them.
func hasConverged(losses []float64) bool {
	windowStart := len(losses) - maxRoundsWithoutImprovement
	return windowStart > 0 && slices.Min(losses[windowStart:]) >= losses[windowStart-1]-lossTolerance
}
