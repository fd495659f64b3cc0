package comment

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	ClassName string        `xml:"classname,attr"`
	Name      string        `xml:"name,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitMessage `xml:"failure"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

func (c *junitCounts) add(testCase junitCase) {
	c.Tests++
	if testCase.Failure != nil {
		c.Failures++
	} else if testCase.Skipped != nil {
		c.Skipped++
	}
}

// RenderJUnit returns JUnit XML with a test case for each rule of each run, and one for each other
// finding that blocks. There is a failure exactly if blocked is set: a rule that is not met in a
// change that may merge is a skipped test.
func RenderJUnit(runs []report.Run, findings []report.Finding, blocked bool) ([]byte, error) {
	root := junitSuites{Name: "gatekeeper"}
	addSuite := func(name string, cases []junitCase) {
		suite := junitSuite{junitCounts{Name: name}, cases}
		for _, testCase := range cases {
			suite.add(testCase)
			root.add(testCase)
		}
		root.Suites = append(root.Suites, suite)
	}
	for _, run := range runs {
		var cases []junitCase
		name := strings.TrimSpace(run.Gate + " " + run.Run)
		rules := run.Rules
		if run.Withheld && run.Verdict.IsKnown() {
			rules = []report.Rule{{Name: "all rules, on the hidden table", Verdict: run.Verdict}}
		}
		for _, rule := range rules {
			testCase := junitCase{ClassName: name, Name: rule.Name, File: run.Run, Output: formatJUnitBounds(rule)}
			message := &junitMessage{"The rule's verdict is " + string(rule.Verdict) + ". " + strings.ReplaceAll(testCase.Output, "\n", "; ")}
			if rule.Verdict != report.Passed && blocked {
				testCase.Failure = message
			} else if rule.Verdict != report.Passed {
				testCase.Skipped = message
			}
			cases = append(cases, testCase)
		}
		addSuite(name, cases)
	}
	var cases []junitCase
	for _, f := range findings {
		if f.Severity.IsBlocking() && (f.Code != report.GateFailed || len(runs) == 0) {
			cases = append(cases, junitCase{ClassName: string(f.Code), Name: cmp.Or(f.Path, f.Gate, "change"), File: f.Path, Line: f.Line, Failure: &junitMessage{f.Message}})
		}
	}
	if len(cases) == 0 {
		cases = []junitCase{{ClassName: "findings", Name: "no other finding blocks"}}
	}
	addSuite("findings", cases)
	content, err := xml.MarshalIndent(root, "", "  ")
	return slices.Concat([]byte(xml.Header), content, []byte("\n")), err
}

// formatJUnitBounds returns one line for each bound of rule, with its value and outcome.
func formatJUnitBounds(rule report.Rule) string {
	var lines []string
	for _, bound := range rule.Bounds {
		lines = append(lines, fmt.Sprintf("%s = %s: %s", bound.Metric, document.FormatRounded(float64(bound.Value), 6), bound.Verdict))
	}
	return strings.Join(lines, "\n")
}
