package html

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxSubsets is the maximum number of columns and pairs in one plot.
const maxSubsets = 12

// BuildFloorFigures plots each floor that has a bound, starting with the bounds within noise.
func BuildFloorFigures(f *report.NoiseFloor) []document.Block {
	floors := map[string]*report.FieldFloor{}
	var withinNoise, outsideNoise, suggestedFigureFuncs []figureFunc
	for _, floor := range f.Floors {
		floors[floor.Key] = floor
	}
	for _, b := range f.Bounds {
		status, list, caption := document.Pass, &outsideNoise, document.BuildLine("Rule ", b.Rule, ": ", comment.FormatFloorBound(b))
		if b.WithinNoise {
			status, list, caption = document.Warn, &withinNoise, document.BuildLine(caption, ", within the noise")
		}
		*list = append(*list, func() document.Figure { return buildFloorFigure(floors[b.Key], f.Seeds, b.Limits, status, caption) })
	}
	for _, floor := range f.Floors {
		if floor.Suggested != nil && !slices.ContainsFunc(f.Bounds, func(b report.FloorBound) bool { return b.Key == floor.Key }) {
			suggestedFigureFuncs = append(suggestedFigureFuncs, func() document.Figure {
				return buildFloorFigure(floor, f.Seeds, *floor.Suggested, document.NoStatus, document.BuildLine("Suggested: ", comment.FormatLimits(*floor.Suggested)))
			})
		}
	}
	return []document.Block{buildFigureSection("Real data against each bound", slices.Concat(withinNoise, outsideNoise, suggestedFigureFuncs),
		"Each ring is one seed of real against real. Shading beyond a solid line is out of bounds.")}
}

func buildFloorFigure(floor *report.FieldFloor, seeds []int, limits report.Limits, status document.Status, caption document.Line) document.Figure {
	var points chart.Points
	var names []string
	for i, seed := range seeds {
		points, names = append(points, chart.Point{X: float64(i), Y: floor.Values[i]}), append(names, strconv.Itoa(seed))
	}
	layers := append(buildLimitLayers(report.Bound{Limits: limits}), buildFloorLayers(report.Floor{Mean: floor.Mean, SD: floor.SD})...)
	plot := chart.Chart{Label: floor.Key + " on real data at each seed", X: chart.NewCategoricalAxis("seed", names), Layers: append(layers, points), Height: 180}
	return document.Figure{Status: status, Title: buildTitle(floor.Key, ""), Caption: caption, SVG: plot.RenderSVG()}
}

// BuildExplanationFigures plots the AUCs against the noise threshold, and the real and candidate quantiles.
func BuildExplanationFigures(e *report.Explanation) []document.Block {
	subsets := slices.Concat(e.Columns, e.Pairs)
	slices.SortStableFunc(subsets, func(a, b report.SubsetAUC) int { return cmp.Compare(b.AUC, a.AUC) })
	rows := []chart.Row{buildAUCRow(e, "all columns", e.AUC)}
	for _, subset := range subsets[:min(len(subsets), maxSubsets)] {
		rows = append(rows, buildAUCRow(e, strings.Join(subset.Columns, " and "), subset.AUC))
	}
	figureFuncs := []figureFunc{planAUCFigure(e, "Columns and pairs alone", rows)}
	if len(e.Quantiles) > 0 {
		series := report.Series{Metric: e.ValueColumn}
		for _, level := range e.Quantiles {
			series.X, series.Y = append(series.X, level.Real), append(series.Y, level.Candidate)
		}
		figureFuncs = append(figureFuncs, func() document.Figure {
			figure := buildQuantilesFigure([]report.Series{series})
			figure.Caption = document.BuildLine("Each ring is a quantile. Equal distributions lie on the dashed diagonal.")
			return figure
		})
	}
	if o := e.Comparison; o != nil {
		figureFuncs = append(figureFuncs, planAUCFigure(e, "The two runs", []chart.Row{
			buildAUCRow(e, "this run against real", e.AUC), buildAUCRow(e, "the other against real", o.AUC), buildAUCRow(e, "one against the other", o.BetweenRunsAUC),
		}))
	}
	return []document.Block{buildFigureSection("Features that distinguish the candidate", figureFuncs, "A triangle is an AUC beyond noise, and a ring one within it. The shaded band extends from 0.5 to the noise threshold.")}
}

func buildAUCRow(e *report.Explanation, name string, auc float64) chart.Row {
	point := chart.Point{X: auc}
	if auc > e.NoiseThreshold {
		point.Status = document.Warn
	}
	return chart.Row{Name: name, Points: chart.Points{point}}
}

func planAUCFigure(e *report.Explanation, title string, rows []chart.Row) figureFunc {
	return func() document.Figure {
		plot := chart.NewRowChart(title+": AUC", chart.Axis{Title: "AUC", Include: []float64{0.5, e.NoiseThreshold}}, rows, chart.Band{From: 0.5, To: e.NoiseThreshold, Vertical: true})
		return document.Figure{Title: document.BuildLine(title), SVG: plot.RenderSVG()}
	}
}
