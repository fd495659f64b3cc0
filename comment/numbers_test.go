package comment_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestFormatNumberAddsDigitsNearLimit(t *testing.T) {
	maxLimits, nearLimits := report.Limits{Max: new(0.53)}, report.Limits{Near: new(0.539), Within: new(0.07)}
	for _, c := range []struct {
		value    float64
		limits   report.Limits
		expected string
	}{
		{0.52338, maxLimits, "0.5234"}, {0.53, maxLimits, "0.53"}, {0.530004, maxLimits, "0.530004"}, {0.5299996, maxLimits, "0.5299996"},
		{math.Nextafter(0.53, 1), maxLimits, "0.5300000000000001"}, {0.51, maxLimits, "0.51"}, {0.510001, maxLimits, "0.5100"},
		{0.468996, nearLimits, "0.468996"}, {0.4690004, nearLimits, "0.4690004"}, {0.609012, nearLimits, "0.60901"},
		{-1.23456e-9, report.Limits{Above: new(0.0)}, "-1.235e-09"}, {123456.7, maxLimits, "123457"},
		{math.Copysign(0, -1), maxLimits, "0"}, {math.NaN(), maxLimits, ""}, {math.Inf(1), maxLimits, ""},
	} {
		if got := comment.FormatNumber(report.Number(c.value), c.limits); got != c.expected {
			t.Errorf("%v: got %q, expected %q", c.value, got, c.expected)
		}
	}
}

func TestFormatNumberPreservesComparisonWithLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		limit := float64(random.IntN(2001)-1000) * math.Pow10(random.IntN(24)-14)
		value := limit * (1 + random.NormFloat64()*math.Pow10(-random.IntN(17)))
		text := comment.FormatNumber(report.Number(value), report.Limits{Min: &limit})
		if displayed, err := strconv.ParseFloat(text, 64); err != nil || (displayed < limit) != (value < limit) || (displayed > limit) != (value > limit) {
			t.Fatalf("%v against %v is formatted as %s", value, limit, text)
		}
	}
}
