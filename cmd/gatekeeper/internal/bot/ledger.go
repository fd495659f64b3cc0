package bot

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// ledgerTimeout bounds an append, so that an unresponsive remote cannot delay the check indefinitely.
const ledgerTimeout = 3 * time.Minute

// ledgerStore reads and appends ledger entries through the mirror.
type ledgerStore struct {
	mirror   *mirror
	inputs   *inputLoader
	mutex    sync.Locker
	warn     warnFunc
	settings forge.SettingsService
	// signingKey may be nil.
	signingKey *seal.Key
	// signing and isProtected are nil until they have been read. queryEntries is the result of the last ReadQueries.
	signing      *ledger.Signing
	isProtected  *bool
	queryEntries []*ledger.Entry
}

// readEntries returns the ledger and its entries for pullNumber. On error it returns an empty
// ledger, which cannot cause a wrong pass.
func (s *ledgerStore) readEntries(ctx context.Context, pullNumber int) (*ledger.Ledger, []*ledger.Entry) {
	snapshot := s.fetchLedger(ctx)
	entries, err := retryGitRead(ctx, func() ([]*ledger.Entry, error) { return snapshot.ReadEntries(ctx, pullNumber) })
	if err != nil {
		s.warn(fmt.Errorf("reading the ledger: %w", err))
		return ledger.NewEmpty(), nil
	}
	return snapshot, entries
}

// fetchLedger returns an empty ledger on error.
func (s *ledgerStore) fetchLedger(ctx context.Context) *ledger.Ledger {
	snapshot, err := s.fetchVerifiedLedger(ctx)
	if err != nil {
		s.warn(fmt.Errorf("reading the ledger: %w", err))
		return ledger.NewEmpty()
	}
	return snapshot
}

func (s *ledgerStore) newEntry(kind ledger.Kind, pull forge.PullRequest, checkReport *report.Report) *ledger.Entry {
	return &ledger.Entry{
		Format: ledger.EntryFormat, Kind: kind, Version: gatekeeper.Version(), RulesRevision: report.CurrentRulesRevision, Time: time.Now().UTC(),
		Pull: pull.Number, Branch: pull.BaseBranch, Base: checkReport.Base, Head: checkReport.Head, RestrictData: s.inputs.hasRestrictedData(),
		Redacted: checkReport.Redacted, Untrusted: checkReport.Untrusted, QueriesSeen: checkReport.QueriesSeen,
		DefaultTip: checkReport.DefaultTip, ProtectedTips: checkReport.ProtectedTips, ArtifactBase: checkReport.Origins.ArtifactBase,
		Artifacts: s.inputs.byCommits[commitPair{checkReport.Base, checkReport.Head}].artifactRecords,
	}
}

func (s *ledgerStore) newVerdictEntry(pull forge.PullRequest, checkReport *report.Report) *ledger.Entry {
	entry := s.newEntry(ledger.KindVerdict, pull, checkReport)
	entry.Report = checkReport
	return entry
}

// appendEntries returns the ledger's commit.
func (s *ledgerStore) appendEntries(ctx context.Context, entries ...*ledger.Entry) (string, error) {
	signing, err := s.loadSigning(ctx)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		entry.RepositoryID = signing.RepositoryID
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, ledgerTimeout)
	defer cancel()
	return ledger.Append(ctx, s.mirror.repository, signing, entries...)
}

func (s *ledgerStore) getEntryURL(entry *ledger.Entry) string {
	path, err := entry.Path()
	if err != nil {
		return ""
	}
	return s.mirror.remote.RepositoryURL() + "/blob/" + ledger.Branch + "/" + path
}
