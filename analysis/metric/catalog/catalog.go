// Package catalog lists the metric kinds.
package catalog

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/classification"
	"github.com/gatekeeper/gatekeeper/analysis/metric/embedding"
	"github.com/gatekeeper/gatekeeper/analysis/metric/experiment"
	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/metric/panel"
	"github.com/gatekeeper/gatekeeper/analysis/metric/persample"
	"github.com/gatekeeper/gatekeeper/analysis/metric/ranking"
	"github.com/gatekeeper/gatekeeper/analysis/metric/regression"
	"github.com/gatekeeper/gatekeeper/analysis/metric/text"
	"github.com/gatekeeper/gatekeeper/analysis/metric/twosample"
	"github.com/gatekeeper/gatekeeper/analysis/metric/uncertainty"
)

// Kinds lists the valid values of `compute`. The schema and the manual are generated from it,
// in this order, and the conformance suite runs on every entry.
var Kinds = []metric.Kind{
	twosample.C2STAUC,
	twosample.EnergyDistance,
	twosample.PRDC,
	twosample.Tail,
	twosample.DistributionGap,
	twosample.Closeness,

	panel.Autocorrelation,
	panel.ChangeMoments,
	panel.Mobility,
	panel.TransitionRates,
	panel.ZeroSpells,

	classification.ROCAUC,
	classification.Accuracy,
	classification.LogLoss,
	classification.Brier,
	classification.ECE,
	classification.Conformal,
	classification.TopK,
	classification.Precision,
	classification.Recall,
	classification.F1,
	classification.FBeta,
	classification.MCC,
	classification.BalancedAccuracy,
	classification.CohenKappa,
	classification.ConfusionMatrix,
	classification.AveragePrecision,
	classification.RecallAtFPR,
	classification.PrecisionAtRecall,
	classification.TopKAccuracy,

	regression.RMSE,
	regression.MAE,
	regression.MSE,
	regression.R2,
	regression.MAPE,
	regression.WAPE,
	regression.PinballLoss,
	regression.IntervalCoverage,
	regression.Pearson,
	regression.Spearman,

	text.ExactMatch,
	text.TokenF1,

	ranking.NDCG,
	ranking.MAP,
	ranking.MRR,
	ranking.PrecisionAtK,
	ranking.RecallAtK,

	persample.Mean,
	persample.PassAtK,
	persample.PassHatK,

	uncertainty.Interval,
	uncertainty.Difference,

	experiment.Summary,
	experiment.PairedDifference,

	embedding.Drift,
	embedding.Anisotropy,

	formula.Formula,
	formula.Aggregate,
}

// Find returns the kind that is called name.
func Find(name string) (metric.Kind, bool) {
	i := slices.IndexFunc(Kinds, func(kind metric.Kind) bool { return kind.Name == name })
	if i < 0 {
		return metric.Kind{}, false
	}
	return Kinds[i], true
}
