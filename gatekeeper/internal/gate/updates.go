package gate

import (
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkUpdateKeys validates `append_only` and `updated_from`. Every table's role must be assigned.
func (c tableChecker) checkUpdateKeys(s *Spec, t *Table) {
	if t.Invalid || !t.AppendOnly && t.UpdatedFrom == "" {
		return
	}
	at := t.Location.AppendToken("updated_from")
	if t.AppendOnly {
		at = t.Location.AppendToken("append_only")
	}
	switch origin := s.Table(t.UpdatedFrom); {
	case t.Role != source.Frozen:
		c.Add(at, "applies only to a frozen table. Remove it.")
	case t.AppendOnly && t.UpdatedFrom != "":
		c.Add(t.Location, "has both \"append_only\" and \"updated_from\". Remove one of them.")
	case !t.AppendOnly && (origin == nil || origin.Role != source.Candidate):
		c.Add(at, "does not name a candidate table. Write \"updated_from: candidate\".")
	}
	// The file may change later, so its pin is verified only when the lock or a flip introduces it.
	t.initialPins, t.SHA256 = t.SHA256, Pins{}
}

// ListInitialPins returns the `sha256` of each table with `append_only` or `updated_from`, by path. s may be nil.
func (s *Spec) ListInitialPins() map[string]string {
	pins := map[string]string{}
	if s == nil {
		return pins
	}
	for _, t := range s.Tables {
		for _, seed := range GetSeedsOrDefault(t.Seeds) {
			if pin := t.initialPins.GetDigest(seed); pin != "" {
				pins[t.NewRef("", seed).Path] = pin
			}
		}
	}
	return pins
}

// FindUpdatableTable returns the table whose `append_only` or `updated_from` lets the frozen file at
// path change, and the seed at which it reads that file. It returns nil if there is none.
func (s *Spec) FindUpdatableTable(path string) (*Table, int) {
	for _, t := range s.Tables {
		for _, seed := range GetSeedsOrDefault(t.Seeds) {
			if (t.AppendOnly || t.UpdatedFrom != "") && t.NewRef("", seed).Path == path {
				return t, seed
			}
		}
	}
	return nil, 0
}
