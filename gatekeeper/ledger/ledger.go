package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Branch is the name of the ledger's branch. Other kinds of ref cannot be protected.
const Branch = "gatekeeper-audit"

const maxEntryBytes = 64 << 20

// Ledger is a read-only snapshot of the ledger.
type Ledger struct {
	// Tip is the branch's commit, or "" if the ledger is empty.
	Tip   string
	store Store
	// files is the tree of stateCommit: the newest signed commit if isSigned is set, and otherwise Tip.
	files       *source.Snapshot
	stateCommit string
	isSigned    bool
	// unsignedFiles is the tree of unsignedUntil, the last commit before signing began.
	unsignedFiles *source.Snapshot
	unsignedUntil string
}

// NewEmpty returns a ledger without entries.
func NewEmpty() *Ledger { return &Ledger{files: source.New(nil, nil)} }

// Open opens the ledger whose branch is at the commit tip. An empty tip yields an empty ledger.
// Once a commit is signed, whatever unsigned commits did after it is ignored.
func Open(ctx context.Context, store Store, tip string, signing Signing) (*Ledger, error) {
	if tip == "" {
		return NewEmpty(), nil
	}
	l := &Ledger{Tip: tip, store: store, stateCommit: tip, unsignedUntil: tip}
	commit, signed, err := signing.findNewestSignedCommit(ctx, store, tip)
	if signed != nil {
		l.stateCommit, l.isSigned, l.unsignedUntil = commit, true, signed.UnsignedUntil
	}
	if err == nil && signed != nil && l.unsignedUntil != "" {
		l.unsignedFiles, err = source.Load(ctx, store, l.unsignedUntil)
	}
	if err == nil {
		l.files, err = source.Load(ctx, store, l.stateCommit)
	}
	return l, err
}

// Record is one ledger file. Entry is nil if the file is invalid, and Problem then describes the error.
type Record struct {
	Path    string
	Entry   *Entry
	Problem string
}

// ReadRecords reads every entry file: the invalid ones first, then the valid ones, oldest first.
func (l *Ledger) ReadRecords(ctx context.Context) ([]Record, error) {
	return l.readRecords(ctx, l.files.Glob("pulls/**"))
}

// ReadEntries returns the valid entries of the pull request numbered pull, oldest first.
func (l *Ledger) ReadEntries(ctx context.Context, pull int) ([]*Entry, error) {
	records, err := l.readRecords(ctx, l.files.Glob(fmt.Sprintf("pulls/%d/*", pull)))
	return getValidEntries(records), err
}

// ReadRatifications returns the valid ratification entries of all pull requests, oldest first.
func (l *Ledger) ReadRatifications(ctx context.Context) ([]*Entry, error) {
	records, err := l.readRecords(ctx, l.files.Glob(fmt.Sprintf("pulls/*/%s-*", KindRatification)))
	return getValidEntries(records), err
}

func getValidEntries(records []Record) []*Entry {
	var entries []*Entry
	for _, record := range records {
		if record.Entry != nil {
			entries = append(entries, record.Entry)
		}
	}
	return entries
}

func (l *Ledger) readRecords(ctx context.Context, paths []string) ([]Record, error) {
	if err := l.prefetchFiles(ctx, paths); err != nil {
		return nil, err
	}
	var invalidRecords, entries []Record
	for _, path := range paths {
		record, err := l.readRecord(ctx, path)
		switch {
		case err != nil:
			return nil, err
		case record.Entry == nil:
			invalidRecords = append(invalidRecords, record)
		default:
			entries = append(entries, record)
		}
	}
	slices.SortStableFunc(entries, func(a, b Record) int { return a.Entry.Time.Compare(b.Entry.Time) })
	return append(invalidRecords, entries...), nil
}

func (l *Ledger) prefetchFiles(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil // an empty ledger has no store
	}
	return l.files.Prefetch(ctx, paths)
}

func (l *Ledger) readRecord(ctx context.Context, path string) (Record, error) {
	record := Record{Path: path}
	data, err := source.ReadFile(ctx, l.files, path, maxEntryBytes)
	if inputError, ok := input.AsError(err); ok {
		record.Problem = inputError.Error()
		return record, nil
	}
	if err != nil {
		return record, err
	}
	if record.Entry, err = ParseEntry(data); err != nil {
		record.Problem = fmt.Sprintf("%s is not a valid ledger entry: %v", path, err)
	}
	return record, nil
}
