package formula

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// DeriveGroups returns the groups of the derived metric m, given those of its operands.
func DeriveGroups(m *metric.Metric, operands ...table.Groups) (table.Groups, error) {
	if options, ok := m.Options.(*aggregate); ok {
		return options.deriveGroups(operands[0])
	}
	return MergeGroups(m.By, operands...), nil
}

// CountRequiredGroups returns how many groups of its operand the aggregate m needs for one value, or 0 for another kind.
func CountRequiredGroups(m *metric.Metric) int {
	switch options, ok := m.Options.(*aggregate); {
	case !ok:
		return 0
	case options.comparesGroups():
		return 2
	}
	return 1
}

// MergeGroups returns the groups of a formula: by, followed by each other column of
// operands with the union of its values.
func MergeGroups(by table.Groups, operands ...table.Groups) table.Groups {
	groups := slices.Clone(by)
	for _, axis := range slices.Concat(operands...) {
		switch i := slices.Index(groups.Columns(), axis.Column); {
		case i < 0:
			groups = append(groups, axis)
		case i >= len(by):
			groups[i].Values = deduplicateValues(slices.Concat(groups[i].Values, axis.Values))
		}
	}
	return groups
}

// deduplicateValues removes each value whose string form equals that of an earlier one.
func deduplicateValues(values table.Values) table.Values {
	seen := map[string]bool{}
	return slices.DeleteFunc(values, func(v table.Value) bool {
		isDuplicate := seen[v.String()]
		seen[v.String()] = true
		return isDuplicate
	})
}
