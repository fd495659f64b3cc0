package experiment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// The limits on a bootstrap's draws, stored indices and cell reads.
const (
	maxDraws     = 1_000_000
	maxIndices   = 200_000_000
	maxCellReads = 20_000_000_000
)

type bootstrap struct {
	Draws  *int     `json:"draws" minimum:"1" doc:"The number of resamples. The default is 10,000."`
	Seed   *int     `json:"seed" minimum:"0" doc:"The seed of NumPy's default_rng. The default is the gate's seed."`
	Level  *float64 `json:"level" doc:"The confidence level. The default is 0.95."`
	Family *int     `json:"family" minimum:"1" doc:"The number of simultaneous intervals, for the Bonferroni correction. The default is 1."`
}

func (b *bootstrap) drawCount() int           { return option.GetOrDefault(b.Draws, 10_000) }
func (b *bootstrap) confidenceLevel() float64 { return option.GetOrDefault(b.Level, 0.95) }
func (b *bootstrap) familySize() int          { return option.GetOrDefault(b.Family, 1) }

func (b *bootstrap) validateOptions(indicesPerDraw int, cellCount float64) error {
	if err := cmp.Or(
		option.ValidateRange("draws", b.drawCount(), 1, maxDraws),
		option.ValidateRange("family", b.familySize(), 1, maxDraws),
		option.ValidateFraction("level", b.confidenceLevel()),
	); err != nil {
		return err
	}
	switch {
	case b.drawCount()*indicesPerDraw > maxIndices:
		return fmt.Errorf("draws × (pairs + replicates) exceeds the limit of %d; reduce `draws`", maxIndices)
	case float64(b.drawCount())*cellCount > maxCellReads:
		return fmt.Errorf("draws × groups × contrasts × pairs × replicates exceeds the limit of %d; reduce `draws`", maxCellReads)
	}
	return nil
}

// resampleKey identifies one set of resamples, which is reused across contrasts, groups and metrics.
type resampleKey struct{ seed, drawCount, pairCount, replicateCount int }

// resamples contains the pair indices and the replicate indices of all draws.
type resamples struct{ pairs, replicates []int32 }

func (k resampleKey) drawResamples(ctx context.Context) (resamples, error) {
	indices := resamples{make([]int32, k.drawCount*k.pairCount), make([]int32, k.drawCount*k.replicateCount)}
	generator := random.NewGenerator(uint64(k.seed))
	err := generator.FillIntegersParallel(ctx, k.pairCount, indices.pairs)
	generator.FillIntegers(k.replicateCount, indices.replicates)
	return indices, err
}

// computeInterval returns the percentile interval of the mean of differences, resampling replicates and pairs.
func (b *bootstrap) computeInterval(ctx context.Context, e *metric.Evaluation, differences outcomeMatrix) (low, high float64, err error) {
	k := resampleKey{option.GetOrDefault(b.Seed, e.Seed), b.drawCount(), len(differences[0]), len(differences)}
	indices, err := e.Memo.Get(k, func() (resamples, error) { return k.drawResamples(ctx) })
	if err != nil {
		return 0, 0, err
	}
	tiles := packTiles(differences)
	means := make([]float64, k.drawCount)
	err = metric.ForEachBlock(ctx, k.drawCount, 2048, func(start, end int) error {
		// sums contains each replicate's sum over the drawn pairs. The extra capacity prevents false sharing.
		sums := make([]float64, len(tiles)*tileWidth, (len(tiles)+2)*tileWidth)
		for draw := start; draw < end; draw++ {
			for i, tile := range tiles {
				sumRows(tile, indices.pairs[draw*k.pairCount:][:k.pairCount], (*[tileWidth]float64)(sums[i*tileWidth:]))
			}
			total := 0.0
			for _, replicate := range indices.replicates[draw*k.replicateCount:][:k.replicateCount] {
				total += sums[replicate]
			}
			means[draw] = total / float64(k.pairCount*k.replicateCount)
		}
		return nil
	})
	low, high = numeric.ComputeTailQuantiles(means, (1-b.confidenceLevel())/float64(2*b.familySize()))
	return low, high, err
}

// tileWidth is the number of a pair's replicates that are stored contiguously, so that one index loads them all.
const tileWidth = 8

// packTiles transposes matrix into tiles of pairs × tileWidth replicates, padded with zeros.
func packTiles(matrix outcomeMatrix) [][][tileWidth]float64 {
	tiles := make([][][tileWidth]float64, (len(matrix)+tileWidth-1)/tileWidth)
	for i := range tiles {
		tiles[i] = make([][tileWidth]float64, len(matrix[0]))
	}
	for replicate, outcomes := range matrix {
		for pair, outcome := range outcomes {
			tiles[replicate/tileWidth][pair][replicate%tileWidth] = outcome
		}
	}
	return tiles
}
