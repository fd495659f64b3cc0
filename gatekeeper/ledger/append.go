package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	ledgerRef = "refs/heads/" + Branch
	// maxConflicts limits the pushes that are rejected because another writer advanced the branch.
	maxConflicts = 100
	// maxFailures limits the consecutive failures that no concurrent write explains.
	maxFailures = 3
	// maxBackoff limits the mean delay before a retry.
	maxBackoff = 5 * time.Second
)

// The errors of Append.
var (
	// ErrStale means that another writer recorded a query first, so the budgets must be counted again.
	ErrStale = errors.New("another query was recorded first")
	// ErrNoSigner means that the ledger is signed, and this process has none of its keys.
	ErrNoSigner = errors.New("the settings list `signers`, and this job has none of their keys")
)

// Remote is a mirror of the repository that contains the ledger branch.
type Remote interface {
	Store
	SignCommit(ctx context.Context, id, parent string, sign func(payload []byte) ([]byte, error)) (string, error)
	Fetch(ctx context.Context, refs ...string) ([]string, error)
	Commit(ctx context.Context, parent string, files map[string][]byte, message string) (string, error)
	Push(ctx context.Context, commit, ref string) error
}

// Fetch fetches the ledger branch from remote and opens it at its tip.
func Fetch(ctx context.Context, remote Remote, signing Signing) (*Ledger, error) {
	tip, err := fetchTip(ctx, remote)
	if err != nil {
		return nil, err
	}
	return Open(ctx, remote, tip, signing)
}

func fetchTip(ctx context.Context, remote Remote) (string, error) {
	tips, err := remote.Fetch(ctx, ledgerRef)
	if errors.Is(err, git.ErrNoRef) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return tips[0], nil
}

// Append commits the entries that are missing from the ledger, in one commit. It never
// force-pushes, so it cannot overwrite another writer's entry.
// A query is appended only if its Sequence is the next. It returns the ledger's commit.
func Append(ctx context.Context, remote Remote, signing Signing, entries ...*Entry) (commit string, err error) {
	if len(signing.Signers) > 0 && signing.Signer == nil {
		return "", ErrNoSigner
	}
	files, err := encodeEntries(ctx, remote, entries)
	if err != nil {
		return "", err
	}
	previousTip, conflictCount, failureCount := "", 0, 0
	policy := &backoff.ExponentialBackOff{RandomizationFactor: 1, Multiplier: 2}
	commit, err = backoff.Retry(ctx, func() (commit string, err error) {
		startTime := time.Now()
		tip, err := fetchTip(ctx, remote)
		if err == nil {
			commit, err = appendAtTip(ctx, remote, signing, tip, entries, files)
		}
		if err == nil {
			return commit, nil
		}
		if policy.InitialInterval == 0 {
			// Writers conflict for the duration of an attempt, so that scales the delays.
			policy.InitialInterval = min(time.Since(startTime), maxBackoff)
			policy.MaxInterval = min(16*policy.InitialInterval, maxBackoff)
			policy.Reset()
		}
		if errors.Is(err, git.ErrRejected) && tip != previousTip {
			conflictCount, failureCount = conflictCount+1, 0
		} else {
			failureCount++
		}
		if previousTip = tip; errors.Is(err, ErrStale) || conflictCount == maxConflicts || failureCount == maxFailures {
			return "", backoff.Permanent(err)
		}
		return "", err
	}, backoff.WithBackOff(policy), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return "", fmt.Errorf("appending to the %s branch: %w", Branch, err)
	}
	return commit, nil
}

func appendAtTip(ctx context.Context, remote Remote, signing Signing, tip string, entries []*Entry, files map[string][]byte) (string, error) {
	ledger, err := Open(ctx, remote, tip, signing)
	if err != nil {
		return "", err
	}
	if first := entries[0]; first.Kind == KindQuery {
		history, err := ledger.ReadQueries(ctx)
		if err != nil {
			return "", err
		}
		if len(history.Queries)+1 != first.Sequence {
			return "", ErrStale
		}
	}
	missing := map[string][]byte{}
	for path, content := range files {
		exists, err := ledger.containsFile(ctx, path)
		if err != nil {
			return "", err
		}
		// An unsigned file may be forged, so it is written again. An attempt keeps its first time.
		isUnproven := strings.HasPrefix(path, queriesDirectory) || signing.Signer != nil && !ledger.IsSigned(path) && !strings.HasPrefix(path, "attempts/")
		if !exists || isUnproven {
			missing[path] = content
		}
	}
	if len(missing) == 0 {
		return tip, nil
	}
	last := entries[len(entries)-1]
	message := fmt.Sprintf("Record %s on %.12s in pull request %d [skip ci]", last.Kind, last.Head, last.Pull)
	if signing.Signer != nil {
		message += fmt.Sprintf(trailerFormat, signing.RepositoryID, ledger.unsignedUntil)
	}
	// A signature on the tip's tree would vouch for whatever unsigned commits added to it.
	commit, err := remote.Commit(ctx, ledger.stateCommit, missing, message)
	if err == nil && signing.Signer != nil {
		commit, err = remote.SignCommit(ctx, commit, tip, signing.Signer.Sign)
	}
	if err != nil {
		return "", err
	}
	return commit, remote.Push(ctx, commit, ledgerRef)
}

// containsFile reports whether path is already recorded. Entry paths are predictable, so a file
// under pulls/ counts only if it is a valid entry whose Path equals path.
func (l *Ledger) containsFile(ctx context.Context, path string) (bool, error) {
	if !l.files.Has(path) || !strings.HasPrefix(path, "pulls/") {
		return l.files.Has(path), nil
	}
	record, err := l.readRecord(ctx, path)
	if err != nil || record.Entry == nil {
		return false, err
	}
	expectedPath, err := record.Entry.Path()
	return expectedPath == path, err
}

func encodeEntries(ctx context.Context, store source.Store, entries []*Entry) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, entry := range entries {
		if err := entry.validate(); err != nil {
			return nil, fmt.Errorf("invalid ledger entry: %w", err)
		}
		path, err := entry.Path()
		if err != nil {
			return nil, err
		}
		if files[path], err = report.EncodeJSON(entry.toStoredEntry()); err != nil {
			return nil, err
		}
		if len(files[path]) > maxEntryBytes {
			return nil, fmt.Errorf("the %s entry is %d bytes even without its values, over the limit of %d MB; split the pull request", entry.Kind, len(files[path]), maxEntryBytes>>20)
		}
		indexAnswers(entry, path, files)
		if err := indexAttempts(ctx, store, entry, path, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}
