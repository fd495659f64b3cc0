package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// passingEntry is a ledger entry with a passing verdict.
type passingEntry struct {
	*ledger.Entry
	recording                *recording
	missingCommits, isSigned bool
}

func (a *auditor) verifyLedger(ctx context.Context) error {
	a.result.Ledger = &report.LedgerAudit{Commit: a.Ledger}
	snapshot, err := a.openLedger(ctx)
	if err != nil {
		return err
	}
	records, err := snapshot.ReadRecords(ctx)
	if err != nil {
		return err
	}
	a.total += len(records)
	if err := a.verifyCommits(ctx); err != nil {
		return err
	}
	for _, record := range records {
		if entry := record.Entry; entry != nil && entry.Kind == ledger.KindVerdict {
			commits := [2]string{entry.Base, entry.Head}
			a.verdictsByCommits[commits] = append(a.verdictsByCommits[commits], entry.Report)
		}
	}
	for _, record := range records {
		if err := a.verifyRecord(ctx, record, snapshot.IsSigned(record.Path)); err != nil {
			return fmt.Errorf("replaying %s: %w", record.Path, err)
		}
		a.advanceProgress(1)
	}
	return nil
}

func (a *auditor) addEntryStatus(path string, status report.EntryStatus, reason string) {
	a.result.Ledger.Entries = append(a.result.Ledger.Entries, report.AuditedEntry{Path: path, Status: status, Reason: reason})
	if status == report.EntryRefuted {
		a.result.Verdict = report.Blocked
	}
}

func (a *auditor) verifyRecord(ctx context.Context, record ledger.Record, isSigned bool) error {
	entry := record.Entry
	if entry == nil {
		a.addEntryStatus(record.Path, report.EntryRefuted, record.Problem)
		return nil
	}
	a.entryBases[entry.Base] = true
	missingCommits, err := a.listMissingCommits(ctx, entry)
	if err != nil {
		return err
	}
	if missingCommits == nil && !isSigned {
		if needsSignature, err := a.requiresSignature(ctx, entry.Base); err != nil {
			return err
		} else if needsSignature {
			a.addUnsignedFinding(record.Path, "The entry's base lists `signers`, but none of the current ones signed it.")
			return nil
		}
	}
	result := replayResult{status: report.EntryNotReplayable}
	switch {
	case a.From != "" && entry.Base != a.From && !a.repo.precedes(entry.Base, a.To):
		// entry.Base is outside the range, so the entry is only used to match merges.
		result.status = ""
	case entry.Kind == ledger.KindRegeneration:
		result.reason = "The entry records a workflow's output, and audit does not run workflows."
	case entry.Kind == ledger.KindUnseal, entry.Kind == ledger.KindQuery:
		result.status = "" // each is verified through the verdicts that depend on it
	case missingCommits != nil:
		result.reason = fmt.Sprintf("Commit %.7s is not in this clone. Run: git fetch origin %s", missingCommits[0], missingCommits[0])
	default:
		if result, err = a.replayEntry(ctx, entry); err != nil {
			return err
		}
	}
	if result.status != "" {
		a.addEntryStatus(record.Path, result.status, result.reason)
		a.result.Ledger.Entries[len(a.result.Ledger.Entries)-1].Signed = isSigned
	}
	if result.status == report.EntryRefuted || entry.Kind != ledger.KindVerdict || entry.Report.Verdict != report.Pass {
		return nil
	}
	if result.recording == nil {
		result.recording, err = a.newPartialRecording(ctx, entry, missingCommits)
	}
	a.passingEntries = append(a.passingEntries, passingEntry{entry, result.recording, missingCommits != nil, isSigned})
	return err
}

// newPartialRecording returns the recording of a verdict that is not replayed, for the replay of its merge. It omits missingCommits.
func (a *auditor) newPartialRecording(ctx context.Context, entry *ledger.Entry, missingCommits []string) (*recording, error) {
	r, err := a.newRecording(ctx, entry, entry.Report, true)
	if err != nil {
		return nil, err
	}
	isMissing := func(commit string) bool { return slices.Contains(missingCommits, commit) }
	if r.request.ProtectedTips = slices.DeleteFunc(slices.Clone(r.request.ProtectedTips), isMissing); isMissing(r.request.DefaultTip) {
		r.request.DefaultTip = ""
	}
	if !isMissing(entry.Base) {
		r.sealedPath, err = a.findSealedInput(ctx, entry.Base, entry.Report)
	}
	return r, err
}

func (a *auditor) listMissingCommits(ctx context.Context, entry *ledger.Entry) (missing []string, err error) {
	defaultTip, protectedTips, artifactBase := getOtherCommits(entry)
	for _, commit := range append([]string{entry.Base, entry.Head, defaultTip, artifactBase}, protectedTips...) {
		if commit == "" {
			continue
		}
		if resolved, err := a.repo.Resolve(ctx, commit); err != nil {
			return nil, err
		} else if resolved != commit {
			missing = append(missing, commit)
		}
	}
	return missing, nil
}
