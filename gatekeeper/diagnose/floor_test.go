package diagnose_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/diagnose"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const rowGate = `
gates:
  earnings:
    seeds: 3..5
    tables: {real: {path: real.csv.gz}}
    views: {rows: {values: [earnings]}}
    metrics:
      energy: {compute: energy_distance, view: rows}
`

func computeFloor(t *testing.T, files map[string]string, seeds ...int) (*report.NoiseFloor, error) {
	t.Helper()
	files["real.csv.gz"] = readTestdata(t, "real.csv.gz")
	sources, job := findJob(t, files, "earnings")
	return diagnose.ComputeFloor(t.Context(), sources, diagnose.FloorRequest{Job: job, File: "floor.json", Seeds: seeds})
}

func mustComputeFloor(t *testing.T, files map[string]string) *report.NoiseFloor {
	t.Helper()
	floor, err := computeFloor(t, files)
	if err != nil {
		t.Fatal(err)
	}
	return floor
}

func TestFloorEqualsNumPy(t *testing.T) {
	for name, gate := range map[string]string{
		"holdout": panelGate,
		"halves":  strings.Replace(panelGate, ", holdout: {by: person_id, fraction: 0.3}", "", 1),
		"rows":    rowGate,
	} {
		floor, expected := mustComputeFloor(t, map[string]string{"gates.yaml": gate}), loadOracle(t).Floors[name]
		if len(floor.Floors) != len(expected) {
			t.Fatalf("%s: %d floors, expected %d", name, len(floor.Floors), len(expected))
		}
		for _, got := range floor.Floors {
			assertNear(t, name+" mean of "+got.Key, got.Mean, expected[got.Key].Mean)
			assertNear(t, name+" sd of "+got.Key, got.SD, expected[got.Key].SD)
			for i, value := range expected[got.Key].Values {
				assertNear(t, name+" value of "+got.Key, got.Values[i], value)
			}
		}
	}
}

func TestFloorDetectsBoundInsideNoise(t *testing.T) {
	expected := loadOracle(t).Floors["rows"]["energy"]
	rules := fmt.Sprintf("    rules: {floor: {bounds: {energy: {max: %v}}}, loose: {bounds: {energy: {max: 1}}}}", expected.Mean)
	floor := mustComputeFloor(t, map[string]string{"gates.yaml": strings.Replace(rowGate, "tables: {", "tables: {candidate: {path: later.csv}, ", 1) + rules})
	// Each of three seeds passes a bound at the mean with probability 0.5.
	assertNear(t, "the pass probability", float64(floor.Bounds[0].PassProbability.Normal), 0.125)
	if !floor.Bounds[0].WithinNoise || floor.Bounds[1].WithinNoise || !strings.Contains(floor.Rules, " floor_2:") {
		t.Errorf("bounds = %+v, expected only the first within noise, and floor_2 in the rules:\n%s", floor.Bounds, floor.Rules)
	}
}

func TestFloorDetectsUnitLeakageAcrossFolds(t *testing.T) {
	rng, rows := rand.New(rand.NewPCG(1, 2)), "id,x\n"
	for id := range 80 {
		level := rng.NormFloat64()
		for range 6 {
			rows += fmt.Sprintf("%d,%.4f\n", id, level+rng.NormFloat64()/100)
		}
	}
	floor := mustComputeFloor(t, map[string]string{"real.csv": rows, "gates.yaml": `
gates:
  earnings:
    seeds: 0..4
    tables: {real: {path: real.csv}}
    views: {rows: {id: id, values: [x]}}
    metrics:
      by_row: {compute: c2st_auc, view: rows}
      by_unit: {compute: c2st_auc, view: rows, folds_by: id}
`})
	if len(floor.BiasedClassifiers) == 0 {
		t.Fatal("no classifier has a biased AUC")
	}
	if bias := floor.BiasedClassifiers[0]; bias.Key != "by_row" || bias.UnitColumn != "id" || !bias.HasUnitLeakage || float64(bias.GroupedFoldsMean) != floor.Floors[1].Mean {
		t.Errorf("classifier bias = %+v for the floor %+v, expected unit leakage by id", bias, floor.Floors[1])
	}
}

func TestFloorWithGroups(t *testing.T) {
	gate := rowGate + "      aged: {compute: tail, view: rows, by: {year: [2010, 2012]}}\n      empty: {compute: energy_distance, view: rows, where: {year: 1900}}\n"
	floor := mustComputeFloor(t, map[string]string{"gates.yaml": gate})
	if !strings.Contains(floor.Rules, `aged.w1_over_sd: {key: "aged.w1_over_sd[year=201`) || strings.Contains(floor.Rules, "q90") {
		t.Errorf("expected only one-sided bounds for grouped metrics:\n%s", floor.Rules)
	}
	if len(floor.Skipped) != 1 || floor.Skipped[0].Metric != "empty" || !strings.Contains(floor.Skipped[0].Reason, "year") {
		t.Errorf("skipped metrics = %+v, expected empty, because of column year", floor.Skipped)
	}
}

func TestFloorRejectsUnsupportedGates(t *testing.T) {
	for expected, gate := range map[string]string{
		"no frozen table named real": strings.Replace(rowGate, "{real: {path: real.csv.gz}}", "{real: {path: real.csv.gz, at: base}}", 1),
		"No metric of earnings":      strings.Replace(rowGate, "energy_distance, view: rows", "rmse, label: age, score: earnings", 1),
		"No metric is defined":       strings.Replace(rowGate, "view: rows", "view: rows, where: {year: 1900}", 1),
	} {
		_, err := computeFloor(t, map[string]string{"gates.yaml": gate})
		if rejection, ok := errors.AsType[*input.RequestError](err); !ok || !strings.Contains(rejection.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if _, err := computeFloor(t, map[string]string{"gates.yaml": rowGate}, 7); err == nil {
		t.Error("one seed has no standard deviation")
	}
}
