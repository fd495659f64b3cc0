package ranking

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// rowIndex is an open-addressing hash table from an item's key to a row. It is reused for each query, and so stays in the cache.
type rowIndex struct {
	entries []indexEntry
	// multiplier is random, so that no choice of ids makes lookups slow. It does not affect any result.
	multiplier uint64
	shift      int
}

type indexEntry struct {
	key        float64
	row        int32
	isOccupied bool
}

// reset empties the index, and sizes it for at most keyCount keys.
func (x *rowIndex) reset(keyCount int) {
	if x.multiplier == 0 {
		x.multiplier = rand.Uint64() | 1
	}
	slotBits := bits.Len(uint(keyCount)) + 2
	x.entries, x.shift = append(x.entries[:0], make([]indexEntry, 1<<slotBits)...), 64-slotBits
}

// findEntry returns the entry of key or, if there is none, the unoccupied entry in which to store it.
func (x *rowIndex) findEntry(key float64) *indexEntry {
	hash := math.Float64bits(key + 0) // adding zero turns -0 into 0
	for slot := int((hash ^ hash>>32) * x.multiplier >> x.shift); ; slot = (slot + 1) & (len(x.entries) - 1) {
		if entry := &x.entries[slot]; !entry.isOccupied || entry.key == key {
			return entry
		}
	}
}
