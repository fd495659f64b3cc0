package table

import (
	"math"
	"slices"
)

// Results of FindIndices for a cell that matches no value.
const (
	Unlisted int32 = -1
	Unknown  int32 = -2 // the cell is missing
)

// FindIndices returns each cell's index in values, or Unlisted or Unknown. Texts match exactly, and
// numbers by value in any notation.
func (c *Column) FindIndices(values Values) []int32 {
	texts, numbers := map[string]int32{}, map[float64]int32{}
	for i, v := range slices.Backward(values) {
		texts[v.text] = int32(i)
		if number, ok := v.Float(); ok && (!c.IsText() || v.isNumber || v.text == "true" || v.text == "false") {
			numbers[number] = int32(i)
		}
		if v.selection != "" {
			texts[v.selection] = int32(i)
			if number, ok := parseNumber(v.selection); ok {
				numbers[number] = int32(i)
			}
		}
	}
	lookUpNumber := func(number float64) int32 {
		if math.IsNaN(number) {
			return Unknown
		}
		if i, ok := numbers[number]; ok {
			return i
		}
		return Unlisted
	}
	if !c.IsText() {
		return mapNumbers(c.Numbers, lookUpNumber)
	}
	return mapLevels(c, Unknown, func(level string) int32 {
		if i, ok := texts[level]; ok {
			return i
		}
		if number, ok := parseNumber(level); ok {
			return lookUpNumber(number)
		}
		return Unlisted
	})
}

// mapNumbers maps cells through convert, with a direct-mapped cache: a filter column has few distinct
// numbers, and a map lookup per row is slow.
func mapNumbers(cells []float64, convert func(float64) int32) []int32 {
	type cacheEntry struct {
		bits   uint64
		result int32
	}
	const slotBits, goldenRatio = 10, 0x9e3779b97f4a7c15
	cache := slices.Repeat([]cacheEntry{{0, convert(0)}}, 1<<slotBits)
	results := make([]int32, len(cells))
	for row, cell := range cells {
		bits := math.Float64bits(cell)
		entry := &cache[(bits^bits>>32)*goldenRatio>>(64-slotBits)]
		if entry.bits != bits {
			*entry = cacheEntry{bits, convert(cell)}
		}
		results[row] = entry.result
	}
	return results
}
