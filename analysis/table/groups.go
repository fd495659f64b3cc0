package table

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Groups lists columns with their values; every combination is a group. In a contract it is a mapping.
// An empty Groups has one group, of all rows.
type Groups []Axis

// Axis is one column of Groups.
type Axis struct {
	Column string
	Values Values
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (gs *Groups) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*gs = nil
	return readMapping(dec, "{region: [north, south]}, which lists the values so that no run can drop one", func(column string) error {
		*gs = append(*gs, Axis{Column: column})
		if err := (*gs)[len(*gs)-1].Values.UnmarshalJSONFrom(dec); err != nil {
			return err
		}
		if gs.Count() > MaxListLength {
			return fmt.Errorf("the number of groups exceeds the limit of %d", MaxListLength)
		}
		return nil
	})
}

// Count is the number of groups, or math.MaxInt32 if there are more.
func (gs Groups) Count() int {
	count := 1
	for _, axis := range gs {
		count = min(count*len(axis.Values), math.MaxInt32)
	}
	return count
}

// Columns lists the columns in order.
func (gs Groups) Columns() []string {
	var columns []string
	for _, axis := range gs {
		columns = append(columns, axis.Column)
	}
	return columns
}

// Values returns a column's values, or nil if it is not one of the columns.
func (gs Groups) Values(column string) Values {
	if i := slices.Index(gs.Columns(), column); i >= 0 {
		return gs[i].Values
	}
	return nil
}

// All lists the groups; the last column varies fastest.
func (gs Groups) All() []Group {
	groups := make([]Group, gs.Count())
	for position := range groups {
		groups[position] = gs.At(position)
	}
	return groups
}

// At is All()[position].
func (gs Groups) At(position int) Group {
	group := make(Group, len(gs))
	for i, axis := range slices.Backward(gs) {
		group[i] = Key{axis.Column, axis.Values[position%len(axis.Values)]}
		position /= len(axis.Values)
	}
	return group
}

// FormatKey identifies group by its values in the columns of gs, and ignores its other columns and their order.
func (gs Groups) FormatKey(group Group) string {
	var key []byte
	for _, axis := range gs {
		value, _ := group.Get(axis.Column)
		key = append(append(strconv.AppendInt(key, int64(len(value.text)), 10), ':'), value.text...)
	}
	return string(key)
}

// Resolve applies Values.Resolve to each column.
func (gs Groups) Resolve(selection string) Groups {
	resolvedGroups := slices.Clone(gs)
	for i := range resolvedGroups {
		resolvedGroups[i].Values = resolvedGroups[i].Values.Resolve(selection)
	}
	return resolvedGroups
}

// Group is one value for each of some columns.
type Group []Key

// Key is one column of a Group.
type Key struct {
	Column string
	Value  Value
}

// With returns a copy of the group that has one more column.
func (g Group) With(column string, value Value) Group {
	return append(slices.Clip(g), Key{column, value})
}

// Get returns a column's value.
func (g Group) Get(column string) (Value, bool) {
	for _, key := range g {
		if key.Column == column {
			return key.Value, true
		}
	}
	return Value{}, false
}

// String formats the group for a message: "region=north, year=2020".
func (g Group) String() string {
	parts := make([]string, len(g))
	for i, key := range g {
		parts[i] = key.Column + "=" + key.Value.text
	}
	return strings.Join(parts, ", ")
}

// ExpandTemplate replaces each {COLUMN} in a template with the group's value.
func (g Group) ExpandTemplate(template string) string {
	var pairs []string
	for _, key := range g {
		pairs = append(pairs, "{"+key.Column+"}", key.Value.text)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

// Map returns each column's value as a string or a float64.
func (g Group) Map() map[string]any {
	values := make(map[string]any, len(g))
	for _, key := range g {
		values[key.Column] = key.Value.Any()
	}
	return values
}
