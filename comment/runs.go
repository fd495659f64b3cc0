package comment

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	maxChoices     = 12
	maxRankedItems = 10
)

func buildRunSection(r *report.Report, run report.Run, failures []report.Finding, options Options) document.Section {
	if run.Withheld {
		blocks := slices.Concat([]document.Block{document.Paragraph{Line: buildProvenance(r, run)}, buildFailureItems(failures)}, buildWithheldBlocks(run), []document.Block{buildInputsSection(run.Inputs)})
		return document.Section{Status: ToStatus(run.Verdict), Title: summarizeRun(run), Rank: toRank(run.Verdict), Blocks: ensureNonEmpty(blocks)}
	}
	measures := GroupMeasures(run.Values)
	expandedTable, collapsedTable := buildRuleTables(run.Rules)
	isByProduct := newByProductFilter(run)
	blocks := slices.Concat(
		[]document.Block{document.Paragraph{Line: buildProvenance(r, run)}, buildMisreportedTable(run.Values)},
		buildComparisonBlocks(run),
		[]document.Block{expandedTable, append(buildFailureItems(failures), buildNoiseNotes(run.Rules)...)},
	)
	for _, rule := range run.Rules {
		blocks = append(blocks, buildChoicesTable(rule, run.Selected))
	}
	blocks = append(blocks, buildRankingTables(run.Series)...)
	if options.Figures != nil {
		blocks = append(blocks, options.Figures(run)...)
	}
	blocks = append(blocks,
		document.NewCollapsedTable("Other bounds", document.Main, collapsedTable),
		buildUngatedSection(ungatedTitle, filterItems(measures, func(m Measure) bool { return !isByProduct(m) })),
		buildUngatedSection("Other results of these metrics", filterItems(measures, isByProduct)),
		document.NewCollapsedSection("Every seed", document.Bulk, buildSeedTables(measures, run.Rules)...),
		document.NewCollapsedSection("Diagnostic seeds, which do not affect the verdict", document.Bulk, buildSeedTables(GroupMeasures(run.Diagnostics), nil)...),
		buildInputsSection(run.Inputs),
	)
	title := summarizeRun(run)
	if run.Verdict == report.Passed {
		title = buildLine(title, formatBasisSuffix([]report.Run{run}))
	}
	return document.Section{Status: ToStatus(run.Verdict), Title: title, Rank: toRank(run.Verdict), Blocks: ensureNonEmpty(blocks)}
}

// ensureNonEmpty is like document.OmitEmpty, but returns a placeholder paragraph if all blocks are empty.
func ensureNonEmpty(blocks []document.Block) []document.Block {
	if blocks = document.OmitEmpty(blocks...); len(blocks) == 0 {
		return []document.Block{document.Paragraph{Line: buildLine("No value was computed.")}}
	}
	return blocks
}

func buildProvenance(r *report.Report, run report.Run) document.Line {
	var parts []document.Line
	if run.Run != "" {
		parts = append(parts, buildLine("Run ", newCodeSpan(run.Run)))
	}
	if run.Attempt > 0 && len(r.Runs) > 1 {
		parts = append(parts, formatAttempt(r, run))
	}
	if run.Commit != "" {
		parts = append(parts, buildLine("produced at ", document.NewCommitSpan(run.Commit)))
	} else if run.Run != "" {
		parts = append(parts, buildLine("no commit recorded"))
	}
	if run.Supersedes != "" {
		parts = append(parts, buildLine("supersedes ", newCodeSpan(run.Supersedes)))
	}
	if run.Selected != nil {
		parts = append(parts, buildLine("selected ", newCodeSpan(*run.Selected)))
	}
	if run.Claimed != nil && run.Verdict != report.Errored && !run.Withheld && *run.Claimed != (run.Verdict == report.Passed) {
		claim := "claims to fail"
		if *run.Claimed {
			claim = "claims to pass"
		}
		parts = append(parts, buildLine(document.NewBoldSpan(claim)))
	}
	return document.JoinLines(" · ", parts...)
}

func formatAttempt(r *report.Report, run report.Run) document.Line {
	i := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.Name == run.Gate })
	if i >= 0 && r.Gates[i].AttemptsAllowed > 0 {
		return buildLine("attempt ", run.Attempt, " of ", r.Gates[i].AttemptsAllowed)
	}
	return buildLine("attempt ", run.Attempt)
}

func buildChoicesTable(rule report.Rule, selected *string) document.Table {
	table := document.Table{Columns: document.NewColumns("Choice for "+rule.Name, "#Worst group", "Status")}
	for i, choice := range rule.Choices {
		if i == maxChoices {
			table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(buildLine("… and ", len(rule.Choices)-i, " more")), Rank: document.Main})
			break
		}
		var neighbours []report.Number
		for _, other := range rule.Choices[max(0, i-1):min(len(rule.Choices), i+2)] {
			neighbours = append(neighbours, other.WorstGroupScore)
		}
		status := buildLine("fails a bound")
		if selected != nil && *selected == choice.Name {
			status = buildLine(document.NewBoldSpan("selected"))
		} else if choice.Eligible {
			status = buildLine("meets the bounds")
		}
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(choice.Name), formatDistinct(choice.WorstGroupScore, neighbours...), status), Rank: document.Main})
	}
	return table
}

func buildRankingTables(series []report.Series) []document.Block {
	var blocks []document.Block
	for _, s := range series {
		if s.Kind != report.Ranking {
			continue
		}
		table := document.Table{Columns: document.NewColumns("#Rank", "Top of "+FormatSeries(s)+", not gated", "#"+cmp.Or(s.Name, "Value"))}
		for i := range min(len(s.Labels), len(s.Y), maxRankedItems) {
			table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(i+1, newCodeSpan(s.Labels[i]), FormatNumber(s.Y[i])), Rank: document.Detail})
		}
		blocks = append(blocks, table)
	}
	return blocks
}

// FormatSeries formats the metric, group and seed of s.
func FormatSeries(s report.Series) string {
	parts := []document.Line{buildLine(s.Metric), buildLine(FormatGroup(s.Group))}
	if s.Seed != nil {
		parts = append(parts, buildLine("seed ", *s.Seed))
	}
	return document.JoinLines(", ", parts...).String()
}

func buildInputsSection(inputs []report.Input) document.Section {
	table := document.Table{Columns: document.NewColumns("File", "Table", "Origin", "SHA-256")}
	for _, input := range inputs {
		origin := cmp.Or(strings.ReplaceAll(input.Origin, "_", " "), "git")
		if input.Origin == "" && input.External {
			origin = "data directory"
		}
		if input.AtBase {
			origin += ", at the base"
		}
		digest := newCodeSpan(input.SHA256[:min(len(input.SHA256), 16)])
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(input.Path), input.Table, origin, digest)})
	}
	return document.NewCollapsedTable("Inputs", document.Bulk, table)
}
