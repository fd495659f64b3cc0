package ledger

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newSampleEntry(pull int) *Entry {
	base, head := strings.Repeat("a", 40), strings.Repeat("b", 40)
	return &Entry{
		Format: EntryFormat, Kind: KindVerdict, Version: "test", Time: time.Unix(int64(1000-pull), 0).UTC(),
		Pull: pull, Branch: "main", Base: base, Head: head,
		Report: &report.Report{Format: report.Format, Verdict: report.Blocked, Base: base, Head: head},
	}
}

func newMirror(t *testing.T, origin *gittest.Repo) *git.Repository {
	t.Helper()
	origin.RunGit("config", "uploadpack.allowFilter", "true")
	mirror, err := git.OpenMirror(t.Context(), t.TempDir(), git.Remote{URL: origin.Dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { mirror.Close() })
	return mirror
}

func fetchRecords(t *testing.T, remote Remote) []Record {
	t.Helper()
	ledger, err := Fetch(t.Context(), remote, Signing{})
	if err != nil {
		t.Fatal(err)
	}
	records, err := ledger.ReadRecords(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestConcurrentAppendRecordsEachEntryOnce(t *testing.T) {
	t.Parallel()
	const writerCount, pullCount = 6, 4
	origin := gittest.New(t)
	var mirrors []*git.Repository
	for range writerCount {
		mirrors = append(mirrors, newMirror(t, origin))
	}
	var group sync.WaitGroup
	for i, mirror := range mirrors {
		entry := newSampleEntry(i%pullCount + 1)
		entry.Time = entry.Time.Add(time.Duration(i)) // the entries differ only in their timestamp
		group.Go(func() {
			if _, err := Append(t.Context(), mirror, Signing{}, entry); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var got []int
	for _, record := range fetchRecords(t, mirrors[0]) {
		got = append(got, record.Entry.Pull)
	}
	if expected := []int{4, 3, 2, 1}; !reflect.DeepEqual(got, expected) || origin.RunGit("rev-list", "--count", Branch) != fmt.Sprint(pullCount) {
		t.Errorf("got %v, expected %v, in one commit each", got, expected)
	}
}

// rejectingRemote rejects every push, as branch protection does.
type rejectingRemote struct {
	Remote
	pushCount int
}

func (r *rejectingRemote) Push(context.Context, string, string) error {
	r.pushCount++
	return git.ErrRejected
}

func TestAppendStopsAfterMaxFailuresWithoutConflict(t *testing.T) {
	t.Parallel()
	remote := &rejectingRemote{Remote: newMirror(t, gittest.New(t))}
	if _, err := Append(t.Context(), remote, Signing{}, newSampleEntry(1)); !errors.Is(err, git.ErrRejected) || remote.pushCount != maxFailures {
		t.Errorf("got %v after %d pushes", err, remote.pushCount)
	}
}

func TestInvalidFilesAreReportedAndDoNotBlockAppend(t *testing.T) {
	t.Parallel()
	entry := newSampleEntry(1)
	path, err := entry.Path()
	if err != nil {
		t.Fatal(err)
	}
	origin := gittest.New(t)
	origin.Commit("Add invalid files", gittest.Files{"pulls/1/invalid.json": `{"format": 2}`, path: "{}"})
	origin.RunGit("branch", Branch)
	mirror := newMirror(t, origin)
	if _, err := Append(t.Context(), mirror, Signing{}, entry); err != nil {
		t.Fatal(err)
	}
	records := fetchRecords(t, mirror)
	if len(records) != 2 || !strings.Contains(records[0].Problem, "invalid.json is not a valid ledger entry: unsupported format 2") || records[1].Entry == nil {
		t.Errorf("got %+v", records)
	}
}

func TestParseEntryRejectsInconsistentEntries(t *testing.T) {
	for name, mutate := range map[string]func(*Entry){
		"mismatched head":   func(e *Entry) { e.Head = strings.Repeat("c", 40) },
		"invalid commit ID": func(e *Entry) { e.Base, e.Report.Base = "--all", "--all" },
		"no report":         func(e *Entry) { e.Report = nil },
		"no ratification":   func(e *Entry) { e.Kind = KindRatification },
		"no rerun":          func(e *Entry) { e.Kind = KindRerun },
		"an unknown kind":   func(e *Entry) { e.Kind = "../x" },
	} {
		entry := newSampleEntry(1)
		mutate(entry)
		data, _ := report.EncodeJSON(entry)
		if _, err := ParseEntry(data); err == nil {
			t.Errorf("ParseEntry accepted %s, expected an error", name)
		}
	}
}

// FuzzParseEntry checks that a parsed entry can be encoded and parsed again with the same Path.
func FuzzParseEntry(f *testing.F) {
	verdict := newSampleEntry(1)
	verdict.Report.Runs = []report.Run{{Gate: "g", Values: []report.Value{{Recomputed: 0.1, Reported: report.NaN(), Group: report.Group{"k": 1.0}}}}}
	ratification, rerun := newSampleEntry(2), newSampleEntry(3)
	ratification.Kind, ratification.Ratification = KindRatification, &report.Ratification{Head: ratification.Head}
	rerun.Kind, rerun.Rerun = KindRerun, &Rerun{Seeds: []int{1}}
	for _, entry := range []*Entry{verdict, ratification, rerun} {
		data, _ := report.EncodeJSON(entry)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := ParseEntry(data)
		if err != nil {
			return
		}
		encodedBytes, err := report.EncodeJSON(entry)
		if err != nil {
			t.Fatal(err)
		}
		decodedEntry, err := ParseEntry(encodedBytes)
		if err != nil {
			t.Fatal(err)
		}
		first, _ := entry.Path()
		if second, _ := decodedEntry.Path(); first != second || strings.Count(first, "/") != 2 {
			t.Errorf("path %q changed to %q after a round trip", first, second)
		}
	})
}

func TestOversizedEntryIsAbridgedAndReadBack(t *testing.T) {
	t.Parallel()
	entry := newSampleEntry(1)
	values := slices.Repeat([]report.Value{{Metric: strings.Repeat("m", 1<<20), Recomputed: 0.5}}, maxEntryBytes>>20)
	entry.Report.Runs = []report.Run{{Gate: "g", Verdict: report.Passed, Values: values[:2], Diagnostics: values}}
	files, err := encodeEntries(t.Context(), nil, []*Entry{entry})
	if err != nil || len(files) != 1 {
		t.Fatalf("got %d files and error %v, expected 1 file", len(files), err)
	}
	for path, content := range files {
		storedEntry, err := ParseEntry(content)
		if err != nil || len(content) > maxEntryBytes {
			t.Fatalf("the entry has %d bytes, and parsing it gave error %v", len(content), err)
		}
		if storedPath, _ := storedEntry.Path(); storedPath != path || storedEntry.Report.Runs[0].ValuesSHA256 != ComputeValuesDigest(values[:2]) {
			t.Errorf("the entry at %s has path %s and run %+v", path, storedPath, storedEntry.Report.Runs[0])
		}
	}
	if len(entry.Report.Runs[0].Values) != 2 {
		t.Error("encodeEntries modified the caller's report")
	}
}
