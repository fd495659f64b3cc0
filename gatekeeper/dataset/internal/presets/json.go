package presets

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

// maxObjectMembers limits the memory of one decoded object.
const maxObjectMembers = 100_000

// value is the text of a valid JSON value, which is decoded on demand. nil is a missing value.
type value []byte

// object is a JSON object whose members are not decoded. As in Python and JavaScript, the last of two equal keys counts.
type object map[string]value

// parseObject returns nil unless data is exactly one valid JSON object.
func parseObject(data []byte) object {
	if data = bytes.TrimSpace(data); len(data) == 0 || data[0] != '{' {
		return nil
	}
	decoder, result := pyjson.NewDecoder(data), object{}
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadLiteral()
		if err != nil {
			return nil
		}
		if result[value(key).toText()], err = decoder.ReadLiteral(); err != nil || len(result) > maxObjectMembers {
			return nil
		}
	}
	if _, err := decoder.ReadToken(); err != nil || int(decoder.InputOffset()) != len(data) {
		return nil
	}
	return result
}

func (v value) getKind() byte {
	if len(v) == 0 {
		return 'n'
	}
	return v[0]
}

func (v value) isNull() bool   { return v.getKind() == 'n' }
func (v value) isString() bool { return v.getKind() == '"' }
func (v value) isList() bool   { return v.getKind() == '[' }
func (v value) isTrue() bool   { return v.getKind() == 't' }

// toObject returns nil unless v is an object.
func (v value) toObject() object { return parseObject(v) }

// getMember follows keys through nested objects.
func (v value) getMember(keys ...string) value {
	for _, key := range keys {
		v = v.toObject()[key]
	}
	return v
}

// iterateItems yields nothing unless v is a list.
func (v value) iterateItems() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		if !v.isList() {
			return
		}
		decoder := pyjson.NewDecoder(v)
		_, err := decoder.ReadToken()
		for i := 0; err == nil && decoder.PeekKind() != ']'; i++ {
			var item []byte
			if item, err = decoder.ReadLiteral(); err != nil || !yield(i, item) {
				return
			}
		}
	}
}

func (v value) getItem(index int) value {
	for i, item := range v.iterateItems() {
		if i == index {
			return item
		}
	}
	return nil
}

func (v value) countItems() (count int) {
	for range v.iterateItems() {
		count++
	}
	return count
}

// toText returns the content of a string, "" for null, and the JSON text of any other value.
func (v value) toText() string {
	switch {
	case v.isNull():
		return ""
	case v.isString():
		// The only possible error is invalid Unicode, which is replaced.
		text, _ := jsontext.AppendUnquote(nil, v)
		return string(text)
	}
	return string(v)
}

// toNumber converts a finite number or a boolean.
func (v value) toNumber() (number float64, ok bool) {
	switch string(v) {
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	return parseFinite(string(v))
}

func parseFinite(text string) (number float64, ok bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && math.Abs(number) <= math.MaxFloat64
}

// findPath returns the value at a dotted name. A key may contain dots, and a number indexes a list.
func (o object) findPath(name string) value {
	if member, ok := o[name]; ok {
		return member
	}
	for end := len(name) - 1; end > 0; end-- {
		if name[end] == '.' && o[name[:end]] != nil {
			return o[name[:end]].findPath(name[end+1:])
		}
	}
	return nil
}

func (v value) findPath(name string) value {
	if !v.isList() {
		return v.toObject().findPath(name)
	}
	first, rest, isNested := strings.Cut(name, ".")
	index, err := strconv.Atoi(first)
	if err != nil {
		return nil
	}
	if isNested {
		return v.getItem(index).findPath(rest)
	}
	return v.getItem(index)
}

// findFirst returns the first of values that is neither null nor an empty string.
func findFirst(values ...value) value {
	for _, v := range values {
		if !v.isNull() && string(v) != `""` {
			return v
		}
	}
	return nil
}

// null is a missing cell of a column that exists.
var null = value("null")

func encodeText(text string) value {
	// The only possible error is invalid Unicode, which is replaced.
	quotedBytes, _ := jsontext.AppendQuote(nil, text)
	return quotedBytes
}

func encodeNumber(number float64) value { return strconv.AppendFloat(nil, number, 'g', -1, 64) }

func encodeFlag(flag bool) value {
	if flag {
		return value("1")
	}
	return value("0")
}
