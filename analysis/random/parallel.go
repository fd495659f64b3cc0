package random

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

const blockSize = 1 << 16

// FillIntegersParallel is Integers in parallel. Each block starts at the stream position that assumes no earlier
// draw is rejected. Rejections are rare; the blocks after one are redrawn serially.
func (g *Generator) FillIntegersParallel(ctx context.Context, n int, destination []int32) error {
	start, endStates := *g, make([]Generator, len(destination)/blockSize)
	err := parallel.ForEach(ctx, len(endStates), func(block int) error {
		speculative := start.jumpAhead(block * blockSize / 2)
		speculative.FillIntegers(n, destination[block*blockSize:][:blockSize])
		endStates[block] = speculative
		return nil
	})
	if err != nil {
		return err
	}
	done := 0
	for ; done < len(endStates) && *g == start.jumpAhead(done*blockSize/2); done++ {
		*g = endStates[done]
	}
	g.FillIntegers(n, destination[done*blockSize:])
	return nil
}

// jumpAhead returns a copy of g advanced by steps 64-bit draws, by repeated squaring.
func (g *Generator) jumpAhead(steps int) Generator {
	advancedGenerator, multiplier, increment := *g, uint128{multiplierHigh, multiplierLow}, g.increment
	for ; steps > 0; steps >>= 1 {
		if steps&1 == 1 {
			advancedGenerator.state = advancedGenerator.state.multiply(multiplier).add(increment)
		}
		multiplier, increment = multiplier.multiply(multiplier), increment.multiply(multiplier).add(increment)
	}
	return advancedGenerator
}
