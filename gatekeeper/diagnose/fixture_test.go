package diagnose_test

import (
	"encoding/json/v2"
	"math"
	"os"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

const panelGate = `
gates:
  earnings:
    runs: runs/*/run.json
    seeds: 3..5
    tables:
      real: {path: real.csv.gz, holdout: {by: person_id, fraction: 0.3}}
      candidate: {path: "{run}/candidate.csv.gz"}
    views:
      pairs: {id: person_id, period: year, step: 2, window: 2, values: [earnings], covariates: [age], weight: weight}
    metrics:
      pairs_c2st: {compute: c2st_auc, view: pairs}
      pairs_energy: {compute: energy_distance, view: pairs}
      pairs_tail: {compute: tail, view: pairs}
      autocorr_2y: {compute: autocorrelation, view: pairs}
      doubled: {compute: formula, expression: 2 * autocorr_2y}
      cost: {}
`

// oracleValues is the output of testdata/oracle/diagnose.py.
type oracleValues struct {
	Floors map[string]map[string]struct {
		Mean   float64   `json:"mean"`
		SD     float64   `json:"sd"`
		Values []float64 `json:"values"`
	} `json:"floors"`
	Explanation struct {
		AUCs     map[string]float64   `json:"aucs"`
		Profiles []map[string]float64 `json:"profiles"`
		Round    float64              `json:"round"`
		Distinct float64              `json:"distinct"`
	} `json:"explanation"`
}

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../testdata/diagnose/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func loadOracle(t *testing.T) (expected oracleValues) {
	t.Helper()
	if err := json.Unmarshal([]byte(readTestdata(t, "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	return expected
}

func findJob(t *testing.T, files map[string]string, name string) (source.Sources, scoring.Job) {
	t.Helper()
	snapshot := sourcetest.NewSnapshot(files)
	jobs, err := gatekeeper.FindJobs(t.Context(), snapshot, name)
	if err != nil {
		t.Fatal(err)
	}
	return source.Sources{Head: source.Layers{Git: snapshot}}, jobs[0]
}

func assertNear(t *testing.T, name string, got, expected float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= 1e-12) {
		t.Errorf("%s is %v, expected %v", name, got, expected)
	}
}
