package scoring_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

const runPath = "runs/a/run.json"

type files map[string]string

// withEdits returns a copy of f with each path and content in pairs applied. Empty content removes the file.
func (f files) withEdits(pairs ...string) files {
	changedFiles := files{}
	maps.Copy(changedFiles, f)
	for pair := range slices.Chunk(pairs, 2) {
		if changedFiles[pair[0]] = pair[1]; pair[1] == "" {
			delete(changedFiles, pair[0])
		}
	}
	return changedFiles
}

func (f files) createDirectory(t *testing.T) *source.Directory {
	if f == nil {
		return nil
	}
	dir := t.TempDir()
	for path, content := range f {
		if err := os.WriteFile(filepath.Join(dir, path), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	directory, err := source.OpenDirectory(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { directory.Close() })
	return directory
}

func computeDigest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

type fixture struct {
	gate                       string
	head, base, data, baseData files
	selected                   string
	seeds                      []int
}

func (s fixture) newJob(t *testing.T) scoring.Job {
	t.Helper()
	spec, problems := gate.Decode(contract.Parse("gate.yaml", []byte(s.gate)).JSON())
	if problems != nil {
		t.Fatal(problems)
	}
	job := scoring.Job{Gate: "g", Spec: spec, Contract: "gates.yaml", Line: 2, Selected: s.selected, Seeds: s.seeds}
	if spec.Runs != "" {
		job.Run = runPath
	}
	return job
}

func (s fixture) newEvaluator(t *testing.T) *scoring.Evaluator {
	return scoring.NewEvaluator(source.Sources{
		Head:   source.Layers{Git: sourcetest.NewSnapshot(s.head), Data: s.data.createDirectory(t)},
		Base:   source.Layers{Git: sourcetest.NewSnapshot(s.base), Data: s.baseData.createDirectory(t)},
		Policy: source.Local,
	}, nil)
}

// assertResult scores the fixture and compares its verdict and findings with expected, which has the
// form "fail error:gate.failed". Each of substrings must occur in a finding's message.
func (s fixture) assertResult(t *testing.T, expected string, substrings ...string) report.Run {
	t.Helper()
	run, findings, err := s.newEvaluator(t).Score(t.Context(), s.newJob(t))
	if err != nil {
		t.Fatal(err)
	}
	s.assertSameResultInParts(t, run, findings)
	got, messages := string(run.Verdict), ""
	for _, finding := range findings {
		got += fmt.Sprintf(" %s:%s", finding.Severity, finding.Code)
		messages += finding.Message + "\n"
	}
	if got != expected || slices.ContainsFunc(substrings, func(text string) bool { return !strings.Contains(messages, text) }) {
		t.Errorf("got %q, expected %q with %q\n%s%.300s", got, expected, substrings, messages, s.head[runPath])
	}
	return run
}

// newReportedFixture returns a fixture with one metric, m, whose values at seeds 0, 1, … are taken as reported.
func newReportedFixture(seeds, rule, values string) fixture {
	return fixture{
		gate: "runs: runs/*/run.json\nseeds: " + seeds + "\nmetrics: {m: {reported: '$.m[{seed}]'}}\nrules: {r: " + rule + "}\n",
		head: files{runPath: `{"m": [` + values + `]}`},
	}
}

const (
	failed       = "fail error:gate.failed"
	inconclusive = "inconclusive error:gate.failed"
	invalid      = "error error:data.invalid"
	unchecked    = " warning:run.unchecked"
	misreported  = "pass error:run.misreported"
)
