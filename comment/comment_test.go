package comment_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/commenttest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func assertGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("..", "testdata", "comment", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(expected) {
		t.Errorf("%s differs; if the change is intended, run with -update:\n%s", name, got)
	}
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected the substring %q in:\n%.3000s", part, text)
		}
	}
}

func TestGoldenScorecards(t *testing.T) {
	for name, r := range commenttest.NewSamples() {
		var options comment.Options
		if name == "failing" {
			options.History = []comment.HistoryEntry{
				{Time: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC), Head: r.Base, Base: r.Base, Verdict: report.Pass, Headline: "No run evaluated: nothing blocks this change"},
				{Time: time.Date(2026, 3, 2, 14, 5, 0, 0, time.UTC), Head: r.Head, Base: r.Base, Verdict: r.Verdict, Headline: comment.FormatHeadline(r)},
			}
			options.UnmergedAttempts = []comment.Attempt{{Gate: "earnings", Run: "runs/earnings/other/run.json", Verdict: report.Failed, PullNumber: 12, Head: r.Base, URL: "https://git.example/project/pull/12"}}
		}
		assertGolden(t, name+".md", comment.RenderMarkdown(r, options))
		assertGolden(t, name+".txt", comment.RenderText(r, comment.TextOptions{}))
	}
}

func TestTextRespectsWidthAndColorOption(t *testing.T) {
	ansiPattern := regexp.MustCompile("\x1b\\[[0-9]+m")
	for name, r := range commenttest.NewSamples() {
		uncoloured, coloured := comment.RenderText(r, comment.TextOptions{ExpandSections: true}), comment.RenderText(r, comment.TextOptions{ExpandSections: true, Color: true})
		if !ansiPattern.MatchString(coloured) || ansiPattern.ReplaceAllString(coloured, "") != uncoloured {
			t.Errorf("%s: Color must add only ANSI escape sequences:\n%s", name, coloured)
		}
		for line := range strings.SplitSeq(uncoloured, "\n") {
			if utf8.RuneCountInString(line) > 100 && !strings.Contains(line, "gatekeeper check") {
				t.Errorf("%s: line exceeds 100 columns: %s", name, line)
			}
		}
	}
}

func TestUntrustedTextPreservesMarkdownStructure(t *testing.T) {
	// Code and preformatted text each have two HTML forms, and the line count of a diff depends on text.
	listStructuralTags := func(text string) []string {
		rendered := commenttest.RenderHTML(t, comment.RenderMarkdown(commenttest.NewReportWithText(text), comment.Options{}))
		return slices.DeleteFunc(commenttest.ListTags(rendered), func(tag string) bool { return strings.Contains(tag, "code") })
	}
	expected := listStructuralTags("harmless")
	for _, text := range commenttest.ListInjectionStrings() {
		if got := listStructuralTags(text); !slices.Equal(got, expected) {
			t.Errorf("%q changes the comment's structure:\n%v\nexpected\n%v", text, got, expected)
		}
	}
}

func TestUntrustedTextIsEscapedInLogs(t *testing.T) {
	for _, text := range commenttest.ListInjectionStrings() {
		r := commenttest.NewReportWithText(text)
		rerun := &report.Rerun{Report: r, Seeds: []report.RerunSeed{{Gate: text, Values: r.Runs[0].Values, MissingFiles: []string{text}, Errors: []string{text}}}}
		markdown := comment.RenderMarkdown(r, comment.Options{}) + comment.RenderRerunMarkdown(rerun, comment.Options{})
		if strings.Contains(markdown, "<!--") || strings.Contains(markdown, "-->") {
			t.Errorf("%q could forge or close a hidden marker", text)
		}
		expandedOptions := comment.TextOptions{ExpandSections: true}
		for line := range strings.SplitSeq(markdown+comment.RenderText(r, expandedOptions)+comment.BuildRerun(rerun).RenderText(expandedOptions)+comment.FormatHeadline(r), "\n") {
			control := !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) })
			if control || strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("%q returned the line %q", text, line)
			}
		}
	}
}

// newLargeReport returns a report with warningCount warnings and valueCount values, in which the only failing bound and
// error come last.
func newLargeReport(warningCount, valueCount int) *report.Report {
	r := commenttest.NewFailingReport()
	for i := range warningCount {
		r.Findings = slices.Insert(r.Findings, len(r.Findings)-1, report.Finding{
			Code: report.RunLineage, Severity: report.Warning, Path: fmt.Sprintf("runs/%d/run.json", i), Message: "The run's commit is unknown.",
		})
	}
	for i := range valueCount {
		r.Runs[0].Values = append(r.Runs[0].Values, report.Value{
			Metric: "rate", Group: report.Group{"cell": float64(i / 20)}, Seed: new(i % 20),
			Basis: report.Recomputed, Recomputed: report.Number(i) / 7, Reported: report.NaN(),
		})
	}
	return r
}

func TestTruncatedMarkdownRetainsFailures(t *testing.T) {
	r := newLargeReport(2000, 10_000)
	for _, size := range []int{2000, 8000, 65_000} {
		text := comment.RenderMarkdown(r, comment.Options{MaxBytes: size, ReportURL: "https://git.example/report"})
		if len(text) > size || len(text) < size*3/4 {
			t.Errorf("%d bytes for a limit of %d", len(text), size)
		}
		assertContains(t, text, "Blocked: `earnings`", "gate.failed", "❌ `autocorr_10y`", "Truncated", "Every seed", "(https://git.example/report)")
		if strings.Count(text, "<details>") != strings.Count(text, "</details>") {
			t.Errorf("a details element is not closed at %d bytes", size)
		}
	}
}

func TestTruncatedMarkdownRetainsFailingBoundWithManyErrors(t *testing.T) {
	r := commenttest.NewFailingReport()
	for i := range 5000 {
		r.Findings = append(r.Findings, report.Finding{Code: report.DigestMismatch, Severity: report.Error, Path: fmt.Sprint("data/", i), Message: "The digest differs."})
	}
	r.Findings[1].Message = strings.Repeat("long ", 100_000)
	text := comment.RenderMarkdown(r, comment.Options{MaxBytes: 65_000})
	findingCount := strings.Count(text, "digest.mismatch")
	if len(text) > 65_000 || findingCount < 500 {
		t.Errorf("%d findings in %d bytes", findingCount, len(text))
	}
	assertContains(t, text, "❌ `autocorr_10y`", "gate.failed", fmt.Sprintf("and %d,%03d more", (5000-findingCount)/1000, (5000-findingCount)%1000))
}

func BenchmarkLargeMarkdown(b *testing.B) {
	r := newLargeReport(5000, 100_000)
	for b.Loop() {
		comment.RenderMarkdown(r, comment.Options{MaxBytes: 65_000})
	}
}

func TestFailuresDeduplicateCommonFix(t *testing.T) {
	r := commenttest.NewFailingReport()
	r.Findings = append(r.Findings, r.Findings[0], r.Findings[0])
	r.Findings[1].Message = "Rule cap fails. Improve the result and push again."
	r.Findings[2].Gate, r.Findings[2].Message = "other", "No run is listed for this one."
	text := comment.RenderText(r, comment.TextOptions{})
	assertContains(t, text, "Rule `battery` fails.\n", "Rule cap fails. Improve the result and push again.\n", "No run is listed")
}

func TestLargeRuleCollapsesPassingBounds(t *testing.T) {
	r := commenttest.NewFailingReport()
	battery := &r.Runs[0].Rules[1]
	battery.Bounds = append(slices.Repeat(battery.Bounds[:1], 45), battery.Bounds[1])
	text := comment.RenderText(r, comment.TextOptions{})
	assertContains(t, text, "✗ autocorr_10y", "45 under Other bounds", "Other bounds (45)")
	if strings.Contains(text, "autocorr_2y") {
		t.Errorf("the passing bounds are not collapsed:\n%s", text)
	}
}

func TestRerunReportsChangedAndMissingSeeds(t *testing.T) {
	r := commenttest.NewFailingReport()
	run := r.Runs[0]
	values := slices.DeleteFunc(run.Values, func(v report.Value) bool { return *v.Seed != 2 })
	unchanged := report.RerunSeed{Gate: run.Gate, Run: run.Run, Seed: 2, Values: values, PreviousValues: values, Rules: run.Rules}
	changed := unchanged
	changed.PreviousValues = slices.Clone(values)
	changed.PreviousValues[3].Recomputed += 1e-9
	missing := report.RerunSeed{Gate: run.Gate, Run: run.Run, Seed: 7, Diagnostic: true, MissingFiles: []string{"runs/earnings/third/candidate-7.csv"}, Rules: run.Rules}

	for expected, seeds := range map[string][]report.RerunSeed{
		"• Recomputed 1 seed: no value changed since the first verdict\n": {unchanged},
		"✗ Recomputed 1 seed: 1 value changed since the first verdict\n":  {changed},
		"! 1 of 2 seeds could not be recomputed\n":                        {unchanged, missing},
	} {
		assertContains(t, comment.BuildRerun(&report.Rerun{Report: r, Seeds: seeds}).RenderText(comment.TextOptions{}), expected)
	}
	assertGolden(t, "rerun.md", comment.RenderRerunMarkdown(&report.Rerun{Report: r, Seeds: []report.RerunSeed{changed, missing}}, comment.Options{}))
}
