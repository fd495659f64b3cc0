package scoring_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	labels        = "id,y\n1,0\n2,0\n3,1\n4,1\n"
	perfectScores = "id,p\n4,1\n3,1\n2,0\n1,0\n"
	// Its AUC is 0.75: three of four pairs are ranked correctly.
	imperfectScores = "id,p\n1,0.1\n2,0.6\n3,0.4\n4,0.9\n"
)

var baselineFixture = fixture{
	gate: `
tables:
  real: {path: labels.csv}
  candidate: {path: p.csv, same_rows: {as: real, keys: id}}
  main: {path: p.csv, at: base, same_rows: {as: real, keys: id}}
metrics:
  auc: {compute: roc_auc, label: y, score: p}
  main_auc: {compute: roc_auc, table: main, label: y, score: p}
  change: {compute: formula, expression: auc - main_auc}
rules: {quality: {bounds: {auc: {min: 0.7}, change: {min: 0}}}}`,
	base: files{"labels.csv": labels, "p.csv": imperfectScores},
	head: files{"labels.csv": labels, "p.csv": imperfectScores},
}

func (s fixture) editGate(old, replacement string) fixture {
	s.gate = strings.Replace(s.gate, old, replacement, 1)
	return s
}

func (s fixture) editHead(pairs ...string) fixture {
	s.head = s.head.withEdits(pairs...)
	return s
}

func TestSameRows(t *testing.T) {
	baselineFixture.editHead("p.csv", perfectScores).assertResult(t, "pass")
	baselineFixture.editHead("p.csv", "id,y,p\n4,1,1\n3,1,1\n2,0,0\n1,0,0\n").assertResult(t, "pass")
	baselineFixture.editHead("p.csv", "id,p\n1,1\n2,1\n3,0\n4,0\n").assertResult(t, failed)
	baselineFixture.editHead("p.csv", "id,p\n1,0.1\n4,0.9\n").assertResult(t, invalid, "p.csv")
	baselineFixture.editHead("p.csv", "id,y,p\n1,0,0.1\n2,1,0.6\n3,0,0.4\n4,1,0.9\n").assertResult(t, invalid, "line 3", `"y"`)
	baselineFixture.editHead("p.csv", "id,p\n1,0.1\n2,\n3,0.4\n4,0.9\n").assertResult(t, invalid, "line 3")
	baselineFixture.editHead("p.csv", "").assertResult(t, invalid, "--data")
	baselineFixture.editHead("p.csv", "key,p\n1,0\n").assertResult(t, invalid, `no column "id"`, "key, p")
	// A score column of the frozen table never replaces the candidate's.
	baselineFixture.editHead("labels.csv", "id,y,p\n1,0,0\n2,0,0\n3,1,1\n4,1,1\n", "p.csv", "id,q\n1,0\n2,0\n3,0\n4,0\n").assertResult(t, invalid, `no column "p"`)
}

func TestLabelSummaryDoesNotUnfreezeLabels(t *testing.T) {
	s := baselineFixture.editGate("metrics:", "metrics:\n  rate: {compute: summary, value: y}")
	s.editHead("p.csv", "id,y,p\n1,1,1\n2,1,1\n3,0,0\n4,0,0\n").assertResult(t, failed, "auc is 0,")
}

func TestBaselineResolution(t *testing.T) {
	s := baselineFixture
	s.base = s.base.withEdits("p.csv", perfectScores)
	s.assertResult(t, failed, "change is -0.25")

	s.base = nil
	s.assertResult(t, "pass notice:data.no_base")

	s.head, s.data = files{"labels.csv": labels}, files{"p.csv": imperfectScores}
	s.assertResult(t, invalid, "--base-data")
	s.baseData = files{}
	s.assertResult(t, "pass notice:data.no_base")
	s.baseData = files{"p.csv": perfectScores}
	expected := []report.Input{
		{Table: "real", Path: "labels.csv", SHA256: computeDigest(labels), Origin: "git"},
		{Table: "candidate", Path: "p.csv", SHA256: computeDigest(imperfectScores), Origin: "data_directory", External: true},
		{Table: "main", Path: "p.csv", SHA256: computeDigest(perfectScores), Origin: "data_directory", External: true, AtBase: true},
	}
	if run := s.assertResult(t, failed); !slices.Equal(run.Inputs, expected) {
		t.Errorf("inputs = %+v, expected %+v", run.Inputs, expected)
	}
}

func TestPinnedDigests(t *testing.T) {
	s := baselineFixture
	s.data = files{"labels.csv": "id,y\n1,1\n2,1\n3,0\n4,0\n", "p.csv": "not read"}
	s.assertResult(t, "pass")
	s = s.editHead("labels.csv", "")
	s.assertResult(t, "error error:digest.missing", "sha256")
	s = s.editGate("labels.csv}", "labels.csv, sha256: '"+strings.ToUpper(computeDigest(labels))+"'}")
	s.assertResult(t, "error error:digest.mismatch", computeDigest(labels))
	s.editHead("labels.csv", "\x00\"").assertResult(t, "error error:digest.mismatch")
	s.data = files{"labels.csv": labels}
	s.assertResult(t, "pass")

	unusedTable := baselineFixture.editGate("tables:", "tables:\n  protocol: {path: protocol.pdf, sha256: '"+computeDigest("a")+"'}")
	unusedTable.editHead("protocol.pdf", "a").assertResult(t, "pass")
	unusedTable.editHead("protocol.pdf", "b").assertResult(t, "error error:digest.mismatch")
	unusedTable.assertResult(t, invalid)
}

var seededFixture = fixture{
	gate: `
runs: runs/*/run.json
seeds: 0..1
tables:
  real: {path: "real-{seed}.csv"}
  candidate: {path: "{run}/p-{seed}.csv", same_rows: {as: real, keys: id}}
metrics:
  auc: {compute: roc_auc, label: y, score: p}
rules: {r: {at_least: 1, bounds: {auc: {min: 0.7}}}}`,
	head: files{"real-0.csv": labels, "real-1.csv": labels + "\n", "runs/a/p-0.csv": imperfectScores, "runs/a/p-1.csv": perfectScores, runPath: "{}"},
}

func TestPinnedDigestsPerSeed(t *testing.T) {
	first, second := computeDigest(labels), computeDigest(labels+"\n")
	seededFixture.editGate("real: {", "real: {sha256: ['"+first+"', '"+second+"'], ").assertResult(t, "pass")
	seededFixture.editGate("real: {", "real: {sha256: {1: '"+second+"', 0: '"+first+"'}, ").assertResult(t, "pass")
	seededFixture.editGate("real: {", "real: {sha256: ['"+first+"', '"+first+"'], ").assertResult(t, "error error:digest.mismatch", "real-1.csv")
}

func TestEverySeedIsRequired(t *testing.T) {
	seededFixture.editHead("runs/a/p-1.csv", "").editGate("seeds:", "on_fail: record\nseeds:").assertResult(t, invalid, "runs/a/p-1.csv")
}

func TestClaims(t *testing.T) {
	for claim, expected := range map[string]string{
		"0.75": "pass", "0.7500000001": "pass", "0.8": "pass", "0.7": "pass", "75e-2": "pass", "null": "pass", "[0.75]": "pass",
		"0.750000002": misreported, "0.80": misreported, "0.76": misreported, "0.9": misreported, "7.6e-1": misreported,
		"0e9": misreported, "NaN": misreported, "Infinity": misreported, "1e999": misreported, `"0.75"`: misreported, "true": misreported,
	} {
		run := seededFixture.editHead(runPath, `{"metrics": {"auc": {"0": `+claim+`}}}`).assertResult(t, expected)
		if value := run.Values[0]; value.Recomputed != 0.75 || value.Misreported != (expected != "pass") {
			t.Errorf("claim %s: value = %+v, expected 0.75 and the result %s", claim, value, expected)
		}
	}
	tolerant := seededFixture.editGate("score: p", "score: p, tolerance: 0.01, reported: '$.seeds[?@.seed=={seed}].auc'")
	tolerant.editHead(runPath, `{"seeds": [{"seed": 0, "auc": 0.76}]}`).assertResult(t, "pass"+unchecked)
	tolerant.editHead(runPath, `{"seeds": [{"seed": 0, "auc": 0.761}]}`).assertResult(t, misreported+unchecked, "auc at seed 0 is 0.75", "0.761")
	tolerant.editHead(runPath, `{"seeds": [{"seed": 0, "auc": 0.75}, {"seed": 0, "auc": 0.75}]}`).assertResult(t, misreported+unchecked, "2 values")
	// A claim that satisfies the bound does not override a recomputed value that violates it.
	seededFixture.editGate("0.7", "2").editHead(runPath, `{"metrics": {"auc": {"0": 3}}}`).assertResult(t, failed+" error:run.misreported")
}

func TestRunFiles(t *testing.T) {
	for _, content := range []string{"{", "null", `{"a": 1, "a": 2}`, `{"supersedes": {}}`} {
		seededFixture.editHead(runPath, content).assertResult(t, invalid, runPath)
	}
	if run := seededFixture.editHead(runPath, `{"git_sha": 1234567, "supersedes": "runs/b/run.json", "loss": NaN, "selected": [1, 2]}`).assertResult(t, "pass"); run.Commit != "1234567" || run.Supersedes != "runs/b/run.json" {
		t.Errorf("run = %+v, expected the commit and supersedes of its file", run)
	}
}

func TestUngatedMetricsDoNotAffectVerdict(t *testing.T) {
	oneClass := seededFixture.editGate("metrics:", "metrics:\n  extra: {compute: roc_auc, label: y, score: p, where: {y: 1}}")
	if value := oneClass.assertResult(t, "pass").Values[0]; value.Gated || value.Recomputed.IsFinite() || value.Reason == "" {
		t.Errorf("value = %+v, expected an ungated null with a reason", value)
	}
	oneClass.editHead(runPath, `{"metrics": {"extra": {"0": 0.5, "1": NaN}}}`).assertResult(t, "pass warning:run.misreported")
	oneClass.editGate("auc: {min", "extra: {min").assertResult(t, invalid, "extra at seed 0")

	noColumn := seededFixture.editGate("metrics:", "metrics:\n  extra: {compute: rmse, label: y, score: q}")
	noColumn.assertResult(t, "pass warning:data.invalid warning:data.invalid")
	noColumn.editGate("metrics:", "metrics:\n  both: {compute: formula, expression: 'max(auc, extra)'}").editGate("auc: {min", "both: {min").
		assertResult(t, invalid+" error:data.invalid")
}

func TestUnlistedSeedsAreDiagnostic(t *testing.T) {
	s := seededFixture.editGate("at_least: 1, ", "").editHead("real-7.csv", labels, "runs/a/p-7.csv", "id,p\n1,1\n2,1\n3,0\n4,0\n",
		"real-8.csv", labels, "runs/a/p-8.csv", "id\n", "runs/a/p-9.csv", imperfectScores, runPath, `{"metrics": {"auc": {"7": 1}}}`)
	run := s.assertResult(t, "pass")
	if d := run.Diagnostics; len(d) != 2 || *d[0].Seed != 7 || d[0].Recomputed != 0 || !d[0].Misreported || d[1].Reason == "" ||
		len(run.Inputs) != 4 || run.Rules[0].PassProbability.SeedCount != 3 {
		t.Errorf("run = %+v, expected 4 inputs and a sample of 3 seeds", run)
	}
	if got := s.newEvaluator(t).ListMissingFiles(t.Context(), s.newJob(t), 10); !slices.Equal(got, []string{"real-10.csv", "runs/a/p-10.csv"}) {
		t.Errorf("missing files for seed 10: %q", got)
	}
}

func TestSeriesExcludeDiagnosticSeeds(t *testing.T) {
	s := seededFixture.editGate("metrics:", "metrics:\n  brier: {compute: brier, label: y, score: p}")
	for _, seed := range []string{"0", "1", "7"} {
		s = s.editHead("real-"+seed+".csv", generateCSV(func(id int) string { return fmt.Sprint(id, ",", id%2) }),
			"runs/a/p-"+seed+".csv", strings.Replace(generateCSV(func(id int) string { return fmt.Sprint(id, ",", id%2) }), "x", "p", 1))
	}
	s.gate = strings.ReplaceAll(s.gate, "label: y", "label: x")
	var seeds []int
	for _, series := range s.assertResult(t, "pass").Series {
		seeds = append(seeds, *series.Seed)
	}
	if !slices.Equal(seeds, []int{0, 1, 0, 1}) {
		t.Errorf("got series for seeds %v", seeds)
	}
}

func generateCSV(row func(id int) string) string {
	rows := "id,x\n"
	for id := range 40 {
		rows += row(id) + "\n"
	}
	return rows
}

func TestCopyDetection(t *testing.T) {
	x := func(id int) float64 { return float64(id*id%41) + float64(id)/7 }
	original := generateCSV(func(id int) string { return fmt.Sprint(id, ",", x(id)) })
	s := fixture{head: files{"real.csv": original}, gate: `
tables: {real: {path: real.csv}, candidate: {path: generated.csv}}
views: {rows: {values: x}}
metrics: {gap: {compute: distribution_gap, view: rows}}
rules: {r: {bounds: {gap.ks: {max: 0.9}}}}`}
	for _, copied := range []string{
		original,
		generateCSV(func(id int) string { return fmt.Sprintf("%d,%.6g\r", id, x(id)) }),
		generateCSV(func(id int) string { return fmt.Sprint(39-id, ",", x(39-id)) }),
	} {
		s.editHead("generated.csv", copied).assertResult(t, invalid, "copy")
	}
	s.editHead("generated.csv", generateCSV(func(id int) string { return fmt.Sprint(id, ",", x(id)+0.1) })).assertResult(t, "pass")
	s.editHead("real.csv", generateCSV(func(id int) string { return fmt.Sprint(id, ",", id%2) }),
		"generated.csv", generateCSV(func(id int) string { return fmt.Sprint(id, ",", id/20) })).assertResult(t, "pass")

	s.editGate("rows: {values: x}", "rows: {values: x}, ids: {values: id}").editGate("metrics: {", "metrics: {ungated: {compute: tail, view: ids}, ").
		editHead("real.csv", generateCSV(func(id int) string { return fmt.Sprint(x(id), ",", x(id)) }),
			"generated.csv", generateCSV(func(id int) string { return fmt.Sprint(x(id), ",", x(id)+0.1) })).assertResult(t, "pass")

	// A second metric on a column that differs must not prevent copy detection.
	s.editGate("rows: {values: x}", "rows: {values: x}, ids: {values: id}").editGate("metrics: {", "metrics: {other: {compute: tail, view: ids}, ").
		editHead("generated.csv", generateCSV(func(id int) string { return fmt.Sprint(id+1, ",", x(id)) })).assertResult(t, invalid, "copy")

	holdoutFixture := s.editGate("real.csv}", "real.csv, holdout: {by: id, fraction: 0.5}}")
	holdoutFixture.editHead("generated.csv", original).assertResult(t, invalid, "copy")
	holdoutFixture.editGate("generated.csv}", "real.csv, holdout: {by: id, fraction: 0.5}}").assertResult(t, invalid, "copy")
	holdoutFixture = holdoutFixture.editGate("generated.csv}", "real.csv, holdout: {by: id, fraction: 0.5, rest: true}}")
	holdoutFixture.assertResult(t, "pass")
	fullTable, rows, err := holdoutFixture.newEvaluator(t).LoadTable(t.Context(), holdoutFixture.newJob(t), "real", 0)
	if _, rest, _ := holdoutFixture.newEvaluator(t).LoadTable(t.Context(), holdoutFixture.newJob(t), "candidate", 0); err != nil || fullTable.RowCount != 40 || rows.RowCount+rest.RowCount != 40 {
		t.Errorf("the holdout and its complement do not partition the table: %v", err)
	}
}

// countingStore counts requests, and fails the one numbered failAt.
type countingStore struct {
	source.Store
	files files

	mu                           sync.Mutex
	requests, prefetches, failAt int
	opened                       map[string]int
}

var errInjected = errors.New("broken pipe")

func (s *countingStore) countRequest(updateCounters func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	updateCounters()
	if s.requests++; s.requests == s.failAt {
		return errInjected
	}
	return nil
}

func (s *countingStore) Prefetch(context.Context, []string) error {
	return s.countRequest(func() { s.prefetches++ })
}

func (s *countingStore) Open(_ context.Context, id string) (io.ReadCloser, int64, error) {
	return io.NopCloser(strings.NewReader(s.files[id])), int64(len(s.files[id])), s.countRequest(func() { s.opened[id]++ })
}

func (s *countingStore) newEvaluator(progress func(done, total int)) *scoring.Evaluator {
	entries := map[string]source.Entry{}
	for path := range s.files {
		entries[path] = source.Entry{ID: path, Mode: 0o100644}
	}
	s.opened = map[string]int{}
	return scoring.NewEvaluator(source.Sources{Head: source.Layers{Git: source.New(s, entries)}}, progress)
}

var commonLabelsFixture = seededFixture.editGate("real-{seed}", "real-0").editGate("metrics:", "metrics:\n  extra: {compute: rmse, label: y, score: p}")

func TestEachFileIsParsedOnce(t *testing.T) {
	s, remaining := &countingStore{files: commonLabelsFixture.head}, -1
	if _, _, err := s.newEvaluator(func(done, total int) { remaining = total - done }).Score(t.Context(), commonLabelsFixture.newJob(t)); err != nil {
		t.Fatal(err)
	}
	// Once to parse, and once to hash.
	if s.opened["real-0.csv"] != 2 || s.opened["runs/a/p-1.csv"] != 2 || s.prefetches != 1 || remaining != 0 {
		t.Errorf("opened %v after %d prefetches, with %d steps left", s.opened, s.prefetches, remaining)
	}
}

func TestReadFailureReturnsError(t *testing.T) {
	for failAt := 1; ; failAt++ {
		s := &countingStore{files: commonLabelsFixture.head, failAt: failAt}
		run, findings, err := s.newEvaluator(nil).Score(t.Context(), commonLabelsFixture.newJob(t))
		if s.requests < failAt {
			return
		}
		if !errors.Is(err, errInjected) || run.Verdict != report.Errored || findings != nil {
			t.Errorf("failing request %d: verdict = %s, findings = %v, error = %v; expected only the injected error", failAt, run.Verdict, findings, err)
		}
	}
}

func TestReportIsIndependentOfCoreCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var results [][]byte
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		encodedBytes, err := report.EncodeJSON(commonLabelsFixture.assertResult(t, "pass"))
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, encodedBytes)
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Errorf("the results differ:\n%s\n%s", results[0], results[1])
	}
}
