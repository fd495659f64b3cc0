package uncertainty_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

var simulationCount = flag.Int("simulations", 1500, "the number of data sets in each coverage simulation")

func TestIntervalsCoverTheTrueValue(t *testing.T) {
	const trueAUC, clusterSize = 0.85, 10
	const mean = `"compute": "mean", "value": "v"`
	for name, c := range map[string]struct {
		definition string
		rowCount   int
		trueValue  float64
		// Each value has noise with variance 1, plus a cluster's effect with the deviation clusterSD, plus shift if its label is 1.
		clusterSD, shift float64
	}{
		"mean":           {wrapMetric(intervalKeys, mean), 30, 0, 0, 0},
		"clustered mean": {wrapMetric(intervalKeys+`, "cluster": "u"`, mean), 20 * clusterSize, 0, 1, 0},
		"AUC":            {wrapMetric(intervalKeys, `"compute": "roc_auc", "label": "y", "score": "v"`), 1000, trueAUC, 0, math.Sqrt2 * distuv.UnitNormal.Quantile(trueAUC)},
	} {
		m, generator, coveredCount := metrictest.ParseMetric(t, c.definition), rand.New(rand.NewPCG(14, 1)), 0
		for range *simulationCount {
			labels, clusters, values := make([]float64, c.rowCount), make([]float64, c.rowCount), make([]float64, c.rowCount)
			effect := 0.0
			for row := range values {
				if row%clusterSize == 0 {
					effect = c.clusterSD * generator.NormFloat64()
				}
				labels[row], clusters[row] = float64(generator.IntN(10)/7), float64(row/clusterSize)
				values[row] = generator.NormFloat64() + effect + c.shift*labels[row]
			}
			rows := &table.Table{RowCount: c.rowCount, Columns: []*table.Column{{Name: "y", Numbers: labels}, {Name: "u", Numbers: clusters}, {Name: "v", Numbers: values}}}
			output, err := m.Compute(t.Context(), metric.Input{Tables: map[string]*table.Table{metric.Real: rows, metric.Candidate: rows}})
			if err != nil {
				t.Fatal(err)
			}
			if low, high := output.Values[2].Number, output.Values[3].Number; low <= c.trueValue && c.trueValue <= high {
				coveredCount++
			}
		}
		coverage := float64(coveredCount) / float64(*simulationCount)
		if t.Logf("%s: coverage %.4f", name, coverage); coverage < 0.93 || coverage > 0.97 {
			t.Errorf("%s: the coverage is outside 0.93 to 0.97", name)
		}
	}
}
