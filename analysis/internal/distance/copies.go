package distance

import (
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/random"
)

const (
	// A record is flagged if its second nearest real record is over copyRatio times as far as its
	// nearest.
	copyRatio = 3
	// maxQueries bounds the query records per sample; the search covers all real records.
	maxQueries = 4096
	// maxRecordLength bounds the number of values compared per record.
	maxRecordLength = 256
	// minNoise is the noise, in standard deviations, under which a copy must remain detectable.
	minNoise = 0.01
	// minDetectableFraction is the fraction of real weight that must be detectable for a valid estimate.
	minDetectableFraction = 0.1
)

// Records are weighted lists of numbers that may differ in length, such as histories.
type Records struct {
	Values  [][]float64
	Weights []float64
}

// Copies estimates the fraction of a candidate's weight that is copied from real records.
type Copies struct {
	Copied float64 // exactly or with slight noise
	Exact  float64
}

// FindCopies takes records in units of the real standard deviation. A record is flagged if it is
// copyRatio times closer to one real record than to any other. Independent records are also flagged at
// some rate, so the flagged fraction is rescaled: 0 is the leave-one-out rate of the real records, and 1
// is their rate when used as the candidate.
//
// It returns false if the real records are too few or too similar for a copy to be detected.
func FindCopies(ctx context.Context, actual, candidate Records) (Copies, bool, error) {
	if len(actual.Values) < 3 {
		return Copies{}, false, nil
	}
	maxLength := computeMaxLength(actual)
	realQueries, candidateQueries := sampleQueries(actual, maxLength), sampleQueries(candidate, maxLength)
	lengths := slices.Concat(slices.Collect(maps.Keys(realQueries)), slices.Collect(maps.Keys(candidateQueries)))
	slices.Sort(lengths)
	countsByLength, err := parallel.Map(ctx, slices.Compact(lengths), func(length int) (matchCounts, error) {
		return countMatches(newSpatialIndex(collectPrefixes(actual, length)), realQueries[length], candidateQueries[length]), nil
	})
	if err != nil {
		return Copies{}, false, err
	}
	var sum matchCounts
	for _, t := range countsByLength {
		sum.add(t)
	}
	if sum.detectable-sum.baseline.Copied < minDetectableFraction {
		return Copies{}, false, nil
	}
	normalize := func(observed, baseline float64) float64 {
		return min(max((observed-baseline)/(sum.unique-baseline), 0), 1)
	}
	return Copies{normalize(sum.observed.Copied, sum.baseline.Copied), normalize(sum.observed.Exact, sum.baseline.Exact)}, true, nil
}

// computeMaxLength returns the length that a tenth of the real records, and at least three, reach.
// Longer records are truncated to it, so that each has neighbours to compare with.
func computeMaxLength(actual Records) int {
	lengths := make([]int, len(actual.Values))
	for i, record := range actual.Values {
		lengths[i] = len(record)
	}
	slices.Sort(lengths)
	return min(lengths[len(lengths)-max(len(lengths)/10, 3)], maxRecordLength)
}

// sampleQueries selects the query records, grouped by length, with weights that sum to 1. The seed is a
// hash of the records, so a submitter cannot predict which ones are sampled.
func sampleQueries(records Records, maxLength int) map[int]Points {
	byLength := map[int]Points{}
	add := func(record []float64, weight float64) {
		length := min(len(record), maxLength)
		p := byLength[length]
		byLength[length] = Points{length, append(p.Coordinates, record[:length]...), append(p.Weights, weight)}
	}
	if len(records.Values) <= maxQueries {
		total := numeric.Sum(records.Weights)
		for i, record := range records.Values {
			add(record, records.Weights[i]/total)
		}
		return byLength
	}
	var seed uint64
	for _, record := range records.Values {
		seed += hashValues(record)
	}
	for _, i := range random.NewGenerator(seed).Choice(records.Weights, maxQueries) {
		add(records.Values[i], 1.0/maxQueries)
	}
	return byLength
}

// collectPrefixes returns the first length values of every record that has that many.
func collectPrefixes(records Records, length int) Points {
	points := Points{Dimensions: length}
	for i, record := range records.Values {
		if len(record) >= length {
			points.Coordinates = append(points.Coordinates, record[:length]...)
			points.Weights = append(points.Weights, records.Weights[i])
		}
	}
	return points
}

// matchCounts holds fractions of the total weight.
type matchCounts struct {
	observed   Copies  // candidate records that are flagged
	baseline   Copies  // real records flagged against the other real records
	unique     float64 // real records that equal no other
	detectable float64 // real records whose noisy copy would be flagged
}

func (t *matchCounts) add(other matchCounts) {
	t.observed = Copies{t.observed.Copied + other.observed.Copied, t.observed.Exact + other.observed.Exact}
	t.baseline = Copies{t.baseline.Copied + other.baseline.Copied, t.baseline.Exact + other.baseline.Exact}
	t.unique += other.unique
	t.detectable += other.detectable
}

func countMatches(actual *spatialIndex, realQueries, candidateQueries Points) (t matchCounts) {
	best := make(nearestDistances, 3)
	for i, weight := range candidateQueries.Weights {
		actual.findNearest(candidateQueries.at(i), 0, best[:2])
		t.observed.addMatch(best.at(0), best.at(1), weight)
	}
	for i, weight := range realQueries.Weights {
		actual.findNearest(realQueries.at(i), 0, best) // the nearest is the record itself
		t.baseline.addMatch(best.at(1), best.at(2), weight)
		if best.at(1) > 0 {
			t.unique += weight
		}
		if best.at(1) > copyRatio*copyRatio*minNoise*minNoise*float64(realQueries.Dimensions) {
			t.detectable += weight
		}
	}
	return t
}

// addMatch adds weight if the squared distances to the two nearest real records flag a copy.
func (c *Copies) addMatch(nearest, second, weight float64) {
	if copyRatio*copyRatio*nearest < second {
		c.Copied += weight
		if nearest == 0 {
			c.Exact += weight
		}
	}
}
