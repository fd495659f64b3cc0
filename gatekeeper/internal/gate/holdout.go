package gate

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// The values of `disclose`.
const (
	discloseValues  = "values"
	discloseVerdict = "verdict"
)

// Sealed marks a table that is committed encrypted.
type Sealed struct {
	IDs string `json:"ids" doc:"The public file with the table's id columns, against which a candidate is validated without the key."`
}

// getSecrecy returns the level that the table's own keys set.
func (t *Table) getSecrecy() source.Secrecy {
	switch {
	case t.Disclose == discloseVerdict:
		return source.Hidden
	case t.Disclose == discloseValues || t.Role != source.Frozen:
		return source.Disclosed
	}
	return source.HiddenIfRestricted
}

// checkHoldoutKeys validates `disclose`, `queries` and `sealed`. The table's role must be assigned.
func (c tableChecker) checkHoldoutKeys(s *Spec, t *Table) {
	switch {
	case t.Disclose == "" && t.Queries == nil && t.Sealed == nil:
	case t.Role != source.Frozen:
		c.Add(t.Location, "is not frozen, so \"disclose\", \"queries\" and \"sealed\" do not apply to it. Move them to the table with the labels.")
	case t.Queries != nil && *t.Queries < 1:
		c.Add(t.Location.AppendToken("queries"), "must be at least 1.")
	case t.Queries != nil && t.Disclose == discloseValues:
		c.Add(t.Location.AppendToken("queries"), "has no effect with \"disclose: values\", since one value can reveal many labels. Remove one of the two.")
	case t.Disclose == discloseVerdict && slices.ContainsFunc(s.Rules, func(r *Rule) bool { return r.Select != nil }):
		c.Add(t.Location.AppendToken("disclose"), "is \"verdict\", but a rule has \"select\", which publishes more than a verdict. Select on another table, in an earlier stage.")
	case t.Sealed == nil:
	case t.Sealed.IDs == "":
		c.Add(t.Location.AppendToken("sealed"), "needs \"ids\", the public file that `gatekeeper seal` writes, as in {ids: ids.csv}.")
	case t.AppendOnly || t.UpdatedFrom != "":
		c.Add(t.Location.AppendToken("sealed"), "cannot be combined with \"append_only\" or \"updated_from\". To replace a sealed table, amend the gate.")
	case strings.Contains(t.Path, seedPlaceholder) || strings.Contains(t.Sealed.IDs, "{"):
		c.Add(t.Location.AppendToken("sealed"), "applies to one file, so neither path may have a placeholder. Use \"holdout\" to sample it for each seed.")
	default:
		t.Sealed.IDs = c.checkPath(s, t.Location.AppendToken("sealed").AppendToken("ids"), t.Sealed.IDs)
	}
}

// HasSealedTable reports whether the gate reads a sealed table. s may be nil.
func (s *Spec) HasSealedTable() bool {
	return s != nil && slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Sealed != nil })
}

// ListKeyColumns returns the columns that identify the rows of t: those of its `holdout`, and of each `same_rows` that involves it.
func (s *Spec) ListKeyColumns(t *Table) (columns []string) {
	for _, other := range s.Tables {
		if other.SameRows != nil && (other.Name == t.Name || other.SameRows.As == t.Name) {
			columns = append(columns, other.SameRows.Keys...)
		}
	}
	if t.Holdout != nil {
		columns = append(columns, t.Holdout.By)
	}
	return sortUnique(columns)
}

// ReplaceSealedTables returns a copy of s in which each sealed table is its public file of ids.
func (s *Spec) ReplaceSealedTables() *Spec {
	public := *s
	public.Tables = slices.Clone(s.Tables)
	for i, t := range s.Tables {
		if t.Sealed != nil {
			public.Tables[i] = &Table{Entry: t.Entry, Path: t.Sealed.IDs, Holdout: t.Holdout, SameRows: t.SameRows, Seeds: t.Seeds, Disclose: discloseValues}
		}
	}
	return &public
}
