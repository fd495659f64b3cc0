package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Point is a marker whose shape encodes Status: a dot for Pass, a cross for Fail, a ring for NoStatus, a triangle
// for Warn or Inconclusive, and a square for Info.
type Point struct {
	X, Y   float64
	Status document.Status
}

// Points is a layer of markers.
type Points []Point

func (p Points) computeExtent() (x, y []float64) {
	for _, point := range p.filterDrawable() {
		x, y = append(x, point.X), append(y, point.Y)
	}
	return x, y
}

func (p Points) filterDrawable() Points {
	return slices.DeleteFunc(slices.Clone(p), func(point Point) bool { return !isDrawable(point.X) || !isDrawable(point.Y) })
}

func (p Points) draw(f frame) {
	for _, point := range p.filterDrawable() {
		f.drawMarker(point.Status, f.toCanvasPoint(point.X, point.Y))
	}
}

func toCSSColor(status document.Status) cssColor { return cssColor(cmp.Or(status.String(), "data")) }

func (f frame) drawMarker(status document.Status, position vg.Point) {
	const radius = 3.5
	glyph := draw.GlyphStyle{Color: toCSSColor(status), Radius: radius}
	switch status {
	case document.Fail:
		stroke := draw.LineStyle{Color: glyph.Color, Width: 2}
		f.StrokeLine2(stroke, position.X-radius, position.Y-radius, position.X+radius, position.Y+radius)
		f.StrokeLine2(stroke, position.X-radius, position.Y+radius, position.X+radius, position.Y-radius)
	case document.Pass:
		glyph.Shape = draw.CircleGlyph{}
	case document.NoStatus:
		f.DrawGlyphNoClip(draw.GlyphStyle{Color: glyph.Color, Radius: radius, Shape: draw.CircleGlyph{}}, position)
		glyph.Color, glyph.Radius, glyph.Shape = cssColor("background"), radius-1.5, draw.CircleGlyph{}
	case document.Info:
		glyph.Radius, glyph.Shape = radius+1, draw.BoxGlyph{}
	default:
		glyph.Radius, glyph.Shape = radius+1, draw.PyramidGlyph{}
	}
	f.DrawGlyphNoClip(glyph, position)
}

// Line is a polyline with a marker at each point.
type Line struct {
	// Name, if set, is the label drawn at the last point.
	Name         string
	Points       Points
	OmitsMarkers bool
}

// Lines is a layer of lines whose name labels do not overlap.
type Lines []Line

func (l Lines) computeExtent() (x, y []float64) {
	for _, line := range l {
		xs, ys := line.Points.computeExtent()
		x, y = append(x, xs...), append(y, ys...)
	}
	if len(x) > 0 && slices.ContainsFunc(l, func(line Line) bool { return line.Name != "" }) {
		x = append(x, slices.Max(x)+(slices.Max(x)-slices.Min(x))/4) // padding for the name labels
	}
	return x, y
}

func (l Lines) draw(f frame) {
	type name struct {
		text     string
		position vg.Point
	}
	var names []name
	dashes := [][]vg.Length{nil, {6, 3}, {2, 3}}
	for i, line := range l {
		var path []vg.Point
		for _, point := range line.Points.filterDrawable() {
			path = append(path, f.toCanvasPoint(point.X, point.Y))
		}
		if len(path) > 0 {
			f.StrokeLines(draw.LineStyle{Color: cssColor("data"), Width: 1.5, Dashes: dashes[i%len(dashes)]}, path)
			if !line.OmitsMarkers {
				line.Points.draw(f)
			}
			names = append(names, name{report.Truncate(line.Name, 24), path[len(path)-1]})
		}
	}
	slices.SortStableFunc(names, func(a, b name) int { return cmp.Compare(a.position.Y, b.position.Y) })
	labelY := f.Min.Y
	for _, n := range names {
		labelY = max(labelY, n.position.Y)
		f.drawLabel("text", vg.Point{X: n.position.X + 7, Y: labelY}, draw.XLeft, draw.YCenter, n.text)
		labelY += fontSize
	}
}

// Level is a labelled horizontal or vertical line: a limit, or a reference value if Muted is set.
type Level struct {
	Value    float64
	Label    string
	Vertical bool
	Muted    bool
}

func (l Level) computeExtent() (x, y []float64) { return assignToAxis(l.Vertical, l.Value) }

func assignToAxis(vertical bool, values ...float64) (x, y []float64) {
	if vertical {
		return values, nil
	}
	return nil, values
}

func (l Level) draw(f frame) {
	if !isDrawable(l.Value) {
		return
	}
	stroke, textColor := newLimitStroke(), cssColor("text")
	if l.Muted {
		stroke, textColor = newReferenceStroke(), "muted"
	}
	if l.Vertical {
		x := f.x(l.Value)
		f.StrokeLine2(stroke, x, f.Min.Y, x, f.Max.Y)
		f.drawLabel(textColor, vg.Point{X: x + 3, Y: f.Min.Y + 3}, draw.XLeft, draw.YBottom, l.Label)
		return
	}
	y := f.y(l.Value)
	f.StrokeLine2(stroke, f.Min.X, y, f.Max.X, y)
	if l.Muted {
		f.drawLabel(textColor, vg.Point{X: f.Min.X + 4, Y: y + 1}, draw.XLeft, draw.YBottom, l.Label)
	} else {
		f.drawLabel(textColor, vg.Point{X: f.Max.X, Y: y + 1}, draw.XRight, draw.YBottom, l.Label)
	}
}

func newLimitStroke() draw.LineStyle { return draw.LineStyle{Color: cssColor("text"), Width: 1.2} }

func newReferenceStroke() draw.LineStyle {
	return draw.LineStyle{Color: cssColor("muted"), Width: 1, Dashes: []vg.Length{3, 3}}
}

// Band shades the range [From, To], whose ends may be infinite. Status Fail indicates an out-of-bounds range.
type Band struct {
	From, To float64
	Vertical bool
	Status   document.Status
}

func (b Band) computeExtent() (x, y []float64) { return assignToAxis(b.Vertical, b.From, b.To) }

func (b Band) draw(f frame) {
	if b.Vertical {
		f.fillBand(b.Status, f.toCanvasPoint(b.From, f.low.Y), f.toCanvasPoint(b.To, f.high.Y))
	} else {
		f.fillBand(b.Status, f.toCanvasPoint(f.low.X, b.From), f.toCanvasPoint(f.high.X, b.To))
	}
}

func (f frame) fillBand(status document.Status, from, to vg.Point) {
	if !math.IsNaN(float64(from.X + from.Y + to.X + to.Y)) {
		f.FillPolygon("band "+toCSSColor(status), []vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}})
	}
}

// Diagonal is the line on which y equals x.
type Diagonal struct{}

func (Diagonal) computeExtent() (x, y []float64) { return nil, nil }

func (Diagonal) draw(f frame) {
	if from, to := max(f.low.X, f.low.Y), min(f.high.X, f.high.Y); from < to {
		f.StrokeLines(newReferenceStroke(), []vg.Point{f.toCanvasPoint(from, from), f.toCanvasPoint(to, to)})
	}
}
