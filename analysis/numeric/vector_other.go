//go:build !amd64

package numeric

func computeExpVectorized(_, _ []float64) (done int) { return 0 }

func computeLogVectorized(_, _ []float64) (done int) { return 0 }
