package ledger

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	queriesDirectory = "queries"
	answersDirectory = "answers"
)

// QueryHistory is every query that the ledger has had, oldest first.
type QueryHistory struct {
	report.QueryLog
	// Entries is parallel to Queries.
	Entries []*Entry
}

// ReadQueries lists the queries of the unsigned history, including deleted ones, and then those that signed commits added.
func (l *Ledger) ReadQueries(ctx context.Context) (*QueryHistory, error) {
	blobs, prefixLengths, err := l.listUnsignedQueryBlobs(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range l.files.Glob(queriesDirectory + "/*") {
		if l.IsSigned(file) {
			blobs, prefixLengths = append(blobs, l.files.Entry(file)), append(prefixLengths, 0)
		}
	}
	entryByName, names := map[string]source.Entry{}, make([]string, len(blobs))
	for i, blob := range blobs {
		names[i] = fmt.Sprint(i)
		entryByName[names[i]] = blob
	}
	versions := &Ledger{files: source.New(l.store, entryByName)}
	if err := versions.prefetchFiles(ctx, names); err != nil {
		return nil, err
	}
	history := &QueryHistory{Answers: l.listSignedAnswers()}
	// validCounts[i] is the number of valid queries among the first i blobs.
	validCounts, blobIndexes := make([]int, len(blobs)+1), []int{}
	for i, name := range names {
		record, err := versions.readRecord(ctx, name)
		if err != nil {
			return nil, err
		}
		if record.Entry != nil && record.Entry.Kind == KindQuery {
			history.Entries, blobIndexes = append(history.Entries, record.Entry), append(blobIndexes, i)
		}
		validCounts[i+1] = len(history.Entries)
	}
	for i, entry := range history.Entries {
		history.Queries = append(history.Queries, report.RecordedQuery{Query: *entry.Query, PrefixLength: max(i+1, validCounts[prefixLengths[blobIndexes[i]]])})
	}
	return history, nil
}

// listUnsignedQueryBlobs returns each version of each query file in the unsigned history. A merge
// makes the order before it arbitrary, so the prefix length of those blobs covers all of them. That of a later blob is 0.
func (l *Ledger) listUnsignedQueryBlobs(ctx context.Context) (blobs []source.Entry, prefixLengths []int, err error) {
	if l.unsignedUntil == "" {
		return nil, nil, nil
	}
	commits, err := l.store.ListFullHistory(ctx, l.unsignedUntil, []string{queriesDirectory})
	seen, unorderedCount := map[string]bool{"": true}, 0
	for _, commit := range commits {
		for _, change := range commit.Changes {
			if !seen[change.After.ID] {
				seen[change.After.ID], blobs = true, append(blobs, change.After)
			}
		}
		if len(commit.Parents) > 1 {
			unorderedCount = len(blobs)
		}
	}
	prefixLengths = make([]int, len(blobs))
	for i := range unorderedCount {
		prefixLengths[i] = unorderedCount
	}
	return blobs, prefixLengths, err
}

// indexAnswers adds a file for each answered query of a verdict. Its name has the answer, so that listing answers reads no blob.
func indexAnswers(entry *Entry, entryPath string, files map[string][]byte) {
	if entry.Kind != KindVerdict {
		return
	}
	for _, run := range entry.Report.Runs {
		if run.Query != nil && run.Query.Status == report.QueryAnswered {
			files[fmt.Sprintf("%s/%s.%s", answersDirectory, run.Query.ID, run.Verdict)] = fmt.Appendf(nil, "%s %d\n", entryPath, entry.Time.UnixNano())
		}
	}
}

func (l *Ledger) listSignedAnswers() map[string]report.Outcome {
	answers := map[string]report.Outcome{}
	for _, file := range l.files.Glob(answersDirectory + "/*") {
		if id, answer, _ := strings.Cut(path.Base(file), "."); l.IsSigned(file) && answers[id] != report.Failed {
			answers[id] = report.Outcome(answer)
		}
	}
	return answers
}

// ReadFileKeys returns the key of each table that has been unsealed. A forged key decrypts nothing, so none needs a signature.
func (l *Ledger) ReadFileKeys(ctx context.Context) (fileKeys []string, err error) {
	records, err := l.readRecords(ctx, l.files.Glob(fmt.Sprintf("pulls/*/%s-*", KindUnseal)))
	for _, entry := range getValidEntries(records) {
		if entry.Unsealed != nil {
			fileKeys = append(fileKeys, entry.Unsealed.FileKey)
		}
	}
	return fileKeys, err
}
