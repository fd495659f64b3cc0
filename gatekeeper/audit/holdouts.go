package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// openLedger opens the ledger under the signers at a.To, reads its queries, and adds the keys of unsealed tables to a.Key.
func (a *auditor) openLedger(ctx context.Context) (snapshot *ledger.Ledger, err error) {
	if a.signing.Signers, err = gatekeeper.ReadSigners(ctx, a.store, a.To); err != nil {
		return nil, err
	}
	if snapshot, err = ledger.Open(ctx, a.store, a.Ledger, a.signing); err != nil {
		return nil, err
	}
	if a.queries, err = snapshot.ReadQueries(ctx); err != nil {
		return nil, err
	}
	a.result.Ledger.Budgets = summarizeBudgets(a.queries.Queries)
	fileKeys, err := snapshot.ReadFileKeys(ctx)
	a.Key = a.Key.WithFileKeys(fileKeys)
	return snapshot, err
}

// summarizeBudgets returns each table that has been queried, with its query count as Number.
func summarizeBudgets(queries []report.RecordedQuery) (budgets []report.QueryTable) {
	for _, query := range queries {
		for _, hidden := range query.Tables {
			i := slices.IndexFunc(budgets, func(budget report.QueryTable) bool { return budget.SHA256 == hidden.SHA256 })
			if i < 0 {
				i, budgets = len(budgets), append(budgets, report.QueryTable{Path: hidden.Path, SHA256: hidden.SHA256})
			}
			budgets[i].Number, budgets[i].Budget = max(budgets[i].Number+1, hidden.Number), hidden.Budget
		}
	}
	return budgets
}

// verifyCommits refutes each commit that lacks a valid signature after signing began, and each file
// that an unsigned commit modified or deleted, since the ledger is append-only.
func (a *auditor) verifyCommits(ctx context.Context) error {
	commits, err := a.store.ListFullHistory(ctx, a.Ledger, []string{"pulls", "queries"})
	if err != nil {
		return err
	}
	signedByID := map[string]*ledger.SignedCommit{}
	var first *ledger.SignedCommit
	for _, commit := range commits {
		if len(a.signing.Signers) > 0 {
			if signedByID[commit.ID], err = a.signing.VerifyCommit(ctx, a.store, commit.ID); err != nil {
				return err
			}
			first = cmp.Or(first, signedByID[commit.ID])
		}
	}
	predatesSigning := map[string]bool{}
	for _, commit := range slices.Backward(commits) {
		if first == nil || commit.ID == first.UnsignedUntil || predatesSigning[commit.ID] {
			for _, id := range append(commit.Parents, commit.ID) {
				predatesSigning[id] = true
			}
		}
	}
	for _, commit := range commits {
		switch signed := signedByID[commit.ID]; {
		case signed != nil && *signed == *first:
			continue
		case !predatesSigning[commit.ID]:
			a.addUnsignedFinding(commit.ID, "None of the settings' `signers` signed this commit for this ledger, so what it adds or removes is ignored.")
		}
		for _, change := range commit.Changes {
			if change.Before.ID != "" {
				a.addEntryStatus(change.Path, report.EntryRefuted, fmt.Sprintf("The entry was modified or deleted by ledger commit %.7s.", commit.ID))
			}
		}
	}
	return nil
}

func (a *auditor) addUnsignedFinding(path, reason string) {
	a.addEntryStatus(path, report.EntryRefuted, reason)
	a.result.Ledger.Entries[len(a.result.Ledger.Entries)-1].Code = report.LedgerUnsigned
}

// requiresSignature reports whether the settings at commit list signers.
func (a *auditor) requiresSignature(ctx context.Context, commit string) (bool, error) {
	if len(a.signing.Signers) == 0 || commit == "" {
		return false, nil
	}
	signers, err := gatekeeper.ReadSigners(ctx, a.repo, commit)
	return len(signers) > 0, err
}

// findSealedInput returns the path of a sealed table that verdict was scored on, and that no available key decrypts.
func (a *auditor) findSealedInput(ctx context.Context, base string, verdict *report.Report) (string, error) {
	for _, run := range verdict.Runs {
		for _, file := range run.Inputs {
			if file.Origin != string(source.Sealed) || !run.Verdict.IsKnown() {
				continue
			}
			if a.Key == nil {
				return file.Path, nil
			}
			// A sealed table that is read is in force, so the base has it.
			files, err := source.Load(ctx, a.repo, base)
			if err != nil {
				return "", err
			}
			ciphertext, err := source.ReadFile(ctx, files, file.Path, source.MaxSealedBytes)
			if err != nil {
				return "", input.IgnoreError(err)
			}
			if _, keyErr := a.Key.ExtractFileKey(ciphertext); keyErr != nil {
				return file.Path, nil //nolint:nilerr // The key is missing, which is a result.
			}
		}
	}
	return "", nil
}

// replayedLedger is the ledger as one entry's check read it. It has no answers, so that each is recomputed.
type replayedLedger struct {
	queries     []report.RecordedQuery
	isProtected bool
}

func (a *auditor) newReplayedLedger(entry *ledger.Entry) replayedLedger {
	queries := slices.Clone(a.queries.Queries[:min(max(entry.QueriesSeen, 0), len(a.queries.Queries))])
	for i := range queries {
		queries[i].PrefixLength = min(queries[i].PrefixLength, len(queries))
	}
	return replayedLedger{queries, entry.Report == nil || !slices.ContainsFunc(entry.Report.Findings, func(f report.Finding) bool { return f.Code == report.LedgerUnprotected })}
}

func (l replayedLedger) ReadQueries(context.Context) (*report.QueryLog, error) {
	return &report.QueryLog{Queries: l.queries}, nil
}

func (l replayedLedger) IsProtected(context.Context) (bool, error) { return l.isProtected, nil }
