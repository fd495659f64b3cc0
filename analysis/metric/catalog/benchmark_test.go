package catalog_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

func benchmarkMetric(b *testing.B, definition string, in metric.Input) {
	m := metrictest.ParseMetric(b, definition)
	b.Run(m.Kind.Name, func(b *testing.B) {
		for b.Loop() {
			if _, err := m.Compute(b.Context(), in); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func generateInput(rowCount int, generators map[string]func(row int) float64) metric.Input {
	t := &table.Table{RowCount: rowCount}
	for name, generateCell := range generators {
		column := &table.Column{Name: name, Numbers: make([]float64, rowCount)}
		for row := range rowCount {
			column.Numbers[row] = generateCell(row)
		}
		t.Columns = append(t.Columns, column)
	}
	return metric.Input{Tables: map[string]*table.Table{metric.Candidate: t}}
}

func BenchmarkPredictions(b *testing.B) {
	generateBit := func(int) float64 { return float64(rand.IntN(2)) }
	in := generateInput(10_000_000, map[string]func(int) float64{
		"y": generateBit, "split": generateBit, "p": func(int) float64 { return rand.Float64() },
	})
	for _, keys := range []string{
		`"roc_auc"`, `"accuracy"`, `"log_loss"`, `"rmse"`, `"brier"`, `"top_k", "fraction": 0.1`,
		`"conformal", "calibration": {"split": 0}`, `"ece", "by": {"split": [0, 1]}`,
	} {
		benchmarkMetric(b, `{"label": "y", "score": "p", "compute": `+keys+`}`, in)
	}
}

func BenchmarkEightBootstraps(b *testing.B) {
	benchmarkMetric(b, `{"compute": "paired_difference", "value": "x", "arm": "arm", "treatment": 0, "control": "1..8",
		"pair": {"seed": "0..95"}, "replicate": {"fit": "0..4"}, "bootstrap": {"draws": 20000}}`,
		generateInput(9*5*96, map[string]func(int) float64{
			"seed": func(row int) float64 { return float64(row % 96) },
			"fit":  func(row int) float64 { return float64(row / 96 % 5) },
			"arm":  func(row int) float64 { return float64(row / 96 / 5) },
			"x":    func(int) float64 { return rand.NormFloat64() },
		}))
}

func BenchmarkViewKinds(b *testing.B) {
	fixture := readFixtures(b, "samples/resampled.json")[0]
	in := fixture.NewInput()
	for b.Loop() {
		in.Memo = new(parallel.Memo)
		for _, c := range fixture.Cases {
			m := metrictest.ParseMetric(b, string(c.Metric))
			m.Constants = fixture.Constants
			if _, err := m.Compute(b.Context(), in); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkStandardKinds(b *testing.B) {
	generateClass, generateScore := func(int) float64 { return float64(rand.IntN(10)) }, func(int) float64 { return rand.Float64() }
	in := generateInput(10_000_000, map[string]func(int) float64{"y": generateClass, "class": generateClass, "p": generateScore})
	for _, keys := range []string{`"f1", "average": "macro", "prediction": "class"`, `"mae", "score": "p"`, `"r2", "score": "p"`} {
		benchmarkMetric(b, `{"label": "y", "compute": `+keys+`}`, in)
	}
	in = generateInput(5_000_000, map[string]func(int) float64{
		"query": func(row int) float64 { return float64(row / 100) }, "item": func(row int) float64 { return float64(row) }, "score": generateScore,
	})
	in.Tables[metric.Real] = generateInput(500_000, map[string]func(int) float64{
		"query": func(row int) float64 { return float64(row / 10) }, "item": func(row int) float64 { return float64(row * 10) }, "relevance": generateClass,
	}).Tables[metric.Candidate]
	benchmarkMetric(b, `{"compute": "ndcg", "k": 10}`, in)
}
