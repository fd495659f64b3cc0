package strictjson

import (
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Key describes a struct field as a JSON key. Both the decoder and the schema generator use it.
type Key struct {
	Name    string
	Doc     string
	Type    reflect.Type
	Index   []int
	Enum    []string
	Minimum *float64
}

var keysByType sync.Map

// ListKeys returns the fields of structType that have a json tag, including those of embedded structs. The caller
// must not modify the result.
func ListKeys(structType reflect.Type) []Key {
	keys, cached := keysByType.Load(structType)
	if !cached {
		keys, _ = keysByType.LoadOrStore(structType, slices.Clip(readKeys(structType)))
	}
	return keys.([]Key)
}

func readKeys(structType reflect.Type) []Key {
	var keys []Key
	for _, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue
		}
		key := Key{Name: name, Doc: field.Tag.Get("doc"), Type: field.Type, Index: field.Index}
		if enum := field.Tag.Get("enum"); enum != "" {
			key.Enum = strings.Split(enum, ",")
		}
		if minimum, err := strconv.ParseFloat(field.Tag.Get("minimum"), 64); err == nil {
			key.Minimum = &minimum
		}
		keys = append(keys, key)
	}
	return keys
}

// Entry is embedded in the element type of a slice that is encoded as an ordered JSON object.
type Entry struct {
	Name string
	// Location is relative to the decoded value.
	Location jsontext.Pointer
	// Invalid is set once the entry has a problem, which suppresses follow-on problems.
	Invalid bool
}

type namedEntry interface{ getEntry() *Entry }

func (e *Entry) getEntry() *Entry { return e }

// Pointer returns Location as a string.
func (e *Entry) Pointer() string { return string(e.Location) }

// IsMapping reports whether sliceType is encoded as a JSON object that maps names to its elements.
func IsMapping(sliceType reflect.Type) bool {
	return sliceType.Elem().Implements(reflect.TypeFor[namedEntry]())
}

// ListNames returns the Name of each of entries.
func ListNames[T namedEntry](entries []T) []string {
	names := make([]string, len(entries))
	for i, element := range entries {
		names[i] = element.getEntry().Name
	}
	return names
}
