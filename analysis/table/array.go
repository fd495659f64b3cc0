package table

// Array is an n-dimensional array in C order. Either Float32 or Float64 is set.
type Array struct {
	Shape   []int
	Float32 []float32
	Float64 []float64
}
