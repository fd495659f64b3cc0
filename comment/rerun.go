package comment

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const maxMatrixColumns = 8

// rerunCounts counts the requested seeds and their values by result.
type rerunCounts struct{ computed, missing, diagnostic, compared, changed, misreported, asReported int }

// BuildRerun builds the document for the recomputed seeds of r.
func BuildRerun(r *report.Rerun) document.Document {
	var d document.Document
	var counts rerunCounts
	for remaining := r.Seeds; len(remaining) > 0; {
		count := slices.IndexFunc(remaining, func(seed report.RerunSeed) bool {
			return seed.Run != remaining[0].Run || seed.Gate != remaining[0].Gate
		})
		if count < 0 {
			count = len(remaining)
		}
		d.Blocks, remaining = append(d.Blocks, counts.buildRunBlocks(remaining[:count])...), remaining[count:]
	}
	d.Blocks = document.OmitEmpty(d.Blocks...)
	d.Status, d.Title = counts.buildHeadline()
	if d.Status == document.Info && counts.diagnostic > 0 && !slices.ContainsFunc(r.Seeds, func(seed report.RerunSeed) bool { return !seed.Seedless }) {
		counts.diagnostic = 0
		d.Status, d.Title = document.Warn, buildLine(newNameSpan(r.Seeds[0].Gate, "The gate"), " has no seeds, so every seed gives the same values and says nothing about noise")
	}
	if r.Report != nil {
		_, verdict := buildHeadline(r.Report)
		d.Facts = append(d.Facts, buildLine("Verdict on the change: “", verdict, "”"))
	}
	if counts.asReported > 0 {
		d.Facts = append(d.Facts, buildLine(document.FormatCount(counts.asReported, "value"), " taken as reported, not recomputed"))
	}
	if counts.diagnostic > 0 {
		d.Facts = append(d.Facts, buildLine(document.FormatCount(counts.diagnostic, "diagnostic seed"), ", which cannot change a verdict"))
	}
	return d
}

// buildRunBlocks returns one table of the gated values at each of seeds, which belong to one run. A seed's
// own section is expanded only if it is the only one, or has a problem.
func (t *rerunCounts) buildRunBlocks(seeds []report.RerunSeed) []document.Block {
	var expandedBlocks, collapsedBlocks []document.Block
	var gatedValues []report.Value
	limits, _ := indexBounds(seeds[0].Rules)
	for i, seed := range seeds {
		before := *t
		section := t.buildSeedSection(seed)
		if hasProblem := t.missing+t.changed+t.misreported > before.missing+before.changed+before.misreported; hasProblem || len(seeds) == 1 || seed.Seedless && i == 0 {
			expandedBlocks = append(expandedBlocks, section)
		} else if !seed.Seedless {
			collapsedBlocks = append(collapsedBlocks, section)
			gatedValues = append(gatedValues, filterItems(seed.Values, func(v report.Value) bool { return limits[NewKey(v.Metric, v.Group)] != nil })...)
		}
	}
	return append(expandedBlocks, buildSeedMatrix(seeds, GroupMeasures(gatedValues), limits), document.NewCollapsedSection("Each seed", document.Bulk, collapsedBlocks...), buildNoiseNotes(seeds[0].Rules))
}

// buildSeedMatrix has a row for each seed and a column for each of measures or, if those are too many for a comment, the reverse.
func buildSeedMatrix(seeds []report.RerunSeed, measures []Measure, limits map[Key][]report.Limits) document.Section {
	section := document.Section{Title: buildLine("Gated values of ", newCodeSpan(cmp.Or(seeds[0].Run, seeds[0].Gate))), Rank: document.Main}
	if len(measures) == 0 || len(measures) > maxMatrixColumns {
		section.Blocks = buildSeedTables(measures, seeds[0].Rules)
		return section
	}
	_, failed := indexBounds(seeds[0].Rules)
	table, bounds := document.Table{Columns: document.NewColumns("#Seed")}, document.NewCells("Bound")
	for _, m := range measures {
		table.Columns = append(table.Columns, document.Column{Title: strings.TrimSpace(m.Metric + " " + m.Group), Numeric: true})
		bounds = append(bounds, buildLine(FormatLimits(limits[m.Key][0])))
	}
	table.Rows = []document.Row{{Cells: bounds, Rank: document.Main}}
	for _, seed := range seeds {
		row := document.Row{Rank: document.Main, Cells: append(document.NewCells(seed.Seed), make([]document.Line, len(measures))...)}
		for _, v := range seed.Values {
			key := NewKey(v.Metric, v.Group)
			if i := slices.IndexFunc(measures, func(m Measure) bool { return m.Key == key }); i >= 0 {
				if row.Cells[i+1] = buildLine(cmp.Or(FormatNumber(GetEffectiveValue(v), limits[key]...), "no value")); failed[seedKey{key, seed.Seed}] {
					row.Cells[i+1] = buildLine(document.NewBoldSpan(document.Fail.Symbol()+" "), row.Cells[i+1])
				}
			}
		}
		table.Rows = append(table.Rows, row)
	}
	section.Blocks = []document.Block{table}
	return section
}

func (t *rerunCounts) buildHeadline() (document.Status, document.Line) {
	summary := "Recomputed " + document.FormatCount(t.computed, "seed")
	switch {
	case t.changed > 0:
		return document.Fail, buildLine(summary, ": ", document.FormatCount(t.changed, "value"), " changed since the first verdict")
	case t.misreported > 0:
		return document.Fail, buildLine(summary, ": ", document.FormatCount(t.misreported, "value"), " misreported")
	case t.computed == 0 && t.missing == 0:
		return document.Warn, buildLine("Nothing recomputed: there is no run with seeds")
	case t.missing > 0:
		return document.Warn, buildLine(document.FormatInteger(t.missing), " of ", document.FormatCount(t.missing+t.computed, "seed"), " could not be recomputed")
	case t.compared > 0:
		return document.Info, buildLine(summary, ": no value changed since the first verdict")
	}
	return document.Info, buildLine(summary)
}

func (t *rerunCounts) buildSeedSection(seed report.RerunSeed) document.Section {
	title := buildLine("Seed ", seed.Seed, " of ", newCodeSpan(cmp.Or(seed.Run, seed.Gate)))
	if seed.Diagnostic {
		t.diagnostic++
		title = buildLine(title, " (diagnostic)")
	}
	var errorItems document.List
	for _, path := range seed.MissingFiles {
		errorItems = append(errorItems, document.Item{Status: document.Warn, Line: buildLine("Needs ", newCodeSpan(path), ". Add the file, then repeat the command.")})
	}
	for _, problem := range seed.Errors {
		errorItems = append(errorItems, document.Item{Status: document.Fail, Line: document.ParseMessage(problem)})
	}
	if len(errorItems) > 0 || len(seed.Values) == 0 {
		t.missing++
	} else {
		t.computed++
	}
	expandedTable, collapsedTable := t.buildValueTables(seed)
	ungatedSection := document.NewCollapsedTable(ungatedTitle, document.Bulk, collapsedTable)
	return document.Section{Title: title, Blocks: ensureNonEmpty([]document.Block{errorItems, expandedTable, ungatedSection})}
}

func (t *rerunCounts) buildValueTables(seed report.RerunSeed) (expanded, collapsed document.Table) {
	expanded.Columns = document.NewColumns("Metric", "Group", "Bound", "#Reported", "#First", "#New", "Note")
	collapsed.Columns = expanded.Columns
	limits, failed := indexBounds(seed.Rules)
	previousValues := map[Key]report.Number{}
	for _, v := range seed.PreviousValues {
		previousValues[NewKey(v.Metric, v.Group)] = GetEffectiveValue(v)
	}
	for _, v := range seed.Values {
		key := NewKey(v.Metric, v.Group)
		oldValue, compared := previousValues[key]
		if !compared {
			oldValue = report.NaN()
		}
		row := t.buildValueRow(v, oldValue, compared, limits[key])
		if note := &row.Cells[len(row.Cells)-1]; failed[seedKey{key, seed.Seed}] {
			row.Rank = document.Essential
			row.Status, *note = cmp.Or(row.Status, document.Warn), document.JoinLines("; ", *note, buildLine("fails its bound"))
		}
		if v.Gated || row.Status == document.Fail {
			expanded.Rows = append(expanded.Rows, row)
		} else {
			collapsed.Rows = append(collapsed.Rows, row)
		}
	}
	slices.SortStableFunc(expanded.Rows, func(a, b document.Row) int { return cmp.Compare(a.Rank, b.Rank) })
	return expanded, collapsed
}

func (t *rerunCounts) buildValueRow(v report.Value, oldValue report.Number, compared bool, limits []report.Limits) document.Row {
	newValue := GetEffectiveValue(v)
	reportedText, oldText, newText := FormatNumber(v.Reported, limits...), FormatNumber(oldValue, limits...), FormatNumber(newValue, limits...)
	row := document.Row{Rank: document.Main}
	notes := []document.Line{buildLine(v.Reason)}
	if compared {
		t.compared++
	}
	if compared && oldValue != newValue && (oldValue.IsFinite() || newValue.IsFinite()) {
		t.changed++
		notes = append(notes, buildLine("changed"))
		row = document.Row{Status: document.Fail}
	}
	if v.Misreported {
		t.misreported++
		notes = append(notes, buildLine("misreported"))
		row = document.Row{Status: document.Fail}
	}
	if row.Status == document.Fail {
		reportedText, oldText, newText = formatDistinct(v.Reported, newValue), formatDistinct(oldValue, newValue), formatDistinct(newValue, oldValue, v.Reported)
	}
	if !v.Basis.IsComputed() {
		t.asReported++
		notes = append(notes, buildLine(FormatBasis(v.Basis)))
	}
	var bounds []document.Line
	for _, l := range limits {
		bounds = append(bounds, buildLine(FormatLimits(l)))
	}
	row.Cells = document.NewCells(newCodeSpan(v.Metric), FormatGroup(v.Group), document.JoinLines("; ", bounds...),
		reportedText, oldText, cmp.Or(newText, "no value"), document.JoinLines("; ", notes...))
	return row
}
