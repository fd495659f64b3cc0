// Package random reproduces NumPy's two generators bit for bit, so that a seed
// selects the same rows here as it does in Python.
package random

import "math/bits"

// computeBitMask returns the smallest 2ⁿ−1 ≥ limit, for limit > 0. NumPy's shuffles and legacy integers
// mask a draw with it, and redraw if the result exceeds limit.
func computeBitMask(limit uint32) uint32 { return ^uint32(0) >> bits.LeadingZeros32(limit) }

// shuffle swaps each item, from the last down, with one at or before it.
func shuffle(next func() uint32, items []int32) {
	for last := len(items) - 1; last > 0; {
		mask := computeBitMask(uint32(last))
		for lowerBound := int(mask / 2); last > lowerBound; {
			// A rejected draw swaps the item with itself, which costs less than a mispredicted branch.
			draw := int(next() & mask)
			rejected := (last - draw) >> 63
			other := draw + (last-draw)&rejected
			items[last], items[other] = items[other], items[last]
			last += ^rejected
		}
	}
}

func generatePermutation(next func() uint32, n int) []int32 {
	items := make([]int32, n)
	for i := range items {
		items[i] = int32(i)
	}
	shuffle(next, items)
	return items
}
