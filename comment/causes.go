package comment

import (
	"fmt"
	"math"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// buildCauseTitle returns a short description of the defect c.
func buildCauseTitle(c report.Cause) document.Line {
	columns := joinColumnNames(c.Columns)
	selectBySign := func(ifPositive, ifNegative string) string {
		if c.StandardErrors > 0 {
			return ifPositive
		}
		return ifNegative
	}
	switch c.Kind {
	case report.Zeros:
		return buildLine(columns, " is zero too ", selectBySign("often", "rarely"))
	case report.Shifted:
		return buildLine(columns, " is too ", selectBySign("high", "low"))
	case report.UpperTail:
		return buildLine("the upper tail of ", columns, " is too ", selectBySign("heavy", "light"))
	case report.LowerTail:
		return buildLine("the lower tail of ", columns, " is too ", selectBySign("heavy", "light"))
	case report.Rounding:
		return buildLine(columns, " has too ", selectBySign("many", "few"), " round numbers")
	case report.Shape:
		return buildLine("the distribution of ", columns, " has a different shape")
	case report.Dependence:
		return buildLine("the dependence between ", columns, " is ", describeDependence(c))
	}
	return buildLine("the columns differ only in combination")
}

func describeDependence(c report.Cause) string {
	const minCorrelation = 0.05
	reference, candidate := float64(c.Real), float64(c.Candidate)
	switch {
	case !c.StandardErrors.IsFinite():
		return "of a different form"
	case reference*candidate < 0 && min(math.Abs(reference), math.Abs(candidate)) > minCorrelation:
		return "reversed"
	case math.Abs(candidate) < math.Abs(reference):
		return "too weak"
	}
	return "too strong"
}

// buildCauseEvidence returns the statistics that support c.
func buildCauseEvidence(c report.Cause) document.Line {
	formatFractions := func(condition string) string {
		return fmt.Sprintf("%s of the candidate's values %s, against %s of the real ones", formatFraction(c.Candidate), condition, formatFraction(c.Real))
	}
	var text string
	switch c.Kind {
	case report.Zeros:
		text = formatFractions("are zero")
	case report.Shifted:
		text = "Excluding zeros, " + formatFractions("lie above the real median")
	case report.UpperTail:
		text = "Excluding zeros, " + formatFractions("lie in the real upper tail")
	case report.LowerTail:
		text = "Excluding zeros, " + formatFractions("lie in the real lower tail")
	case report.Rounding:
		text = "Excluding zeros, " + formatFractions("are multiples of "+formatStep(c.Step))
	case report.Shape:
		text = "Its zero fraction, median, tails and rounding do not differ significantly"
	case report.Combination:
		return buildLine("No single column or pair exceeds the noise threshold, but all columns together have AUC ", formatAUC(float64(c.AUC)), ".")
	case report.Dependence:
		if text = "Each column's AUC is near 0.5, and their rank correlation does not differ significantly"; c.StandardErrors.IsFinite() {
			text = fmt.Sprintf("Their rank correlation is %.2f in the candidate and %.2f in real data", c.Candidate, c.Real)
		}
	}
	if c.StandardErrors.IsFinite() {
		text += fmt.Sprintf(" (%.0f standard errors)", math.Abs(float64(c.StandardErrors)))
	}
	if text += "."; c.AUC.IsFinite() {
		text += []string{" The column", " The pair"}[len(c.Columns)-1] + " alone has AUC " + formatAUC(float64(c.AUC)) + "."
	}
	var others []document.Line
	for _, columns := range c.SimilarColumns {
		others = append(others, joinColumnNames(columns))
	}
	if len(others) > 0 {
		return buildLine(text, " The same applies to ", document.JoinLines("; ", others...), ".")
	}
	return buildLine(text)
}

func buildCauseList(causes []report.Cause) (list document.List) {
	for i, c := range causes {
		list = append(list, document.Item{Status: document.Warn, Line: buildLine(document.NewBoldSpan(fmt.Sprintf("Finding %d:", i+1)), " ", buildCauseTitle(c), ". ", buildCauseEvidence(c))})
	}
	return list
}

func joinColumnNames(columns []string) document.Line {
	var names []document.Line
	for _, column := range columns {
		names = append(names, buildLine(newCodeSpan(column)))
	}
	return document.JoinLines(" and ", names...)
}

func formatStep(step float64) string {
	if step >= 1 && step < math.MaxInt32 {
		return document.FormatInteger(int(step))
	}
	return document.FormatExact(step)
}
