package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gatekeeper/gatekeeper/comment/document"
)

const (
	rowHeight  = 36
	axisHeight = 44
)

// Row is one labelled horizontal track of a chart: an estimate, a bar or a timeline.
type Row struct {
	Name string
	// Points are drawn on the row; their Y is ignored.
	Points Points
	// Span, if set, is drawn as a line between its two ends, in the colour of Status.
	Span   *[2]float64
	Status document.Status
	// Limits are drawn as vertical bars on this row only.
	Limits []float64
}

// NewRowChart returns a chart with rows from top to bottom, drawn over the background layers.
func NewRowChart(label string, x Axis, rows []Row, background ...Layer) Chart {
	return Chart{
		Label: label, X: x, Y: Axis{Hidden: true},
		Layers: append(slices.Clip(background), rowLayer(rows)), Height: axisHeight + rowHeight*len(rows),
	}
}

type rowLayer []Row

func (s rowLayer) computeExtent() (x, y []float64) {
	for _, row := range s {
		xs, _ := row.Points.computeExtent()
		x = append(append(x, xs...), row.Limits...)
		if row.Span != nil {
			x = append(x, row.Span[:]...)
		}
	}
	return x, nil
}

func (s rowLayer) draw(f frame) {
	for i, row := range s {
		top := f.Max.Y - rowHeight*vg.Length(i)
		y := top - 23
		f.drawLabel("text", vg.Point{X: f.Min.X, Y: top}, draw.XLeft, draw.YTop, row.Name)
		f.StrokeLine2(draw.LineStyle{Color: cssColor("grid"), Width: 1}, f.Min.X, y, f.Max.X, y)
		for _, limit := range row.Limits {
			if isDrawable(limit) {
				f.StrokeLine2(draw.LineStyle{Color: cssColor("text"), Width: 1.5}, f.x(limit), y-8, f.x(limit), y+8)
			}
		}
		if row.Span != nil && isDrawable(row.Span[0]) && isDrawable(row.Span[1]) {
			f.StrokeLine2(draw.LineStyle{Color: toCSSColor(row.Status), Width: 2.5}, f.x(row.Span[0]), y, f.x(row.Span[1]), y)
		}
		for _, point := range row.Points.filterDrawable() {
			f.drawMarker(point.Status, vg.Point{X: f.x(point.X), Y: y})
		}
	}
}
