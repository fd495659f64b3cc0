package boost

const (
	minLeafRows    = 20
	minLeafHessian = 1e-3
	hessianEpsilon = 1e-15
)

// newtonStep returns the value of the rows' leaf, before the learning rate.
func (s gradientSums) newtonStep() float64 { return -s.derivative / (s.hessian + hessianEpsilon) }

// loss returns twice the change in loss from newtonStep.
func (s gradientSums) loss() float64 { return float64(s.derivative * s.newtonStep()) }

func (s gradientSums) isValidLeaf() bool { return s.rows >= minLeafRows && s.hessian >= minLeafHessian }

// maySplit reports whether s could form two valid leaves. Its margin exceeds any rounding error, so
// there are no false negatives.
func (s gradientSums) maySplit() bool {
	return s.rows >= 2*minLeafRows && s.hessian >= 1.999*minLeafHessian
}

// split assigns the bins of column up to and including bin to the left child.
type split struct {
	gain        float64
	column, bin int
}

// findBestBinScalar returns the first bin whose split has the maximum gain, or a gain of 0.
func findBestBinScalar(bins histogram, total *gradientSums, loss float64) (bestGain float64, best int) {
	var left gradientSums
	for i, bin := range bins {
		left = left.add(bin)
		right := total.subtract(left)
		if right.rows < minLeafRows {
			break
		}
		if left.isValidLeaf() && right.isValidLeaf() {
			if gain := loss - left.loss() - right.loss(); gain > bestGain {
				bestGain, best = gain, i
			}
		}
	}
	return bestGain, best
}
