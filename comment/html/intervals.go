package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const rowsPerFigure = 16

// intervalFields are the fields that make a metric an interval, in the order low, mean, high.
var intervalFields = [3]string{"low", "mean", "high"}

// planIntervalFigures plots each metric that has an interval, with one row per group and seed.
func planIntervalFigures(rules []report.Rule, measures []comment.Measure) []figureFunc {
	values, bounds := indexByKey(measures), map[comment.Key][]report.Bound{}
	for _, rule := range rules {
		for _, b := range rule.Bounds {
			metric, _, _ := strings.CutLast(b.Metric, ".")
			key := comment.NewKey(metric, b.Group)
			bounds[key] = append(bounds[key], b)
		}
	}
	var order []string
	intervals := map[string][]interval{}
	for _, m := range measures {
		if metric, ok := strings.CutSuffix(m.Metric, ".low"); ok {
			if _, seen := intervals[metric]; !seen {
				order = append(order, metric)
			}
			intervals[metric] = append(intervals[metric], collectIntervals(metric, m.Group, values, bounds)...)
		}
	}
	var figureFuncs []figureFunc
	for _, metric := range order {
		for chunk := range slices.Chunk(intervals[metric], rowsPerFigure) {
			figureFuncs = append(figureFuncs, func() document.Figure { return buildIntervalFigure(metric, chunk) })
		}
	}
	return figureFuncs
}

type interval struct {
	name   string
	values [3]float64
	basis  report.Basis
	bounds []report.Bound
}

func collectIntervals(metric, group string, values map[comment.Key][]report.Value, bounds map[comment.Key][]report.Bound) []interval {
	var fields [3][]report.Value
	for i, field := range intervalFields {
		fields[i] = values[comment.Key{Metric: metric + "." + field, Group: group}]
	}
	var intervals []interval
	for s := range min(len(fields[0]), len(fields[1]), len(fields[2])) {
		entry := interval{name: group, basis: fields[0][s].Basis, bounds: bounds[comment.Key{Metric: metric, Group: group}]}
		if seed := fields[0][s].Seed; seed != nil {
			entry.name = document.JoinLines(", ", document.BuildLine(group), document.BuildLine(fmt.Sprint("seed ", *seed))).String()
		}
		for i := range fields {
			entry.values[i] = float64(comment.GetEffectiveValue(fields[i][s]))
		}
		if report.Number(entry.values[1]).IsFinite() {
			intervals = append(intervals, entry)
		}
	}
	return intervals
}

func buildIntervalFigure(metric string, intervals []interval) document.Figure {
	var rows []chart.Row
	var conditions []string
	for _, entry := range intervals {
		row := chart.Row{Name: entry.name, Span: &[2]float64{entry.values[0], entry.values[2]}}
		if len(entry.bounds) > 0 {
			row.Status = comment.ToStatus(comment.SortByOutcome(entry.bounds, func(b report.Bound) report.Outcome { return b.Verdict })[0].Verdict)
		}
		for _, b := range entry.bounds {
			field := strings.TrimPrefix(b.Metric, metric+".")
			if slices.Contains(intervalFields[:], field) {
				low, high := computeAllowedRange(b.Limits)
				row.Limits = append(row.Limits, low, high)
			}
			if text := field + " " + comment.FormatBound(report.Rule{}, b); !slices.Contains(conditions, text) {
				conditions = append(conditions, text)
			}
		}
		row.Points = chart.Points{{X: entry.values[1], Status: row.Status}}
		rows = append(rows, row)
	}
	caption := document.BuildLine(cmp.Or(strings.Join(conditions, "; "), "Not gated"), ", ", comment.FormatBasis(intervals[0].basis))
	plot := chart.NewRowChart("Intervals of "+metric, chart.Axis{Title: "difference"}, rows, chart.Level{Vertical: true, Muted: true})
	return document.Figure{Title: buildTitle(metric, ""), Caption: caption, SVG: plot.RenderSVG()}
}
