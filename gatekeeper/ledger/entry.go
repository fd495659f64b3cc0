// Package ledger reads and appends the entries that record verdicts, ratifications and re-runs.
package ledger

import (
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// EntryFormat is the version of the entry schema. Fields may be added within a version.
const EntryFormat = 1

// Kind is the type of event that an entry records.
type Kind string

// The kinds of entry.
const (
	KindVerdict      Kind = "verdict"
	KindRatification Kind = "ratification"
	KindRerun        Kind = "rerun"
	KindRegeneration Kind = "regeneration"
	KindQuery        Kind = "query"
	KindUnseal       Kind = "unseal"
)

// Entry is one file of the ledger. Anyone with push access can write one, so it is untrusted
// until it has been replayed.
type Entry struct {
	Format  int    `json:"format"`
	Kind    Kind   `json:"kind"`
	Version string `json:"version"`
	// RulesRevision is the revision of the checking rules of Version.
	RulesRevision report.RulesRevision `json:"rules_revision,omitzero"`
	Time          time.Time            `json:"time"`
	RepositoryID  int64                `json:"repository_id,omitzero"`
	// Pull is the pull request number. For a merge queue group, it is the last one in the group.
	Pull   int  `json:"pull"`
	Queued bool `json:"queued,omitzero"`
	// Branch is the base branch, and Base is its tip when the check ran.
	Branch string `json:"branch"`
	Base   string `json:"base"`
	Head   string `json:"head"`
	// DefaultTip, ProtectedTips and ArtifactBase are the values of the check's request. Replay must use the same.
	DefaultTip    string   `json:"default_tip,omitempty"`
	ProtectedTips []string `json:"protected_tips,omitempty"`
	ArtifactBase  string   `json:"artifact_base,omitempty"`
	// RestrictData is true if a data directory was configured. Replay must use the same value.
	RestrictData bool `json:"guard_data,omitzero"`
	// Redacted, Untrusted and QueriesSeen are those of the check's report.
	Redacted    bool `json:"redacted,omitzero"`
	Untrusted   bool `json:"untrusted,omitzero"`
	QueriesSeen int  `json:"queries_seen,omitzero"`
	// Artifacts lists the workflow artifacts that the check read.
	Artifacts []Artifact `json:"artifacts,omitempty"`

	// Report is a verdict, with the digests of its inputs and the ratifications that it used.
	Report *report.Report `json:"report,omitempty"`

	// Comment is the ID of the comment that has the command, and By is its author.
	Comment      int64                `json:"comment,omitzero"`
	By           string               `json:"by,omitempty"`
	Ratification *report.Ratification `json:"ratification,omitempty"`
	Rerun        *Rerun               `json:"rerun,omitempty"`
	// Query is recorded before it is answered. Sequence is its 1-based index in the ledger's QueryHistory.
	Query    *report.Query `json:"query,omitempty"`
	Sequence int           `json:"sequence,omitzero"`
	Unsealed *Unsealed     `json:"unsealed,omitempty"`
}

// Unsealed publishes the key of one sealed file.
type Unsealed struct {
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
	FileKey string `json:"file_key"`
}

// Artifact identifies a ZIP archive from a workflow run. GitHub retains it until Expires.
type Artifact struct {
	Name    string    `json:"name"`
	Run     int64     `json:"run"`
	SHA256  string    `json:"sha256"`
	Expires time.Time `json:"expires"`
	// AtBase is true if the workflow ran on the base commit.
	AtBase bool `json:"at_base,omitzero"`
}

// Rerun is a request to recompute seeds, and its result.
type Rerun struct {
	Seeds   []int              `json:"seeds"`
	RunFile string             `json:"run_file,omitempty"`
	Results []report.RerunSeed `json:"results"`
	// WorkflowRun is the ID of the workflow run that was dispatched to regenerate Seeds.
	WorkflowRun int64 `json:"workflow_run,omitzero"`
}

// Path returns the entry's path in the ledger. It does not depend on e.Time, so appending a
// repeated result is idempotent.
func (e *Entry) Path() (string, error) {
	if e.Kind == KindQuery {
		return fmt.Sprintf("%s/%08d-%.12s.json", queriesDirectory, e.Sequence, e.Query.ID), nil
	}
	if e.Kind != KindVerdict {
		return fmt.Sprintf("pulls/%d/%s-%d.json", e.Pull, e.Kind, e.Comment), nil
	}
	withoutTime := *e.toStoredEntry()
	withoutTime.Time = time.Time{}
	data, err := report.EncodeJSON(withoutTime)
	digest := sha256.Sum256(data)
	return fmt.Sprintf("pulls/%d/%s-%.12s-%x.json", e.Pull, e.Kind, e.Head, digest[:12]), err
}

// UsesExternalData reports whether a data directory or an artifact was available to the check.
func (e *Entry) UsesExternalData() bool { return e.RestrictData || len(e.Artifacts) > 0 }

// ParseEntry decodes data, and returns an error if the entry is incomplete or inconsistent.
func ParseEntry(data []byte) (*Entry, error) {
	var e Entry
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	if err := e.validate(); err != nil {
		return nil, err
	}
	return &e, nil
}

func (e *Entry) validate() error {
	if e.Format != EntryFormat {
		return fmt.Errorf("unsupported format %d; this version reads format %d", e.Format, EntryFormat)
	}
	if !git.IsID(e.Base) || !git.IsID(e.Head) {
		return errors.New("base and head must be full commit IDs")
	}
	switch e.Kind {
	case KindVerdict:
		if e.Report == nil || e.Report.Base != e.Base || e.Report.Head != e.Head {
			return errors.New("report is missing, or its base or head differs from the entry's")
		}
	case KindRatification:
		if e.Ratification == nil || e.Ratification.Head != e.Head {
			return errors.New("ratification is missing, or its head differs from the entry's")
		}
	case KindRerun, KindRegeneration:
		if e.Rerun == nil {
			return errors.New("rerun is missing")
		}
	case KindQuery:
		if e.Query == nil {
			return errors.New("query is missing")
		}
	case KindUnseal:
		if e.Unsealed == nil {
			return errors.New("unsealed is missing")
		}
	default:
		return fmt.Errorf("unknown kind %q", e.Kind)
	}
	return nil
}
