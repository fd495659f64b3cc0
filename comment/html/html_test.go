package html_test

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment/commenttest"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/comment/html/htmltest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestPagesInChromium(t *testing.T) {
	browser := htmltest.New(t)
	pages := commenttest.NewSamples()
	pages["injection"] = commenttest.NewReportWithText(strings.Join(commenttest.ListInjectionStrings(), ""))
	for name, r := range pages {
		if problems := browser.InspectPage(name, html.RenderScorecard(r)); len(problems) > 0 {
			t.Errorf("%s: page problems = %q, expected none", name, problems)
		}
		if expected := document.EscapeNonGraphic(r.Gates[0].Name); !strings.Contains(browser.Text(), expected) {
			t.Errorf("%s: the page does not contain %q", name, expected)
		}
	}

	// The same checks must detect an invalid page.
	invalidPage := `<img src="/picture"><script>console.error("x")</script><p style="width: 500px">wide`
	problems := strings.Join(browser.InspectPage("invalid", []byte(invalidPage)), "\n")
	for _, expected := range []string{"/picture", "console.error", "has a script", "overflows horizontally"} {
		if !strings.Contains(problems, expected) {
			t.Errorf("no %q among the problems:\n%s", expected, problems)
		}
	}
	pageWithPolicy := bytes.Replace(html.RenderPage(document.Document{}), []byte("<main>"), []byte(invalidPage), 1)
	if problems := strings.Join(browser.InspectPage("policy", pageWithPolicy), "\n"); !strings.Contains(problems, "Content Security Policy") || strings.Contains(problems, "console.error") {
		t.Errorf("the content security policy must block a script:\n%s", problems)
	}
}

func TestPageContainsEachPlotKind(t *testing.T) {
	for name, plots := range map[string][]string{
		"failing":     {"autocorr_10y at each seed", "pairs_c2st at each seed", "autocorr_2y at each seed", "pairs_gap: candidate against real"},
		"selection":   {"Intervals of gain"},
		"predictions": {"ece: event rate against mean score", "drift in each period"},
		"tampered":    nil,
	} {
		page := html.RenderScorecard(commenttest.NewSamples()[name])
		if !bytes.Equal(page, html.RenderScorecard(commenttest.NewSamples()[name])) {
			t.Errorf("%s: two renderings differ", name)
		}
		var got []string
		for _, match := range regexp.MustCompile(`<svg [^>]*aria-label="([^"]*)"`).FindAllSubmatch(page, -1) {
			got = append(got, string(match[1]))
		}
		if !slices.Equal(got, plots) {
			t.Errorf("%s: got the plots %q, expected %q", name, got, plots)
		}
	}
}

func TestPlotsLabelPeriodsAndRows(t *testing.T) {
	longName := strings.Repeat("long_", 30) + "center"
	r := commenttest.NewReportWithText(longName)
	r.Runs[0].Series = []report.Series{{Kind: report.Drift, Labels: []string{"spring", "autumn"}, X: []report.Number{0, 1}, Y: []report.Number{0, 1}}}
	for _, expected := range []string{">spring</text>", ">autumn</text>", "_center</text>"} {
		if !bytes.Contains(html.RenderScorecard(r), []byte(expected)) {
			t.Errorf("no plot has %s", expected)
		}
	}
}

func TestExtremeValuesYieldFiniteCoordinates(t *testing.T) {
	numbers := []float64{0, 1, math.Nextafter(1, 2), 5e-324, -1e-200, 1e99, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)}
	for _, a := range numbers {
		for _, b := range numbers {
			r := commenttest.NewReportWithText("x")
			run := &r.Runs[0]
			run.Rules[0].Bounds[0].Limits = report.Limits{Max: &b}
			run.Rules[0].Bounds[0].Floor = &report.Floor{Mean: a, SD: b}
			for i := range run.Values {
				run.Values[i].Recomputed = report.Number(a)
			}
			for i := range run.Series {
				run.Series[i].X = []report.Number{report.Number(a), report.Number(b)}
				run.Series[i].Y = run.Series[i].X
			}
			if invalidAttribute := regexp.MustCompile(` (d|x|y)="[^"]*(NaN|Inf|\d{5})`).Find(html.RenderScorecard(r)); invalidAttribute != nil {
				t.Errorf("the values %v and %v render the invalid attribute %s", a, b, invalidAttribute)
			}
		}
	}
}
