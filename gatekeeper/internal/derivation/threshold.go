package derivation

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	defaultRounding = 2
	maxRounding     = 20
)

// parseMultipliers parses `k`: one number, or a pair for a range.
func (r derivationRule) parseMultipliers() ([]float64, error) {
	k := r.node.Get("k")
	values := listNumbers(k)
	if k.Is(contract.Number) || k.Is(contract.List) && len(k.Entries) == 2 && len(values) == 2 {
		return values, nil
	}
	return nil, errors.New("it needs `k`, a number or a pair of numbers, as in `{key: auc, k: 4, rounding: 3}`")
}

func (r derivationRule) parseRounding() (int, error) {
	node := r.node.Get("rounding")
	if node == nil {
		return defaultRounding, nil
	}
	digits, ok := node.Float()
	if !ok || digits != math.Trunc(digits) || math.Abs(digits) > maxRounding {
		return 0, fmt.Errorf("`rounding` must be an integer number of decimal places, up to %d", maxRounding)
	}
	return int(digits), nil
}

// findThreshold returns the count locked numbers that r derives, and their line.
func (r derivationRule) findThreshold(count int) (values []float64, line int, err error) {
	for _, entry := range r.listThresholdEntries() {
		entry = r.selectGroup(entry)
		numbers := listNumbers(entry.Value)
		if valueNumbers := listEntryNumbers(listValueEntries(entry.Value)); len(numbers) != count && len(valueNumbers) > 0 {
			numbers = valueNumbers
		}
		switch {
		case len(numbers) == 0:
		case values == nil:
			values, line = numbers, entry.Line
		case !slices.Equal(values, numbers):
			return nil, 0, fmt.Errorf("lines %d and %d define it with different numbers, so its threshold is ambiguous; rename one", line, entry.Line)
		}
	}
	switch len(values) {
	case count:
		return values, line, nil
	case 0:
		if r.gate.Scored && r.block.siblingEntries[r.name] != nil {
			return nil, 0, errors.New("its bound has a number for each group; put the `by` column in `key`, as in `key: \"{cell}\"`")
		}
		return nil, 0, errors.New("no mapping beside `derivations` has a number under that name; name the rule after its threshold")
	}
	return nil, 0, fmt.Errorf("its threshold on line %d has %d numbers, but `k` has %d; give one `k` for each", line, len(values), count)
}

// selectGroup returns bound with only its per-group limits, each replaced by its number for r.group, if that is set.
func (r derivationRule) selectGroup(bound *contract.Entry) *contract.Entry {
	if r.group == "" {
		return bound
	}
	selectedEntry := &contract.Entry{Value: &contract.Node{Kind: contract.Mapping}}
	for _, limit := range bound.Value.All() {
		if threshold := limit.Value.Entry(r.group); threshold != nil {
			selectedEntry.Line, selectedEntry.Value.Entries = threshold.Line, append(selectedEntry.Value.Entries, &contract.Entry{Key: limit.Key, Value: threshold.Value})
		}
	}
	return selectedEntry
}

// listThresholdEntries returns the entries that may contain the threshold of r.
func (r derivationRule) listThresholdEntries() []*contract.Entry {
	b := r.block
	if siblingEntries := b.siblingEntries[r.name]; r.gate.Scored || slices.ContainsFunc(siblingEntries, hasNumbers) {
		return siblingEntries
	}
	if sibling := b.parent.Entry(r.name); sibling != nil && hasNumbers(sibling) {
		return []*contract.Entry{sibling}
	}
	if len(b.value.Get("rules").Entries) == 1 {
		return listValueEntries(b.parent)
	}
	return nil
}

func hasNumbers(entry *contract.Entry) bool { return len(listNumbers(entry.Value)) > 0 }

// listValueEntries returns the numeric entries of mapping whose keys start with `value`.
func listValueEntries(mapping *contract.Node) []*contract.Entry {
	return slices.DeleteFunc(slices.Clone(mapping.Entries), func(e *contract.Entry) bool {
		return !strings.HasPrefix(e.Key, "value") || e.Value.Is(contract.Mapping) || !hasNumbers(e)
	})
}

// listNumbers returns node's value if it is a number, or else its numeric children, lower limits first.
func listNumbers(node *contract.Node) []float64 {
	if value, ok := node.Float(); ok {
		return []float64{value}
	}
	return listEntryNumbers(node.All())
}

func listEntryNumbers(entries []*contract.Entry) []float64 {
	var lowerLimits, rest []float64
	for _, entry := range entries {
		value, ok := entry.Value.Float()
		switch {
		case !ok:
		case strings.HasSuffix(entry.Key, "min") || entry.Key == "above":
			lowerLimits = append(lowerLimits, value)
		default:
			rest = append(rest, value)
		}
	}
	return append(lowerLimits, rest...)
}

// ComputeThreshold returns round(floor.Mean + k*floor.SD, digits), as Python computes it.
func ComputeThreshold(floor report.Floor, k float64, digits int) float64 {
	return roundHalfEven(floor.Mean+float64(k*floor.SD), digits)
}

// roundHalfEven is Python's round(x, digits): it rounds the exact binary value of x, with ties to even.
func roundHalfEven(x float64, digits int) float64 {
	if digits < 0 {
		return x - math.Remainder(x, math.Pow10(-digits))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', digits, 64), 64) // FormatFloat output always parses
	return rounded
}
