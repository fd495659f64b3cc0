package comment

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// BuildExplanation builds the document for e: the findings, then their statistics. figures contains the plots and may
// be nil.
func BuildExplanation(e *report.Explanation, figures []document.Block) document.Document {
	d := document.Document{Status: document.Info, Title: buildLine("The candidate does not differ from real data beyond noise")}
	if len(e.Causes) > 0 {
		d.Status, d.Title = document.Warn, buildLine("The candidate differs from real data: ", buildCauseTitle(e.Causes[0]))
	}
	subject, classifier := buildLine(newCodeSpan(e.Gate)), buildLine("the default classifier on view ", newCodeSpan(e.View))
	if e.Run != "" {
		subject = buildLine(newCodeSpan(e.Run))
	}
	if e.Metric != "" {
		classifier = buildLine(newCodeSpan(e.Metric))
	}
	d.Facts = []document.Line{subject, buildLine(classifier, " has AUC ", formatAUC(e.AUC), " at seed ", e.Seed), buildLine("noise threshold ", formatAUC(e.NoiseThreshold)), describeReference(e.Reference)}
	d.Blocks = document.OmitEmpty(slices.Concat(
		[]document.Block{slices.Concat(buildCauseList(e.Causes), buildExplanationNotes(e)), buildComparisonSection(e)}, figures,
		[]document.Block{buildSubsetSection(e), buildRoundingSection(e), buildProfileSection(e)})...)
	return d
}

func describeReference(r report.Reference) document.Line {
	switch r.Kind {
	case report.Holdout:
		return buildLine("against the holdout in ", newCodeSpan(r.Path))
	case report.TrainingSplit:
		return buildLine("against the training split of ", newCodeSpan(r.Path))
	}
	return buildLine("against ", newCodeSpan(r.Path))
}

func buildExplanationNotes(e *report.Explanation) (notes document.List) {
	addNote := func(status document.Status, parts ...any) {
		notes = append(notes, document.Item{Status: status, Line: buildLine(parts...)})
	}
	if e.Reference.Kind == report.Holdout {
		addNote(document.Warn, document.NewBoldSpan("This used the holdout."), " Tuning a model on this output leaks the data that evaluates it.")
	}
	if len(e.Reference.CopiedColumns) > 0 {
		addNote(document.Info, "The candidate has no ", joinColumnNames(e.Reference.CopiedColumns), ", so that data was copied from the holdout rows, as in a check. No value column was copied.")
	}
	if len(e.Causes) > 0 && e.AUC <= e.NoiseThreshold {
		addNote(document.Info, "The AUC is below the noise threshold of this diagnostic, but may still exceed the gate's bound. `gatekeeper score` gives the verdict.")
	}
	for _, other := range e.Classifiers {
		if other.AUC.IsFinite() {
			addNote(document.Info, newCodeSpan(other.Metric), " has AUC ", formatAUC(float64(other.AUC)), ". To explain that instead, pass ", newCodeSpan(document.FormatCommand("--metric", other.Metric)), ".")
		}
	}
	return notes
}

var similarityTitles = map[report.Similarity]string{
	report.DifferentDefects: "The two runs' defects differ",
	report.SameDefect:       "The two runs have the same defect",
	report.SharedDefect:     "The two runs may share a defect, in part or in degree",
	report.OnlyFirst:        "The other run shows no defect",
	report.OnlySecond:       "Only the other run shows a defect",
	report.NoDefect:         "Neither run shows a defect",
}

func buildComparisonSection(e *report.Explanation) document.Section {
	o := e.Comparison
	if o == nil {
		return document.Section{}
	}
	text := buildLine("The AUC between the two runs is ", formatAUC(o.BetweenRunsAUC), ". Against real data, this run has AUC ", formatAUC(e.AUC), " and ", newCodeSpan(o.Run), " ", formatAUC(o.AUC), ".")
	if len(o.Causes) > 0 {
		text = buildLine(text, " In that run:")
	}
	return document.Section{Title: buildLine(similarityTitles[o.Similarity]), Blocks: document.OmitEmpty(document.Paragraph{Line: text}, buildCauseList(o.Causes))}
}

// buildAUCRow returns a table row for value, with a warning if it exceeds e.NoiseThreshold.
func buildAUCRow(e *report.Explanation, name document.Line, value float64) document.Row {
	if value > e.NoiseThreshold {
		return document.Row{Status: document.Warn, Cells: document.NewCells(name, formatAUC(value), "beyond noise")}
	}
	return document.Row{Cells: document.NewCells(name, formatAUC(value))}
}

func buildSubsetSection(e *report.Explanation) document.Section {
	table := document.Table{Columns: document.NewColumns("Columns", "#AUC", "Result")}
	table.Rows = []document.Row{buildAUCRow(e, buildLine("all"), e.AUC), {Cells: document.NewCells("real against real", formatAUC(e.Floor.Mean), "sd "+formatAUC(e.Floor.SD))}}
	for _, subset := range slices.Concat(e.Columns, e.Pairs) {
		table.Rows = append(table.Rows, buildAUCRow(e, joinColumnNames(subset.Columns), subset.AUC))
	}
	text := buildLine("On ", document.FormatInteger(e.RowCount), " rows of the candidate and ", document.FormatInteger(e.Reference.RowCount), " real rows. A random classifier has AUC 0.5.")
	if len(e.Pairs) < e.PairCount {
		text = buildLine(text, " Of ", document.FormatCount(e.PairCount, "pair"), ", these are the ", len(e.Pairs), " whose rank correlations differ most.")
	}
	return document.Section{Title: buildLine("Each column and pair alone"), Blocks: []document.Block{document.Paragraph{Line: text}, table}}
}

func buildRoundingSection(e *report.Explanation) document.Section {
	scores := document.Table{Columns: document.NewColumns("Candidate rounded to", "#AUC", "Result")}
	for _, rounded := range e.Rounding {
		scores.Rows = append(scores.Rows, buildAUCRow(e, buildLine(formatStep(rounded.Step)), rounded.AUC))
	}
	fractions := document.Table{Columns: document.NewColumns("Column", "Values", "#Real", "#Candidate")}
	for _, h := range e.Heaping {
		names := []string{"not integers", "multiples of " + formatStep(h.Step), "distinct, at equal size"}
		for i, statistics := range []report.SampleStatistics{h.NonInteger, h.Round, h.DistinctAtEqualSize} {
			fractions.Rows = append(fractions.Rows, document.Row{Cells: document.NewCells(newCodeSpan(h.Column), names[i], formatFraction(statistics.Real), formatFraction(statistics.Candidate))})
		}
	}
	text := buildLine("If rounding lowers the AUC from ", formatAUC(e.AUC), ", the classifier uses the least significant digits.")
	if len(e.Heaping) > 1 {
		text = buildLine(text, " The steps are those of ", newCodeSpan(e.ValueColumn), "; each other value has its own scale.")
	}
	return document.Section{Title: buildLine("Rounding"), Blocks: []document.Block{document.Paragraph{Line: text}, scores, fractions}}
}

func buildProfileSection(e *report.Explanation) document.Section {
	table := document.Table{Columns: document.NewColumns("Statistic", "#Top decile", "#Other rows", "#Real")}
	suppressed := false
	addRow := func(name string, formatCell func(report.Profile) string) {
		row := document.Row{Cells: document.NewCells(name)}
		for _, profile := range e.Profiles {
			row.Cells, suppressed = append(row.Cells, buildLine(formatCell(profile))), suppressed || formatCell(profile) == ""
		}
		table.Rows = append(table.Rows, row)
	}
	addRow("rows", func(p report.Profile) string { return document.FormatInteger(p.RowCount) })
	for i, percent := range report.ProfilePercents {
		addRow(fmt.Sprintf("%dth percentile", percent), func(p report.Profile) string { return FormatNumber(p.Quantiles[i]) })
	}
	if slices.ContainsFunc(e.Profiles, func(p report.Profile) bool { return p.LogAutocorrelation.IsFinite() }) {
		addRow("positive at both ends", func(p report.Profile) string { return formatFraction(p.PositiveFraction) })
		addRow("log autocorrelation", func(p report.Profile) string {
			if !p.LogAutocorrelation.IsFinite() {
				return ""
			}
			return fmt.Sprintf("%.2f", p.LogAutocorrelation)
		})
	} else {
		addRow("positive", func(p report.Profile) string { return formatFraction(p.PositiveFraction) })
	}
	text := buildLine(newCodeSpan(e.ValueColumn), " in the 10% of the candidate's rows that a classifier fitted on all rows scores as least likely to be real.")
	if len(e.Causes) == 0 {
		text = buildLine(text, " With no finding, this decile reflects only overfitting to noise.")
	}
	if suppressed {
		text = buildLine(text, " Statistics computed from too few rows are suppressed.")
	}
	return document.Section{Title: buildLine("Rows classified with the highest confidence"), Blocks: []document.Block{document.Paragraph{Line: text}, table}}
}
