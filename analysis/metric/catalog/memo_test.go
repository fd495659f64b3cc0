package catalog_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
)

// A memo key that omits an option would return another metric's intermediate result.
func TestSharedMemoDoesNotChangeResults(t *testing.T) {
	for _, fixture := range append(readFixtures(t, "kinds/*.json"), readFixtures(t, "samples/*.json")...) {
		in := fixture.NewInput()
		in.Memo = new(parallel.Memo)
		for _, c := range fixture.Cases {
			m := metrictest.ParseMetric(t, string(c.Metric))
			m.Constants = fixture.Constants
			t.Run(fixture.Name+"/"+m.Kind.Name, func(t *testing.T) { metrictest.AssertValues(t, m, in, c.Expected) })
		}
	}
}
