package inference

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// Bootstrap is the percentile bootstrap. Draw d is NumPy's default_rng([Seed, d]).integers(0, UnitCount, UnitCount),
// so the result does not depend on the number of cores.
type Bootstrap struct {
	UnitCount, DrawCount, Seed int
	Alpha                      float64
}

// Statistic is a function of how often each unit is drawn. It is NaN where it is undefined.
// Calls are concurrent, and each has exclusive use of its workspace.
type Statistic[W any] func(counts []uint8, workspace *W) float64

// CountRequiredDraws returns the smallest number of draws whose p-value can be at most alpha.
func CountRequiredDraws(alpha float64) float64 {
	return math.Ceil(numeric.RoundSignificant(2/alpha)) - 1
}

// Estimate returns the interval of statistic. Every field is NaN if the statistic is undefined in
// more than a tenth of the draws, or in so many that the others cannot reach Alpha.
func (b Bootstrap) Estimate[W any](ctx context.Context, statistic Statistic[W]) (Estimate, error) {
	values, samples, err := drawSamples(ctx, b, statistic)
	if err != nil {
		return Estimate{}, err
	}
	return b.summarize(values[0], samples[0]), nil
}

// Compare is like Estimate, for the difference of two statistics on the same draws.
func (b Bootstrap) Compare[W any](ctx context.Context, candidate, baseline Statistic[W]) (Comparison, error) {
	values, samples, err := drawSamples(ctx, b, candidate, baseline)
	if err != nil {
		return Comparison{}, err
	}
	difference := b.summarize(values[0]-values[1], subtractValues(samples[0], samples[1]))
	return Comparison{difference, values[0], b.summarize(values[1], samples[1])}, nil
}

// drawSamples returns the value of each statistic on the original units, and in each draw.
func drawSamples[W any](ctx context.Context, b Bootstrap, statistics ...Statistic[W]) (values []float64, samples [][]float64, err error) {
	type worker struct {
		counts    []uint8
		workspace W
	}
	workers := sync.Pool{New: func() any { return &worker{counts: slices.Repeat([]uint8{1}, b.UnitCount)} }}
	first := workers.Get().(*worker)
	for _, statistic := range statistics {
		values, samples = append(values, statistic(first.counts, &first.workspace)), append(samples, make([]float64, b.DrawCount))
	}
	workers.Put(first)
	const drawsPerTask = 16
	return values, samples, parallel.ForEach(ctx, (b.DrawCount+drawsPerTask-1)/drawsPerTask, func(task int) error {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		for draw := task * drawsPerTask; draw < min((task+1)*drawsPerTask, b.DrawCount); draw++ {
			drawCounts(random.NewGenerator(uint64(b.Seed), uint64(draw)), w.counts)
			for i, statistic := range statistics {
				samples[i][draw] = statistic(w.counts, &w.workspace)
			}
		}
		return nil
	})
}

func drawCounts(generator *random.Generator, counts []uint8) {
	clear(counts)
	var buffer [1024]int32
	for remaining := len(counts); remaining > 0; remaining -= len(buffer) {
		units := buffer[:min(remaining, len(buffer))]
		generator.FillIntegers(len(counts), units)
		for _, unit := range units {
			counts[unit]++
		}
	}
}

// summarize overwrites samples.
func (b Bootstrap) summarize(value float64, samples []float64) Estimate {
	nan := math.NaN()
	samples = slices.DeleteFunc(samples, func(sample float64) bool { return math.IsNaN(sample - sample) })
	if math.IsNaN(value) || 10*(b.DrawCount-len(samples)) > b.DrawCount || float64(len(samples)) < CountRequiredDraws(b.Alpha) {
		return Estimate{nan, nan, nan, nan, nan}
	}
	if b.UnitCount < 2 { // every draw is the same
		return Estimate{value, nan, nan, nan, nan}
	}
	var nonPositiveCount, nonNegativeCount int
	for _, sample := range samples {
		if sample <= 0 {
			nonPositiveCount++
		}
		if sample >= 0 {
			nonNegativeCount++
		}
	}
	low, high := numeric.ComputeTailQuantiles(samples, b.Alpha/2)
	pValue := min(float64(2*(min(nonPositiveCount, nonNegativeCount)+1))/float64(len(samples)+1), 1)
	return Estimate{value, numeric.SD(samples, 1), low, high, pValue}
}
