package gate

import (
	"bytes"
	"encoding/json/jsontext"
	"math"
	"strconv"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// Resource limits per gate.
const (
	MaxSeeds   = 1000    // across all metrics
	MaxEntries = 1000    // metrics, rules, tables, views, or bounds in a rule
	MaxValues  = 250_000 // results × groups × seeds; bounds have the same limit
	MaxFiles   = 50_000  // input files per run
	MaxSeed    = math.MaxUint32

	maxRangeValues   = 1_000_000
	maxOperandValues = 2_000_000
)

var getRangeRegexp = newLazyRegexp(`([+-]?\d+)[^"\d.]*\.\.[^"\d+-]*([+-]?\d+)`)

// checkRanges limits the total length of ranges such as 0..19, before any is expanded.
func (c checker) checkRanges(value jsontext.Value) {
	total := 0.0
	var matches [][][]byte
	for text := range bytes.SplitSeq(value, []byte(`"`)) {
		if bytes.Contains(text, []byte("..")) {
			matches = append(matches, getRangeRegexp().FindAllSubmatch(text, -1)...)
		}
	}
	for _, endpoints := range matches {
		first, _ := strconv.ParseFloat(string(endpoints[1]), 64)
		last, _ := strconv.ParseFloat(string(endpoints[2]), 64)
		// A longer range is rejected at its key, with a better message.
		if length := last - first + 1; length > 0 && length <= table.MaxListLength {
			total += length
		}
	}
	if total > maxRangeValues {
		c.Add("", "has ranges that together exceed the limit of %d values. Shorten them, or split the gate.", maxRangeValues)
	}
}

func (c checker) checkSeeds(at jsontext.Pointer, seeds []int) bool {
	if len(seeds) > MaxSeeds {
		c.Add(at, "exceeds the limit of %d seeds. List fewer.", MaxSeeds)
		return false
	}
	for _, seed := range seeds {
		if seed < 0 || seed > MaxSeed {
			c.Add(at, "contains %d. Use seeds from 0 to %d, as NumPy and scikit-learn do.", seed, MaxSeed)
			return false
		}
	}
	return true
}

// CountValues returns the number of a run's results over all seeds and groups.
func (s *Spec) CountValues() (count int) {
	for _, m := range s.Metrics {
		for _, field := range m.Fields {
			count += field.countValues()
		}
	}
	return count
}

func (c checker) checkSize(s *Spec) {
	values, boundValueCount, files := s.CountValues(), 0, 0
	for _, m := range s.Metrics {
		files += len(m.Plan.Files) * max(len(m.Seeds), 1)
	}
	for _, rule := range s.Rules {
		for _, bound := range rule.AllBounds() {
			if bound.Field != nil {
				boundValueCount += bound.Field.countValues() * rule.countEvaluations(bound.Field)
			}
		}
	}
	seeds := len(s.AllSeeds())
	switch {
	case seeds > MaxSeeds:
		c.Add("/metrics", "together exceed the limit of %d seeds. List fewer.", MaxSeeds)
	case values > MaxValues:
		c.Add("/metrics", "produce %d values over all seeds and groups, which exceeds the limit of %d. List fewer seeds or groups.", values, MaxValues)
	case boundValueCount > MaxValues:
		c.Add("/rules", "bound %d values over all seeds and groups, which exceeds the limit of %d. Merge or remove rules.", boundValueCount, MaxValues)
	case files+len(s.Tables)*seeds > MaxFiles:
		c.Add("/metrics", "and tables read more than the limit of %d files. List fewer seeds or tables.", MaxFiles)
	}
}
