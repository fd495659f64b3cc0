package html

import (
	"cmp"
	"slices"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxConfusionClasses is the largest matrix that fits the page.
const maxConfusionClasses = 20

// planForestFigures plots each difference, with one row per group and seed.
func planForestFigures(comparisons []report.Comparison) (figureFuncs []figureFunc) {
	for len(comparisons) > 0 {
		first, count := comparisons[0], 1
		for count < min(len(comparisons), rowsPerFigure) && comparisons[count].Name == first.Name {
			count++
		}
		var rows []chart.Row
		for _, c := range comparisons[:count] {
			status := comment.ClassifyComparison(c)
			rows = append(rows, chart.Row{Name: cmp.Or(comment.FormatIntervalScope(c.Interval), "all rows"), Status: status,
				Span: &[2]float64{float64(c.Low), float64(c.High)}, Points: chart.Points{{X: float64(c.Value), Status: status}}})
		}
		comparisons, figureFuncs = comparisons[count:], append(figureFuncs, func() document.Figure {
			plot := chart.NewRowChart("Changes in "+first.Metric, chart.Axis{Title: "candidate − " + first.BaselineTable}, rows, chart.Level{Vertical: true, Muted: true})
			return document.Figure{Title: buildTitle(first.Metric, "against "+first.BaselineTable), SVG: plot.RenderSVG()}
		})
	}
	return figureFuncs
}

func buildROCFigure(series []report.Series) document.Figure {
	return buildCurveFigure(series, "false positive rate", "recall", chart.Diagonal{})
}

func buildPrecisionRecallFigure(series []report.Series) document.Figure {
	return buildCurveFigure(series, "recall", "precision")
}

func buildCurveFigure(series []report.Series, x, y string, background ...chart.Layer) document.Figure {
	var lines chart.Lines
	for _, s := range series[:min(len(series), linesPerFigure)] {
		lines = append(lines, chart.Line{Points: toPoints(s), OmitsMarkers: true})
	}
	title, unit := buildTitle(series[0].Metric, comment.FormatGroup(series[0].Group)), []float64{0, 1}
	plot := chart.Chart{Label: title.String() + ": " + y + " against " + x, Height: 280,
		X: chart.Axis{Title: x, Include: unit}, Y: chart.Axis{Title: y, Include: unit}, Layers: append(background, lines)}
	return document.Figure{Title: title, SVG: plot.RenderSVG()}
}

// buildConfusionSection returns a table for each confusion matrix.
func buildConfusionSection(allSeries []report.Series) document.Section {
	section := document.Section{Title: document.BuildLine("Confusion matrices")}
	for _, s := range allSeries {
		classCount := len(s.Labels)
		if s.Kind != report.Confusion || classCount == 0 || classCount > maxConfusionClasses || len(s.Y) != classCount*classCount || len(section.Blocks) > maxFigures {
			continue
		}
		table := document.Table{Columns: document.NewColumns(comment.FormatSeries(s) + ": true class")}
		for row, cells := range slices.Collect(slices.Chunk(s.Y, classCount)) {
			table.Columns = append(table.Columns, document.Column{Title: report.Truncate(s.Labels[row], 24), Numeric: true})
			line := document.NewCells(document.NewCodeSpan(report.Truncate(s.Labels[row], 24)))
			for column, count := range cells {
				cell := document.Span{Text: cmp.Or(comment.FormatNumber(count), "few")}
				if column == row {
					cell.Style = document.Bold
				}
				line = append(line, document.Line{cell})
			}
			table.Rows = append(table.Rows, document.Row{Cells: line})
		}
		section.Blocks = append(section.Blocks, table)
	}
	if len(section.Blocks) > 0 {
		section.Blocks = slices.Insert(section.Blocks, 0, document.Block(document.Paragraph{Line: document.BuildLine("Each column is a predicted class. A count that could identify a row is shown as \"few\".")}))
	}
	return section
}
