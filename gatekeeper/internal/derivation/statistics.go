package derivation

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// relativeTolerance allows for a different summation order.
	relativeTolerance = 1e-9
	// Values with fewer than minRoundedDecimals decimals are treated as exact, not as rounded.
	minRoundedDecimals = 4
	// A mean or an sd may be rounded to three decimals, or to about three significant digits of the mean.
	// Coarser rounding could be used to manipulate the threshold.
	maxRoundingError, maxRelativeRoundingError = 0.0005, 0.005
)

// statistics is a {mean, sd} object in a floor file.
type statistics struct {
	location   *jsonPath
	object     map[string]any
	valueCount int // set by verifyFloor
}

func parseStatistics(value any, location *jsonPath) *statistics {
	object, _ := value.(map[string]any)
	_, hasMean := object["mean"]
	if _, hasSD := object["sd"]; !hasMean || !hasSD {
		return nil
	}
	return &statistics{location: location, object: object}
}

// numberLiteral is a finite number with the precision of its JSON literal.
type numberLiteral struct {
	value                       float64
	decimals, significantDigits int
}

func readNumber(value any) (numberLiteral, bool) {
	text, _ := value.(json.Number)
	number, err := text.Float64()
	mantissa, exponent, _ := strings.Cut(strings.ToLower(string(text)), "e")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(exponent) // a missing exponent is zero
	significantDigits := len(strings.TrimLeft(integer+fraction, "-0"))
	return numberLiteral{number, len(fraction) - shift, significantDigits}, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// computeHalfUnit returns the maximum error of rounding to the given number of decimals.
func computeHalfUnit(decimals int) float64 { return math.Pow10(-decimals) / 2 }

// computeRoundingError returns the maximum rounding error of n. If other has more digits, n is
// assumed to have the same precision, with trailing zeros omitted.
func (n numberLiteral) computeRoundingError(other numberLiteral) float64 {
	byDecimals := max(n.decimals, other.decimals)
	if n.value == 0 {
		return computeHalfUnit(byDecimals)
	}
	return computeHalfUnit(min(byDecimals, n.decimals+max(0, other.significantDigits-n.significantDigits)))
}

// verifyFloor returns the floor after recomputing it from `values`, if present.
// An error's text is a predicate whose subject is the object.
func (s *statistics) verifyFloor() (report.Floor, error) {
	mean, isMeanFinite := readNumber(s.object["mean"])
	sd, isSDFinite := readNumber(s.object["sd"])
	floor := report.Floor{Mean: mean.value, SD: sd.value}
	if !isMeanFinite || !isSDFinite || sd.value < 0 {
		return floor, errors.New("needs a finite `mean` and a finite `sd` that is not negative; regenerate the floor")
	}
	if s.object["values"] == nil {
		return floor, nil
	}
	values, tolerance, err := readValues(s.object["values"])
	if err != nil {
		return floor, err
	}
	s.valueCount = len(values)
	actual := report.Floor{Mean: numeric.Mean(values), SD: numeric.SD(values, 1)}
	tolerance += float64(relativeTolerance * max(math.Abs(actual.Mean), actual.SD))
	maxError := max(maxRoundingError, maxRelativeRoundingError*max(math.Abs(actual.Mean), actual.SD))
	// Perturbing every value by at most e changes the sd by at most e·sqrt(n/(n-1)) < 1.5·e.
	if math.Abs(actual.Mean-mean.value) <= tolerance+min(mean.computeRoundingError(sd), maxError) &&
		math.Abs(actual.SD-sd.value) <= float64(1.5*tolerance)+min(sd.computeRoundingError(mean), maxError) {
		return floor, nil
	}
	return floor, fmt.Errorf("states mean %v and sd %v, but its %d values give %v and %v (ddof 1); regenerate the floor, at full precision",
		mean.value, sd.value, len(values), actual.Mean, actual.SD)
}

// readValues parses a list or mapping of numbers. tolerance is the maximum rounding error of each.
func readValues(value any) (values []float64, tolerance float64, err error) {
	items, _ := value.([]any)
	if bySeed, ok := value.(map[string]any); ok {
		for _, seed := range slices.Sorted(maps.Keys(bySeed)) {
			items = append(items, bySeed[seed])
		}
	}
	if len(items) < 2 {
		return nil, 0, errors.New("has `values` that are not a list of at least two numbers; regenerate the floor with more seeds")
	}
	decimals := 0
	for i, item := range items {
		number, ok := readNumber(item)
		if !ok {
			return nil, 0, fmt.Errorf("has something other than a finite number as value %d; regenerate the floor", i+1)
		}
		values, decimals = append(values, number.value), max(decimals, number.decimals)
	}
	if decimals >= minRoundedDecimals {
		tolerance = computeHalfUnit(decimals)
	}
	return values, tolerance, nil
}
