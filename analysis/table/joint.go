package table

import (
	"cmp"
	"slices"
)

// ComputeJointRanks returns dense ranks over the column name of both a and b, so equal cells get equal ranks.
func ComputeJointRanks(a, b *Table, name string) (ranksA, ranksB []int32, err error) {
	x, errA := a.RequireCompleteColumn(name)
	y, errB := b.RequireCompleteColumn(name)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, nil, err
	}
	var ranks []int32
	if x.IsText() || y.IsText() {
		ranks, _ = computeDenseRanks(slices.Concat(x.toTexts(), y.toTexts()))
	} else {
		ranks, _ = computeDenseRanks(slices.Concat(x.Numbers, y.Numbers))
	}
	return ranks[:a.RowCount], ranks[a.RowCount:], nil
}

// ReadTexts returns each cell of a column as a string. A missing cell is an *input.Error.
func (t *Table) ReadTexts(name string) ([]string, error) {
	c, err := t.RequireCompleteColumn(name)
	if err != nil {
		return nil, err
	}
	return c.toTexts(), nil
}

func (c *Column) toTexts() []string {
	if c.IsText() {
		return mapLevels(c, "", func(level string) string { return level })
	}
	texts := make([]string, len(c.Numbers))
	for row, number := range c.Numbers {
		texts[row] = Number(number).String()
	}
	return texts
}
