package uncertainty_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestResultsEqualTheReference(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/uncertainty.json")
	if err != nil {
		t.Fatal(err)
	}
	fixture := metrictest.DecodeJSON[metrictest.OracleFile](t, string(data)).Fixtures[0]
	for i, c := range fixture.Cases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Log(c.Metric)
			metrictest.AssertValues(t, metrictest.ParseMetric(t, string(c.Metric)), fixture.NewInput(), c.Expected)
		})
	}
}

func wrapMetric(keys, definition string) string {
	return fmt.Sprintf(`{"metric": "m", %s, "operands": {"m": {%s}}}`, keys, definition)
}

const (
	intervalKeys   = `"compute": "interval"`
	differenceKeys = `"compute": "difference", "baseline": "baseline"`
	meanKeys       = `"compute": "mean", "value": "v", "range": [0, 10], "direction": "higher"`
	droppingKeys   = meanKeys + `, "missing": "drop", "max_missing": 0.5`
)

func TestEdgeCases(t *testing.T) {
	for name, c := range map[string]struct{ keys, definition, real, candidate, baseline, expected string }{
		"one row has no test": {differenceKeys, meanKeys, `{"y": [0]}`, `{"v": [2]}`, `{"v": [3]}`, "significant_drop: NaN"},
		"one cluster has no test": {differenceKeys + `, "cluster": "u", "method": "bootstrap"`, meanKeys,
			`{"u": [1, 1]}`, `{"v": [2, 2]}`, `{"v": [3, 4]}`, "significant_drop: NaN"},
		"equal models":    {differenceKeys, meanKeys, `{"y": [0, 0]}`, `{"v": [2, 5]}`, `{"v": [2, 5]}`, "p_value: 1; mde: 0; significant_drop: 0;"},
		"constant change": {differenceKeys, meanKeys, `{"y": [0, 0]}`, `{"v": [1, 4]}`, `{"v": [2, 5]}`, "p_value: 0; mde: 0; significant_drop: 1;"},
		"outlier": {differenceKeys, `"compute": "mae", "label": "y", "score": "v"`,
			`{"y": [0, 0, 0, 0]}`, `{"v": [2, 3, 2, 4000]}`, `{"v": [1, 2, 1, 2]}`, "significant_drop: 1000.25;"},
		"outlier whose square overflows": {differenceKeys, `"compute": "mae", "label": "y", "score": "v"`,
			`{"y": [0, 0, 0, 0]}`, `{"v": [2, 3, 2, 4e200]}`, `{"v": [1, 2, 1, 2]}`, "significant_drop: 1e+200;"},
		"missing candidate value is the worst": {differenceKeys, droppingKeys,
			`{"y": [0, 0, 0, 0]}`, `{"v": [null, 6, 6, 9]}`, `{"v": [3, 6, 6, null]}`, "n: 3; candidate: 4; baseline: 5;"},
		"missing value is excluded from an interval": {intervalKeys, droppingKeys, `{"y": [0, 0, 0]}`, `{"v": [null, 4, 6]}`, `{}`, "value: 5; se: 1;"},
		"a third of the draws have no positive": {intervalKeys, `"compute": "average_precision", "label": "y", "score": "v"`,
			`{"y": [1, 0, 0, 0, 0]}`, `{"v": [5, 4, 3, 2, 1]}`, `{}`, "low: NaN"},
		"unit in two clusters": {intervalKeys + `, "cluster": "u"`, meanKeys + `, "unit": ["task"]`,
			`{"task": [1, 1, 2], "u": [1, 2, 2]}`, `{"v": [1, 2, 3]}`, `{}`, `invalid input: real.csv: row 2: column "u"`},
		"sides select other rows": {differenceKeys, meanKeys + `, "where": {"keep": 1}`,
			`{"y": [0, 0, 0]}`, `{"v": [1, 2, 3], "keep": [0, 1, 1]}`, `{"v": [1, 2, 3], "keep": [1, 1, 0]}`, "invalid input: candidate.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			decode := func(text string) metrictest.Columns { return metrictest.DecodeJSON[metrictest.Columns](t, text) }
			in := metrictest.Fixture{Real: decode(c.real), Candidate: decode(c.candidate), Baseline: decode(c.baseline)}.NewInput()
			metrictest.AssertResultContains(t, wrapMetric(c.keys, c.definition), in, c.expected)
		})
	}
}

func TestInvalidOptions(t *testing.T) {
	const auc = `"compute": "roc_auc", "label": "y", "score": "p"`
	for definition, expected := range map[string]string{
		wrapMetric(intervalKeys+`, "method": "t"`, auc):                                                                       "`method: t`",
		wrapMetric(intervalKeys+`, "method": "t"`, meanKeys+`, "weight": "w"`):                                                "`method: t`",
		wrapMetric(intervalKeys+`, "method": "delong", "cluster": "u"`, auc):                                                  "`method: delong`",
		wrapMetric(intervalKeys+`, "draws": 38`, auc):                                                                         "at least 39",
		wrapMetric(intervalKeys+`, "method": "bootstrap", "family": 9999`, auc):                                               "limit",
		wrapMetric(intervalKeys+`, "level": 95`, auc):                                                                         "`level`",
		wrapMetric(intervalKeys+`, "by": {"g": 1}`, auc):                                                                      "`by`",
		wrapMetric(intervalKeys, `"compute": "energy_distance", "view": {"values": ["x"]}`):                                   "energy_distance",
		wrapMetric(`"compute": "difference"`, auc):                                                                            "`baseline`",
		wrapMetric(`"compute": "difference", "baseline": "candidate"`, auc):                                                   "itself",
		wrapMetric(differenceKeys, `"compute": "mean", "value": "v", "range": [0, 1], "missing": "drop", "max_missing": 0.1`): "`direction`",
	} {
		metrictest.AssertPlanError(t, definition, expected)
	}
}

func BenchmarkPairedBootstrap(b *testing.B) {
	for _, rowCount := range []int{2_000, 20_000, 200_000} {
		generator := rand.New(rand.NewPCG(1, 2))
		fixture := metrictest.Fixture{Real: metrictest.Columns{}, Candidate: metrictest.Columns{}, Baseline: metrictest.Columns{}}
		for range rowCount {
			label := float64(generator.IntN(10) / 7)
			fixture.Real["y"], fixture.Real["u"] = append(fixture.Real["y"], label), append(fixture.Real["u"], float64(generator.IntN(rowCount/10)))
			for _, model := range []metrictest.Columns{fixture.Candidate, fixture.Baseline} {
				model["p"] = append(model["p"], (label+2*generator.Float64())/3)
			}
		}
		for kind, keys := range map[string]string{"average_precision": "", "f1": "", "roc_auc": `, "cluster": "u"`} {
			m := metrictest.ParseMetric(b, wrapMetric(differenceKeys+keys, `"label": "y", "score": "p", "compute": "`+kind+`"`))
			tables := fixture.NewInput().Tables
			b.Run(fmt.Sprint(kind, "/", rowCount), func(b *testing.B) {
				for b.Loop() {
					if _, err := m.Compute(b.Context(), metric.Input{Tables: tables}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
