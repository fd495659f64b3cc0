package scoring_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	comparisonTables = `tables:
  real: {path: labels.csv}
  candidate: {path: p.csv, same_rows: {as: real, keys: [id]}}
  main: {path: p.csv, at: base, same_rows: {as: real, keys: [id]}}
`
	comparisonGate = comparisonTables + `metrics:
  error: {compute: mae, label: y, score: p}
  error_main: {compute: mae, label: y, score: p, table: main}
  doubled: {compute: formula, expression: 2 * error}
  change: {compute: formula, expression: doubled / 2 - error_main}
  margin: {compute: formula, expression: vs.value + change}
  change_ci: {compute: interval, metric: change}
  vs: {compute: difference, metric: error, baseline: main}
rules: {r: {bounds: {vs.significant_drop: {max: 100}, change: {max: 100}}}}
`
	partialPass = "pass notice:data.partial_baseline"
)

// newGrownFixture returns a test set that gained the row d, and in which the label of a was corrected.
func newGrownFixture() fixture {
	return fixture{
		gate: comparisonGate,
		head: files{"labels.csv": "id,y\na,0\nd,0\nb,0\nc,0\n", "p.csv": "id,p\nd,10\nc,3\nb,2\na,1\n"},
		base: files{"p.csv": "id,y,p\nc,0,1\nremoved,0,50\na,7,2\nb,0,1\n"},
	}
}

func assertValues(t *testing.T, run report.Run, expected map[string]float64) {
	t.Helper()
	for name, number := range expected {
		i := slices.IndexFunc(run.Values, func(v report.Value) bool { return v.Metric == name })
		if i < 0 || !(math.Abs(float64(run.Values[i].Recomputed)-number) < 1e-12) {
			t.Errorf("%s: expected %v in %+v", name, number, run.Values)
		}
	}
}

func TestBaselineIsComparedOnCommonRows(t *testing.T) {
	run := newGrownFixture().assertResult(t, partialPass)
	assertValues(t, run, map[string]float64{
		"error": 4, "doubled": 8, "error_main": 4.0 / 3, "change": 2.0 / 3, "margin": 4.0 / 3, "change_ci.value": 2.0 / 3, "vs.candidate": 2, "vs.n": 3,
	})
	c := run.Comparisons[0]
	if c.Name != "vs" || c.Metric != "error" || c.BaselineTable != "main" || c.Method != "t" || c.Direction != "lower" || c.RowCount != 3 || c.MissingRowCount != 1 ||
		!slices.Equal(c.Units.WinIDs, []string{"a"}) || !slices.Equal(c.Units.LossIDs, []string{"c", "b"}) || len(run.Intervals) != 1 {
		t.Errorf("got %+v with %+v", c, c.Units)
	}
	for _, value := range run.Values {
		if expected := strings.Contains(value.Metric, ".") || value.Metric == "margin"; value.Approximate != expected {
			t.Errorf("%s: Approximate is %t", value.Metric, value.Approximate)
		}
	}
}

func TestShardsPreserveComparisons(t *testing.T) {
	s := newGrownFixture()
	expected, job := s.assertResult(t, partialPass), s.newJob(t)
	job.ShardValues = scoring.ShardValues{}
	if err := s.newEvaluator(t).ComputeShard(t.Context(), job, 0, 1, job.ShardValues); err != nil {
		t.Fatal(err)
	}
	actual, findings, err := s.newEvaluator(t).Score(t.Context(), job)
	if err != nil || len(findings) != 1 || !reflect.DeepEqual(actual.Comparisons, expected.Comparisons) {
		t.Errorf("got %+v, %v, %v, expected %+v", actual.Comparisons, findings, err, expected.Comparisons)
	}
	assertValues(t, actual, map[string]float64{"change": 2.0 / 3})
}

func TestOnlyABaselineMayLackRows(t *testing.T) {
	s := newGrownFixture()
	s.head = s.head.withEdits("p.csv", "id,p\nc,3\nb,2\na,1\n")
	s.assertResult(t, invalid+" notice:data.partial_baseline")

	// The candidate would choose the rows.
	s = newGrownFixture()
	s.gate = strings.NewReplacer("p.csv, same_rows: {as: real, keys: [id]}", "p.csv", "base, same_rows: {as: real", "base, same_rows: {as: candidate").Replace(s.gate)
	s.head, s.base = s.head.withEdits("p.csv", "id,y,p\na,0,1\nb,0,1\n"), files{"p.csv": "id,y,p\na,0,1\nb,0,1\nc,0,1\n"}
	s.assertResult(t, invalid)

	// A frozen table that is evaluated on its own is not a baseline.
	fixture{
		gate: "tables: {real: {path: labels.csv}, model: {path: p.csv, same_rows: {as: real, keys: [id]}}}\n" +
			"metrics: {error: {compute: mae, label: y, score: p, table: model}}\nrules: {r: {bounds: {error: {max: 5}}}}",
		head: files{"labels.csv": "id,y\na,0\nb,0\n", "p.csv": "id,p\na,1\n"},
	}.assertResult(t, invalid)
}

func TestErrorsNameTheBaseCopy(t *testing.T) {
	for _, content := range []string{"id,p\nx,1\n", "id,q\na,1\n", "id,p\na,text\n", "id,p\na,1\na,1\n", "id,p\na,1,1\n"} {
		s := newGrownFixture()
		s.base = files{"p.csv": content}
		run, findings, err := s.newEvaluator(t).Score(t.Context(), s.newJob(t))
		if err != nil || run.Verdict != report.Errored || findings[0].Path != "p.csv" || !strings.Contains(findings[0].Message, "the base's copy") {
			t.Errorf("%q: got %s, %+v, %v", content, run.Verdict, findings, err)
		}
	}
}

func TestRestrictedTableListsNoIDs(t *testing.T) {
	s := newGrownFixture()
	labels := s.head["labels.csv"]
	s.head, s.data = s.head.withEdits("labels.csv", ""), files{"labels.csv": labels}
	s.gate = strings.Replace(s.gate, "labels.csv", "labels.csv, disclose: values, sha256: '"+computeDigest(labels)+"'", 1)
	if units := s.assertResult(t, partialPass).Comparisons[0].Units; units.Losses != 2 || units.WinIDs != nil || units.LossIDs != nil {
		t.Errorf("got %+v", units)
	}
}

func TestClusterComesFromTheFrozenTable(t *testing.T) {
	s := newGrownFixture()
	s.gate = strings.Replace(s.gate, "baseline: main", "baseline: main, cluster: user", 1)
	s.head = s.head.withEdits("p.csv", "id,p,user\nd,10,1\nc,3,1\nb,2,2\na,1,2\n")
	s.assertResult(t, invalid+" notice:data.partial_baseline", "labels.csv", `"user"`)
}

func TestRankingBaselineHasOnlyItsQueries(t *testing.T) {
	run := fixture{
		gate: `tables: {real: {path: qrels.csv}, candidate: {path: run.csv}, main: {path: run.csv, at: base}}
metrics:
  rr: {compute: mrr}
  rr_main: {compute: mrr, table: main}
  gain: {compute: formula, expression: rr - rr_main}
  vs: {compute: difference, metric: rr, baseline: main}
rules: {r: {bounds: {vs.value: {min: -1}}}}`,
		head: files{"qrels.csv": "query,item,relevance\nq1,a,1\nnew,a,1\nq2,a,1\n", "run.csv": "query,item,score\nq1,b,2\nq1,a,1\nnew,a,1\n"},
		base: files{"run.csv": "query,item,score\nq2,a,1\nq1,a,1\n"},
	}.assertResult(t, partialPass)
	assertValues(t, run, map[string]float64{"rr": 0.5, "rr_main": 2.0 / 3, "gain": -0.75, "vs.value": -0.75, "vs.n": 2})
	if ids := run.Comparisons[0].Units.LossIDs; !slices.Equal(ids, []string{"q2", "q1"}) {
		t.Errorf("the losses are %q", ids)
	}
}

func TestInvalidComparisons(t *testing.T) {
	for _, c := range []struct{ old, new, pointer string }{
		{"at: base, ", "", "/metrics/vs/baseline"},
		{"baseline: main", "baseline: mian", "/metrics/vs"},
		{"base, same_rows: {as: real, keys: [id]}", "base", "/metrics/vs"},
		{"metric: error,", "metric: doubled,", "/rules/r/bounds/vs.significant_drop"},
		{"metric: error,", "metric: change,", "/metrics/vs"},
		{"metric: error,", "metric: change_ci.low,", "/metrics/vs"},
		{"metric: error,", "metric: margin,", "/metrics/margin"},
		{"baseline: main", "baseline: main, family: 0", "/metrics/vs/family"},
	} {
		_, problems := gate.Decode(contract.Parse("gate.yaml", []byte(strings.Replace(comparisonGate, c.old, c.new, 1))).JSON())
		if len(problems) == 0 || problems[0].Pointer != c.pointer {
			t.Errorf("%q: got %+v, expected a problem at %s", c.new, problems, c.pointer)
		}
	}
}

func TestComparisonOfGroups(t *testing.T) {
	// The group c was added since the baseline, and d is below min_rows.
	run := fixture{
		gate: comparisonTables + `metrics:
  error: {compute: mae, label: y, score: p, by: g, min_rows: 2}
  worst: {compute: aggregate, metric: error, statistic: max, direction: lower}
  vs: {compute: difference, metric: error, baseline: main, family: auto}
  vs_worst: {compute: difference, metric: worst, baseline: main, cluster: batch, draws: 99}
rules: {r: {bounds: {vs.significant_drop: {max: 2}, vs_worst.high: {max: 2}}}}`,
		head: files{
			"labels.csv": "id,y,g,batch\n1,0,a,1\n2,0,a,2\n3,0,b,1\n4,0,b,2\n5,0,c,1\n6,0,c,2\n7,0,d,3\n",
			"p.csv":      "id,p\n1,1\n2,1\n3,4\n4,6\n5,50\n6,50\n7,90\n",
		},
		base: files{"p.csv": "id,p\n1,1\n2,1\n3,3\n4,4\n7,0\n"},
	}.assertResult(t, partialPass)
	assertValues(t, run, map[string]float64{"worst": 50, "vs_worst.candidate": 5, "vs_worst.low": 1, "vs_worst.high": 2, "vs_worst.n": 4})
	for i, rowCount := range []int{2, 2, 0, 1} {
		if c := run.Comparisons[i]; c.RowCount != rowCount || c.Family != 3 || c.Gated != (i < 3) {
			t.Errorf("group %d: got %+v", i, c)
		}
	}
}
