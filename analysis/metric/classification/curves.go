package classification

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
)

// curveBinCount is the maximum number of points of a curve. It is a power of two, for the binary search.
const curveBinCount = 64

// curveBin contains the weight of each binary class in one interval of scores, and the number of rows with weight > 0.
type curveBin struct {
	weights  [2]float64
	rowCount int
}

// buildCurve returns the ROC or precision-recall curve of p, or nil if it would have a single step.
// Every point is exact, and at least minPlottedRows rows from the next. No threshold is included.
func buildCurve(p *predictions, kind metric.SeriesKind) []metric.Series {
	var points []curveBin // cumulative, from the highest score
	var total, previous curveBin
	for _, b := range slices.Backward(computeCurveBins(p)) {
		total = curveBin{[2]float64{total.weights[0] + b.weights[0], total.weights[1] + b.weights[1]}, total.rowCount + b.rowCount}
		if total.rowCount-previous.rowCount >= minPlottedRows {
			points, previous = append(points, total), total
		}
	}
	negatives, positives := total.weights[negativeClass], total.weights[positiveClass]
	if len(points) < 2 || negatives == 0 || positives == 0 || math.IsInf(negatives+positives, 0) {
		return nil
	}
	points[len(points)-1] = total // includes the remaining rows, which are too few for a point
	series := metric.Series{Kind: kind}
	if kind == metric.ROC {
		series.X, series.Y = []float64{0}, []float64{0}
	}
	for _, point := range points {
		falsePositives, truePositives := point.weights[negativeClass], point.weights[positiveClass]
		x, y := falsePositives/negatives, truePositives/positives
		if kind == metric.PrecisionRecall {
			x, y = y, truePositives/(truePositives+falsePositives)
		}
		series.X, series.Y = append(series.X, x), append(series.Y, y)
	}
	return []metric.Series{series}
}

// computeCurveBins returns the bins in ascending order of score. It does not sort the rows.
func computeCurveBins(p *predictions) []curveBin {
	edges := selectCurveEdges(p)
	bins := make([]curveBin, curveBinCount)
	for row, score := range p.scores {
		index := 0
		for step := curveBinCount / 2; step > 0; step /= 2 {
			isAbove := 0 // this form compiles without a branch
			if score >= edges[(index+step)%curveBinCount] {
				isAbove = 1
			}
			index += step & -isAbove
		}
		weight := metric.GetWeight(p.weights, row)
		bins[index].weights[int(p.labels[row])] += weight
		if weight > 0 {
			bins[index].rowCount++
		}
	}
	return bins
}

// selectCurveEdges returns the bins' lower edges. Half are quantiles of each class, so that a
// rare class is resolved as well as a common one. They are estimated from evenly spaced rows.
func selectCurveEdges(p *predictions) (edges [curveBinCount]float64) {
	const maxSampleSize, edgesPerClass = 1 << 14, curveBinCount / 2
	var samples [2][]float64
	for row := 0; row < len(p.scores); row += len(p.scores)/maxSampleSize | 1 {
		class := int(p.labels[row])
		samples[class] = append(samples[class], p.scores[row])
	}
	for class, sample := range samples {
		sample = numeric.Sorted(sample)
		for i := 0; i < edgesPerClass && len(sample) > 0; i++ {
			edges[class*edgesPerClass+i] = sample[i*len(sample)/edgesPerClass]
		}
	}
	slices.Sort(edges[:])
	return edges
}
