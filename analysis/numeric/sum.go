// Package numeric provides the arithmetic common to all metrics. It follows NumPy's conventions and is
// bit-identical on every CPU, except for probabilities from gonum, which agree to 12 significant digits.
package numeric

import "math"

// Sum adds the values in the order that numpy.sum does: pairwise, in blocks of eight lanes.
func Sum(values []float64) float64 {
	const lanes, block = 8, 128
	if len(values) > block {
		half := len(values) / 2 &^ (lanes - 1)
		return Sum(values[:half]) + Sum(values[half:])
	}
	total := 0.0
	if len(values) >= lanes {
		var a, b, c, d, e, f, g, h float64
		for ; len(values) >= lanes; values = values[lanes:] {
			a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
			e, f, g, h = e+values[4], f+values[5], g+values[6], h+values[7]
		}
		total = ((a + b) + (c + d)) + ((e + f) + (g + h))
	}
	for _, value := range values {
		total += value
	}
	return total
}

// Mean is numpy.mean. It is NaN for no values.
func Mean(values []float64) float64 {
	return Sum(values) / float64(len(values))
}

// SD is numpy.std: the root of the squared deviations' sum over n − ddof.
// It is NaN unless there are more than ddof values.
func SD(values []float64, ddof int) float64 {
	if len(values) <= ddof {
		return math.NaN()
	}
	mean := Mean(values)
	squares := make([]float64, len(values))
	for i, value := range values {
		squares[i] = (value - mean) * (value - mean)
	}
	return math.Sqrt(Sum(squares) / float64(len(values)-ddof))
}
