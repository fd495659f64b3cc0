package scoring_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

// assertSameResultInParts scores the fixture with a budget that any table exceeds, and compares the result with run and findings.
func (s fixture) assertSameResultInParts(t *testing.T, run report.Run, findings []report.Finding) {
	t.Helper()
	evaluator := s.newEvaluator(t)
	evaluator.SetMaxFileBytes(0)
	partsRun, partsFindings, err := evaluator.Score(t.Context(), s.newJob(t))
	expected, _ := report.EncodeJSON([]any{run, findings})
	if got, _ := report.EncodeJSON([]any{partsRun, partsFindings}); err != nil || string(got) != string(expected) {
		t.Errorf("in parts, the result is %s (error: %v), expected %s", got, err, expected)
	}
}

func TestLiveMemoryDoesNotGrowWithTableCount(t *testing.T) {
	const tableCount, rowCount, tableBytes = 12, 100_000, 100_000 * 2 * 8
	content := "y,p\n" + strings.Repeat("0,1\n", rowCount)
	s := fixture{head: files{}}
	var tables, metrics []string
	for i := range tableCount {
		s.head[fmt.Sprintf("t%d.csv", i)] = content
		tables, metrics = append(tables, fmt.Sprintf("t%d: {path: t%[1]d.csv}", i)), append(metrics, fmt.Sprintf("m%d: {compute: rmse, table: t%[1]d, label: y, score: p}", i))
	}
	s.gate = fmt.Sprintf("tables: {%s}\nmetrics: {%s}\nrules: {r: {bounds: {m0: {max: 2}}}}\n", strings.Join(tables, ", "), strings.Join(metrics, ", "))
	measureLiveBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	sources, job := source.Sources{Head: source.Layers{Git: sourcetest.NewSnapshot(s.head)}}, s.newJob(t)
	initialBytes, peakBytes := measureLiveBytes(), int64(0)
	evaluator := scoring.NewEvaluator(sources, func(int, int) { peakBytes = max(peakBytes, measureLiveBytes()-initialBytes) })
	evaluator.SetMaxFileBytes(2 * tableBytes)
	run, _, err := evaluator.Score(t.Context(), job)
	if err != nil || run.Verdict != report.Passed || len(run.Values) != tableCount || peakBytes > 4*tableBytes {
		t.Errorf("got %s, %d values and error %v with %d live bytes; expected a pass with at most %d", run.Verdict, len(run.Values), err, peakBytes, 4*tableBytes)
	}
}
