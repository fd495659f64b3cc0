package diagnose

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// classifySimilarity compares the defects of two runs by their causes and AUCs.
func classifySimilarity(r *report.Explanation) report.Similarity {
	firstCauses, otherCauses := r.Causes, r.Comparison.Causes
	hasCommonDefect := slices.ContainsFunc(firstCauses, func(a report.Cause) bool {
		return slices.ContainsFunc(otherCauses, func(b report.Cause) bool { return isSameDefect(a, b) })
	})
	isMeasured := func(causes []report.Cause) bool { return causes[0].StandardErrors.IsFinite() }
	switch {
	case len(firstCauses) == 0 && len(otherCauses) == 0:
		return report.NoDefect
	case len(otherCauses) == 0:
		return report.OnlyFirst
	case len(firstCauses) == 0:
		return report.OnlySecond
	case r.Comparison.BetweenRunsAUC > max(r.AUC, r.Comparison.AUC, r.NoiseThreshold), !hasCommonDefect && isMeasured(firstCauses) && isMeasured(otherCauses):
		return report.DifferentDefects
	case r.Comparison.BetweenRunsAUC <= r.NoiseThreshold:
		return report.SameDefect
	}
	return report.SharedDefect
}

// isSameDefect reports whether a and b have the same kind, columns and direction.
func isSameDefect(a, b report.Cause) bool {
	return a.Kind == b.Kind && (a.StandardErrors > 0) == (b.StandardErrors > 0) &&
		slices.ContainsFunc(append([][]string{b.Columns}, b.SimilarColumns...), func(columns []string) bool { return slices.Equal(columns, a.Columns) })
}
