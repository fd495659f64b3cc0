package boost

import (
	"math"

	"github.com/gatekeeper/gatekeeper/analysis/random"
)

// sampleSpec generates the same samples as testdata/oracle/boost.py.
type sampleSpec struct {
	Name    string  `json:"name"`
	Rows    [2]int  `json:"rows"`
	Columns string  `json:"columns"`
	Shift   float64 `json:"shift"`
	Weights string  `json:"weights"`
	Units   int     `json:"units"`
	Seed    uint32  `json:"seed"`
}

var transforms = map[string]func(u float64) float64{
	"s":       func(u float64) float64 { return u - 0.5 },
	"h":       func(u float64) float64 { return math.Floor(u * u * u * 600) },
	"f":       func(u float64) float64 { return math.Floor(u * 7) },
	"c":       func(float64) float64 { return 3 },
	"equal":   func(float64) float64 { return 1 },
	"uneven":  func(u float64) float64 { return u + 0.125 },
	"zeros":   func(u float64) float64 { return math.Floor(u * 3) },
	"extreme": func(u float64) float64 { return 1 / (u * u) },
}

func (r sampleSpec) generateSamples() (reference, candidate Sample) {
	rng := random.NewGenerator(uint64(r.Seed))
	generateSample := func(rows int, shift float64) (s Sample) {
		generateValues := func(transform func(float64) float64, shift float64) []float64 {
			values := make([]float64, rows)
			for i := range values {
				values[i] = transform(rng.Float64() + shift)
			}
			return values
		}
		for _, kind := range r.Columns {
			s.Columns = append(s.Columns, generateValues(transforms[string(kind)], shift))
		}
		if s.Weights = generateValues(transforms[r.Weights], 0); r.Weights == "equal" {
			s.Weights = nil
		}
		for range rows {
			if unit := 3*int32(rng.Float64()*float64(r.Units)) - 10; r.Units > 0 {
				s.Units = append(s.Units, unit)
			}
		}
		return s
	}
	return generateSample(r.Rows[0], 0), generateSample(r.Rows[1], r.Shift)
}
