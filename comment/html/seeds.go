package html

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html/internal/chart"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// planSeedFigures plots each bound that has seeds, failures first.
func planSeedFigures(run report.Run, measures []comment.Measure) []figureFunc {
	evaluated, diagnostic := indexByKey(measures), indexByKey(comment.GroupMeasures(run.Diagnostics))
	var failures, passes []figureFunc
	for _, rule := range run.Rules {
		for _, bound := range rule.Bounds {
			key := comment.NewKey(bound.Metric, bound.Group)
			if !slices.ContainsFunc(evaluated[key], func(v report.Value) bool { return v.Seed != nil && comment.GetEffectiveValue(v).IsFinite() }) {
				continue
			}
			buildFigure := func() document.Figure { return buildSeedFigure(rule, bound, evaluated[key], diagnostic[key]) }
			if bound.Verdict == report.Passed {
				passes = append(passes, buildFigure)
			} else {
				failures = append(failures, buildFigure)
			}
		}
	}
	return append(failures, passes...)
}

func indexByKey(measures []comment.Measure) map[comment.Key][]report.Value {
	values := make(map[comment.Key][]report.Value, len(measures))
	for _, m := range measures {
		values[m.Key] = m.Values
	}
	return values
}

func buildSeedFigure(rule report.Rule, bound report.Bound, evaluated, diagnostic []report.Value) document.Figure {
	caption := document.BuildLine("Rule ", rule.Name, ": ", comment.FormatBound(rule, bound), ", ", comment.FormatBasis(bound.Basis))
	layers := buildLimitLayers(bound)
	if f := bound.Floor; f != nil {
		layers = append(layers, buildFloorLayers(*f)...)
	}
	if rule.OverMean {
		layers = append(layers, chart.Level{Value: float64(bound.Value), Label: "mean " + comment.FormatNumber(bound.Value, bound.Limits), Muted: true})
	}
	statuses := map[int]document.Status{}
	for _, seed := range bound.Seeds {
		if !rule.OverMean {
			statuses[seed.Seed] = comment.ToStatus(seed.Verdict)
		}
	}
	points, axis := buildSeedPoints(slices.Concat(evaluated, diagnostic), statuses)
	if len(diagnostic) > 0 {
		caption = document.BuildLine(caption, ", with ", document.FormatCount(len(diagnostic), "diagnostic seed"))
	}
	title := buildTitle(bound.Metric, comment.FormatGroup(bound.Group))
	plot := chart.Chart{Label: title.String() + " at each seed", X: axis, Layers: append(layers, points), Height: 180}
	return document.Figure{Status: comment.ToStatus(bound.Verdict), Title: title, Caption: caption, SVG: plot.RenderSVG()}
}

func buildFloorLayers(f report.Floor) []chart.Layer {
	return []chart.Layer{chart.Band{From: f.Mean - f.SD, To: f.Mean + f.SD}, chart.Level{Value: f.Mean, Label: "floor ± sd", Muted: true}}
}

// buildSeedPoints spaces seeds evenly, since seeds are categorical.
func buildSeedPoints(values []report.Value, statuses map[int]document.Status) (chart.Points, chart.Axis) {
	numbers := map[int]float64{}
	for _, v := range values {
		if v.Seed != nil {
			numbers[*v.Seed] = float64(comment.GetEffectiveValue(v))
		}
	}
	var points chart.Points
	var names []string
	for i, seed := range slices.Sorted(maps.Keys(numbers)) {
		points = append(points, chart.Point{X: float64(i), Y: numbers[seed], Status: statuses[seed]})
		names = append(names, strconv.Itoa(seed))
	}
	return points, chart.NewCategoricalAxis("seed", names)
}

// buildLimitLayers returns a line for each limit of bound, and bands over the ranges that do not pass.
func buildLimitLayers(bound report.Bound) []chart.Layer {
	low, high := computeAllowedRange(bound.Limits)
	layers := []chart.Layer{chart.Band{From: low, To: high, Status: document.Inconclusive}}
	if !bound.InconclusiveIf {
		layers = []chart.Layer{
			chart.Band{From: math.Inf(-1), To: low, Status: document.Fail},
			chart.Band{From: high, To: math.Inf(1), Status: document.Fail},
		}
	}
	for _, limit := range []float64{low, high} {
		layers = append(layers, chart.Level{Value: limit, Label: document.FormatDecimal(limit)})
	}
	return layers
}

// computeAllowedRange returns the range that satisfies all limits in l. An unbounded end is infinite.
func computeAllowedRange(l report.Limits) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	low = max(*cmp.Or(l.Min, &low), *cmp.Or(l.Above, &low))
	high = min(*cmp.Or(l.Max, &high), *cmp.Or(l.Below, &high))
	if l.Near != nil && l.Within != nil {
		low, high = max(low, *l.Near-*l.Within), min(high, *l.Near+*l.Within)
	}
	return low, high
}
