package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// Rule is a set of bounds and the number of seeds that must satisfy them.
type Rule struct {
	strictjson.Entry
	FreeText
	Bounds          []*Bound     `json:"bounds" doc:"The limits, by metric, that every group must satisfy."`
	AtLeast         int          `json:"at_least" minimum:"1" doc:"The number of seeds that must satisfy all the bounds. The default is every seed."`
	Over            string       `json:"over" enum:"mean" doc:"Bounds the mean across seeds instead of each seed."`
	InconclusiveIf  []*Bound     `json:"inconclusive_if" doc:"The limits, by metric, that make the result inconclusive if any group satisfies one. Inconclusive is not a pass."`
	Select          *Select      `json:"select" doc:"Among the choices that satisfy the bounds, selects the one whose worst group is best."`
	OnFail          string       `json:"on_fail" enum:"block,record,ratify" doc:"What a failure of this rule does. The default is the gate's on_fail."`
	ReportedVerdict string       `json:"reported_verdict" doc:"The JSONPath of the verdict that the run reports for this rule."`
	Derivations     *Derivations `json:"derivations" doc:"How the bounds are derived from a noise floor."`

	// Seeds lists the seeds common to the rule's metrics. It may be empty.
	Seeds []int
}

// Select chooses one value of a group column.
type Select struct {
	Among    string `json:"among" doc:"The column whose values are the choices, such as treatment."`
	Maximize string `json:"maximize" doc:"The metric whose lowest group should be highest."`
	Minimize string `json:"minimize" doc:"The metric whose highest group should be lowest."`

	// Objective is the field that Maximize or Minimize refers to.
	Objective *Field
}

// OverMean reports whether the bounds apply to the mean across seeds.
func (r *Rule) OverMean() bool { return r.Over != "" }

// AllBounds returns Bounds followed by InconclusiveIf.
func (r *Rule) AllBounds() []*Bound { return slices.Concat(r.Bounds, r.InconclusiveIf) }

// RequiredSeedCount returns the number of seeds that must pass.
func (r *Rule) RequiredSeedCount() int { return cmp.Or(r.AtLeast, len(r.Seeds), 1) }

// Fields returns the distinct fields that the rule reads.
func (r *Rule) Fields() []*Field {
	var fields []*Field
	for _, bound := range r.AllBounds() {
		fields = append(fields, bound.Field)
	}
	if r.Select != nil {
		fields = append(fields, r.Select.Objective)
	}
	return subtractValues(removeDuplicates(fields), []*Field{nil})
}

// countEvaluations returns how many times field is evaluated: under `select`, once per choice, unless field is
// grouped by the choice.
func (r *Rule) countEvaluations(field *Field) int {
	if r.Select == nil || r.Select.Objective == nil || field.Groups.Values(r.Select.Among) != nil {
		return 1
	}
	return len(r.Select.Objective.Groups.Values(r.Select.Among))
}

// ruleChecker validates a gate's `rules`, and resolves their bounds to fields.
type ruleChecker struct{ checker }

func (c ruleChecker) linkRules(s *Spec) {
	// A draft may omit rules until its noise floor is computed.
	if len(s.Rules) == 0 && (s.Locked || s.Rules != nil) && !c.HasProblem("/rules") {
		c.Add("/rules", "is missing or empty, so no run could fail. Add a rule with \"bounds\".")
	}
	selectingRule := ""
	for _, rule := range s.Rules {
		if rule.Select != nil && selectingRule != "" {
			c.Add(rule.Location.AppendToken("select"), "is a second selection, in addition to that of %q. A gate may have only one.", strictjson.TruncateText(selectingRule))
		} else if rule.Select != nil {
			selectingRule = rule.Name
		}
		if !c.IsFull() {
			c.linkRule(s, rule)
		}
	}
}

func (c ruleChecker) linkRule(s *Spec, rule *Rule) {
	switch {
	case rule.Invalid:
	case len(rule.Bounds) == 0 && (rule.Bounds != nil || len(rule.InconclusiveIf) == 0):
		c.Add(rule.Location, "has no bounds, so no run could fail it. Add some, as in \"bounds: {auc: {min: 0.9}}\".")
	case rule.InconclusiveIf != nil && len(rule.InconclusiveIf) == 0:
		c.Add(rule.Location.AppendToken("inconclusive_if"), "is empty. Add limits, or remove the key.")
	}
	for _, bound := range rule.AllBounds() {
		if bound.Field = c.findField(s, bound.Location, bound.Name); !bound.Invalid {
			c.checkBound(bound)
		}
	}
	if rule.Select != nil && !c.HasProblem(rule.Location.AppendToken("select")) {
		c.linkSelect(s, rule)
	}
	if at := rule.Location.AppendToken("reported_verdict"); rule.ReportedVerdict != "" {
		if c.checkQuery(at, rule.ReportedVerdict); s.Runs == "" {
			c.reportMissingRuns(at)
		}
	}
	c.checkDerivations(rule.Derivations, rule.Location.AppendToken("derivations"))
	c.linkSeeds(rule)
	c.checkGatedGroups(rule)
	for _, field := range rule.Fields() {
		field.markFieldGated()
	}
}

func (f *Field) markFieldGated() {
	if f.Gated {
		return
	}
	f.Gated = true
	for _, operand := range f.Metric.Operands {
		operand.markFieldGated()
	}
}

func (c ruleChecker) linkSeeds(rule *Rule) {
	fields := slices.DeleteFunc(rule.Fields(), func(f *Field) bool { return f.Metric.Invalid })
	if len(fields) == 0 || c.HasProblem("/seeds") {
		return
	}
	rule.Seeds = fields[0].Metric.Seeds
	for _, field := range fields[1:] {
		if seeds := field.Metric.Seeds; !isSameSet(seeds, rule.Seeds) {
			c.Add(rule.Location, "bounds %q and %q, which have different seeds. Put them in separate rules.", strictjson.TruncateText(fields[0].Name), strictjson.TruncateText(field.Name))
			return
		}
	}
	switch at := rule.Location.AppendToken("at_least"); {
	case rule.AtLeast > 0 && rule.OverMean():
		c.Add(at, "counts seeds, but \"over: mean\" evaluates their mean. Remove one of the two.")
	case rule.AtLeast > max(len(rule.Seeds), 1):
		c.Add(at, "is %d, but the rule has %d seeds. Lower it, or add seeds.", rule.AtLeast, len(rule.Seeds))
	}
}

func isSameSet(a, b []int) bool {
	return slices.Equal(a, b) || len(a) == len(b) && len(subtractValues(a, b)) == 0
}

func (c ruleChecker) linkSelect(s *Spec, rule *Rule) {
	at, selection := rule.Location.AppendToken("select"), rule.Select
	if selection.Among == "" || (selection.Maximize == "") == (selection.Minimize == "") {
		c.Add(at, "needs \"among\", and one of \"maximize\" and \"minimize\", as in {among: treatment, maximize: gain.mean}.")
		return
	}
	selection.Objective = c.findField(s, at, cmp.Or(selection.Maximize, selection.Minimize))
	if selection.Objective == nil || selection.Objective.Metric.Invalid {
		return
	}
	options := formatValues(selection.Objective.Groups.Values(selection.Among))
	if len(options) == 0 {
		c.Add(at.AppendToken("among"), "is not a column that %q is grouped by. %s",
			strictjson.TruncateText(selection.Objective.Name), strictjson.FormatChoices(selection.Among, "columns", selection.Objective.Groups.Columns()))
		return
	}
	if selection.Objective.Groups.Values(selection.Among).IsPending() {
		return
	}
	for _, bound := range rule.AllBounds() {
		c.checkChoiceCoverage(bound.Location, bound.Field, selection.Among, options)
	}
}

// checkChoiceCoverage requires field to have a value for each of options, so that the bound applies to every
// choice.
func (c ruleChecker) checkChoiceCoverage(at jsontext.Pointer, field *Field, among string, options []string) {
	if field == nil || field.Groups.Values(among) == nil || field.Groups.Values(among).IsPending() {
		return
	}
	if missing := subtractValues(options, formatValues(field.Groups.Values(among))); len(missing) > 0 {
		c.Add(at, "has no value for the choice %s. List the same choices in every metric of the rule.", strictjson.TruncateText(missing[0]))
	}
}
