package html

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const linesPerFigure = 6

// planSeriesFigures returns one figure per metric and group for the series of the given kind, with all seeds in one
// plot.
func planSeriesFigures(allSeries []report.Series, kind report.SeriesKind, buildFigure func([]report.Series) document.Figure) []figureFunc {
	var figureFuncs []figureFunc
	for _, group := range groupSeries(allSeries, kind, func(s report.Series) string { return s.Metric + "\x00" + comment.FormatGroup(s.Group) }) {
		figureFuncs = append(figureFuncs, func() document.Figure { return buildFigure(group) })
	}
	return figureFuncs
}

// groupSeries groups the series of the given kind by key, in order of first appearance.
func groupSeries(allSeries []report.Series, kind report.SeriesKind, key func(report.Series) string) [][]report.Series {
	var groups [][]report.Series
	indexes := map[string]int{}
	for _, s := range allSeries {
		if s.Kind != kind {
			continue
		}
		k := key(s)
		if _, seen := indexes[k]; !seen {
			indexes[k], groups = len(groups), append(groups, nil)
		}
		groups[indexes[k]] = append(groups[indexes[k]], s)
	}
	return groups
}

func toPoints(s report.Series) chart.Points {
	points := make(chart.Points, min(len(s.X), len(s.Y)))
	for i := range points {
		points[i] = chart.Point{X: float64(s.X[i]), Y: float64(s.Y[i])}
	}
	return points
}

func buildReliabilityFigure(series []report.Series) document.Figure {
	return buildDiagonalFigure(series, "mean score", "event rate", 0, 1)
}

func buildQuantilesFigure(series []report.Series) document.Figure {
	return buildDiagonalFigure(series, "real", "candidate")
}

// buildDiagonalFigure uses the same range for both axes, so that equal values lie on the diagonal.
func buildDiagonalFigure(series []report.Series, x, y string, include ...float64) document.Figure {
	var lines chart.Lines
	for _, s := range series[:min(len(series), linesPerFigure)] {
		points := toPoints(s)
		lines = append(lines, chart.Line{Points: points})
		for _, p := range points {
			include = append(include, p.X, p.Y)
		}
	}
	var caption document.Line
	if len(series) > 1 {
		caption = document.BuildLine("A line for each of ", document.FormatCount(len(lines), "seed"))
	}
	if len(lines) < len(series) {
		caption = document.BuildLine(caption, ", out of ", len(series))
	}
	title := buildTitle(series[0].Metric, comment.FormatGroup(series[0].Group))
	plot := chart.Chart{
		Label: title.String() + ": " + y + " against " + x, Height: 280,
		X: chart.Axis{Title: x, Include: include}, Y: chart.Axis{Title: y, Include: include},
		Layers: []chart.Layer{chart.Diagonal{}, lines},
	}
	return document.Figure{Title: title, Caption: caption, SVG: plot.RenderSVG()}
}

func planDriftFigures(allSeries []report.Series) []figureFunc {
	var figureFuncs []figureFunc
	for _, items := range groupSeries(allSeries, report.Drift, func(s report.Series) string {
		return comment.FormatSeries(report.Series{Metric: s.Metric, Seed: s.Seed})
	}) {
		for chunk := range slices.Chunk(items, linesPerFigure) {
			figureFuncs = append(figureFuncs, func() document.Figure { return buildDriftFigure(chunk) })
		}
	}
	return figureFuncs
}

func buildDriftFigure(items []report.Series) document.Figure {
	var periods []float64
	for _, item := range items {
		for _, p := range toPoints(item) {
			periods = append(periods, p.X)
		}
	}
	slices.Sort(periods)
	periods = slices.Compact(periods)
	var lines chart.Lines
	for _, item := range items {
		points := toPoints(item)
		for i, p := range points {
			index, _ := slices.BinarySearch(periods, p.X)
			points[i].X = float64(index)
		}
		lines = append(lines, chart.Line{Name: item.Name, Points: points})
	}
	names := make([]string, len(periods))
	for i, period := range periods {
		names[i] = document.FormatExact(period)
		if labels := items[0].Labels; len(labels) == len(periods) {
			names[i] = labels[i] // non-numeric periods
		}
	}
	title := comment.FormatSeries(report.Series{Metric: items[0].Metric, Seed: items[0].Seed})
	plot := chart.Chart{
		Label: title + " in each period", Height: 240, Layers: []chart.Layer{lines},
		X: chart.NewCategoricalAxis("period", names), Y: chart.Axis{Title: "distance", Include: []float64{0}},
	}
	return document.Figure{Title: buildTitle(title, ""), SVG: plot.RenderSVG()}
}
