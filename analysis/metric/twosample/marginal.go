package twosample

import (
	"context"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/privacy"
	"github.com/gatekeeper/gatekeeper/analysis/stats"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

const zeroQuantileReason = "the real quantile is zero"

// marginal is the distribution of a sample's last value column.
type marginal struct {
	*stats.Distribution
	mean, stdDev float64
	isConstant   bool
	rowCount     int // rows with weight > 0
}

func loadMarginals(ctx context.Context, e *metric.Evaluation) (reference, candidate *marginal, err error) {
	return e.LoadBothTables(ctx, func(ctx context.Context, tableName string) (*marginal, error) {
		sample, err := e.LoadSample(ctx, tableName)
		if err != nil {
			return nil, err
		}
		type marginalKey struct{ sample *view.Sample }
		return e.Memo.Get(marginalKey{sample}, func() (*marginal, error) { return newMarginal(sample.LastValue(), sample.Weights) })
	})
}

func newMarginal(values, weights []float64) (*marginal, error) {
	m := &marginal{Distribution: stats.NewDistribution(values, weights), isConstant: !stats.HasVariation(values, weights), rowCount: stats.CountWeightedRows(weights)}
	if m.mean, m.stdDev = stats.MeanStdDev(values, weights); !(m.stdDev < metric.MaxMagnitude) {
		return nil, metric.ErrOverflow
	}
	return m, nil
}

// buildQuantileSeries returns the quantiles of both samples for a plot. It suppresses small
// samples and levels near 0 or 1, where a quantile could disclose a single row.
func buildQuantileSeries(reference, candidate *marginal) []metric.Series {
	rowCount := min(reference.rowCount, candidate.rowCount)
	if rowCount < privacy.MinRows {
		return nil
	}
	series := metric.Series{Kind: metric.Quantiles}
	var levels []float64
	for percent := 1; percent < 100; percent++ {
		if (percent%5 == 0 || percent > 95) && min(percent, 100-percent)*rowCount >= 100*privacy.MinTailRows {
			levels = append(levels, float64(percent)/100)
			series.Labels = append(series.Labels, fmt.Sprintf("%d%%", percent))
		}
	}
	series.X, series.Y = reference.Quantiles(levels...), candidate.Quantiles(levels...)
	return []metric.Series{series}
}
