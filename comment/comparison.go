package comment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxExpandedSlices is the number of grouped comparisons above which only the significant ones are expanded.
const maxExpandedSlices = 8

const minDisplayedPValue = 1e-30

// BuildComparison builds the document for two files that were compared outside a repository.
func BuildComparison(s *report.Score, options Options) document.Document {
	run := s.Runs[0]
	first := slices.MinFunc(run.Comparisons, func(a, b report.Comparison) int { return cmp.Compare(rankComparison(a), rankComparison(b)) })
	title := buildLine(newCodeSpan(first.Metric), formatGroupSuffix(first.Group), ": ", describeSignificance(first))
	switch {
	case s.Verdict != report.Passed && ClassifyComparison(first) != document.Fail:
		title = buildLine(title, ", but a limit is not met")
	case s.Verdict == report.Passed && ClassifyComparison(first) == document.Fail:
		title = buildLine(title, ", within the margin")
	}
	expandedTable, collapsedTable := buildRuleTables(run.Rules)
	blocks := buildComparisonBlocks(run)
	if options.Figures != nil {
		blocks = append(blocks, options.Figures(run)...)
	}
	if s.Verdict != report.Passed {
		blocks = append(blocks, expandedTable)
	} else {
		blocks = append(blocks, document.NewCollapsedTable("Bounds", document.Main, expandedTable))
	}
	blocks = append(blocks, document.NewCollapsedTable("Other bounds", document.Main, collapsedTable), buildInputsSection(run.Inputs))
	facts := []document.Line{buildLine(document.FormatCount(first.RowCount, "paired row"))}
	if slices.ContainsFunc(run.Values, func(v report.Value) bool { return v.Basis == report.Aggregated }) {
		facts = append(facts, buildLine(FormatBasis(report.Aggregated)))
	}
	return document.Document{Status: ToStatus(s.Verdict), Title: title, Facts: facts, Blocks: document.OmitEmpty(blocks...)}
}

// rankComparison orders significant losses first.
func rankComparison(c report.Comparison) int {
	if ClassifyComparison(c) == document.Fail {
		return 0
	}
	return 1
}

// ClassifyComparison returns Fail for a significant loss, Pass for a significant gain, and otherwise NoStatus.
func ClassifyComparison(c report.Comparison) document.Status {
	switch {
	case !c.Significant || c.Direction == "" || c.Value == 0:
		return document.NoStatus
	case (c.Value > 0) == (c.Direction == "higher"):
		return document.Pass
	}
	return document.Fail
}

func describeSignificance(c report.Comparison) string {
	switch status := ClassifyComparison(c); {
	case !c.Value.IsFinite():
		return "no value"
	case status == document.Pass:
		return "significantly better"
	case status == document.Fail:
		return "significantly worse"
	case c.Significant:
		return "significant change"
	case isIdentical(c):
		return "no change"
	}
	return "no significant change"
}

func isIdentical(c report.Comparison) bool { return c.Value == 0 && c.Low == 0 && c.High == 0 }

func formatGroupSuffix(group report.Group) string {
	if len(group) == 0 {
		return ""
	}
	return " for " + FormatGroup(group)
}

func formatSignedNumber(n report.Number) string {
	if !n.IsFinite() {
		return ""
	}
	sign := map[int]string{-1: "−", 1: "+"}[cmp.Compare(n, 0)]
	return sign + document.FormatRounded(math.Abs(float64(n)), 3)
}

func formatIntervalTitle(i report.Interval) string {
	return "#" + document.FormatRounded(100*i.Level, 6) + "% interval"
}

// FormatIntervalScope formats the group and the seed of i.
func FormatIntervalScope(i report.Interval) string {
	return strings.TrimPrefix(FormatSeries(report.Series{Group: i.Group, Seed: i.Seed}), ", ")
}

// buildComparisonBlocks returns one table per baseline and confidence level, then the intervals, then the notes.
func buildComparisonBlocks(run report.Run) (blocks []document.Block) {
	var titles []string
	tables, hidden := map[string]*document.Table{}, document.Table{}
	sliceCount := countMatches(run.Comparisons, func(c report.Comparison) bool { return FormatIntervalScope(c.Interval) != "" })
	var notes document.List
	for i, c := range run.Comparisons {
		// A reference that equals the first baseline would repeat its row.
		if slices.ContainsFunc(run.Comparisons[:i], func(earlier report.Comparison) bool { return isRepeated(earlier, c) }) {
			continue
		}
		title := c.BaselineTable + "\x00" + formatIntervalTitle(c.Interval)
		if tables[title] == nil {
			titles, tables[title] = append(titles, title), &document.Table{
				Columns: document.NewColumns("Metric", "Group", "#"+c.BaselineTable, "#Candidate", "#Change", formatIntervalTitle(c.Interval), "#p", "Result")}
		}
		row := buildComparisonRow(c)
		if scope := FormatIntervalScope(c.Interval); scope != "" && sliceCount > maxExpandedSlices && !c.Significant {
			row.Cells[0] = buildLine(row.Cells[0], " against ", c.BaselineTable)
			hidden.Columns, hidden.Rows = document.NewColumns("Metric", "Group", "#Baseline", "#Candidate", "#Change", "#Interval", "#p", "Result"), append(hidden.Rows, row)
			continue
		} else if scope == "" {
			notes = append(notes, buildComparisonNotes(c)...)
		}
		tables[title].Rows = append(tables[title].Rows, row)
	}
	for _, title := range titles {
		blocks = append(blocks, *tables[title])
	}
	return append(blocks, notes, document.NewCollapsedTable("Groups with no significant change", document.Detail, hidden), buildIntervalTable(run.Intervals))
}

func isRepeated(a, b report.Comparison) bool {
	return a.BaselineTable != b.BaselineTable && a.Metric == b.Metric && FormatIntervalScope(a.Interval) == FormatIntervalScope(b.Interval) &&
		a.Baseline == b.Baseline && a.Low == b.Low && a.High == b.High && a.RowCount == b.RowCount
}

func buildComparisonRow(c report.Comparison) document.Row {
	var interval, pValue string
	if c.Low.IsFinite() && c.High.IsFinite() {
		interval = formatSignedNumber(c.Low) + " to " + formatSignedNumber(c.High)
	}
	if c.PValue < minDisplayedPValue {
		pValue = "< " + fmt.Sprint(minDisplayedPValue)
	} else if c.PValue.IsFinite() {
		pValue = document.FormatRounded(float64(c.PValue), 3)
	}
	row := document.Row{Rank: document.Main, Cells: document.NewCells(newCodeSpan(c.Metric), FormatIntervalScope(c.Interval),
		formatDistinct(c.Baseline, c.Candidate), formatDistinct(c.Candidate, c.Baseline), formatSignedNumber(c.Value), interval, pValue, describeSignificance(c))}
	if ClassifyComparison(c) == document.Fail {
		row.Rank, row.Cells[7] = document.Essential, buildLine(document.NewBoldSpan(describeSignificance(c)))
	}
	return row
}

// buildComparisonNotes says what an ungrouped comparison could miss, and which samples changed.
func buildComparisonNotes(c report.Comparison) (notes document.List) {
	subject := buildLine(newCodeSpan(c.Metric), " against ", c.BaselineTable)
	addNote := func(parts ...any) {
		notes = append(notes, document.Item{Status: document.Info, Rank: document.Detail, Line: buildLine(parts...)})
	}
	if !c.Significant && c.MDE > 0 {
		addNote("For ", subject, ", a true loss of up to about ", document.FormatRounded(float64(c.MDE), 2), " could go unnoticed with these rows.")
	}
	if c.MissingRowCount > 0 {
		addNote("For ", subject, ", the comparison uses the ", document.FormatCount(c.RowCount, "row"), " that both have. The baseline lacks ", c.MissingRowCount, ".")
	}
	if u := c.Units; u != nil && u.Wins+u.Losses > 0 {
		addNote("For ", subject, ": ", u.Losses, " broke, ", u.Wins, " improved, and ", u.Ties, " did not change.")
		for _, list := range []struct {
			title string
			ids   []string
			count int
		}{{"Broke: ", u.LossIDs, u.Losses}, {"Fixed: ", u.WinIDs, u.Wins}} {
			var ids []document.Line
			for _, id := range list.ids {
				ids = append(ids, buildLine(newNameSpan(id, "(empty)")))
			}
			if len(ids) > 0 && len(ids) < list.count {
				ids = append(ids, buildLine(fmt.Sprintf("and %s more", document.FormatInteger(list.count-len(ids)))))
			}
			if len(ids) > 0 {
				addNote(list.title, document.JoinLines(", ", ids...))
			}
		}
	}
	return notes
}

func buildIntervalTable(intervals []report.Interval) document.Table {
	table := document.Table{Columns: document.NewColumns("Metric", "Group", "#Value", "#Interval", "Level")}
	for _, i := range intervals {
		table.Rows = append(table.Rows, document.Row{Rank: document.Detail, Cells: document.NewCells(newCodeSpan(i.Metric), FormatIntervalScope(i),
			cmp.Or(FormatNumber(i.Value), "no value"), strings.TrimPrefix(FormatNumber(i.Low)+" to "+FormatNumber(i.High), " to "), document.FormatRounded(100*i.Level, 6)+"%")})
	}
	return table
}
