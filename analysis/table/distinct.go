package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// NewPendingValues returns the placeholders of an axis whose values have not been read from a table yet.
// There are two, because validation treats a single group differently.
func NewPendingValues() Values { return Values{Text("\x00first"), Text("\x00second")} }

// IsPending reports whether vs contains the placeholders of NewPendingValues.
func (vs Values) IsPending() bool { return slices.Contains(vs, NewPendingValues()[0]) }

// Union returns the distinct values of both lists: numbers in ascending order, followed by texts.
func (vs Values) Union(other Values) Values {
	getSortKey := func(v Value) float64 {
		if number, ok := v.Any().(float64); ok {
			return number
		}
		return math.Inf(1)
	}
	seen := map[string]bool{}
	union := slices.DeleteFunc(slices.Concat(vs, other), func(v Value) bool {
		isDuplicate := seen[v.text]
		seen[v.text] = true
		return isDuplicate
	})
	slices.SortFunc(union, func(a, b Value) int {
		return cmp.Or(cmp.Compare(getSortKey(a), getSortKey(b)), cmp.Compare(a.text, b.text))
	})
	return union
}

// ListDistinctValues returns the values of the cells that are not missing, in order of first appearance.
// An infinite cell, or more than limit values, is an *input.Error.
func (c *Column) ListDistinctValues(limit int) (Values, error) {
	var values Values
	addValue := func(row int) error {
		if len(values) == limit {
			return c.NewCellError(row, fmt.Sprintf("exceeds the limit of %d groups; group by a column with fewer values, or list them in `by`", limit))
		}
		if !c.IsText() && !isFinite(c.Numbers[row]) {
			return c.newNumberError(row)
		}
		values = append(values, c.Value(row))
		return nil
	}
	var err error
	isSeenCode := make([]bool, len(c.Levels))
	for row, code := range c.Codes {
		if code >= 0 && !isSeenCode[code] && err == nil {
			isSeenCode[code], err = true, addValue(row)
		}
	}
	var cache [256]float64 // recently seen numbers, which avoid a map lookup per row
	isSeenNumber := map[float64]bool{}
	for row, x := range c.Numbers {
		slot := &cache[math.Float64bits(x)*0x9e3779b97f4a7c15>>56]
		if *slot == x && x != 0 || math.IsNaN(x) || err != nil {
			continue
		}
		if *slot = x; !isSeenNumber[x] {
			isSeenNumber[x], err = true, addValue(row)
		}
	}
	return values, err
}
