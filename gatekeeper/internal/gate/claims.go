package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// With these limits, the cost of one query is approximately linear in the size of the run file.
const (
	maxQueryBytes   = 1000
	maxQueryFilters = 4
)

// Claims locates a metric's reported values in a run file: one JSONPath, or one per field.
type Claims struct {
	single  string
	byField map[string]string
}

// DecodeStrict implements strictjson.SelfDecoder.
func (r *Claims) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	if value.Kind() == jsontext.KindBeginObject {
		d.Decode(at, value, &r.byField)
	} else {
		d.Decode(at, value, &r.single)
	}
}

// BuildClaimPath returns the JSONPath of the field's reported value for seed and group. seed is nil in a gate without
// seeds. The values of group are strings and float64s.
func (f *Field) BuildClaimPath(seed *int, group map[string]any) (*jsonpath.Path, error) {
	return jsonpath.Parse(f.claim.substituteValues(func(name string) any {
		if value, ok := group[name]; ok && (name != "seed" || seed == nil) {
			return value
		}
		if name == "seed" && seed != nil {
			return float64(*seed)
		}
		return f.Part
	}))
}

func (c *metricChecker) linkClaims(s *Spec, m *Metric) {
	at := m.Location.AppendToken("reported")
	if s.Runs == "" && (m.Reported.single != "" || m.Reported.byField != nil) {
		c.reportMissingRuns(at)
	}
	c.checkFromFile(s, m)
	var parts []string
	for _, field := range m.Fields {
		parts = append(parts, field.Part)
		rawText, hasFieldPath := m.Reported.byField[field.Part]
		field.ClaimPath = cmp.Or(rawText, m.Reported.single)
		switch {
		case hasFieldPath:
			c.linkClaim(at.AppendToken(field.Part), field, rawText)
		case m.Reported.single == "":
			field.claim = newDefaultClaim(field)
		case len(m.Fields) > 1 && !strings.Contains(m.Reported.single, "{field}"):
			c.linkClaim(at, field, m.Reported.single+"['{field}']")
		default:
			c.linkClaim(at, field, m.Reported.single)
		}
	}
	for _, part := range subtractValues(slices.Sorted(maps.Keys(m.Reported.byField)), parts) {
		if parts[0] == "" {
			c.Add(at, "is a mapping, but the metric has one result. Write one JSONPath.")
			return
		}
		c.Add(at.AppendToken(part), "is not a result of the metric. %s", strictjson.FormatChoices(part, "results", parts))
	}
}

// newDefaultClaim returns $.metrics['name.field']['{seed}'], followed by one key per group column. A column that
// the kind adds, such as `treatment`, has a key only if it has several values.
func newDefaultClaim(f *Field) template {
	claim := template{{text: "$.metrics['" + escapeString(f.Name, '\'') + "']"}}
	appendKey := func(name string) {
		claim = append(claim, segment{text: "['"}, segment{name: name, quote: '\''}, segment{text: "']"})
	}
	if len(f.Metric.Seeds) > 0 {
		appendKey("seed")
	}
	for _, axis := range f.Groups {
		if len(axis.Values) > 1 || f.Metric.By.Values(axis.Column) != nil {
			appendKey(axis.Column)
		}
	}
	return claim
}

func (c *metricChecker) linkClaim(at jsontext.Pointer, f *Field, rawText string) {
	m, names := f.Metric, append([]string{"field"}, f.Groups.Columns()...)
	if len(m.Seeds) > 0 || c.HasProblem("/seeds") {
		names = append(names, "seed")
	}
	if len(rawText) > maxQueryBytes {
		c.checkQuery(at, rawText)
		return
	}
	f.claim = parseTemplate(rawText)
	var used []string
	for _, current := range f.claim {
		if current.name == "" {
			continue
		}
		if used = append(used, current.name); !slices.Contains(names, current.name) {
			c.Add(at, "contains the undefined placeholder {%s}. Add \"seeds\" or \"by\", or correct it. %s", current.name, strictjson.FormatChoices(current.name, "placeholders", names))
			return
		}
	}
	if m.Computed == nil {
		m.VariesBySeed = slices.Contains(used, "seed")
	} else if m.VariesBySeed && len(m.Seeds) > 1 && !slices.Contains(used, "seed") {
		c.Add(at, "selects the same claim for every seed. Add {seed} to it.")
	}
	sample := map[string]any{}
	for _, axis := range f.Groups {
		if sample[axis.Column] = axis.Values[0].Any(); len(axis.Values) > 1 && !slices.Contains(used, axis.Column) {
			c.Add(at, "selects the same claim for every group. Add {%s} to it.", strictjson.TruncateText(axis.Column))
		}
	}
	sample["seed"], sample["field"] = 0.0, f.Part
	c.checkQuery(at, f.claim.substituteValues(func(name string) any { return sample[name] }))
	c.checkUnquotedValues(at, f, sample)
}

// checkUnquotedValues validates the query for each value of an unquoted placeholder, because a non-integer is not
// a valid index.
func (c *metricChecker) checkUnquotedValues(at jsontext.Pointer, f *Field, sample map[string]any) {
	for _, axis := range f.Groups {
		if !slices.Contains(f.claim, segment{name: axis.Column}) {
			continue
		}
		for _, value := range axis.Values {
			if sample[axis.Column] = value.Any(); !c.HasProblem(at) {
				c.checkQuery(at, f.claim.substituteValues(func(name string) any { return sample[name] }))
			}
		}
	}
}

func (c checker) checkQuery(at jsontext.Pointer, query string) {
	if err := validateQuery(query); err != nil {
		c.Add(at, "%s.", err)
	}
}

func validateQuery(query string) error {
	if len(query) > maxQueryBytes {
		return fmt.Errorf("exceeds the limit of %d bytes for a JSONPath. Shorten it", maxQueryBytes)
	}
	if _, err := jsonpath.Parse(query); err != nil {
		return fmt.Errorf("is not a JSONPath (%w). Write one such as $.metrics['name']", err)
	}
	syntax := getQuotedRegexp().ReplaceAllString(query, "")
	if strings.Count(syntax, "..") > 1 || strings.Count(syntax, "?") > maxQueryFilters || strings.Count(syntax, "$") > 2 {
		return fmt.Errorf("exceeds the limit of one \"..\", one inner \"$\" and %d filters for a JSONPath. Write an explicit path", maxQueryFilters)
	}
	if strings.Count(syntax, ",") > strings.Count(syntax, "match(")+strings.Count(syntax, "search(") {
		return errors.New("has several selectors, but must select one value. Remove the comma")
	}
	return nil
}
