package comment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// recommendedSeedCount is the minimum seed count for a standard deviation that is precise enough to lock.
const recommendedSeedCount = 20

// BuildFloor builds the document for f. figures contains the plots and may be nil.
func BuildFloor(f *report.NoiseFloor, figures []document.Block) document.Document {
	d := document.Document{
		Status: document.Info, Title: buildLine("Noise floor of ", newCodeSpan(f.Gate)),
		Facts: []document.Line{buildLine("real against real"), buildLine(document.FormatCount(len(f.Seeds), "seed")),
			buildLine(formatFraction(report.Number(f.SampleFraction)), " of the real table in each sample"), buildLine("stored in ", newCodeSpan(f.File))},
	}
	if withinNoise := slices.DeleteFunc(slices.Clone(f.Bounds), func(b report.FloorBound) bool { return !b.WithinNoise }); len(withinNoise) > 0 {
		d.Status, d.Title = document.Warn, buildLine(d.Title, ": real data would often fail ", len(withinNoise), " of ", document.FormatCount(len(f.Bounds), "bound"))
	} else if len(f.BiasedClassifiers) > 0 {
		d.Status, d.Title = document.Warn, buildLine(d.Title, ": the classifier distinguishes two samples of real data")
	}
	boundedTable, unboundedTable := buildFloorTables(f)
	d.Blocks = document.OmitEmpty(slices.Concat([]document.Block{buildFloorNotes(f), boundedTable}, buildSuggestedRules(f), figures,
		[]document.Block{document.NewCollapsedTable("Floors without a bound", document.Detail, unboundedTable), buildSkippedSection(f)})...)
	return d
}

func buildFloorNotes(f *report.NoiseFloor) (notes document.List) {
	addNote := func(status document.Status, parts ...any) {
		notes = append(notes, document.Item{Status: status, Line: buildLine(parts...)})
	}
	for _, b := range f.Bounds {
		if b.WithinNoise {
			addNote(document.Warn, "The bound ", FormatFloorBound(b), " on ", newCodeSpan(b.Key), " is within the noise. The probability that real data passes it under rule ",
				newCodeSpan(b.Rule), " is ", formatPassProbability(b.PassProbability), ".")
		}
	}
	for _, classifier := range f.BiasedClassifiers {
		addNote(document.Warn, newCodeSpan(classifier.Key), " has AUC ", formatAUC(classifier.Mean), " on real against real, far from the expected 0.5. ", explainClassifierBias(classifier))
	}
	if f.SampleFraction < f.EvaluationFraction {
		addNote(document.Info, "Each sample is smaller than the one that candidates are compared with (", formatFraction(report.Number(f.EvaluationFraction)),
			" of the real table), so this floor overstates the noise, and bounds derived from it are lenient.")
	}
	if len(f.Seeds) < recommendedSeedCount {
		addNote(document.Info, "A standard deviation from ", document.FormatCount(len(f.Seeds), "seed"), " is imprecise. For tighter bounds, use more seeds: ",
			newCodeSpan(fmt.Sprint("--seeds 0..", recommendedSeedCount-1)), ".")
	}
	return notes
}

func explainClassifierBias(classifier report.BiasedClassifier) document.Line {
	switch {
	case classifier.HasUnitLeakage:
		return buildLine("Folds are by row, so the classifier identifies each ", newCodeSpan(classifier.UnitColumn), " from its other rows. With ", newCodeSpan("folds_by: "+classifier.UnitColumn),
			" its AUC is ", formatAUC(float64(classifier.GroupedFoldsMean)), ". Add that key to the metric, or measure bounds from this floor instead of from 0.5.")
	case classifier.GroupedFoldsMean.IsFinite():
		return buildLine("With ", newCodeSpan("folds_by: "+classifier.UnitColumn), " its AUC is ", formatAUC(float64(classifier.GroupedFoldsMean)), ", so leakage between folds is not the only cause. ",
			"Measure bounds from this floor instead of from 0.5.")
	}
	return buildLine("That happens when rows repeat or come in clusters, such as households. Name the cluster's column in ", newCodeSpan("folds_by"),
		", or measure bounds from this floor instead of from 0.5.")
}

// FormatFloorBound formats the limits of b.
func FormatFloorBound(b report.FloorBound) string {
	if b.OverMean {
		return "mean " + FormatLimits(b.Limits)
	}
	return FormatLimits(b.Limits)
}

// buildFloorTables separates the floors that have an existing or suggested bound from the others.
func buildFloorTables(f *report.NoiseFloor) (table, unbounded document.Table) {
	bounds := map[string][]report.FloorBound{}
	for _, b := range f.Bounds {
		bounds[b.Key] = append(bounds[b.Key], b)
	}
	table.Columns = document.NewColumns("Metric", "#Mean", "#SD", "Suggested", "Bound", "#Pass probability")
	unbounded.Columns = table.Columns
	for _, floor := range f.Floors {
		row := document.Row{Cells: document.NewCells(newCodeSpan(floor.Key), FormatNumber(report.Number(floor.Mean)), document.FormatRounded(floor.SD, 2), "")}
		if floor.Suggested != nil {
			row.Cells[3] = buildLine(FormatLimits(*floor.Suggested))
		}
		switch {
		case len(bounds[floor.Key]) > 0:
		case floor.Suggested != nil || f.Rules == "":
			table.Rows = append(table.Rows, row)
		default:
			unbounded.Rows = append(unbounded.Rows, row)
		}
		for _, b := range bounds[floor.Key] {
			boundedRow := document.Row{Status: document.Pass, Cells: slices.Concat(row.Cells, document.NewCells(FormatFloorBound(b), formatNormalProbability(b.PassProbability.Normal)))}
			if b.WithinNoise {
				boundedRow.Status = document.Warn
			}
			table.Rows = append(table.Rows, boundedRow)
		}
	}
	return table, unbounded
}

func buildSuggestedRules(f *report.NoiseFloor) []document.Block {
	if f.Rules == "" {
		return nil
	}
	return []document.Block{document.Section{Title: buildLine("Bounds to paste"), Blocks: []document.Block{
		document.Paragraph{Line: buildLine("Each lies ", document.FormatExact(f.K), " standard deviations from its floor. Copy the relevant ones under the gate's single ",
			newCodeSpan("rules"), " key, and commit ", newCodeSpan(f.File), " with them.")},
		document.Listing{Language: "yaml", Lines: strings.Split(strings.TrimSuffix(f.Rules, "\n"), "\n"), NoIndent: true},
	}}}
}

func buildSkippedSection(f *report.NoiseFloor) document.Section {
	table := document.Table{Columns: document.NewColumns("Metric", "Reason")}
	for _, skipped := range f.Skipped {
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(skipped.Metric), document.ParseMessage(skipped.Reason))})
	}
	return document.NewCollapsedTable("No floor", document.Detail, table)
}

func formatAUC(value float64) string { return fmt.Sprintf("%.3f", value) }

// formatFraction formats the fraction n as a percentage. It returns "" if n is not finite.
func formatFraction(n report.Number) string {
	if !n.IsFinite() {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*n), ".0") + "%"
}
