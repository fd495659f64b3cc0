package report

import (
	"cmp"
	"slices"
)

// Severity determines a finding's effect on the verdict.
type Severity string

// The severities, most severe first.
const (
	Error             Severity = "error"
	NeedsRatification Severity = "needs_ratification"
	Warning           Severity = "warning"
	Notice            Severity = "notice"
)

// IsBlocking reports whether s prevents a merge. An unknown severity does.
func (s Severity) IsBlocking() bool { return s != Warning && s != Notice }

// Code is the stable name of a kind of finding.
type Code string

// The finding codes. docs/findings.md documents the cause and fix of each.
const (
	ContractInvalid         Code = "contract.invalid"
	ContractUnlockedChanged Code = "contract.unlocked_changed"
	LockChanged             Code = "lock.changed"
	LockAdded               Code = "lock.added"
	AmendmentNotAdditive    Code = "amendment.not_additive"
	AmendmentMismatch       Code = "amendment.mismatch"
	AmendmentUnratified     Code = "amendment.unratified"
	AmendmentProposed       Code = "amendment.proposed"
	AmendmentWithdrawn      Code = "amendment.withdrawn"
	AmendmentApplied        Code = "amendment.applied"
	HistoryEdited           Code = "history.edited"
	HistoryAmbiguous        Code = "history.ambiguous"
	SettingsLoosened        Code = "settings.loosened"
	EvidenceChanged         Code = "evidence.changed"
	DerivationMismatch      Code = "derivation.mismatch"
	DigestMismatch          Code = "digest.mismatch"
	DigestMissing           Code = "digest.missing"
	DocumentMismatch        Code = "document.mismatch"
	DataInvalid             Code = "data.invalid"
	DataFrozen              Code = "data.frozen"
	DataRegrouped           Code = "data.regrouped"
	DataRestricted          Code = "data.restricted"
	DataNoBase              Code = "data.no_base"
	DataPartialBaseline     Code = "data.partial_baseline"
	GateFailed              Code = "gate.failed"
	HoldoutPending          Code = "holdout.pending"
	HoldoutExhausted        Code = "holdout.exhausted"
	HoldoutUnavailable      Code = "holdout.unavailable"
	LedgerUnprotected       Code = "ledger.unprotected"
	LedgerUnsigned          Code = "ledger.unsigned"
	RunMisreported          Code = "run.misreported"
	RunUnchecked            Code = "run.unchecked"
	RunSelfRescue           Code = "run.self_rescue"
	RunNotAllowed           Code = "run.not_allowed"
	RunMissing              Code = "run.missing"
	RunUnproven             Code = "run.unproven"
	RunLineage              Code = "run.lineage"
	RunRepeated             Code = "run.repeated"
	MergeConflict           Code = "merge.conflict"
)

// Finding is one diagnostic about a change.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Gate     string   `json:"gate,omitempty"`
	Path     string   `json:"path,omitempty"`
	Line     int      `json:"line,omitzero"`
	// Message is unformatted text that describes the problem and its fix. It may contain untrusted text from the
	// change, so every output format escapes it.
	Message string `json:"message"`
	// Before and After contain the differing lines if the finding concerns an edit.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Subject is a digest of the finding and the bytes it concerns. A Ratification lists it in Subjects.
	Subject string `json:"subject,omitempty"`
	// RatifiedBy is the maintainer who ratified the finding, if any.
	RatifiedBy string `json:"ratified_by,omitempty"`
	// Since is set by AddedIn.
	Since RulesRevision `json:"-"`
}

// SortFindings sorts findings in place by descending severity, then by location, and removes duplicates.
func SortFindings(findings []Finding) []Finding {
	order := []Severity{Error, NeedsRatification, Warning, Notice}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Code, b.Code),
			cmp.Compare(a.Gate, b.Gate),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(findings)
}
