package gate

import (
	"encoding/json/jsontext"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// Derivations specifies how bounds are derived from a noise floor. This package validates only its keys; package
// derivation verifies the values, for scored and unscored locks.
type Derivations struct {
	FreeText
	FloorRun  string        `json:"floor_run" doc:"The floor file."`
	AnchorRun string        `json:"anchor_run" doc:"An alias of floor_run."`
	FloorKey  string        `json:"floor_key" doc:"Restricts the search for each key to paths that contain this segment."`
	FloorPath []string      `json:"floor_path" doc:"The path of the {mean, sd} object in the floor file: its keys, listed or joined by dots."`
	Rules     []*Derivation `json:"rules" doc:"The derivation of each threshold, by the name of its bound."`
}

// Derivation defines a threshold as round(mean + k*sd, rounding).
type Derivation struct {
	strictjson.Entry
	FreeText
	Key      string      `json:"key" doc:"The key of the {mean, sd} object in the floor file. With {COLUMN}, the threshold of each group is derived."`
	Cap      *float64    `json:"cap" doc:"The maximum that a derived threshold may have."`
	K        Multipliers `json:"k" doc:"The number of standard deviations from the mean; a pair for a range."`
	Rounding *int        `json:"rounding" doc:"The number of decimal places. The default is 2."`
}

// Multipliers is one or two multipliers of the standard deviation.
type Multipliers []float64

// DecodeStrict implements strictjson.SelfDecoder.
func (m *Multipliers) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	if value.Kind() == jsontext.KindBeginArray {
		d.Decode(at, value, (*[]float64)(m))
		return
	}
	*m = make(Multipliers, 1)
	d.Decode(at, value, &(*m)[0])
}

func (c checker) checkDerivations(d *Derivations, at jsontext.Pointer) {
	if d != nil && len(d.Rules) == 0 && !c.HasProblem(at) {
		c.Add(at, "derives nothing. Add \"rules\", or remove it.")
	}
}
