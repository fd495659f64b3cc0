package boost

import (
	"encoding/binary"
	"math/bits"
)

// rowsPerUint64 is the number of rows that one bitmap element covers.
const rowsPerUint64 = 64

// rowMove moves the rows of leaf from with bin^flip > threshold to leaf to. A flip of 255 reverses the
// order of the bins, which selects the left child.
type rowMove struct{ from, to, flip, threshold uint8 }

// moveRowsScalar applies m and sets a bit in bitmap for each moved row. It processes eight bytes per
// uint64, which requires leaf indices below 128.
func moveRowsScalar(bitmap []uint64, rowLeaves, bins []uint8, m rowMove) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	from, change, flip := ones*uint64(m.from), uint64(m.from^m.to), ones*uint64(m.flip)
	// Adding this to a bin carries out of its byte exactly when the bin is above the threshold.
	invertedThreshold := ones * uint64(^m.threshold)
	for block := range bitmap {
		rowLeaves, bins := (*[rowsPerUint64]uint8)(rowLeaves[block*rowsPerUint64:]), (*[rowsPerUint64]uint8)(bins[block*rowsPerUint64:])
		mask := uint64(0)
		for i := 0; i <= rowsPerUint64-8; i += 8 {
			leaves, bin := binary.LittleEndian.Uint64(rowLeaves[i:]), binary.LittleEndian.Uint64(bins[i:])^flip
			above := bin&invertedThreshold | (bin|invertedThreshold)&(bin&^highBits+invertedThreshold&^highBits)
			moved := (highBits - (leaves ^ from)) & above & highBits >> 7
			binary.LittleEndian.PutUint64(rowLeaves[i:], leaves^moved*change)
			mask |= moved * 0x0102040810204080 >> 56 << i
		}
		bitmap[block] = mask
	}
}

// listPadding is the number of elements after the last row that listSetBits may overwrite.
const listPadding = 8

// listSetBitsScalar writes the indices of bitmap's set bits to rows, in ascending order.
func listSetBitsScalar(rows []int32, bitmap []uint64) {
	count := 0
	for block, mask := range bitmap {
		for ; mask != 0; mask &= mask - 1 {
			rows[count] = int32(block*rowsPerUint64 + bits.TrailingZeros64(mask))
			count++
		}
	}
}
