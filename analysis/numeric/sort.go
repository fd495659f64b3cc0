package numeric

import (
	"math"
	"math/bits"
)

// Argsort is numpy.argsort(values, kind="stable"): ascending, equal values in
// input order, NaN last. It takes fewer than 2³¹ values and needs about 12 bytes for each.
func Argsort(values []float64) []int32 {
	_, order := sortByValue(values, func(i int) int32 { return int32(i) })
	return order
}

// Sorted is numpy.sort: an ascending copy, with NaN last.
func Sorted(values []float64) []float64 {
	_, sortedValues := sortByValue(values, func(i int) float64 { return values[i] })
	return sortedValues
}

// SortWithOrder sorts values in place and returns their Argsort. It converts −0 to 0.
func SortWithOrder(values []float64) []int32 {
	keys, order := sortByValue(values, func(i int) int32 { return int32(i) })
	for i, key := range keys {
		values[i] = decodeSortKey(key)
	}
	return order
}

const signBit = 1 << 63

// encodeSortKey maps floats to integers in the same order. Both zeros have one key, as do all NaNs.
func encodeSortKey(value float64) uint64 {
	if math.IsNaN(value) {
		return math.MaxUint64
	}
	raw := math.Float64bits(value)
	negative := uint64(int64(raw) >> 63)
	return signBit + ((raw&^signBit ^ negative) - negative)
}

func decodeSortKey(key uint64) float64 {
	if key < signBit {
		return math.Float64frombits(-key)
	}
	return math.Float64frombits(key - signBit)
}

// sortByValue returns the keys of values in ascending order, with the corresponding items. It is a
// stable MSD radix sort, so after the first pass each bucket fits in the cache.
func sortByValue[Item any](values []float64, getItem func(i int) Item) ([]uint64, []Item) {
	keys, items := make([]uint64, len(values)), make([]Item, len(values))
	if len(values) == 0 {
		return keys, items
	}
	low, high := uint64(math.MaxUint64), uint64(0)
	for _, value := range values {
		key := encodeSortKey(value)
		low, high = min(low, key), max(high, key)
	}
	var s sorter[Item]
	shift, digitBuckets := s.pushCountTable(len(values), high-low)
	for _, value := range values {
		digitBuckets[(encodeSortKey(value)-low)>>(shift&63)]++
	}
	next := mergeDigits(digitBuckets, len(values)/firstPassBuckets)
	for i, value := range values {
		key := encodeSortKey(value)
		position := &next[digitBuckets[(key-low)>>(shift&63)]]
		keys[*position], items[*position] = key, getItem(i)
		*position++
	}
	s.counts = s.counts[:0]
	s.sortBuckets(keys, items, next)
	return keys, items
}

// firstPassBuckets approximates the number of write streams that a CPU sustains at full speed.
const firstPassBuckets = 256

// mergeDigits packs neighbouring digits into buckets of about the given size, however skewed the
// values are. It replaces each digit's count with its bucket, and returns the buckets' starts.
func mergeDigits(counts []int32, size int) (starts []int32) {
	starts = make([]int32, 1, 2*firstPassBuckets)
	start, end := int32(0), int32(0)
	for digit, count := range counts {
		if end > start && int(end-start+count) > size {
			starts, start = append(starts, end), end
		}
		counts[digit] = int32(len(starts) - 1)
		end += count
	}
	return starts
}

// sorter holds the scratch space of one sort.
type sorter[Item any] struct {
	keys   []uint64
	items  []Item
	counts []int32 // a stack, with one table for each level of recursion
}

// pushCountTable pushes a zeroed table of about n counts, for keys whose range is span.
func (s *sorter[Item]) pushCountTable(n int, span uint64) (shift uint, counts []int32) {
	const maxBits = 16
	shift = uint(max(bits.Len64(span)-min(bits.Len(uint(n)), maxBits), 0))
	used := len(s.counts)
	s.counts = append(s.counts, make([]int32, span>>shift+1)...)
	return shift, s.counts[used:]
}

func convertCountsToOffsets(counts []int32) {
	start := int32(0)
	for i, count := range counts {
		counts[i] = start
		start += count
	}
}

// sortBuckets sorts within buckets that are already in order.
func (s *sorter[Item]) sortBuckets(keys []uint64, items []Item, ends []int32) {
	const maxInsertionSortKeys = 24
	start, unsorted := int32(0), int32(0)
	for _, end := range ends {
		if end-start > maxInsertionSortKeys {
			insertionSort(keys[unsorted:start], items[unsorted:start])
			s.sortBucket(keys[start:end], items[start:end])
			unsorted = end
		}
		start = end
	}
	insertionSort(keys[unsorted:], items[unsorted:])
}

func (s *sorter[Item]) sortBucket(keys []uint64, items []Item) {
	low, high := keys[0], keys[0]
	for _, key := range keys {
		low, high = min(low, key), max(high, key)
	}
	if low == high {
		return
	}
	shift, next := s.pushCountTable(len(keys), high-low)
	for _, key := range keys {
		next[(key-low)>>(shift&63)]++
	}
	convertCountsToOffsets(next)
	s.keys, s.items = append(s.keys[:0], keys...), append(s.items[:0], items...)
	for i, key := range s.keys {
		position := &next[(key-low)>>(shift&63)]
		keys[*position], items[*position] = key, s.items[i]
		*position++
	}
	s.sortBuckets(keys, items, next)
	s.counts = s.counts[:len(s.counts)-len(next)]
}

func insertionSort[Item any](keys []uint64, items []Item) {
	items = items[:len(keys)]
	for i := 1; i < len(keys); i++ {
		key, item, position := keys[i], items[i], i
		for ; position > 0 && keys[position-1] > key; position-- {
			keys[position], items[position] = keys[position-1], items[position-1]
		}
		keys[position], items[position] = key, item
	}
}
