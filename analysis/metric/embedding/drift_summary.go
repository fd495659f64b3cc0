package embedding

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// driftSummary aggregates every item's displacements over the periods.
type driftSummary struct {
	options       *drift
	periods       table.Axis
	displacements [][]displacement // indexed by period and item
	itemNames     []string
	totals        []itemTotal
	noiseFloor    float64
}

// itemTotal aggregates the periods in which an item is included.
type itemTotal struct {
	periodCount                   int
	distance, z, maxZ, dispersion float64
	peakIndex                     int // the first period with the maximum distance
}

func newDriftSummary(options *drift, periods table.Axis, displacements [][]displacement, itemNames []string) *driftSummary {
	s := &driftSummary{options: options, periods: periods, displacements: displacements, itemNames: itemNames}
	s.totals = make([]itemTotal, len(displacements[0]))
	var distances []float64
	for item := range s.totals {
		total := &s.totals[item]
		for period := range displacements {
			d := displacements[period][item]
			if !d.isIncluded {
				continue
			}
			if total.periodCount == 0 || d.distance > displacements[total.peakIndex][item].distance {
				total.peakIndex = period
			}
			total.periodCount++
			total.distance += d.distance
			total.z += d.z
			total.maxZ = max(total.maxZ, d.z)
			total.dispersion += d.dispersion
		}
		if total.periodCount > 0 {
			distances = append(distances, total.distance)
		}
	}
	s.noiseFloor = numeric.Quantile(distances, 0.5)
	return s
}

func (s *driftSummary) buildOutput(by table.Groups) (output metric.Output) {
	rowByName := make(map[string]int, len(s.itemNames))
	for row, name := range s.itemNames {
		rowByName[name] = row
	}
	for _, item := range by.Values(itemColumn) {
		row, ok := rowByName[item.String()]
		if !ok {
			row = -1
		}
		s.addPeriods(&output, by, item, row)
		s.addTotals(&output, item, row)
	}
	reason := string(errZeroVector)
	if !slices.ContainsFunc(s.totals, func(total itemTotal) bool { return total.periodCount > 0 }) {
		reason = "no item is included in any period"
	}
	output.AddWithReason("noise_floor", s.noiseFloor, reason)
	output.Series = append(output.Series, s.buildRanking()...)
	return output
}

// formatExclusionReason returns the reason for an excluded item. row is -1 if the item is not in `items`.
func (s *driftSummary) formatExclusionReason(row int) string {
	if row < 0 {
		return "the item is not in " + s.options.Items
	}
	return fmt.Sprintf("the item has fewer than %v observations, in the period or at the anchor", s.options.minCount())
}

// addValues appends the values of those fieldNames that the metric has. All are null if exclusionReason is set.
func (s *driftSummary) addValues(output *metric.Output, group table.Group, exclusionReason string, fieldNames []string, values ...float64) {
	for i, name := range fieldNames {
		if len(s.options.filterFields(name)) == 0 {
			continue
		}
		reason := string(errZeroVector)
		switch {
		case exclusionReason != "":
			values[i], reason = math.NaN(), exclusionReason
		case name == "z" || name == "total_z" || name == "max_z":
			reason = "the dispersion is zero, so z is undefined"
		case name == "snr":
			reason = "the noise floor is zero or undefined"
		case name == "peak":
			reason = "the period is not a number, or the item's vector is zero"
		}
		output.AddInGroup(name, group, values[i], reason)
	}
}

func (s *driftSummary) addPeriods(output *metric.Output, by table.Groups, item table.Value, row int) {
	series := metric.Series{Kind: metric.Drift, Name: item.String()}
	for i, period := range s.periods.Values {
		group := table.Group{{Column: s.periods.Column, Value: period}, {Column: itemColumn, Value: item}}
		if by[0].Column == itemColumn {
			slices.Reverse(group)
		}
		d, exclusionReason := displacement{distance: math.NaN()}, s.formatExclusionReason(row)
		if row >= 0 && s.displacements[i][row].isIncluded {
			d, exclusionReason = s.displacements[i][row], ""
		}
		s.addValues(output, group, exclusionReason, []string{"distance", "z"}, d.distance, d.z)
		x, isNumber := period.Float()
		if !isNumber {
			x = float64(i)
			series.Labels = append(series.Labels, period.String())
		}
		series.X, series.Y = append(series.X, x), append(series.Y, d.distance)
	}
	if row >= 0 && s.totals[row].periodCount > 0 {
		output.Series = append(output.Series, series)
	}
}

func (s *driftSummary) addTotals(output *metric.Output, item table.Value, row int) {
	total, exclusionReason := itemTotal{}, s.formatExclusionReason(row)
	if row >= 0 && s.totals[row].periodCount > 0 {
		total, exclusionReason = s.totals[row], ""
	}
	peak, isNumber := s.periods.Values[total.peakIndex].Float()
	if !isNumber || math.IsNaN(total.distance) {
		peak = math.NaN()
	}
	s.addValues(output, table.Group{{Column: itemColumn, Value: item}}, exclusionReason,
		[]string{"total", "total_z", "max_z", "peak", "dispersion", "snr"},
		total.distance, total.z, total.maxZ, peak, total.dispersion/float64(total.periodCount), total.distance/s.noiseFloor)
}

// buildRanking lists the items with the highest total_z or, without `dispersion`, total. Ties are in row order.
func (s *driftSummary) buildRanking() []metric.Series {
	series := metric.Series{Kind: metric.Ranking, Name: s.options.filterFields("total_z", "total")[0]}
	negatedValues := make([]float64, len(s.totals))
	for row, total := range s.totals {
		negatedValues[row] = -total.z
		if series.Name == "total" {
			negatedValues[row] = -total.distance
		}
	}
	for _, row := range numeric.Argsort(negatedValues) {
		if len(series.Y) == s.options.Top || math.IsNaN(negatedValues[row]) {
			break
		}
		if s.totals[row].periodCount == 0 || math.IsInf(negatedValues[row], 0) {
			continue
		}
		name := ""
		if s.itemNames != nil {
			name = s.itemNames[row]
		}
		series.Labels = append(series.Labels, cmp.Or(name, fmt.Sprintf("row %d", row)))
		series.Y = append(series.Y, -negatedValues[row])
	}
	if len(series.Y) == 0 {
		return nil
	}
	return []metric.Series{series}
}
