package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/gatekeeper/gatekeeper/comment/document"
)

// cssColor is a colour identified by its CSS class, so that the page's theme determines its value.
type cssColor string

func (cssColor) RGBA() (r, g, b, a uint32) { return color.Black.RGBA() }

// canvas writes SVG elements with CSS classes. gonum's SVG canvas writes fixed colours in style attributes, which
// are incompatible with the dark theme and the content security policy.
type canvas struct {
	strokeStyle
	out        strings.Builder
	height     vg.Length
	styleStack []strokeStyle
}

type strokeStyle struct {
	color  cssColor
	width  vg.Length
	dashes []vg.Length
}

func (c *canvas) SetLineWidth(width vg.Length)                { c.width = width }
func (c *canvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.dashes = dashes }
func (c *canvas) SetColor(value color.Color)                  { c.color, _ = value.(cssColor) }
func (c *canvas) Push()                                       { c.styleStack = append(c.styleStack, c.strokeStyle) }

func (c *canvas) Pop() {
	c.strokeStyle, c.styleStack = c.styleStack[len(c.styleStack)-1], c.styleStack[:len(c.styleStack)-1]
}

// Charts contain only unrotated text and paths, so gonum never calls these methods.
func (*canvas) Rotate(float64)                      {}
func (*canvas) Translate(vg.Point)                  {}
func (*canvas) Scale(_, _ float64)                  {}
func (*canvas) DrawImage(vg.Rectangle, image.Image) {}

func (c *canvas) Stroke(path vg.Path) {
	if c.width <= 0 {
		return
	}
	fmt.Fprintf(&c.out, `<path class="line %s" stroke-width="%s"`, c.color, formatLength(c.width))
	if len(c.dashes) > 0 {
		fmt.Fprintf(&c.out, ` stroke-dasharray="%s %s"`, formatLength(c.dashes[0]), formatLength(c.dashes[1]))
	}
	fmt.Fprintf(&c.out, ` d="%s"/>`, c.formatPath(path))
}

func (c *canvas) Fill(path vg.Path) {
	fmt.Fprintf(&c.out, `<path class="%s" d="%s"/>`, c.color, c.formatPath(path))
}

func (c *canvas) FillString(_ font.Face, position vg.Point, text string) {
	fmt.Fprintf(&c.out, `<text class="%s" x="%s" y="%s">%s</text>`, c.color, formatLength(position.X), formatLength(c.height-position.Y), document.EscapeHTML(text))
}

func (c *canvas) formatPath(path vg.Path) string {
	var d strings.Builder
	for _, component := range path {
		x, y := formatLength(component.Pos.X), formatLength(c.height-component.Pos.Y)
		switch component.Type {
		case vg.MoveComp:
			fmt.Fprintf(&d, "M%s %s", x, y)
		case vg.LineComp:
			fmt.Fprintf(&d, "L%s %s", x, y)
		case vg.ArcComp: // always the full circle of a glyph
			r, diameter := formatLength(component.Radius), formatLength(2*component.Radius)
			fmt.Fprintf(&d, "a%s %s 0 1 0 -%s 0a%s %s 0 1 0 %s 0", r, r, diameter, r, r, diameter)
		case vg.CloseComp:
			d.WriteByte('Z')
		}
	}
	return d.String()
}

// formatLength formats l to a tenth of a pixel. It rounds to 1e-6 first, so that a last-bit difference between
// processors cannot change how a tie is rounded.
func formatLength(l vg.Length) string {
	millionths := math.Round(float64(l) * 1e6)
	return strconv.FormatFloat(math.Round(millionths/1e5)/10, 'f', -1, 64)
}
