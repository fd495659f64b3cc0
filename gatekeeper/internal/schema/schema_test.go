package schema_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gatekeeper/gatekeeper/analysis/view"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/schema"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

var update = flag.Bool("update", false, "rewrite docs/schema")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for name, generatedBytes := range map[string][]byte{"contract": must(schema.GenerateContract()), "settings": must(schema.GenerateSettings())} {
		path := "../../../docs/schema/" + name + ".json"
		if *update {
			if err := os.WriteFile(path, generatedBytes, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(must(os.ReadFile(path)), generatedBytes) {
			t.Errorf("%s is out of date: run go test ./gatekeeper/internal/schema -update", path)
		}
	}
}

// newValidator returns a function that validates YAML against the generated schema, using an independent
// implementation.
func newValidator(generated []byte) func(yaml string) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(generated)))); err != nil {
		panic(err)
	}
	compiledSchema := compiler.MustCompile("schema.json")
	return func(yaml string) error {
		return compiledSchema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(contract.Parse("file.yaml", []byte(yaml)).JSON()))))
	}
}

func TestExamplesSatisfySchemaAndDecoder(t *testing.T) {
	examples := []string{string(must(os.ReadFile("../../../benchmarks/reference/earnings.yaml")))}
	for _, path := range must(filepath.Glob("../../../examples/*/gates.yaml")) {
		examples = append(examples, string(must(os.ReadFile(path))))
	}
	blocks := regexp.MustCompile("(?s)```yaml\n(gates:.*?)```").FindAllSubmatch(must(os.ReadFile("../../../docs/contract.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the manual has no complete example")
	}
	for _, block := range blocks {
		examples = append(examples, string(block[1]))
	}
	validate := newValidator(must(schema.GenerateContract()))
	for _, example := range examples {
		if err := validate(example); err != nil {
			t.Errorf("the schema rejects the example\n%s\n%v", example, err)
		}
		gates := contract.Parse("gates.yaml", []byte(example)).Gates
		if len(gates) == 0 {
			t.Errorf("%s\nhas no gate", example)
		}
		for _, g := range gates {
			if _, problems := gate.Decode(g.JSON()); g.Scored && problems != nil {
				t.Errorf("the example gate %s is invalid: %v", g.Name, problems)
			}
		}
	}
}

func TestSchemaAndDecoderRejectSameErrors(t *testing.T) {
	validate := newValidator(must(schema.GenerateContract()))
	validContract := string(must(os.ReadFile("../../../benchmarks/reference/earnings.yaml")))
	for _, replacement := range [][2]string{
		{"seeds: 0..4", "seed: 0..4"}, {"seeds: 0..4", "seeds: many"}, {"compute: prdc", "compute: prcd"},
		{"lag: 5", "lags: 5"}, {"lag: 5", "lag: 0"}, {"compute: tail,", "compute: tail, lag: 1,"},
		{`sklearn: "1.9"`, `sklearn: "2.9"`}, {"at_least: 4", "at_least: 0"}, {"over: mean", "over: median"},
		{"{max: 0.008}", "{maximum: 0.008}"}, {"{max: 0.008}", "{max: small}"}, {"{max: 0.008}", "{max: }"},
		{"window: 3", "windows: 3"}, {"same_rows:", "same_row:"}, {"real: {path:", "real: {sha256: abc, path:"},
	} {
		text := strings.Replace(validContract, replacement[0], replacement[1], 1)
		_, problems := gate.Decode(contract.Parse("gates.yaml", []byte(text)).Gates[0].JSON())
		if err := validate(text); err == nil || problems == nil {
			t.Errorf("%s: schema error %v, decoder problems %v", replacement[1], err, problems)
		}
	}
}

func TestOnlyScoredGatesAreChecked(t *testing.T) {
	validate := newValidator(must(schema.GenerateContract()))
	for text, valid := range map[string]bool{
		"gates: {g: {seeds: whatever, thresholds: {locked: true, derivations: {rules: {a: 1}}}}}": true,
		"gates: {g: {amendment_proposed: {locked: true, rules: prose}}}":                          true,
		"study: {part: {locked: true, metrics: {}, rules: {}, sedes: 1}}":                         false,
	} {
		if err := validate(text); (err == nil) != valid {
			t.Errorf("validating %s: error = %v, expected validity %t", text, err, valid)
		}
	}
}

func TestSettingsSchemaValidatesKeys(t *testing.T) {
	validate := newValidator(must(schema.GenerateSettings()))
	for text, valid := range map[string]bool{
		"frozen: [protocol.md]\nself_ratify: false": true, "frozen: protocol.md": true, "self_ratify: sometimes": false, "frozn: []": false,
	} {
		if err := validate(text); (err == nil) != valid {
			t.Errorf("validating %s: error = %v, expected validity %t", text, err, valid)
		}
	}
}

func TestManualDocumentsEveryKey(t *testing.T) {
	manual := string(must(os.ReadFile("../../../docs/contract.md")))
	for _, value := range []any{gate.Spec{}, gate.Table{}, gate.Holdout{}, gate.SameRows{}, view.View{}, gate.Metric{}, gate.Rule{}, gate.Bound{}, gate.Select{}} {
		for _, key := range strictjson.ListKeys(reflect.TypeOf(value)) {
			if !strings.Contains(manual, "`"+key.Name+"`") {
				t.Errorf("docs/contract.md does not document key %s of %T", key.Name, value)
			}
		}
	}
}
