package boost

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// gradient holds the first two derivatives of a row's weighted log loss, rounded as scikit-learn stores them.
type gradient struct{ derivative, hessian float32 }

// saturationLogOdds is where adding 1 to the odds no longer changes them.
const saturationLogOdds = 37

func fillGradients(gradients []gradient, logOdds, signedWeights []float64) {
	var block [256]float64
	for start := 0; start < len(gradients); start += len(block) {
		end := min(start+len(block), len(gradients))
		odds := block[:end-start]
		numeric.ExpSlice(odds, logOdds[start:end])
		computeGradients(gradients[start:end], logOdds[start:end], odds, signedWeights[start:end])
	}
}

func computeGradientsScalar(gradients []gradient, logOdds, odds, signedWeights []float64) {
	for i := range gradients {
		label := math.Float64bits(signedWeights[i]) >> 63
		derivative := [2]float64{1, odds[i]}[label] / (1 + odds[i])
		hessian := odds[i] / ((1 + odds[i]) * (1 + odds[i]))
		if logOdds[i] >= saturationLogOdds {
			hessian = numeric.Exp(-logOdds[i])
			derivative = [2]float64{hessian, 1 - hessian}[label]
		}
		gradients[i] = gradient{float32(signedWeights[i] * derivative), float32(math.Abs(signedWeights[i]) * hessian)}
	}
}
