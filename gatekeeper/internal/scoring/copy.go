package scoring

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// checkCopy returns an input error if an evaluated table's samples equal the real table's. Predictions
// are exempt: scores that equal the labels are valid output of a perfect model.
func (s *tableSet) checkCopy() error {
	realTable := s.findTable(metric.Real)
	if !realTable.isValid() {
		return nil
	}
	for _, candidate := range s.tables {
		if candidate.isValid() && slices.ContainsFunc(s.usages[candidate.Table].sampleColumns, func(columns []metric.Column) bool {
			return isCopy(candidate.rows, realTable.rows, columns) || realTable.Holdout != nil && isCopy(candidate.rows, realTable.fullTable, columns)
		}) {
			err := &input.Error{Path: candidate.ref.Path,
				Problem: "is a copy of the real table " + realTable.ref.Path + " in the columns that a gated metric reads, so the comparison could not fail; commit the model's output"}
			if candidate.Name != metric.Candidate {
				err.Err = errRenamedCopy
			}
			return err
		}
	}
	return nil
}

// columnPair is one column of the candidate and of the real table, as numbers.
type columnPair struct{ candidate, real []float64 }

func isCopy(candidate, realTable *table.Table, columns []metric.Column) bool {
	if candidate.RowCount != realTable.RowCount || candidate.RowCount == 0 {
		return false
	}
	var pairs []columnPair
	for _, column := range columns {
		candidateColumn, candidateErr := candidate.Column(column.Name)
		realColumn, realErr := realTable.Column(column.Name)
		if candidateErr == nil && realErr == nil {
			x, y := table.EncodeComparable(candidateColumn, realColumn)
			pairs = append(pairs, columnPair{x, y})
		} else if column.FromCandidate {
			return false
		}
	}
	return !slices.ContainsFunc(pairs, func(p columnPair) bool { return !p.isEqualInOrder() }) || isEqualAsMultiset(pairs, candidate.RowCount)
}

// isEqualInOrder compares row by row, tolerating rounding to six significant digits or to float32.
func (p columnPair) isEqualInOrder() bool {
	for row, x := range p.candidate {
		y := p.real[row]
		if x != y && !(math.Abs(x-y) <= 5e-6*math.Abs(y)) && (!math.IsNaN(x) || !math.IsNaN(y)) {
			return false
		}
	}
	return true
}

// isEqualAsMultiset compares the rows as multisets, at float32 precision.
func isEqualAsMultiset(pairs []columnPair, rowCount int) bool {
	candidateHashes, realHashes := make([]uint64, rowCount), make([]uint64, rowCount)
	for _, pair := range pairs {
		updateRowHashes(candidateHashes, pair.candidate)
		updateRowHashes(realHashes, pair.real)
	}
	var difference uint64
	for row := range rowCount {
		difference += candidateHashes[row] - realHashes[row]
	}
	if difference != 0 {
		return false
	}
	// With few distinct rows, an independent sample can have the same counts as the real table.
	slices.Sort(candidateHashes)
	distinctCount := len(slices.Compact(candidateHashes))
	return distinctCount > min(rowCount/2, 50)
}

// updateRowHashes mixes column into the per-row hashes.
func updateRowHashes(hashes []uint64, column []float64) {
	for row, x := range column {
		var bits uint32
		if math.IsNaN(x) {
			bits = math.MaxUint32
		} else if x != 0 {
			bits = math.Float32bits(float32(x))
		}
		hashes[row] = mixBits(hashes[row] + uint64(bits))
	}
}

// mixBits is the SplitMix64 finalizer.
func mixBits(h uint64) uint64 {
	h += 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}
