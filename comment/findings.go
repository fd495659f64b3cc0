package comment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func getSeverityOrder(f report.Finding) int {
	return slices.Index([]report.Severity{report.Error, report.NeedsRatification, report.Warning, report.Notice}, f.Severity)
}

type runKey struct{ gate, path string }

// findingGroups groups findings by their location in the scorecard.
type findingGroups struct {
	blocking, nonBlocking document.List
	// failures contains the gate.failed findings of each run. They are rendered below the run's table, which has
	// more detail.
	failures map[runKey][]report.Finding
}

func groupFindings(r *report.Report) findingGroups {
	groups := findingGroups{failures: map[runKey][]report.Finding{}}
	for _, run := range r.Runs {
		groups.failures[runKey{run.Gate, run.Run}] = nil
	}
	for _, f := range slices.SortedStableFunc(slices.Values(r.Findings), compareFindings) {
		key := runKey{f.Gate, f.Path}
		if _, hasRunPath := groups.failures[key]; !hasRunPath {
			key.path = "" // findings of a gate without `runs` have the path of the contract
		}
		_, hasRun := groups.failures[key]
		switch {
		case f.Code == report.GateFailed && hasRun:
			groups.failures[key] = append(groups.failures[key], f)
		case f.Severity.IsBlocking():
			groups.blocking = append(groups.blocking, buildFindingItem(f))
		default:
			groups.nonBlocking = append(groups.nonBlocking, buildFindingItem(f))
		}
	}
	return groups
}

// buildFailureItems returns the list items for one run's failures. A final sentence common to consecutive messages
// appears only in the last.
func buildFailureItems(failures []report.Finding) document.List {
	var list document.List
	for i, f := range failures {
		f.Path = ""
		if problem, fix, ok := strings.CutLast(f.Message, ". "); ok && i+1 < len(failures) && strings.HasSuffix(failures[i+1].Message, ". "+fix) {
			f.Message = problem + "."
		}
		list = append(list, buildFindingItem(f))
	}
	return list
}

func compareFindings(a, b report.Finding) int {
	return cmp.Or(cmp.Compare(getSeverityOrder(a), getSeverityOrder(b)), cmp.Compare(getPrecedence(a.Code), getPrecedence(b.Code)))
}

// buildFindingItem returns the list item for f: its code, location, message and diff.
func buildFindingItem(f report.Finding) document.Item {
	item := document.Item{Status: document.Fail}
	switch f.Severity {
	case report.NeedsRatification:
		item.Status = document.Pending
	case report.Warning:
		item.Status, item.Rank = document.Warn, document.Main
	case report.Notice:
		item.Status, item.Rank = document.Info, document.Main
	}
	item.Line = buildLine(document.JoinLines(" at ", buildLine(document.NewBoldSpan(string(f.Code))), buildLine(newLocationSpan(f.Path, f.Line))), ": ", document.ParseMessage(strings.TrimPrefix(f.Message, f.Path+": ")))
	if f.RatifiedBy != "" {
		item.Line = buildLine(item.Line, " ", document.NewBoldSpan("Ratified by "+f.RatifiedBy+"."))
	}
	diff := append(prefixLines("- ", f.Before), prefixLines("+ ", f.After)...)
	item.Body = document.OmitEmpty(document.Listing{Language: "diff", Lines: diff, Rank: document.Main})
	return item
}

func newLocationSpan(path string, line int) document.Span {
	if path != "" && line > 0 {
		path += ":" + strconv.Itoa(line)
	}
	return newCodeSpan(path)
}

func prefixLines(prefix, text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func buildRatifyPrompt(r *report.Report) []document.Block {
	pendingCount := countMatches(r.Findings, func(f report.Finding) bool { return f.Severity == report.NeedsRatification })
	if pendingCount == 0 {
		return nil
	}
	head, prompt := r.Head, buildLine("To ratify ", document.FormatCount(pendingCount, "finding"), ", a maintainer comments on the pull request:")
	if r.Uncommitted || head == "" {
		head = "HEAD_SHA"
	}
	if slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Severity == report.Error }) {
		prompt = buildLine("Errors cannot be ratified. ", prompt)
	}
	return []document.Block{
		document.Paragraph{Line: prompt},
		document.Listing{Lines: []string{"/ratify " + head + " reason"}},
	}
}

func buildRatificationList(r *report.Report) document.List {
	var list document.List
	for _, ratification := range r.Ratifications {
		list = append(list, document.Item{
			Status: document.Info,
			Line:   buildLine("Ratified by ", newCodeSpan(ratification.Author), " at ", document.NewCommitSpan(ratification.Head), ": ", ratification.Reason),
		})
	}
	return list
}
