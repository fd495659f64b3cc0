// Package strictjson decodes JSON into structs and reports every problem, with its location and fix.
//
// Unknown keys, nulls and empty strings are problems. One string is accepted as a list of one string.
// The field tag `enum:"a,b"` lists the valid values, and `minimum:"1"` sets the lower limit.
package strictjson

import (
	"bytes"
	"encoding"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decoder decodes JSON values and collects their problems.
type Decoder struct {
	Collector
	// MaxEntries, if positive, limits the length of a slice of Entry elements. EntryLimitHint is the fix to suggest.
	MaxEntries     int
	EntryLimitHint string
}

// SelfDecoder is implemented by types whose JSON form depends on the value.
type SelfDecoder interface {
	DecodeStrict(d *Decoder, at jsontext.Pointer, value jsontext.Value)
}

// Decode decodes value into target, which must be a pointer, and returns all problems.
func Decode(value jsontext.Value, target any) []Problem {
	var d Decoder
	d.Decode("", value, target)
	return d.Problems
}

// Decode decodes value, whose location is at, into target, which must be a pointer.
func (d *Decoder) Decode(at jsontext.Pointer, value jsontext.Value, target any) {
	d.decodeValue(at, value, reflect.ValueOf(target).Elem())
}

func (d *Decoder) decodeValue(at jsontext.Pointer, value jsontext.Value, destination reflect.Value) {
	if raw, isRaw := reflect.TypeAssert[*jsontext.Value](destination.Addr()); isRaw {
		*raw = value
		return
	}
	if value.Kind() == jsontext.KindNull || string(value) == `""` {
		d.Add(at, "is empty. Set a value, or remove the key.")
		return
	}
	switch target := destination.Addr().Interface().(type) {
	case SelfDecoder:
		target.DecodeStrict(d, at, value)
	case json.UnmarshalerFrom, json.Unmarshaler, encoding.TextUnmarshaler:
		d.decodeCustom(at, value, target)
	default:
		d.decodeByKind(at, value, destination)
	}
}

func (d *Decoder) decodeByKind(at jsontext.Pointer, value jsontext.Value, destination reflect.Value) {
	switch destination.Kind() {
	case reflect.Pointer:
		if destination.IsNil() {
			destination.Set(reflect.New(destination.Type().Elem()))
		}
		d.decodeValue(at, value, destination.Elem())
	case reflect.Struct:
		d.DecodeStructs(at, value, destination)
	case reflect.Map:
		destination.Set(reflect.MakeMap(destination.Type()))
		for key, member := range d.IterateMembers(at, value) {
			element := reflect.New(destination.Type().Elem()).Elem()
			d.decodeValue(at.AppendToken(key), member, element)
			destination.SetMapIndex(reflect.ValueOf(key).Convert(destination.Type().Key()), element)
		}
	case reflect.Slice:
		if IsMapping(destination.Type()) {
			d.decodeEntries(at, value, destination)
			return
		}
		var items []jsontext.Value
		if destination.Type().Elem().Kind() == reflect.String && value.Kind() == jsontext.KindString {
			items = append(items, value)
		} else if json.Unmarshal(value, &items) != nil {
			d.Add(at, "is %s. Write a list, as in [a, b].", DescribeValue(value))
			return
		}
		destination.Set(reflect.MakeSlice(destination.Type(), len(items), len(items)))
		for i, item := range items {
			d.decodeValue(at.AppendToken(strconv.Itoa(i)), item, destination.Index(i))
		}
	default:
		d.decodeScalar(at, value, destination)
	}
}

func (d *Decoder) decodeEntries(at jsontext.Pointer, value jsontext.Value, destination reflect.Value) {
	destination.Set(reflect.MakeSlice(destination.Type(), 0, 0))
	for name, member := range d.IterateMembers(at, value) {
		if d.MaxEntries > 0 && destination.Len() == d.MaxEntries {
			d.Add(at, "exceeds the limit of %d entries. %s", d.MaxEntries, d.EntryLimitHint)
			return
		}
		element := reflect.New(destination.Type().Elem().Elem())
		entry := element.Interface().(namedEntry).getEntry()
		entry.Name, entry.Location = name, at.AppendToken(name)
		problemCount := len(d.Problems)
		d.decodeValue(entry.Location, member, element.Elem())
		entry.Invalid = len(d.Problems) > problemCount
		destination.Set(reflect.Append(destination, element))
	}
}

func (d *Decoder) decodeScalar(at jsontext.Pointer, value jsontext.Value, destination reflect.Value) {
	err := json.Unmarshal(value, destination.Addr().Interface())
	if err == nil && (!destination.CanFloat() || !math.IsInf(destination.Float(), 0)) {
		return
	}
	expected := "an integer"
	switch {
	case destination.CanUint():
		expected = "an integer, 0 or more"
	case destination.CanFloat():
		expected = "a finite number"
		if _, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64); err == nil && value.Kind() == jsontext.KindString {
			expected += ", without quotes, and with a decimal point before any exponent: 1.0e-3"
		}
	case destination.Kind() == reflect.Bool:
		expected = "true or false"
	case destination.Kind() == reflect.String:
		expected = "a string, quoted if necessary"
	}
	d.Add(at, "is %s. Write %s.", DescribeValue(value), expected)
}

func (d *Decoder) decodeCustom(at jsontext.Pointer, value jsontext.Value, target any) {
	err := json.Unmarshal(value, target, json.RejectUnknownMembers(true))
	if err == nil {
		return
	}
	for {
		semantic, ok := errors.AsType[*json.SemanticError](err)
		if !ok {
			d.AddError(at, err)
			return
		}
		if err = semantic.Err; err == nil {
			d.Add(at, "is %s in a format that this key does not accept. The manual's contract page lists the valid formats.", DescribeValue(value))
			return
		}
	}
}

// DecodeStructs decodes each member of the object value into the matching field of structs.
func (d *Decoder) DecodeStructs(at jsontext.Pointer, value jsontext.Value, structs ...reflect.Value) {
	for name, member := range d.IterateMembers(at, value) {
		key, field, ok := findKey(name, structs)
		if !ok {
			d.Add(at.AppendToken(name), "is not a valid key. %s", FormatChoices(name, "keys", listKeyNames(structs)))
			continue
		}
		if member.Kind() == jsontext.KindNumber && slices.Contains(key.Enum, string(member)) {
			member = jsontext.Value(strconv.Quote(string(member))) // an unquoted version number
		}
		problemCount := len(d.Problems)
		if d.decodeValue(at.AppendToken(name), member, field); len(d.Problems) == problemCount {
			d.checkTags(at.AppendToken(name), key, reflect.Indirect(field))
		}
	}
}

// findKey returns the key called name, and its field, from the last of structs that has it.
func findKey(name string, structs []reflect.Value) (Key, reflect.Value, bool) {
	for _, destination := range slices.Backward(structs) {
		for _, key := range slices.Backward(ListKeys(destination.Type())) {
			if key.Name == name {
				return key, destination.FieldByIndex(key.Index), true
			}
		}
	}
	return Key{}, reflect.Value{}, false
}

func listKeyNames(structs []reflect.Value) (names []string) {
	for _, destination := range structs {
		for _, key := range ListKeys(destination.Type()) {
			names = append(names, key.Name)
		}
	}
	return names
}

func (d *Decoder) checkTags(at jsontext.Pointer, key Key, value reflect.Value) {
	if key.Enum != nil && value.Kind() == reflect.String && !slices.Contains(key.Enum, value.String()) {
		d.Add(at, "is %q. %s", TruncateText(value.String()), FormatChoices(value.String(), "values", key.Enum))
	}
	if key.Minimum == nil {
		return
	}
	if value.CanInt() && float64(value.Int()) < *key.Minimum || value.CanFloat() && value.Float() < *key.Minimum {
		d.Add(at, "is %v. Write %v or more, or remove the key.", value, *key.Minimum)
	}
}

// IterateMembers yields the members of the object value in source order.
func (d *Decoder) IterateMembers(at jsontext.Pointer, value jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
		if token, err := decoder.ReadToken(); err != nil || token.Kind() != jsontext.KindBeginObject {
			d.Add(at, "is %s. Write a mapping, as in {key: value}.", DescribeValue(value))
			return
		}
		for decoder.PeekKind() != jsontext.KindEndObject && !d.IsFull() {
			token, err := decoder.ReadToken()
			if err != nil {
				d.AddError(at, err)
				return
			}
			name := token.String()
			member, err := decoder.ReadValue()
			if err != nil {
				d.AddError(at, err)
				return
			}
			if !yield(name, member.Clone()) {
				return
			}
		}
	}
}
