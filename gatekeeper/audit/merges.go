package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxRebasedCommits is GitHub's limit on the number of commits in a rebase merge.
const maxRebasedCommits = 100

// merge is one merged change: the inclusive index range of its commits, and its ledger entry.
type merge struct {
	first, last int
	entry       *passingEntry
	receipt     report.LedgerStatus
}

// findMerges partitions the commits into changes, and matches each to a passing ledger entry.
func (a *auditor) findMerges(ctx context.Context) ([]merge, error) {
	entriesByDigest, err := a.indexPassingEntries(ctx)
	if err != nil {
		return nil, err
	}
	ledgerStarted, err := a.isLedgerOlderThanRange(ctx)
	if err != nil {
		return nil, err
	}
	var merges []merge
	for i, commit := range a.repo.commits {
		m := merge{first: i, last: i}
		if ledgerStarted = ledgerStarted || a.entryBases[getFirstParent(commit)]; ledgerStarted {
			if m, err = a.findMerge(ctx, i, merges, entriesByDigest); err != nil {
				return nil, err
			}
		}
		merges = append(merges[:len(merges)-(m.last-m.first)], m)
	}
	return merges, nil
}

// isLedgerOlderThanRange reports whether the base of any entry is an ancestor of a.From.
func (a *auditor) isLedgerOlderThanRange(ctx context.Context) (bool, error) {
	if a.From == "" {
		return false, nil
	}
	for _, base := range slices.Sorted(maps.Keys(a.entryBases)) {
		resolved, err := a.repo.Resolve(ctx, base)
		isEarlier := false
		if resolved != "" {
			isEarlier, err = a.repo.IsAncestor(ctx, base, a.From)
		}
		if isEarlier || err != nil {
			return isEarlier, err
		}
	}
	return false, nil
}

// changeDigest identifies a change by the paths and resulting blobs of the files that it modifies.
type changeDigest [sha256.Size]byte

func computeChangeDigest(changed map[string]source.Entry) changeDigest {
	// fmt prints maps in key order, so the digest is deterministic.
	return sha256.Sum256(fmt.Appendf(nil, "%#v", changed))
}

func (a *auditor) indexPassingEntries(ctx context.Context) (map[changeDigest]*passingEntry, error) {
	entriesByDigest := map[changeDigest]*passingEntry{}
	for i, entry := range a.passingEntries {
		if entry.missingCommits {
			continue
		}
		changed, err := a.computeMergeChanges(ctx, entry.Base, entry.Head)
		if err != nil {
			return nil, err
		}
		if changed != nil {
			entriesByDigest[computeChangeDigest(changed)] = &a.passingEntries[i]
		}
	}
	return entriesByDigest, nil
}

// computeMergeChanges returns the files that merging head into base modifies, or nil on a conflict.
func (a *auditor) computeMergeChanges(ctx context.Context, base, head string) (map[string]source.Entry, error) {
	merged, _, err := a.repo.Merge(ctx, base, head)
	if merged == "" {
		return nil, err
	}
	before, err := a.repo.Files(ctx, base)
	if err != nil {
		return nil, err
	}
	after, err := a.repo.Files(ctx, merged)
	changed := map[string]source.Entry{}
	for _, files := range []map[string]source.Entry{before, after} {
		for path := range files {
			if before[path] != after[path] {
				changed[path] = after[path]
			}
		}
	}
	return changed, err
}

// findMerge finds the passing entry whose changes equal those of commit i (a merge or squash), or
// those of commit i combined with the unrecorded commits before it (a rebase).
func (a *auditor) findMerge(ctx context.Context, i int, previousMerges []merge, entriesByDigest map[changeDigest]*passingEntry) (merge, error) {
	netChanges := map[string]source.Entry{}
	finalEntries := map[string]source.Entry{}
	var singleCommitDigest changeDigest
	for first := i; ; first-- {
		for _, change := range a.repo.commits[first].Changes {
			if _, hasFinalEntry := finalEntries[change.Path]; !hasFinalEntry {
				finalEntries[change.Path] = change.After
			}
			if netChanges[change.Path] = finalEntries[change.Path]; finalEntries[change.Path] == change.Before {
				delete(netChanges, change.Path)
			}
		}
		if first == i {
			singleCommitDigest = computeChangeDigest(netChanges)
		}
		if entry := entriesByDigest[computeChangeDigest(netChanges)]; entry != nil {
			return merge{first, i, entry, report.Recorded}, nil
		}
		if commitCount := i - first + 1; commitCount == maxRebasedCommits || commitCount > len(previousMerges) || previousMerges[len(previousMerges)-commitCount].receipt != report.Unrecorded {
			return a.findMergeByReference(ctx, i, singleCommitDigest)
		}
	}
}

// findMergeByReference matches commit i to an entry by pull request number or head commit. It is the
// fallback if the base has since modified the same files, or if the head commit is missing.
func (a *auditor) findMergeByReference(ctx context.Context, i int, netChanges changeDigest) (merge, error) {
	commit := a.repo.commits[i]
	m := merge{first: i, last: i, receipt: report.Unrecorded}
	pull := 0
	if match := regexp.MustCompile(`^Merge pull request #(\d+) |\(#(\d+)\)$`).FindStringSubmatch(commit.Subject); match != nil {
		pull, _ = strconv.Atoi(match[1] + match[2])
	}
	for j, entry := range slices.Backward(a.passingEntries) {
		switch {
		case entry.Pull != pull && entry.Head != commit.ID && !slices.Contains(commit.Parents[min(1, len(commit.Parents)):], entry.Head):
		case entry.missingCommits && m.entry == nil:
			m.entry, m.receipt = &a.passingEntries[j], report.Claimed
		case !entry.missingCommits:
			changed, err := a.computeMergeChanges(ctx, getFirstParent(commit), entry.Head)
			if err != nil || changed != nil && computeChangeDigest(changed) == netChanges {
				return merge{i, i, &a.passingEntries[j], report.Recorded}, err
			}
		}
	}
	return m, nil
}
