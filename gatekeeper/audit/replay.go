// Package audit replays merged history and verifies the entries of the ledger.
package audit

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Request specifies the commit range, ledger and data directories to audit.
type Request struct {
	// From and To are commit IDs. The range excludes From; an empty From selects all ancestors of To.
	From, To string
	// Ledger is the commit ID of the ledger branch's tip, or empty if the branch does not exist.
	Ledger         string
	Data, BaseData *source.Directory
	// Key decrypts sealed tables. It may be nil.
	Key      *seal.Key
	Progress func(done, total int)
}

// Repository contains the history and the ledger.
type Repository interface {
	gatekeeper.Repository
	ledger.Store
}

// auditor is the state of one audit.
type auditor struct {
	Request
	repo    *cachedHistory
	store   Repository
	signing ledger.Signing
	queries *ledger.QueryHistory
	checker *gatekeeper.Checker
	result  *report.Audit
	// passingEntries contains the ledger's passing verdicts that replay does not refute.
	passingEntries []passingEntry
	// verdictsByCommits has the ledger's reports by their base and head.
	verdictsByCommits map[[2]string][]*report.Report
	// directories has the directories of every recording.
	directories []*source.Directory
	// entryBases is the set of base commits of all ledger entries.
	entryBases  map[string]bool
	done, total int
}

// Replay re-evaluates each change in the first-parent history of request.To, and verifies the
// ledger. It returns an error only if the evaluation could not be completed.
func Replay(ctx context.Context, repo Repository, request Request) (*report.Audit, error) {
	history, err := readHistory(ctx, repo, request.From, request.To)
	if err != nil {
		return nil, err
	}
	a := &auditor{Request: request, repo: history, store: repo, checker: gatekeeper.NewChecker(history), total: len(history.commits), entryBases: map[string]bool{},
		verdictsByCommits: map[[2]string][]*report.Report{},
		result:            &report.Audit{Format: report.Format, Version: gatekeeper.Version(), Verdict: report.Pass}}
	if request.Ledger != "" {
		if err := a.verifyLedger(ctx); err != nil {
			return nil, err
		}
	}
	merges, err := a.findMerges(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.replayChanges(ctx, merges); err != nil {
		return nil, err
	}
	return a.result, nil
}

func (a *auditor) advanceProgress(steps int) {
	if a.done += steps; a.Progress != nil {
		a.Progress(a.done, a.total)
	}
}
