// Package report defines the result types of a check. Every output format and the exit code derive from them.
package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

// Format is the version of the JSON layout. Fields may be added within a format.
const Format = 1

// Verdict is the merge decision for a change. Only Pass allows a merge.
type Verdict string

// The verdicts on a change.
const (
	Pass    Verdict = "pass"
	Blocked Verdict = "blocked"
)

// Report is the complete result of checking one change.
type Report struct {
	Format  int     `json:"format"`
	Version string  `json:"version"`
	Verdict Verdict `json:"verdict"`
	Base    string  `json:"base"`
	Head    string  `json:"head"`
	// DefaultTip is the tip of the default branch if the base is another branch, and ProtectedTips
	// has the tips of the branches in `protected_branches`.
	DefaultTip    string   `json:"default_tip,omitempty"`
	ProtectedTips []string `json:"protected_tips,omitempty"`
	Origins       Origins  `json:"origins,omitzero"`
	// Dependencies is not stored, because it can be large. gatekeeper.ListDependencies recomputes it.
	Dependencies Dependencies `json:"-"`
	// OnlyGates lists the gates that were evaluated, if the check was limited to some.
	OnlyGates []string `json:"only_gates,omitempty"`
	// Redacted is set if values that depend on hidden tables are withheld. QueriesSeen is the number of
	// queries that the check read from the ledger, and Untrusted is set if it then took the author to have no write access.
	Redacted    bool `json:"redacted,omitzero"`
	QueriesSeen int  `json:"queries_seen,omitzero"`
	Untrusted   bool `json:"untrusted,omitzero"`
	// Uncommitted is set when the working tree differs from Head and was evaluated instead of Head.
	Uncommitted bool      `json:"uncommitted,omitzero"`
	Findings    []Finding `json:"findings"`
	// Locks counts the base revision's locks. A lock that changed without a merged proposal counts as failed.
	Locks       CheckCounts `json:"locks"`
	Derivations CheckCounts `json:"derivations"`
	Digests     CheckCounts `json:"digests"`
	// Contracts lists the paths of the files that define gates in the base or head revision.
	Contracts     []string       `json:"contracts,omitempty"`
	Gates         []Gate         `json:"gates"`
	Amendments    []Amendment    `json:"amendments,omitempty"`
	Ratifications []Ratification `json:"ratifications,omitempty"`
	Runs          []Run          `json:"runs"`
}

// CheckCounts counts checks of one kind. Checked includes Failed.
type CheckCounts struct {
	Checked int `json:"checked"`
	Failed  int `json:"failed"`
}

// RecordResult increments Checked, and also Failed if passed is false.
func (t *CheckCounts) RecordResult(passed bool) {
	t.Checked++
	if !passed {
		t.Failed++
	}
}

// Add adds the counts of other to t.
func (t *CheckCounts) Add(other CheckCounts) {
	t.Checked += other.Checked
	t.Failed += other.Failed
}

// GateStatus is the enforcement level of a gate.
type GateStatus string

// The statuses of a gate.
const (
	Draft   GateStatus = "draft"   // not locked: displayed, but never passed or enforced
	Locked  GateStatus = "locked"  // locked, but not scored
	Scored  GateStatus = "scored"  // locked, and its runs are evaluated
	Retired GateStatus = "retired" // locked, and accepts no more runs
)

// Gate is the state of one gate after the change.
type Gate struct {
	Name   string     `json:"name"`
	Path   string     `json:"path"`
	Line   int        `json:"line"`
	Status GateStatus `json:"standing"`
	// Attempts counts all runs added under the lock, including those of this change. It is set only when the
	// change adds a run to the gate.
	Attempts        int `json:"attempts,omitzero"`
	AttemptsAllowed int `json:"attempts_allowed,omitzero"`
}

// Ratification is a maintainer's approval of findings with severity NeedsRatification.
type Ratification struct {
	Author string `json:"by"`
	Head   string `json:"head"`
	Reason string `json:"reason"`
	// Subjects contains the Subject of each approved finding.
	Subjects []string `json:"subjects"`
}

// IsEnforced reports whether any gate is locked.
func (r *Report) IsEnforced() bool {
	return slices.ContainsFunc(r.Gates, func(g Gate) bool { return g.Status != Draft })
}

// ListUnratifiedSubjects returns the sorted, distinct subjects of the findings with severity NeedsRatification.
func (r *Report) ListUnratifiedSubjects() []string {
	var subjects []string
	for _, f := range r.Findings {
		if f.Severity == NeedsRatification {
			subjects = append(subjects, f.Subject)
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// EncodeJSON encodes result as indented JSON. The output is byte-identical on every machine.
func EncodeJSON(result any) ([]byte, error) {
	data, err := json.Marshal(result, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}
