package comment

import (
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// summarizeWithheldRun summarizes a run on hidden tables, of which only the verdict is known.
func summarizeWithheldRun(run report.Run) document.Line {
	gate := newNameSpan(run.Gate, "a gate")
	switch {
	case run.Verdict == report.Passed:
		return buildLine(gate, " passes on its hidden table")
	case run.Verdict == report.Failed:
		return buildLine(gate, " fails on its hidden table")
	case run.Query == nil:
		return buildLine(gate, " has an invalid input, and was not scored")
	case run.Unchanged:
		return buildLine(gate, " has the base's inputs, and was not scored")
	}
	return buildLine(gate, " has a valid candidate, and was not scored")
}

// buildWithheldBlocks says what is withheld about run, which query it is, and what to do next.
func buildWithheldBlocks(run report.Run) (blocks []document.Block) {
	if !run.Withheld || run.Query == nil {
		return nil
	}
	for _, hidden := range run.Query.Tables {
		line := buildLine(newCodeSpan(hidden.Path), " is hidden, so only the verdict is published: every value, the result of each rule, and any comparison with a claim are withheld.")
		switch {
		case hidden.Number == 0:
		case run.Query.Status == report.QueryAnswered:
			line = buildLine(line, " This is query ", hidden.Number, " of ", hidden.Budget, ".")
		default:
			line = buildLine(line, " This would be query ", hidden.Number, " of ", hidden.Budget, ".")
		}
		blocks = append(blocks, document.Paragraph{Line: line})
	}
	claims := document.Table{Columns: document.NewColumns("Claim", "#As reported, not checked")}
	for _, value := range run.Values {
		name := buildLine(newCodeSpan(value.Metric))
		if value.Seed != nil {
			name = buildLine(name, ", seed ", *value.Seed)
		}
		claims.Rows = append(claims.Rows, document.Row{Cells: document.NewCells(name, FormatNumber(value.Reported)), Rank: document.Detail})
	}
	return append(blocks, claims)
}

// buildEvaluatePrompt returns the command that scores the pending queries of r.
func buildEvaluatePrompt(r *report.Report) []document.Block {
	if !r.Redacted || len(r.ListQueries(report.QueryPending)) == 0 {
		return nil
	}
	return []document.Block{
		document.Paragraph{Line: buildLine("To score this commit, someone with write access comments:")},
		document.Listing{Lines: []string{"/evaluate " + r.Head}},
	}
}
