package presets

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

var junit = Preset{
	Name: "junit", Keys: []string{"classname", "name", "trial"}, Score: "passed", Unit: "test",
	Matches: func(s *Sample) bool {
		return bytes.HasPrefix(s.text, []byte("<")) && bytes.Contains(s.text, []byte("<testsuite"))
	},
	NewReader: func(log *Log) Reader { return &junitReader{log: log, trials: trialCounter{}} },
}

const (
	maxXMLTokenBytes = 16 << 20
	maxXMLDepth      = 100
	maxXMLTokens     = 5_000_000
)

// junitReader reads JUnit XML. A name that recurs, in one file or in several, is another trial.
type junitReader struct {
	log    *Log
	trials trialCounter
	// open has the elements that enclose the current token.
	open []junitElement
}

type junitElement struct {
	name       string
	attributes map[string]string
	line       int
	// own counts the element's children, and nested the descendants of its nested suites.
	own, nested junitCounts
}

// junitCounts counts test cases. Tools differ in whether they count a repeated name, or a case's second failure.
type junitCounts struct{ cases, repeats, failedCases, failures, skips int }

func (c junitCounts) add(other junitCounts) junitCounts {
	return junitCounts{c.cases + other.cases, c.repeats + other.repeats, c.failedCases + other.failedCases, c.failures + other.failures, c.skips + other.skips}
}

func (*junitReader) Finish() error { return nil }

func (r *junitReader) ReadFile(ctx context.Context, file *datafile.File) error {
	text, err := openText(file)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: text}
	decoder := xml.NewDecoder(bufio.NewReader(limited))
	decoder.CharsetReader = decodeCharset
	for tokenCount, hasRoot := 0, false; ctx.Err() == nil; tokenCount++ {
		limited.N = maxXMLTokenBytes
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		switch {
		case input.IgnoreError(err) == nil && err != nil:
			return err
		case limited.N <= 0 || len(r.open) > maxXMLDepth || tokenCount > maxXMLTokens:
			return datafile.Errorf("the XML at line %d exceeds the limit of %d MB for one text, or a limit on its elements. Do not capture the tests' output in it.", line, maxXMLTokenBytes>>20)
		case errors.Is(err, io.EOF) && hasRoot:
			return nil
		case err != nil:
			return datafile.Errorf("the XML is invalid or truncated at line %d. Run the tests again.", line)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(r.open) == 0 && !isSuite(token.Name.Local) {
				return newWrongFormatError("JUnit XML")
			}
			element := junitElement{name: token.Name.Local, attributes: map[string]string{}, line: line}
			for _, attribute := range token.Attr {
				element.attributes[attribute.Name.Local] = attribute.Value
			}
			r.open, hasRoot = append(r.open, element), true
		case xml.EndElement:
			if err := r.closeElement(); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func decodeCharset(name string, content io.Reader) (io.Reader, error) {
	switch strings.ToLower(name) {
	case "iso-8859-1", "windows-1252", "latin1":
		return charmap.Windows1252.NewDecoder().Reader(content), nil
	case "utf8", "us-ascii", "ascii", "utf-16": // openText has decoded UTF-16
		return content, nil
	}
	return nil, datafile.Errorf("the XML declares an encoding that is not supported. Write it as UTF-8.")
}

func isSuite(name string) bool { return name == "testsuite" || name == "testsuites" }

func (r *junitReader) closeElement() error {
	element, parent := r.open[len(r.open)-1], &junitElement{}
	if r.open = r.open[:len(r.open)-1]; len(r.open) > 0 {
		parent = &r.open[len(r.open)-1]
	}
	switch element.name {
	case "failure", "error":
		if parent.own.failures++; isSuite(parent.name) {
			return datafile.Errorf("the suite at line %d failed outside its test cases, so the run is incomplete. Fix that, and run the tests again.", parent.line)
		}
	case "skipped":
		if parent.name == "testcase" {
			parent.own.skips++
		}
	case "testcase":
		return r.addCase(element, parent)
	case "testsuite", "testsuites":
		parent.nested = parent.nested.add(element.own).add(element.nested)
		// Tools differ in whether a suite's counts include its nested suites.
		if err := r.checkSuite(element, element.own.add(element.nested)); err != nil && (element.name == "testsuites" || r.checkSuite(element, element.own) != nil) {
			return err
		}
	}
	return nil
}

func (r *junitReader) addCase(element junitElement, suite *junitElement) error {
	name, classname := element.attributes["name"], cmp.Or(element.attributes["classname"], suite.attributes["name"], "unnamed")
	if name == "" {
		return datafile.Errorf("the test case at line %d has no name, as after an interrupted run. Run the tests again.", element.line)
	}
	counts := junitCounts{cases: 1, failures: element.own.failures, skips: min(element.own.skips, 1)}
	// GoogleTest and CTest record some outcomes only in attributes.
	for _, status := range []string{element.attributes["status"], element.attributes["result"]} {
		switch strings.ToLower(status) {
		case "notrun", "disabled", "skipped", "suppressed":
			counts.skips = 1
		case "fail", "failed", "failure", "error":
			counts.failures = max(counts.failures, 1)
		}
	}
	counts.failedCases = min(counts.failures, 1)
	key, record := [3]string{classname, name}, object{}
	counts.repeats = min(r.trials[key], 1)
	suite.own, r.log.byteCount = suite.own.add(counts), r.log.byteCount+len(classname)+len(name)
	for attribute, text := range element.attributes {
		record[attribute] = encodeText(text)
	}
	columns := object{"classname": encodeText(classname), "name": encodeText(name), "test": encodeText(classname + "::" + name), "suite": encodeText(suite.attributes["name"]),
		"trial": r.trials.assignTrial(key), "passed": encodeFlag(counts.failures+counts.skips == 0), "skipped": encodeFlag(counts.skips > 0), "time": null}
	text := element.attributes["time"]
	// Surefire groups thousands with commas, and some locales have a decimal comma.
	if strings.Contains(text, ".") {
		text = strings.ReplaceAll(text, ",", "")
	}
	if seconds, ok := parseFinite(strings.Replace(text, ",", ".", 1)); ok {
		columns["time"] = encodeNumber(seconds)
	}
	return r.log.addRecord("line", element.line, columns, record)
}

// checkSuite accepts any of the ways in which tools count.
func (r *junitReader) checkSuite(suite junitElement, counts junitCounts) error {
	checkRange := func(attributes []string, low, high int) error {
		claimed := 0.0
		for _, attribute := range attributes {
			count, _ := parseFinite(suite.attributes[attribute])
			claimed += count
		}
		if suite.attributes[attributes[0]] == "" || claimed >= float64(low) && claimed <= float64(high) {
			return nil
		}
		return newMismatchError(fmt.Sprintf("the %s of the suite at line %d", strings.Join(attributes, " and "), suite.line), claimed, float64(min(high, max(low, int(claimed)))))
	}
	minCases, maxCases := counts.cases-counts.repeats-counts.skips, counts.cases
	if r.log.HasSameRows {
		maxCases = math.MaxInt32 // pytest counts subtests that it does not list, and same_rows detects a missing case
	}
	minFailures := counts.failedCases - counts.repeats
	if suite.attributes["errors"] == "" && suite.name == "testsuites" {
		minFailures = 0
	}
	return cmp.Or(checkRange([]string{"tests"}, minCases, maxCases), checkRange([]string{"failures", "errors"}, minFailures, counts.failures),
		checkRange([]string{"skipped"}, 0, counts.skips))
}
