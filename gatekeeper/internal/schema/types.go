package schema

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"strconv"

	"github.com/gatekeeper/gatekeeper/analysis/metric/uncertainty"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

type generator struct {
	definitions object
	err         error
}

func newGenerator() *generator { return &generator{definitions: object{}} }

func newRef(name string) object { return object{"$ref": "#/definitions/" + name} }

func newTypeSchema(names ...string) object {
	if len(names) == 1 {
		return object{"type": names[0]}
	}
	return object{"type": names}
}

func newUnion(variants ...object) object { return object{"anyOf": variants} }
func newArray(items object) object       { return object{"type": "array", "items": items} }
func newMap(values object) object        { return object{"type": "object", "additionalProperties": values} }
func newItemOrArray(item object) object  { return newUnion(item, newArray(item)) }

// addDefinition registers schema under name and returns a reference to it. The reference is wrapped in allOf,
// because draft 7 ignores siblings of $ref.
func (g *generator) addDefinition(name string, schema object) object {
	g.definitions[name] = schema
	return object{"allOf": []object{newRef(name)}}
}

// generateCustom returns the schema of t if t has a custom decoder or a named definition, and otherwise nil.
func (g *generator) generateCustom(t reflect.Type) object {
	switch reflect.Zero(t).Interface().(type) {
	case jsontext.Value:
		return object{}
	case table.Value:
		return newTypeSchema("string", "number", "boolean")
	case table.Values:
		return g.addDefinition("values", newItemOrArray(g.generateType(reflect.TypeFor[table.Value]())))
	case uncertainty.FamilySize:
		return newUnion(object{"type": "integer", "minimum": 1}, object{"const": "auto"})
	case table.IntList:
		return g.addDefinition("integers", newItemOrArray(object{"type": []string{"integer", "string"}, "pattern": `^\s*[+-]?\d+\s*\.\.\s*[+-]?\d+\s*$`}))
	case table.Groups:
		return newMap(g.generateType(reflect.TypeFor[table.Values]()))
	case gate.Grouping:
		return newUnion(g.generateType(reflect.TypeFor[table.Groups]()), newItemOrArray(newTypeSchema("string")))
	case table.Filter:
		return g.addDefinition("filter", newMap(newUnion(g.generateType(reflect.TypeFor[table.Values]()), g.generateType(reflect.TypeFor[table.Bounds]()))))
	case gate.Constants:
		return newTypeSchema("object")
	case gate.Pins:
		digest := object{"type": "string", "pattern": "^[0-9a-fA-F]{64}$"}
		return newUnion(digest, newArray(digest), newMap(digest))
	case gate.Claims:
		return newUnion(newTypeSchema("string"), newMap(newTypeSchema("string")))
	case gate.Threshold:
		return g.addDefinition("threshold", newUnion(newTypeSchema("number"), newMap(newTypeSchema("number"))))
	case gate.Multipliers:
		return newItemOrArray(newTypeSchema("number"))
	case gate.Metric:
		return g.addDefinition("metric", g.generateMetric())
	case gate.Bound:
		return g.addDefinition("bound", g.generateStruct(reflect.Zero(t)))
	case gate.Derivations:
		return g.addDefinition("derivations", g.generateStruct(reflect.Zero(t)))
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.UnmarshalerFrom]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		g.err = fmt.Errorf("%s has a custom decoder, so generateCustom must define its schema", t)
	}
	return nil
}

func (g *generator) generateType(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		return g.generateType(t.Elem())
	}
	if schema := g.generateCustom(t); schema != nil {
		return schema
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct:
		return g.generateStruct(zero)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Slice && strictjson.IsMapping(t):
		return newMap(g.generateType(t.Elem()))
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String:
		return newItemOrArray(newTypeSchema("string"))
	case t.Kind() == reflect.Slice:
		return newArray(g.generateType(t.Elem()))
	case t.Kind() == reflect.String:
		return newTypeSchema("string")
	case t.Kind() == reflect.Bool:
		return newTypeSchema("boolean")
	case zero.CanFloat():
		return newTypeSchema("number")
	case !zero.CanInt() && !zero.CanUint():
		g.err = fmt.Errorf("%s has no schema", t)
	}
	return newTypeSchema("integer")
}

// generateStruct returns the schema of a struct. The non-zero fields of defaults are the default values.
func (g *generator) generateStruct(defaults reflect.Value) object {
	properties := object{}
	for _, key := range strictjson.ListKeys(defaults.Type()) {
		schema := g.generateType(key.Type)
		if key.Enum != nil {
			schema = object{"enum": expandEnum(key.Enum)}
		}
		if key.Minimum != nil {
			schema["minimum"] = *key.Minimum
		}
		if value := defaults.FieldByIndex(key.Index); !value.IsZero() {
			schema["default"] = value.Interface()
		}
		if schema["description"] = key.Doc; key.Doc == "" {
			g.err = fmt.Errorf("key %s of %s has no doc tag", key.Name, defaults.Type())
		}
		properties[key.Name] = schema
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

// expandEnum returns enum plus the numeric form of each value, such as a version, that may be unquoted.
func expandEnum(enum []string) []any {
	var values []any
	for _, text := range enum {
		values = append(values, text)
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			values = append(values, number)
		}
	}
	return values
}
