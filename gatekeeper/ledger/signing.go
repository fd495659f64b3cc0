package ledger

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Store is a repository that contains the ledger's history.
type Store interface {
	source.Store
	ListFullHistory(ctx context.Context, tip string, paths []string) ([]git.Commit, error)
	ReadSignedCommit(ctx context.Context, id string) (git.SignedCommit, error)
}

// Signing says whose commits count, and who signs new ones. The zero value reads and writes an unsigned ledger.
type Signing struct {
	Signers seal.PublicKeys
	// Signer is nil if this process has no key that is in Signers. It then cannot append.
	Signer *seal.Signer
	// RepositoryID rejects the commits that the same key signed for another repository. 0 accepts any.
	RepositoryID int64
}

// A signed commit's trailers name its repository, and the last commit before signing began.
const trailerFormat = "\n\nRepository: %d\nUnsigned-Until: %s"

var trailerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\n\nRepository: (\d+)\nUnsigned-Until: ?([0-9a-f]*)\n$`)
})

// SignedCommit is a ledger commit with a valid signature.
type SignedCommit struct {
	RepositoryID int64
	// UnsignedUntil is the parent of the first signed commit, or "" if it has none.
	UnsignedUntil string
}

// VerifyCommit returns nil unless one of s.Signers signed the commit for this repository.
func (s Signing) VerifyCommit(ctx context.Context, store Store, id string) (*SignedCommit, error) {
	commit, err := store.ReadSignedCommit(ctx, id)
	trailers := trailerPattern().FindSubmatch(commit.Payload)
	if err != nil || trailers == nil || !s.Signers.Verify(commit.Payload, commit.Signature) {
		return nil, err
	}
	repositoryID, _ := strconv.ParseInt(string(trailers[1]), 10, 64)
	if s.RepositoryID != 0 && repositoryID != s.RepositoryID {
		return nil, nil
	}
	return &SignedCommit{repositoryID, string(trailers[2])}, nil
}

// findNewestSignedCommit returns the newest signed commit in the history of tip, or "" if there is none.
// It searches every parent, because an unsigned merge can hide commits from a first-parent walk.
func (s Signing) findNewestSignedCommit(ctx context.Context, store Store, tip string) (string, *SignedCommit, error) {
	if len(s.Signers) == 0 {
		return "", nil, nil
	}
	if signed, err := s.VerifyCommit(ctx, store, tip); signed != nil || err != nil {
		return tip, signed, err
	}
	commits, err := store.ListFullHistory(ctx, tip, []string{queriesDirectory})
	if err != nil {
		return "", nil, err
	}
	for _, commit := range slices.Backward(commits) {
		if signed, err := s.VerifyCommit(ctx, store, commit.ID); signed != nil || err != nil {
			return commit.ID, signed, err
		}
	}
	return "", nil, nil
}

// IsSigned reports whether a signed commit added the file at path.
func (l *Ledger) IsSigned(path string) bool {
	return l.isSigned && l.files.Has(path) && l.files.ID(path) != l.unsignedFiles.ID(path)
}
