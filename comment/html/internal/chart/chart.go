// Package chart renders small plots as inline SVG, coloured by the page's style sheet. Markers differ in shape as
// well as in colour.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	width         = 330
	defaultHeight = 200
	fontSize      = 11
	// maxLabelLength is an upper bound on the number of characters that fit in a chart's width.
	maxLabelLength = 120
	// maxMagnitude limits the magnitude of plotted values, so that no sum or difference of coordinates overflows.
	maxMagnitude = 1e100
)

// Chart is a list of layers, drawn in order, on two axes. Non-finite points are omitted.
type Chart struct {
	// Label is the chart's accessible name (aria-label).
	Label  string
	X, Y   Axis
	Layers []Layer
	// Height is in pixels; 0 means defaultHeight.
	Height int
}

// Axis is an axis whose range covers the values of all layers.
type Axis struct {
	Title string
	// Ticks, if not empty, replace the automatic ticks.
	Ticks []Tick
	// Include contains additional values that the range must cover.
	Include []float64
	Hidden  bool
}

// Tick is a labelled position on an axis.
type Tick struct {
	Value float64
	Label string
}

// NewCategoricalAxis returns a categorical axis with names at 0, 1, 2…, and as many tick labels as fit.
func NewCategoricalAxis(title string, names []string) Axis {
	const axisCharacters, maxNameBytes = 42, 16
	axis := Axis{Title: title, Include: []float64{-0.3, float64(len(names)) - 0.7}}
	maxLength := 0
	for _, name := range names {
		maxLength = max(maxLength, min(len(name), maxNameBytes))
	}
	stride := 1 + len(names)*(maxLength+2)/axisCharacters
	for i := 0; i < len(names); i += stride {
		axis.Ticks = append(axis.Ticks, Tick{Value: float64(i), Label: report.Truncate(document.EscapeNonGraphic(names[i]), maxNameBytes)})
	}
	return axis
}

// Layer is one drawable element of a chart.
type Layer interface {
	// computeExtent returns the coordinates that the axes must cover.
	computeExtent() (x, y []float64)
	draw(f frame)
}

// RenderSVG renders c as an svg element.
func (c Chart) RenderSVG() string {
	p := plot.New()
	p.BackgroundColor = nil
	xs, ys := [][]float64{c.X.Include}, [][]float64{c.Y.Include}
	for _, layer := range c.Layers {
		x, y := layer.computeExtent()
		xs, ys = append(xs, x), append(ys, y)
	}
	c.X.configureAxis(&p.X, xs)
	c.Y.configureAxis(&p.Y, ys)
	p.X.Tick.Label.YAlign = -1.15 // avoid overlapping the ticks
	p.X.Label.Text = document.EscapeNonGraphic(c.X.Title)
	p.Add(layers(c.Layers))

	height := vg.Length(cmp.Or(c.Height, defaultHeight))
	out := &canvas{height: height}
	area := draw.Crop(draw.NewCanvas(out, width, height), 1, -8, 2, -4)
	if c.Y.Title != "" {
		// Draw the title above the axis, so that it needs no rotation.
		area.FillText(newTextStyle("muted", draw.XLeft, draw.YTop), vg.Point{X: 1, Y: area.Max.Y}, document.EscapeNonGraphic(c.Y.Title))
		area = draw.Crop(area, 0, 0, 0, -fontSize-8)
	}
	p.Draw(area)
	return fmt.Sprintf(`<svg viewBox="0 0 %d %s" role="img" aria-label="%s">%s</svg>`,
		width, formatLength(height), document.EscapeHTML(c.Label), out.out.String())
}

func (a Axis) configureAxis(axis *plot.Axis, values [][]float64) {
	axis.Min, axis.Max = computeRange(values)
	axis.Padding = 0
	axis.Label.TextStyle, axis.Label.Padding = newTextStyle("muted", draw.XCenter, draw.YBottom), 4
	axis.Tick.Label = newTextStyle("muted", axis.Tick.Label.XAlign, axis.Tick.Label.YAlign)
	axis.LineStyle = draw.LineStyle{Color: cssColor("axis"), Width: 1}
	axis.Tick.LineStyle, axis.Tick.Length = axis.LineStyle, 4
	var ticks plot.ConstantTicks
	switch {
	case a.Hidden:
		axis.Width, axis.Tick.Length = 0, 0
	case len(a.Ticks) > 0:
		for _, tick := range a.Ticks {
			ticks = append(ticks, plot.Tick{Value: tick.Value, Label: document.EscapeNonGraphic(tick.Label)})
		}
	default:
		ticks = computeTicks(axis.Min, axis.Max)
	}
	axis.Tick.Marker = ticks
}

// computeRange returns a range that covers the drawable values with a margin, and is always wide enough for distinct
// ticks.
func computeRange(values [][]float64) (low, high float64) {
	low, high = maxMagnitude, -maxMagnitude
	for _, group := range values {
		for _, v := range group {
			if isDrawable(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	if low > high {
		return 0, 1
	}
	magnitude := max(math.Abs(low), math.Abs(high))
	margin := float64(0.08 * (high - low))
	if margin <= magnitude*1e-10 || margin < 1/maxMagnitude {
		margin = max(cmp.Or(magnitude/20, 1), 1/maxMagnitude)
	}
	return low - margin, high + margin
}

// computeTicks returns three to seven ticks in [low, high], at multiples of 1, 2 or 5 times a power of ten.
func computeTicks(low, high float64) []plot.Tick {
	const maxIntervals = 6
	minStep := strconv.FormatFloat((high-low)/maxIntervals, 'e', 3, 64)
	_, power, _ := strings.Cut(minStep, "e")
	var step float64
	for _, multiple := range []string{"1", "2", "5", "10"} {
		if step, _ = strconv.ParseFloat(multiple+"e"+power, 64); step*maxIntervals >= high-low {
			break
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: formatTickLabel(i*step, step)})
	}
	return ticks
}

func formatTickLabel(value, step float64) string {
	switch {
	case value == 0:
		return "0"
	case step >= 1e12:
		return strconv.FormatFloat(value, 'g', 13, 64)
	case step >= 1e6:
		return document.FormatDecimal(value/1e6) + "M"
	case step >= 1e3:
		return document.FormatDecimal(value/1e3) + "k"
	}
	return document.FormatDecimal(value)
}

func isDrawable(v float64) bool { return math.Abs(v) <= maxMagnitude }

func newTextStyle(textColor cssColor, x text.XAlignment, y text.YAlignment) text.Style {
	// Liberation Sans has the same glyph widths as Arial, and page.css selects one of the two.
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}
	return text.Style{Color: textColor, Font: face, XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

// layers is gonum's plotter for a chart's layers.
type layers []Layer

func (l layers) Plot(area draw.Canvas, p *plot.Plot) {
	f := frame{Canvas: area, low: Point{X: p.X.Min, Y: p.Y.Min}, high: Point{X: p.X.Max, Y: p.Y.Max}}
	f.x, f.y = p.Transforms(&area)
	for _, layer := range l {
		layer.draw(f)
	}
}

// frame is the area inside the axes.
type frame struct {
	draw.Canvas
	low, high Point
	x, y      func(float64) vg.Length
}

// toCanvasPoint converts data coordinates to canvas coordinates. A point outside the frame, such as an infinite one, is
// clamped to the edge.
func (f frame) toCanvasPoint(x, y float64) vg.Point {
	return vg.Point{X: f.x(min(max(x, f.low.X), f.high.X)), Y: f.y(min(max(y, f.low.Y), f.high.Y))}
}

// drawLabel draws content near position, shifted or elided to fit the frame's width.
func (f frame) drawLabel(textColor cssColor, position vg.Point, x text.XAlignment, y text.YAlignment, content string) {
	s := newTextStyle(textColor, draw.XLeft, y)
	// Elide the middle, because long names usually differ at their ends.
	runes := []rune(document.EscapeNonGraphic(content))
	content = string(runes)
	for affixLength := min(len(runes)/2, maxLabelLength/2); affixLength >= 0 && s.Width(content) > f.Size().X; affixLength-- {
		content = string(runes[:affixLength]) + "…" + string(runes[len(runes)-affixLength:])
	}
	if content != "" {
		labelWidth := s.Width(content)
		position.X = max(f.Min.X, min(position.X+vg.Length(x)*labelWidth, f.Max.X-labelWidth))
		f.FillText(s, position, content)
	}
}
