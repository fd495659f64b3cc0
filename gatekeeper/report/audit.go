package report

import "time"

// Audit is the result of replaying a history, and its ledger if it has one.
type Audit struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Verdict is Pass if no change is blocked or unrecorded, and no ledger entry is refuted.
	Verdict   Verdict         `json:"verdict"`
	Changes   []AuditedChange `json:"changes"`
	Timelines []Timeline      `json:"timelines"`
	Ledger    *LedgerAudit    `json:"ledger,omitempty"`
}

// The verdicts that only a change in an audit can have.
const (
	NoContract    Verdict = "no_contract"    // no contract existed yet
	NotReplayable Verdict = "not_replayable" // it was evaluated on data that is unavailable, or under earlier rules
)

// LedgerStatus indicates whether the ledger contains a passing verdict for a merged change.
type LedgerStatus string

// The ledger statuses. A change that predates the ledger has none.
const (
	Recorded LedgerStatus = "recorded"
	// Claimed means that the commit message references a passing pull request whose head is unavailable for
	// comparison.
	Claimed    LedgerStatus = "claimed"
	Unrecorded LedgerStatus = "unrecorded"
)

// AuditedChange is one step of first-parent history, or several that one pull request merged.
type AuditedChange struct {
	Base    string    `json:"base"`
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Verdict Verdict   `json:"verdict"`
	// Reason says why the change is not replayable, or why several commits count as one change.
	Reason string `json:"reason,omitempty"`
	// Findings omits the warnings and notices that the previous change also had.
	Findings     []Finding    `json:"findings"`
	PullNumber   int          `json:"pull,omitzero"`
	LedgerStatus LedgerStatus `json:"receipt,omitempty"`
}

// Timeline lists the events of one gate, oldest first.
type Timeline struct {
	Gate   string  `json:"gate"`
	Events []Event `json:"events"`
}

// EventKind is the type of a timeline event.
type EventKind string

// The kinds of event.
const (
	EventLocked       EventKind = "locked"
	EventProposed     EventKind = "proposed"
	EventWithdrawn    EventKind = "withdrawn"
	EventAmended      EventKind = "amended"
	EventRetired      EventKind = "retired"
	EventLockViolated EventKind = "broken" // changed without an amendment
	EventAttempt      EventKind = "attempt"
)

// Event is one entry of a timeline.
type Event struct {
	Kind   EventKind `json:"kind"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	// Blocked is set if the gate had a blocking finding in that change.
	Blocked    bool       `json:"blocked,omitzero"`
	RatifiedBy string     `json:"ratified_by,omitempty"`
	Amendment  *Amendment `json:"amendment,omitempty"`
	Run        string     `json:"run,omitempty"`
	Attempt    int        `json:"attempt,omitzero"`
	Supersedes string     `json:"supersedes,omitempty"`
	Verdict    Outcome    `json:"verdict,omitempty"`
}

// LedgerAudit is the result of replaying a ledger.
type LedgerAudit struct {
	Commit  string         `json:"commit"`
	Entries []AuditedEntry `json:"entries"`
	// Budgets has each hidden table that was queried. Number is its query count.
	Budgets []QueryTable `json:"budgets,omitempty"`
}

// EntryStatus is the result of verifying a ledger entry.
type EntryStatus string

// The statuses of an entry.
const (
	EntryVerified      EntryStatus = "verified"
	EntryNotReplayable EntryStatus = "not_replayable"
	EntryRefuted       EntryStatus = "refuted" // it replays differently, is unreadable, or was edited or removed
)

// AuditedEntry is one file of the ledger, or one commit that lacks a signature.
type AuditedEntry struct {
	Path   string      `json:"path"`
	Status EntryStatus `json:"status"`
	Signed bool        `json:"signed,omitzero"`
	Code   Code        `json:"code,omitempty"`
	Reason string      `json:"reason,omitempty"`
}
