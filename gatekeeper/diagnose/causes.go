package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/contrast"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// falsePositiveRate is the probability of reporting any gap for a correct candidate, assuming normal gaps.
	falsePositiveRate = 0.001
	// gapsPerColumn and gapsPerPair are the numbers of gaps tested, for the Bonferroni correction.
	gapsPerColumn, gapsPerPair = 10, 2
	// Heaping varies slightly with a column's scale, so a gap below minHeapingGap is not reported.
	minHeapingGap = 0.03
)

// rankedCause is a cause with its ranking and deduplication keys.
type rankedCause struct {
	report.Cause
	// columnKey identifies the cause's columns, independently of their step in the window.
	columnKey [2]int
	// gain is the AUC increase due to those columns. It is NaN if they were not fitted.
	gain float64
}

// causeFinder finds the causes in one comparison.
type causeFinder struct {
	*comparison
	// A gap is significant if |z| exceeds zThreshold, and an AUC if it exceeds aucThreshold.
	zThreshold, aucThreshold float64
	rankedCauses             []rankedCause
}

// computeAUCThreshold returns the highest AUC that is attributable to noise. A few splits may underestimate
// floor.SD, so the margin is at least four standard errors of a random per-unit classifier's AUC.
func (c *comparison) computeAUCThreshold(floor report.Floor) float64 {
	const minMargin = 0.01
	randomStandardError := math.Sqrt((1/float64(c.real.unitSample.UnitCount) + 1/float64(c.candidate.unitSample.UnitCount)) / 12)
	return max(floor.Mean, randomAUC) + max(3*floor.SD, 4*randomStandardError, minMargin)
}

// findCauses ranks the differences between the candidate and the reference. Gaps identify specific
// defects, and AUCs detect those that no gap measures.
func (c *comparison) findCauses(auc, aucThreshold float64) []report.Cause {
	f := &causeFinder{comparison: c, aucThreshold: aucThreshold, zThreshold: 3}
	for gapCount := float64(gapsPerColumn*len(c.columns) + gapsPerPair*len(c.pairs)); 2*gapCount*numeric.NormalCDF(-f.zThreshold) > falsePositiveRate; {
		f.zThreshold += 0.125
	}
	for _, column := range c.columns {
		f.examineColumn(column)
	}
	for _, pair := range c.pairs {
		f.examinePair(pair)
	}
	if len(f.rankedCauses) == 0 && auc > aucThreshold {
		return []report.Cause{newUnmeasuredCause(report.Combination, c.real.Names, auc)}
	}
	slices.SortStableFunc(f.rankedCauses, func(a, b rankedCause) int {
		return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(math.Abs(float64(b.StandardErrors)), math.Abs(float64(a.StandardErrors))))
	})
	return mergeCauses(f.rankedCauses)
}

func (f *causeFinder) isSignificant(gap contrast.Difference) bool {
	return math.Abs(gap.ZScore()) > f.zThreshold
}

func (f *causeFinder) examineColumn(c columnStatistics) {
	previousCount := len(f.rankedCauses)
	addIfSignificant := func(kind report.CauseKind, gap contrast.Difference, step float64) {
		if f.isSignificant(gap) {
			cause := newMeasuredCause(kind, f.listNames(c.columns), c.auc, gap)
			cause.Step = step
			f.addCause(cause, c.columnSubset, randomAUC)
		}
	}
	addIfSignificant(report.Zeros, c.Zeros, 0)
	// An upward shift also increases the upper tail mass and decreases the lower, so those are not separate causes.
	shiftSign := math.Copysign(1, c.Level.ZScore())
	shifted := f.isSignificant(c.Level)
	addIfSignificant(report.Shifted, c.Level, 0)
	if !shifted || shiftSign*c.Upper.ZScore() < 0 || shiftSign*c.Lower.ZScore() > 0 {
		addIfSignificant(report.UpperTail, c.Upper, 0)
		addIfSignificant(report.LowerTail, c.Lower, 0)
	}
	heaping, step := findMaxHeapingGap(c.Column)
	isValue, fromShift := c.columns[0] < f.real.ValueColumnCount, shifted && math.Abs(heaping.ZScore()) <= math.Abs(c.Level.ZScore())
	if isValue && !fromShift && heaping.AbsoluteValue() >= minHeapingGap {
		addIfSignificant(report.Rounding, heaping, step)
	}
	if len(f.rankedCauses) == previousCount && c.auc > f.aucThreshold {
		f.addCause(newUnmeasuredCause(report.Shape, f.listNames(c.columns), c.auc), c.columnSubset, randomAUC)
	}
}

// findMaxHeapingGap returns the step, including 1, with the largest gap in the fraction of its multiples.
func findMaxHeapingGap(c contrast.Column) (maxGap contrast.Difference, step float64) {
	maxGap, step = c.NonInteger, 1
	maxGap.Real.Value, maxGap.Candidate.Value = 1-maxGap.Real.Value, 1-maxGap.Candidate.Value
	for i, gap := range c.Multiples {
		if gap.AbsoluteValue() > maxGap.AbsoluteValue() {
			maxGap, step = gap, c.Steps[i].Size()
		}
	}
	return maxGap, step
}

func (f *causeFinder) examinePair(p pairStatistics) {
	first, second := f.columns[p.First], f.columns[p.Second]
	singleColumnAUC, gap := max(first.auc, second.auc, randomAUC), p.NonZero
	// Zeros are tied ranks, so a wrong zero fraction alone changes the correlation over all rows.
	if !f.isSignificant(first.Zeros) && !f.isSignificant(second.Zeros) {
		gap = contrast.SelectMostSignificant(p.NonZero, p.All)
	}
	switch {
	case f.isSignificant(gap):
		f.addCause(newMeasuredCause(report.Dependence, f.listNames(p.columns), p.auc, gap), p.columnSubset, singleColumnAUC)
	case singleColumnAUC <= f.aucThreshold && p.auc > f.aucThreshold && p.auc-singleColumnAUC > f.aucThreshold-randomAUC:
		f.addCause(newUnmeasuredCause(report.Dependence, f.listNames(p.columns), p.auc), p.columnSubset, singleColumnAUC)
	}
}

func (f *causeFinder) addCause(cause report.Cause, p columnSubset, baselineAUC float64) {
	columnKey := [2]int{f.getLastStepColumn(p.columns[0]), f.getLastStepColumn(p.columns[len(p.columns)-1])}
	f.rankedCauses = append(f.rankedCauses, rankedCause{cause, columnKey, p.auc - baselineAUC})
}

func newMeasuredCause(kind report.CauseKind, columns []string, auc float64, gap contrast.Difference) report.Cause {
	return report.Cause{Kind: kind, Columns: columns, AUC: report.Number(auc), SampleStatistics: toValuePair(gap), StandardErrors: report.Number(gap.ZScore())}
}

func newUnmeasuredCause(kind report.CauseKind, columns []string, auc float64) report.Cause {
	missing := report.NaN()
	return report.Cause{Kind: kind, Columns: columns, AUC: report.Number(auc), Real: missing, Candidate: missing, StandardErrors: missing}
}

// mergeCauses merges the causes that differ only in their step in the window.
func mergeCauses(rankedCauses []rankedCause) (causes []report.Cause) {
	type key struct {
		kind       report.CauseKind
		columnKey  [2]int
		isPositive bool
	}
	indexByKey := map[key]int{}
	for _, cause := range rankedCauses {
		k := key{cause.Kind, cause.columnKey, cause.StandardErrors > 0}
		if i, seen := indexByKey[k]; seen {
			causes[i].SimilarColumns = append(causes[i].SimilarColumns, cause.Columns)
		} else {
			indexByKey[k], causes = len(causes), append(causes, cause.Cause)
		}
	}
	return causes
}
