package random

import "math/bits"

// Generator is numpy.random.default_rng: PCG64, seeded through a SeedSequence.
// Copying a Generator copies its position in the stream.
type Generator struct {
	state, increment uint128
	// NumPy splits 64 bits into two 32-bit draws and buffers the second across calls.
	buffered    uint32
	hasBuffered bool
}

type uint128 struct{ high, low uint64 }

func (a uint128) add(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	high, _ := bits.Add64(a.high, b.high, carry)
	return uint128{high, low}
}

func (a uint128) multiply(b uint128) uint128 {
	high, low := bits.Mul64(a.low, b.low)
	return uint128{high + a.high*b.low + a.low*b.high, low}
}

const multiplierHigh, multiplierLow = 0x2360ed051fc65da4, 0x4385df649fccf645

func (a uint128) next(increment uint128) uint128 {
	return a.multiply(uint128{multiplierHigh, multiplierLow}).add(increment)
}

func (a uint128) output() uint64 {
	return bits.RotateLeft64(a.high^a.low, -int(a.high>>58))
}

// NewGenerator returns default_rng(seed), or with more seeds default_rng([seed, more...]).
func NewGenerator(seed uint64, more ...uint64) *Generator {
	seedState := expandSeeds(append([]uint64{seed}, more...))
	increment := uint128{seedState[2]<<1 | seedState[3]>>63, seedState[3]<<1 | 1}
	state := increment.add(uint128{seedState[0], seedState[1]}).next(increment)
	return &Generator{state: state, increment: increment}
}

// Uint64 returns the next 64 bits of the stream.
func (g *Generator) Uint64() uint64 {
	g.state = g.state.next(g.increment)
	return g.state.output()
}

func (g *Generator) nextUint32() uint32 {
	if g.hasBuffered {
		g.hasBuffered = false
		return g.buffered
	}
	draw := g.Uint64()
	g.buffered, g.hasBuffered = uint32(draw>>32), true
	return uint32(draw)
}

// Float64 is rng.random(): uniform on [0, 1).
func (g *Generator) Float64() float64 {
	return float64(float64(g.Uint64()>>11) * 0x1p-53)
}

// FillIntegers fills destination with rng.integers(0, n, len(destination)), for 1 ≤ n < 2³¹.
// Several calls draw the same numbers as one longer call.
func (g *Generator) FillIntegers(n int, destination []int32) {
	if n == 1 {
		clear(destination)
		return
	}
	// Lemire's method: the high half of draw·n, rejected if the low half is below rejectionThreshold.
	span := uint64(n)
	rejectionThreshold := -uint32(n) % uint32(n)
	for filled := 0; filled < len(destination); {
		if !g.hasBuffered {
			filled += g.drawIntegerPairs(span, rejectionThreshold, destination[filled:])
		}
		if filled < len(destination) {
			if product := uint64(g.nextUint32()) * span; uint32(product) >= rejectionThreshold {
				destination[filled] = int32(product >> 32)
				filled++
			}
		}
	}
}

// drawIntegerPairs draws two integers per step until one is rejected, and returns the number stored.
func (g *Generator) drawIntegerPairs(span uint64, rejectionThreshold uint32, destination []int32) int {
	state, increment, filled := g.state, g.increment, 0
	for ; filled+1 < len(destination); filled += 2 {
		next := state.next(increment)
		draw := next.output()
		first, second := uint64(uint32(draw))*span, draw>>32*span
		if uint32(first) < rejectionThreshold || uint32(second) < rejectionThreshold {
			break
		}
		state, destination[filled], destination[filled+1] = next, int32(first>>32), int32(second>>32)
	}
	g.state = state
	return filled
}

// Choice is rng.choice(len(probabilities), size, p=probabilities), with replacement.
// The probabilities must be finite, not negative, and not all zero.
func (g *Generator) Choice(probabilities []float64, size int) []int32 {
	return sampleWeightedIndexes(g.Float64, probabilities, size)
}

// Permutation is rng.permutation(n).
func (g *Generator) Permutation(n int) []int32 {
	return generatePermutation(g.nextUint32, n)
}
