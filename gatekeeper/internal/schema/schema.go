// Package schema generates the JSON Schemas of contracts and settings from the types that decode them.
package schema

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Draft 7 is the latest version that editors' YAML plugins fully support.
const dialect = "http://json-schema.org/draft-07/schema#"

type object = map[string]any

// GenerateSettings returns the schema of the settings file.
func GenerateSettings() ([]byte, error) {
	g := newGenerator()
	root := g.generateStruct(reflect.ValueOf(settings.Settings{}))
	root["type"] = []string{"object", "null"}
	return g.encodeSchema("Gatekeeper settings", root)
}

// GenerateContract returns the schema of a contract. It validates only scored gates, and accepts any other content.
func GenerateContract() ([]byte, error) {
	g := newGenerator()
	scored := g.generateStruct(reflect.ValueOf(gate.Spec{}))
	scored["required"] = []string{"metrics"}
	keys := scored["properties"].(object)
	metadata := object{
		"amendment_proposed": object{"description": "A proposed change to the gate: its id, reason and patch."},
		"amendment_history":  object{"description": "The applied amendments. The list is append-only."},
		"history":            object{"description": "An alias of amendment_history."},
	}
	maps.Copy(keys, metadata)

	hasScoring := object{"type": "object", "anyOf": []object{{"required": []string{"metrics"}}, {"required": []string{"rules"}}}}
	isLocked := object{"required": []string{"locked"}, "properties": object{"locked": object{"const": true}}}
	scored["if"], scored["then"] = isLocked, object{"required": []string{"rules"}}
	g.definitions["scoredGate"] = scored
	g.definitions["anyShape"] = object{
		"if":   object{"allOf": []object{hasScoring, isLocked}},
		"then": newRef("scoredGate"),
		"else": object{"properties": metadata, "additionalProperties": newRef("anyShape")},
	}
	// The keys of a gate without metrics or rules are suggested for completion, but not validated.
	suggestions := object{}
	for name, key := range keys {
		suggestions[name] = object{"description": key.(object)["description"]}
	}
	eachGate := object{"if": hasScoring, "then": newRef("scoredGate"), "else": object{"properties": suggestions, "additionalProperties": newRef("anyShape")}}
	return g.encodeSchema("Gatekeeper contract", object{
		"properties": object{
			"gates":             object{"description": "The gates, by name.", "additionalProperties": eachGate},
			"working_directory": object{"description": "The default working_directory of every gate in this file."},
		},
		"additionalProperties": newRef("anyShape"),
	})
}

func (g *generator) encodeSchema(title string, root object) ([]byte, error) {
	if g.err != nil {
		return nil, g.err
	}
	root["$schema"], root["title"] = dialect, title
	if len(g.definitions) > 0 {
		root["definitions"] = g.definitions
	}
	return report.EncodeJSON(root)
}

// generateMetric returns a schema that allows the common metric keys and the options of the kind in `compute`.
func (g *generator) generateMetric() object {
	common := g.generateStruct(reflect.ValueOf(gate.Metric{}))["properties"].(object)
	allowKeys := func(options object) object {
		return object{"enum": slices.Concat(slices.Sorted(maps.Keys(common)), slices.Sorted(maps.Keys(options)))}
	}
	var names []string
	cases := []object{{"if": object{"required": []string{"compute"}}, "else": object{"propertyNames": allowKeys(nil)}}}
	for _, kind := range catalog.Kinds {
		options := g.generateStruct(reflect.ValueOf(kind.New()).Elem())["properties"].(object)
		names = append(names, kind.Name)
		cases = append(cases, object{
			"if":   object{"required": []string{"compute"}, "properties": object{"compute": object{"const": kind.Name}}},
			"then": object{"description": kind.Doc, "properties": options, "propertyNames": allowKeys(options)},
		})
	}
	common["compute"].(object)["enum"] = names
	return object{"type": "object", "properties": common, "allOf": cases}
}
