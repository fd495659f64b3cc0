package interval_test

import (
	"math"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/interval"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestNewIntersectsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		limits   report.Limits
		expected interval.Interval
	}{
		"no limits":         {report.Limits{}, interval.Interval{Low: math.Inf(-1), High: math.Inf(1)}},
		"decimal endpoints": {report.Limits{Near: new(0.7), Within: new(0.1)}, interval.Interval{Low: 0.6, High: 0.8}},
		"open at a tie":     {report.Limits{Min: new(1.0), Above: new(1.0), Max: new(2.0), Below: new(2.0)}, interval.Interval{Low: 1, High: 2, LowOpen: true, HighOpen: true}},
		"closed is tighter": {report.Limits{Min: new(1.0), Above: new(0.0), Max: new(2.0), Below: new(3.0)}, interval.Interval{Low: 1, High: 2}},
	} {
		if actual := interval.New(c.limits); actual != c.expected {
			t.Errorf("%s: got %+v, expected %+v", name, actual, c.expected)
		}
	}
}

func TestContainsAndMargin(t *testing.T) {
	halfOpen := interval.Interval{Low: 1, High: 3, HighOpen: true}
	for _, c := range []struct {
		x, margin float64
		contained bool
	}{{0, -1, false}, {1, 0, true}, {2.5, 0.5, true}, {3, 0, false}} {
		if halfOpen.Contains(c.x) != c.contained || halfOpen.Margin(c.x) != c.margin {
			t.Errorf("got %v with margin %v, expected %+v", halfOpen.Contains(c.x), halfOpen.Margin(c.x), c)
		}
	}
	if interval.New(report.Limits{}).Contains(math.NaN()) {
		t.Error("the unbounded interval contains NaN")
	}
}

func TestContainsIntervalComparesEndpoints(t *testing.T) {
	closedInterval := interval.Interval{Low: 1, High: 3}
	for _, inner := range []interval.Interval{{Low: 2, High: 3}, {Low: 1, High: 2}, {Low: 1, High: 3, LowOpen: true}, {Low: 1, High: 3, HighOpen: true}} {
		if !closedInterval.ContainsInterval(inner) || inner.ContainsInterval(closedInterval) || !inner.ContainsInterval(inner) {
			t.Errorf("expected %+v to be a proper subset of %+v", inner, closedInterval)
		}
	}
}
