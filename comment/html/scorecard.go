package html

import (
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxFigures is the maximum number of plots of one kind per run.
const maxFigures = 24

// RenderScorecard renders the scorecard of r as an HTML page with plots.
func RenderScorecard(r *report.Report) []byte {
	return RenderPage(comment.BuildScorecard(r, comment.Options{Figures: BuildRunFigures}))
}

// figureFunc builds a figure lazily, so that figures beyond maxFigures are never rendered.
type figureFunc func() document.Figure

// BuildRunFigures returns the plots of run.
func BuildRunFigures(run report.Run) []document.Block {
	measures := comment.GroupMeasures(run.Values)
	return []document.Block{
		buildFigureSection("Changes and their intervals", planForestFigures(run.Comparisons),
			"A dot is significantly better, a cross is significantly worse, and a ring is neither. The dashed line is no change."),
		buildFigureSection("Each seed against its bound", planSeedFigures(run, measures),
			"A dot meets the bound, a cross fails it, and a ring is a seed that is not evaluated individually. Shading beyond a solid line is out of bounds."),
		buildFigureSection("Intervals against their margins", planIntervalFigures(run.Rules, measures),
			"Each line runs from low to high, marked at the mean: a dot meets every bound, a cross fails one, a triangle is inconclusive, and a ring is not gated. Vertical bars are the bounds."),
		buildFigureSection("ROC curves", planSeriesFigures(run.Series, report.ROC, buildROCFigure), "Each point is a threshold. Random scores lie on the dashed diagonal."),
		buildFigureSection("Precision and recall", planSeriesFigures(run.Series, report.PrecisionRecall, buildPrecisionRecallFigure), "Each point is a threshold."),
		buildConfusionSection(run.Series),
		buildFigureSection("Reliability", planSeriesFigures(run.Series, report.Reliability, buildReliabilityFigure),
			"Each ring is a bin of scores. Calibrated scores lie on the dashed diagonal."),
		buildFigureSection("Real against candidate quantiles", planSeriesFigures(run.Series, report.Quantiles, buildQuantilesFigure),
			"Each ring is a quantile. Equal distributions lie on the dashed diagonal."),
		buildFigureSection("Drift over time", planDriftFigures(run.Series), "Each item's cosine distance from its vector in the anchor period."),
	}
}

func buildFigureSection(title string, figureFuncs []figureFunc, legend string) document.Section {
	if len(figureFuncs) == 0 {
		return document.Section{}
	}
	var figures document.Figures
	for _, buildFigure := range figureFuncs[:min(len(figureFuncs), maxFigures)] {
		figures = append(figures, buildFigure())
	}
	if len(figures) < len(figureFuncs) {
		legend += " These are the first " + document.FormatInteger(len(figures)) + " of " + document.FormatCount(len(figureFuncs), "plot") + "."
	}
	return document.Section{Title: document.BuildLine(title), Blocks: []document.Block{document.Paragraph{Line: document.BuildLine(legend)}, figures}}
}

func buildTitle(metric, group string) document.Line {
	return document.JoinLines(", ", document.BuildLine(document.NewCodeSpan(metric)), document.BuildLine(group))
}
