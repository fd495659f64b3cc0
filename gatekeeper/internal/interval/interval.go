// Package interval converts a bound's limits to the interval of values that satisfy them.
package interval

import (
	"math"
	"math/big"
	"strconv"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Interval is a range of numbers. An endpoint without a limit is infinite and closed.
type Interval struct {
	Low, High         float64
	LowOpen, HighOpen bool
}

// New returns the intersection of limits, which must be finite. Near requires Within.
func New(limits report.Limits) Interval {
	in := Interval{Low: math.Inf(-1), High: math.Inf(1)}
	if limits.Near != nil {
		// The endpoints are computed in decimal, because 0.775 - 0.725 > 0.05 in binary floating point.
		near, within := ToDecimal(*limits.Near), ToDecimal(*limits.Within)
		in.Low, _ = new(big.Rat).Sub(near, within).Float64()
		in.High, _ = new(big.Rat).Add(near, within).Float64()
	}
	if limits.Min != nil {
		in.Low = max(in.Low, *limits.Min)
	}
	if limits.Max != nil {
		in.High = min(in.High, *limits.Max)
	}
	if limits.Above != nil && *limits.Above >= in.Low {
		in.Low, in.LowOpen = *limits.Above, true
	}
	if limits.Below != nil && *limits.Below <= in.High {
		in.High, in.HighOpen = *limits.Below, true
	}
	return in
}

// Contains reports whether x is in the interval. It is false for NaN.
func (in Interval) Contains(x float64) bool {
	return (x > in.Low || x == in.Low && !in.LowOpen) && (x < in.High || x == in.High && !in.HighOpen)
}

// ContainsInterval reports whether neither endpoint of inner is less restrictive than the interval's.
func (in Interval) ContainsInterval(inner Interval) bool {
	return (inner.Low > in.Low || inner.Low == in.Low && (inner.LowOpen || !in.LowOpen)) &&
		(inner.High < in.High || inner.High == in.High && (inner.HighOpen || !in.HighOpen))
}

// Margin returns the distance from x to the nearer endpoint. It is negative outside the interval.
func (in Interval) Margin(x float64) float64 { return min(x-in.Low, in.High-x) }

// ToDecimal returns the shortest decimal that rounds to x, which must be finite.
func ToDecimal(x float64) *big.Rat {
	decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return decimal
}
