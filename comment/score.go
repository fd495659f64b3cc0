package comment

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// BuildScore builds the document for one scored run. It contains no merge decision, which requires a check.
func BuildScore(s *report.Score, options Options) document.Document {
	r := &report.Report{Findings: s.Findings, Digests: s.Digests, Gates: s.Gates, Runs: s.Runs}
	findings, runs := groupFindings(r), sortRuns(r)
	title := summarizeRun(runs[0])
	switch {
	case s.Verdict == report.Passed:
		title = buildLine(title, formatBasisSuffix(runs))
	case s.Verdict == report.Errored && runs[0].Verdict.IsKnown():
		title = buildLine(title, ", but a reported value or a digest of the run is incorrect")
	}
	summaryFacts := buildFacts(r, runs, options)
	if !r.IsEnforced() {
		title = buildLine("Draft: ", title)
	}
	if slices.ContainsFunc(s.Gates, func(g report.Gate) bool { return g.Status == report.Scored }) {
		summaryFacts = append(summaryFacts, buildLine("locked gate"))
	}
	blocks := []document.Block{findings.blocking}
	for _, run := range runs {
		if section := buildRunSection(r, run, findings.failures[runKey{run.Gate, run.Run}], options); len(runs) == 1 {
			blocks = append(blocks, section.Blocks...)
		} else {
			blocks = append(blocks, section)
		}
	}
	blocks = append(blocks, document.Section{Title: buildLine("Also note"), Blocks: document.OmitEmpty(findings.nonBlocking)})
	return document.Document{Status: ToStatus(s.Verdict), Title: title, Facts: append(summaryFacts, buildLine("history not checked")), Blocks: document.OmitEmpty(blocks...)}
}
