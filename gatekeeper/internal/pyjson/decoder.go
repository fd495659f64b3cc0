package pyjson

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
)

var nonFiniteLiterals = []string{"NaN", "Infinity", "-Infinity"}

// Decoder is a jsontext.Decoder that also accepts Python's NaN and Infinity literals as numbers.
// It does not check for duplicate keys.
type Decoder struct {
	*jsontext.Decoder
	data []byte
}

// NewDecoder returns a Decoder for the sequence of values in data, which it does not modify.
func NewDecoder(data []byte) Decoder {
	return Decoder{jsontext.NewDecoder(bytes.NewBuffer(maskNonFinite(data)),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), data}
}

// ReadLiteral reads the next value and returns its source text.
func (d Decoder) ReadLiteral() ([]byte, error) {
	value, err := d.ReadValue()
	if err != nil {
		return nil, err
	}
	literal := d.data[int(d.InputOffset())-len(value):]
	if len(value) == 1 {
		return literal[:max(1, scanNonFinite(literal))], nil
	}
	return literal[:len(value)], nil
}

// maskNonFinite returns data with each non-finite literal replaced, in a copy, by a space-padded
// zero of the same length, which preserves offsets.
func maskNonFinite(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) && !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	maskedBytes := bytes.Clone(data)
	previous := byte(' ')
	for i, c := range iterateOutsideStrings(data) {
		if (c == 'N' || c == 'I' || c == '-') && bytes.IndexByte([]byte(" \t\r\n:,["), previous) >= 0 {
			copy(maskedBytes[i:], "0        "[:scanNonFinite(data[i:])])
		}
		previous = c
	}
	return maskedBytes
}

func scanNonFinite(data []byte) int {
	for _, literal := range nonFiniteLiterals {
		if len(data) >= len(literal) && string(data[:len(literal)]) == literal {
			return len(literal)
		}
	}
	return 0
}

// iterateOutsideStrings yields the offset and value of each byte of data that is not in a string.
func iterateOutsideStrings(data []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i := 0; i < len(data); i++ {
			if data[i] != '"' {
				if !yield(i, data[i]) {
					return
				}
				continue
			}
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
	}
}
