package cli

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// format1Directory contains files written by the first release. They must never be regenerated.
const format1Directory = "testdata/format1/"

// importFormat1 returns the recorded repository with its original commit IDs, checked out at main.
func importFormat1(t *testing.T) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	cmd := exec.CommandContext(t.Context(), "git", "-C", repo.Dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(readProjectFile(t, format1Directory+"repository.fast-export"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git fast-import: %v\n%s", err, output)
	}
	repo.RunGit("reset", "--quiet", "--hard", "main")
	return repo
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("decoding JSON failed: %v:\n%.2000s", err, text)
	}
	return value
}

// versionSpecificField matches the JSON Pointers of the program version and of display texts.
var versionSpecificField = regexp.MustCompile(`/(version|message|surest/\d+/name)$`)

// jsonComparison checks that a JSON value contains every field of a stored one. It allows added
// object members, since a format may gain fields.
type jsonComparison struct {
	// recomputed ignores each versionSpecificField, and compares probabilities to 1e-9.
	recomputed bool
}

func (c jsonComparison) listDifferences(pointer string, stored, actual any) (differences []string) {
	switch stored := stored.(type) {
	case map[string]any:
		if actual, ok := actual.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(stored)) {
				if value, exists := actual[key]; !exists {
					differences = append(differences, pointer+"/"+key+" is missing")
				} else if !c.recomputed || !versionSpecificField.MatchString(pointer+"/"+key) {
					differences = append(differences, c.listDifferences(pointer+"/"+key, stored[key], value)...)
				}
			}
			return differences
		}
	case []any:
		if actual, ok := actual.([]any); ok && len(actual) == len(stored) {
			for i := range stored {
				differences = append(differences, c.listDifferences(fmt.Sprint(pointer, "/", i), stored[i], actual[i])...)
			}
			return differences
		}
	case float64:
		tolerance := 0.0
		if c.recomputed && strings.Contains(pointer, "/chance/") {
			tolerance = 1e-9
		}
		if actual, ok := actual.(float64); ok && math.Abs(actual-stored) <= tolerance {
			return nil
		}
	default:
		if stored == actual {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, expected %v", pointer, actual, stored)}
}

func (c jsonComparison) assertContains(t *testing.T, name, stored, actual string) {
	t.Helper()
	for _, difference := range c.listDifferences("", decodeJSON[any](t, stored), decodeJSON[any](t, actual)) {
		t.Errorf("%s differs from the stored report: %.500s", name, difference)
	}
}

// assertRoundTrip asserts that decoding stored into a T and encoding it again loses no field.
func assertRoundTrip[T any](t *testing.T, name, stored string) {
	t.Helper()
	encodedBytes, err := report.EncodeJSON(decodeJSON[T](t, stored))
	if err != nil {
		t.Fatal(err)
	}
	jsonComparison{}.assertContains(t, name, stored, string(encodedBytes))
}

func TestFormat1LedgerFilesRoundTrip(t *testing.T) {
	t.Parallel()
	repo, counts := importFormat1(t), map[ledger.Kind]int{}
	for path := range strings.FieldsSeq(repo.RunGit("ls-tree", "-r", "--name-only", ledger.Branch)) {
		storedContent := repo.RunGit("show", ledger.Branch+":"+path)
		if strings.HasPrefix(path, "attempts/") {
			assertRoundTrip[ledger.Attempt](t, path, storedContent)
			counts["attempt"]++
			continue
		}
		assertRoundTrip[ledger.Entry](t, path, storedContent)
		entry, err := ledger.ParseEntry([]byte(storedContent))
		if err != nil {
			t.Fatalf("decoding %s failed: %v", path, err)
		}
		if actualPath, err := entry.Path(); actualPath != path {
			t.Errorf("the entry at %s now has the path %s (error: %v)", path, actualPath, err)
		}
		counts[entry.Kind]++
	}
	if expected := (map[ledger.Kind]int{ledger.KindVerdict: 7, ledger.KindRatification: 1, ledger.KindRerun: 1, "attempt": 4}); !maps.Equal(counts, expected) {
		t.Errorf("file counts are %v, expected %v", counts, expected)
	}
}

func TestFormat1AttemptsAreIndexedByGate(t *testing.T) {
	t.Parallel()
	origin := importFormat1(t)
	repo, err := git.Open(t.Context(), origin.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	snapshot, err := ledger.Open(t.Context(), repo, origin.RunGit("rev-parse", ledger.Branch), ledger.Signing{})
	if err != nil {
		t.Fatal(err)
	}
	attempts, err := snapshot.ListAttempts(t.Context(), "fit")
	if err != nil || len(attempts) != 2 || attempts[0].Verdict != report.Failed || attempts[1].Verdict != report.Passed {
		t.Errorf("got %+v, %v; expected a failed and then a passed attempt", attempts, err)
	}
}

// Each command reads the stored contracts, settings, run files and floor file. The audit report
// also contains the replayed status of every commit and ledger entry.
func TestFormat1ReportsAreReproduced(t *testing.T) {
	t.Parallel()
	dataDirectory, err := filepath.Abs(projectRoot + format1Directory + "data")
	if err != nil {
		t.Fatal(err)
	}
	repo := importFormat1(t)
	for _, test := range []struct {
		name, branch, command string
		exitCode              int
		assertRoundTrip       func(*testing.T, string, string)
	}{
		{"audit", "main", "audit --data", exitMayMerge, assertRoundTrip[report.Audit]},
		{"floor", "main", "floor wages", exitMayMerge, assertRoundTrip[report.NoiseFloor]},
		{"explain", "main", "explain runs/wages/a/run.json", exitMayMerge, assertRoundTrip[report.Explanation]},
		{"score", "passing-run", "score runs/fit/b/run.json --write --base HEAD~", exitMayMerge, assertRoundTrip[report.Score]},
		{"rerun-seed", "passing-run", "rerun-seed 1,3 --base HEAD~ --head HEAD", exitMayMerge, assertRoundTrip[report.Rerun]},
		{"check-blocked", "failing-run", "check --base HEAD~ --head HEAD", exitBlocked, assertRoundTrip[report.Report]},
		{"check-passed", "passing-run", "check --base HEAD~ --head HEAD", exitMayMerge, assertRoundTrip[report.Report]},
		{"check-unratified", "flip", "check --base HEAD~ --head HEAD", exitBlocked, assertRoundTrip[report.Report]},
		{"check-floor", "wages-run", "check --base HEAD~ --head HEAD", exitMayMerge, assertRoundTrip[report.Report]},
		{"check-external", "external-table", "check --base HEAD~ --head HEAD --data", exitMayMerge, assertRoundTrip[report.Report]},
	} {
		stored := readProjectFile(t, format1Directory+"reports/"+test.name+".json")
		test.assertRoundTrip(t, test.name, stored)

		repo.RunGit("switch", "--quiet", test.branch)
		args := strings.Fields(test.command)
		if args[len(args)-1] == "--data" {
			args = append(args, dataDirectory)
		}
		var stdout, stderr strings.Builder
		if exitCode := Run(t.Context(), append(args, "-C", repo.Dir, "--format", "json"), &stdout, &stderr); exitCode != test.exitCode {
			t.Errorf("%s: exit code %d, expected %d\n%s", test.name, exitCode, test.exitCode, &stderr)
		}
		jsonComparison{recomputed: true}.assertContains(t, test.name, stored, stdout.String())
		if status := repo.RunGit("status", "--porcelain"); status != "" {
			t.Fatalf("%s modified a stored file: %s", test.name, status)
		}
	}
}
