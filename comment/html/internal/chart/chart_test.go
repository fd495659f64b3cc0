package chart

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment/document"
)

func TestTicksAreRoundNumbers(t *testing.T) {
	for expected, span := range map[string][2]float64{
		"0 0.2 0.4 0.6 0.8 1": {-0.08, 1.08}, "0.51 0.52 0.53": {0.5002, 0.5335}, "0 50k 100k": {-7000, 149000}, "-2 -1 0 1": {-2.2, 1.2},
	} {
		var labels []string
		for _, tick := range computeTicks(span[0], span[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != expected {
			t.Errorf("%v: got %s, expected %s", span, got, expected)
		}
	}
}

func TestPointCoordinatesAreLinearInValues(t *testing.T) {
	svg := Chart{Layers: []Layer{Level{Value: 1}, Points{{0, 0, document.Pass}, {1, 1, document.Pass}, {2, 4, document.Pass}}}}.RenderSVG()
	var heights []float64
	for _, match := range regexp.MustCompile(`class="(?:pass|line text)"[^>]* d="M[\d.]+ ([\d.]+)`).FindAllStringSubmatch(svg, -1) {
		y, _ := strconv.ParseFloat(match[1], 64)
		heights = append(heights, y)
	}
	if len(heights) != 4 {
		t.Fatalf("expected a level and three points in %s", svg)
	}
	level, zero, one, four := heights[0], heights[1], heights[2], heights[3]
	if one != level || zero <= one || math.Abs((zero-four)-4*(zero-one)) > 0.5 {
		t.Errorf("the level and the points 0, 1 and 4 are drawn at %v", heights)
	}
}

func TestMarkerShapesAreDistinct(t *testing.T) {
	var shapes []string
	for _, status := range []document.Status{document.NoStatus, document.Pass, document.Fail, document.Inconclusive, document.Info} {
		shape := regexp.MustCompile(`class="[^"]*"`).ReplaceAllString(Chart{Layers: []Layer{Points{{Status: status}}}}.RenderSVG(), "")
		if slices.Contains(shapes, shape) {
			t.Errorf("%q has another status's shape", status)
		}
		shapes = append(shapes, shape)
	}
}
