package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// loadSigning returns the default branch's `signers`, and this job's key if it is one of them.
func (s *ledgerStore) loadSigning(ctx context.Context) (ledger.Signing, error) {
	if s.signing != nil {
		return *s.signing, nil
	}
	defaultTip, err := s.mirror.fetchDefaultTip(ctx)
	if err != nil {
		return ledger.Signing{}, err
	}
	signers, err := retryGitRead(ctx, func() ([]string, error) { return gatekeeper.ReadSigners(ctx, s.mirror.repository, defaultTip) })
	if err != nil {
		return ledger.Signing{}, err
	}
	signing := ledger.Signing{Signers: signers}
	if len(signers) > 0 {
		repository, err := s.settings.GetRepository(ctx)
		if err != nil {
			return signing, err
		}
		signing.RepositoryID = repository.ID
	}
	available, err := s.signingKey.ListSigners()
	if i := slices.IndexFunc(available, signing.Signers.Contains); i >= 0 {
		signing.Signer = available[i]
	}
	s.signing = &signing
	return signing, err
}

func (s *ledgerStore) fetchVerifiedLedger(ctx context.Context) (*ledger.Ledger, error) {
	signing, err := s.loadSigning(ctx)
	if err != nil {
		return nil, err
	}
	return retryGitRead(ctx, func() (*ledger.Ledger, error) { return ledger.Fetch(ctx, s.mirror.repository, signing) })
}

// ReadQueries implements gatekeeper.QueryLedger. Unlike readEntries it fails on an error, since an empty ledger would reset the budgets.
func (s *ledgerStore) ReadQueries(ctx context.Context) (*report.QueryLog, error) {
	current, err := s.fetchVerifiedLedger(ctx)
	var history *ledger.QueryHistory
	if err == nil {
		history, err = current.ReadQueries(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the ledger's queries: %w", err)
	}
	s.queryEntries = history.Entries
	return &history.QueryLog, nil
}

// IsProtected implements gatekeeper.QueryLedger.
func (s *ledgerStore) IsProtected(ctx context.Context) (bool, error) {
	if s.isProtected == nil {
		rules, err := s.settings.GetBranchRules(ctx, ledger.Branch)
		if err != nil && !errors.Is(err, forge.ErrDenied) {
			return false, err
		}
		s.isProtected = new(rules.BlocksForcePush && rules.BlocksDeletion)
	}
	return *s.isProtected, nil
}
