package number

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var decimalPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

func assertMatchesStrconv(t *testing.T, text string) {
	literal := decimalPattern.FindString(text)
	expected, _ := strconv.ParseFloat(literal, 64)
	got, end, kind := Scan([]byte(text), 0, '.')
	if end != len(literal) || (kind == Invalid) != (literal == "") || math.Float64bits(got) != math.Float64bits(expected) {
		t.Fatalf("%q: got %v after %d bytes, expected %v", text, got, end, expected)
	}
}

func TestScanRoundsCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(40)-24)
		assertMatchesStrconv(t, strconv.FormatFloat(x, "efg"[random.IntN(3)], random.IntN(24)-1, 64)+",123456789")
		// The midpoint of two adjacent floats is the worst case for rounding.
		midpoint := new(big.Float).SetPrec(200).SetFloat64(x)
		midpoint.Add(midpoint, big.NewFloat((math.Nextafter(x, 0)-x)/2))
		assertMatchesStrconv(t, midpoint.Text('e', 18))
		assertMatchesStrconv(t, fmt.Sprintf("%d.5", 1<<52+random.Int64N(1<<52)))
	}
}

func FuzzScanNumber(f *testing.F) {
	for _, seed := range []string{"", "-", ".", "-0", "-0.000", "1e", "1e+", "1.e3", "1e999", "1e-999", "18446744073709551616",
		"0.00000000000000000000123", "0.18446744073709551616", "9999999999999999999e-27", "0.1234567/9", "0.1234567\xba9"} {
		f.Add(seed)
	}
	f.Fuzz(assertMatchesStrconv)
}
