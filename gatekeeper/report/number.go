package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"
)

// Number is an optional float64. NaN and infinities are encoded as JSON null.
type Number float64

// NaN returns the Number that represents a missing value.
func NaN() Number { return Number(math.NaN()) }

// IsFinite reports whether n is neither NaN nor infinite.
func (n Number) IsFinite() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSONTo implements json.MarshalerTo.
func (n Number) MarshalJSONTo(enc *jsontext.Encoder) error {
	if !n.IsFinite() {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.Float(float64(n)))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (n *Number) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var value *float64
	if err := json.UnmarshalDecode(dec, &value); err != nil {
		return err
	}
	*n = NaN()
	if value != nil {
		*n = Number(*value)
	}
	return nil
}
