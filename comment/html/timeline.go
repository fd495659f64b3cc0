package html

import (
	"slices"
	"time"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// BuildTimelineFigures plots each gate's attempts and amendments over time.
func BuildTimelineFigures(timelines []report.Timeline) document.Block {
	var figureFuncs []figureFunc
	for _, timeline := range timelines {
		figureFuncs = append(figureFuncs, func() document.Figure { return buildTimelineFigure(timeline) })
	}
	return buildFigureSection("Attempts and amendments over time", figureFuncs,
		"A square is a lock or an amendment step, and a dot an attempt that passed. A cross failed or would have been blocked, and a triangle is inconclusive.")
}

// buildTimelineFigure spaces events evenly, since many may have the same date.
func buildTimelineFigure(timeline report.Timeline) document.Figure {
	var dates []string
	var rows []chart.Row
	for i, event := range timeline.Events {
		dates = append(dates, event.Time.UTC().Format(time.DateOnly))
		row := slices.IndexFunc(rows, func(r chart.Row) bool { return r.Name == string(event.Kind) })
		if row < 0 {
			row, rows = len(rows), append(rows, chart.Row{Name: string(event.Kind)})
		}
		rows[row].Points = append(rows[row].Points, chart.Point{X: float64(i), Status: comment.ClassifyEvent(event)})
	}
	title := document.BuildLine(document.NewCodeSpan(timeline.Gate))
	plot := chart.NewRowChart(title.String()+": attempts and amendments in order", chart.NewCategoricalAxis("events in order", dates), rows)
	return document.Figure{Title: title, SVG: plot.RenderSVG()}
}
