package boost

import (
	"cmp"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

const foldCount = 5

// assignFolds returns each row's fold, after checking that every fold can be scored.
func (d *dataset) assignFolds() ([]int32, error) {
	for label, size := range d.sizes {
		if size < foldCount {
			return nil, newUndefinedError("%d folds need at least %[1]d rows in each sample, and the %s sample has %d",
				foldCount, sampleNames[label], size)
		}
	}
	assign, elementName := d.assignRowFolds, "rows"
	if d.units != nil {
		assign, elementName = d.assignUnitFolds, "units"
	}
	folds := assign(random.NewLegacy(d.Seed))
	var hasWeight [2][foldCount]bool
	for row, fold := range folds {
		if d.weights[row] > 0 {
			hasWeight[d.getLabel(int32(row))][fold] = true
		}
	}
	for label := range hasWeight {
		if slices.Contains(hasWeight[label][:], false) {
			return nil, newUndefinedError("the %s sample has too few %s with a positive weight to put one in each of %d folds",
				sampleNames[label], elementName, foldCount)
		}
	}
	return folds, nil
}

// assignRowFolds is StratifiedKFold(5, shuffle=True).
func (d *dataset) assignRowFolds(rng *random.Legacy) []int32 {
	folds := make([]int32, 0, len(d.weights))
	for _, size := range d.sizes {
		start := len(folds)
		// Round-robin assignment determines how many of this sample's rows each fold gets.
		countAssigned := func(rows, fold int) int { return (rows + foldCount - 1 - fold) / foldCount }
		for fold := range foldCount {
			for range countAssigned(start+size, fold) - countAssigned(start, fold) {
				folds = append(folds, int32(fold))
			}
		}
		rng.Shuffle(folds[start:])
	}
	return folds
}

// rowCounts counts rows by label.
type rowCounts [2]float64

// assignUnitFolds is StratifiedGroupKFold(5, shuffle=True). It shuffles the units, then assigns each, in
// descending order of label imbalance, to the fold that selectFold returns.
func (d *dataset) assignUnitFolds(rng *random.Legacy) []int32 {
	rowUnits, units := d.renumberUnits()
	counts := make([]rowCounts, units)
	for row, unit := range rowUnits {
		counts[unit][d.getLabel(int32(row))]++
	}
	order := rng.Permutation(units)
	computeImbalance := func(unit int32) float64 { return math.Abs(counts[unit][0] - counts[unit][1]) }
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(computeImbalance(b), computeImbalance(a)) })

	var foldSizes [foldCount]rowCounts
	unitFolds := make([]int32, units)
	for _, unit := range order {
		fold := d.selectFold(&foldSizes, counts[unit])
		foldSizes[fold][0] += counts[unit][0]
		foldSizes[fold][1] += counts[unit][1]
		unitFolds[unit] = int32(fold)
	}
	folds := make([]int32, len(rowUnits))
	for row, unit := range rowUnits {
		folds[row] = unitFolds[unit]
	}
	return folds
}

// renumberUnits renumbers the units 0, 1, 2 … in ascending order.
func (d *dataset) renumberUnits() (rowUnits []int32, units int) {
	distinct := slices.Compact(slices.Clone(d.units))
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	rowUnits = make([]int32, len(d.units))
	unitIndex := 0
	for row, unit := range d.units {
		if distinct[unitIndex] != unit {
			unitIndex, _ = slices.BinarySearch(distinct, unit)
		}
		rowUnits[row] = int32(unitIndex)
	}
	return rowUnits, len(distinct)
}

// selectFold returns the fold that, with unit added, minimizes the standard deviation of the folds'
// fractions of each label. Ties under numpy.isclose go to the smaller fold.
func (d *dataset) selectFold(foldSizes *[foldCount]rowCounts, unit rowCounts) int {
	best, minDeviation, minRows := 0, math.Inf(1), math.Inf(1)
	for fold := range foldCount {
		var deviations [2]float64
		for label, size := range d.sizes {
			var fractions [foldCount]float64
			for i := range fractions {
				fractions[i] = foldSizes[i][label] / float64(size)
			}
			fractions[fold] = (foldSizes[fold][label] + unit[label]) / float64(size)
			deviations[label] = numeric.SD(fractions[:], 0)
		}
		deviation, rows := numeric.Mean(deviations[:]), foldSizes[fold][0]+foldSizes[fold][1]
		isClose := math.Abs(deviation-minDeviation) <= 1e-8+float64(1e-5*minDeviation)
		if deviation < minDeviation || isClose && rows < minRows {
			best, minDeviation, minRows = fold, deviation, rows
		}
	}
	return best
}
