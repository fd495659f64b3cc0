package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Attempt is the first verdict on a run in a pull request. The ledger indexes attempts by
// gate, so that listing them does not read any report.
type Attempt struct {
	Gate    string         `json:"gate"`
	Run     string         `json:"run"`
	Verdict report.Outcome `json:"verdict"`
	Pull    int            `json:"pull"`
	Head    string         `json:"head"`
	Time    time.Time      `json:"time"`
	// Entry is the path of the verdict's entry.
	Entry string `json:"entry"`
	// Files maps the run file, and each input in its directory, to its git blob ID.
	Files map[string]string `json:"files"`
}

// IsContainedIn reports whether files contains every blob of a.Files. For a base commit, this means
// that the run was merged.
func (a Attempt) IsContainedIn(files *source.Snapshot) bool {
	for path, id := range a.Files {
		if files.InputID(path) != id {
			return false
		}
	}
	return true
}

// getAttemptsDirectory returns the index directory of gate. It uses a digest, because a gate
// name may contain any character.
func getAttemptsDirectory(gate string) string {
	digest := sha256.Sum256([]byte(gate))
	return fmt.Sprintf("attempts/%x", digest[:8])
}

func indexAttempts(ctx context.Context, store source.Store, entry *Entry, entryPath string, files map[string][]byte) error {
	if entry.Kind != KindVerdict || entry.Queued {
		return nil
	}
	for _, run := range entry.Report.Runs {
		// A run with an error is an attempt too if any of its values was published.
		hasValue := slices.ContainsFunc(slices.Concat(run.Values, run.Diagnostics), func(v report.Value) bool { return v.Recomputed.IsFinite() })
		if run.Run == "" || !run.Verdict.IsKnown() && !hasValue {
			continue
		}
		head, err := source.Load(ctx, store, entry.Head)
		if err != nil {
			return err
		}
		attempt := Attempt{
			Gate: run.Gate, Run: run.Run, Verdict: run.Verdict, Pull: entry.Pull, Head: entry.Head, Time: entry.Time,
			Entry: entryPath, Files: map[string]string{run.Run: head.ID(run.Run)},
		}
		for _, input := range run.Inputs {
			if strings.HasPrefix(input.Path, path.Dir(run.Run)+"/") {
				attempt.Files[input.Path] = head.InputID(input.Path)
			}
		}
		identity, err := report.EncodeJSON([]any{attempt.Files, run.Inputs})
		if err != nil {
			return err
		}
		digest := sha256.Sum256(identity)
		name := fmt.Sprintf("%s/%d-%x.json", getAttemptsDirectory(run.Gate), entry.Pull, digest[:12])
		if files[name], err = report.EncodeJSON(attempt); err != nil {
			return err
		}
	}
	return nil
}

// ListAttempts lists a gate's attempts in every pull request, oldest first.
func (l *Ledger) ListAttempts(ctx context.Context, gate string) ([]Attempt, error) {
	paths := l.files.Glob(getAttemptsDirectory(gate) + "/*.json")
	if err := l.prefetchFiles(ctx, paths); err != nil {
		return nil, err
	}
	var attempts []Attempt
	for _, path := range paths {
		data, err := source.ReadFile(ctx, l.files, path, maxEntryBytes)
		if _, isInputError := input.AsError(err); err != nil && !isInputError {
			return nil, err
		}
		var attempt Attempt
		if json.Unmarshal(data, &attempt) == nil && attempt.Gate == gate {
			attempts = append(attempts, attempt)
		}
	}
	slices.SortStableFunc(attempts, func(a, b Attempt) int { return a.Time.Compare(b.Time) })
	return attempts, nil
}

// FindFirstVerdict returns the earliest recorded verdict on the version of run that is in
// files, or nil if there is none.
func (l *Ledger) FindFirstVerdict(ctx context.Context, gate, run string, files *source.Snapshot) (*report.Run, error) {
	attempts, err := l.ListAttempts(ctx, gate)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Run == run && a.IsContainedIn(files) })
	if first < 0 {
		return nil, nil
	}
	record, err := l.readRecord(ctx, attempts[first].Entry)
	if err != nil || record.Entry == nil || record.Entry.Report == nil {
		return nil, err
	}
	return FindRun(record.Entry.Report, gate, run), nil
}

// FindRun returns the element of result.Runs that matches gate and run, or nil if there is none.
func FindRun(result *report.Report, gate, run string) *report.Run {
	for i, candidate := range result.Runs {
		if candidate.Gate == gate && candidate.Run == run {
			return &result.Runs[i]
		}
	}
	return nil
}
