package audit

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestOnlyApproximateValuesHaveATolerance(t *testing.T) {
	newReport := func(number report.Number, isApproximate bool) *report.Report {
		return &report.Report{Runs: []report.Run{{Values: []report.Value{{Metric: "ci.low", Recomputed: number, Reported: report.NaN(), Approximate: isApproximate}}}}}
	}
	for _, c := range []struct {
		recorded              report.Number
		isApproximate, isSame bool
	}{{0.5 + 5e-10, true, true}, {0.5 + 2e-9, true, false}, {report.NaN(), true, false}, {0.5 + 1e-15, false, false}} {
		if difference := describeDifference(newReport(c.recorded, true), newReport(0.5, c.isApproximate)); (difference == "") != c.isSame {
			t.Errorf("%+v: got %q", c, difference)
		}
	}
}
