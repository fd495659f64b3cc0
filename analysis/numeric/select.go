package numeric

// SelectByRank returns Sorted(values)[rank] without sorting or copying all of values.
func SelectByRank(values []float64, rank int) float64 {
	const digitBits = 18
	if len(values) < 1<<digitBits {
		return Sorted(values)[rank]
	}
	counts := make([]int32, 1<<digitBits)
	for _, value := range values {
		counts[encodeSortKey(value)>>(64-digitBits)]++
	}
	digit := uint64(0)
	for ; rank >= int(counts[digit]); digit++ {
		rank -= int(counts[digit])
	}
	bucket := make([]float64, 0, counts[digit])
	for _, value := range values {
		if encodeSortKey(value)>>(64-digitBits) == digit {
			bucket = append(bucket, value)
		}
	}
	return Sorted(bucket)[rank]
}
