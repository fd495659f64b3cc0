package numeric

// SumChunks is Sum over n terms that are generated in chunks. It calls fill for each chunk in order, with
// the index of the chunk's first term.
func SumChunks(n int, fill func(terms []float64, first int)) float64 {
	const maxChunkSize = 512
	buffer := make([]float64, min(n, maxChunkSize))
	var sum func(first, n int) float64
	sum = func(first, n int) float64 {
		if n > maxChunkSize {
			half := n / 2 &^ 7 // the same split point as in Sum
			return sum(first, half) + sum(first+half, n-half)
		}
		fill(buffer[:n], first)
		return Sum(buffer[:n])
	}
	return sum(0, n)
}
