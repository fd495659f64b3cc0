package amendment_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func formatEffects(effects []report.Effect) string {
	var lines []string
	for _, e := range effects {
		lines = append(lines, fmt.Sprintf("%s %s [%s] [%s]", e.Kind, e.Subject, e.Before, e.After))
	}
	return strings.Join(lines, "; ")
}

func computeEffects(before, after string) []report.Effect {
	return amendment.ComputeEffects(parseContract(before).JSON(), parseContract(after).JSON())
}

const fullGate = `locked: true
notes: x
seeds: 0..4
constants: {slack: 1}
tables: {real: {path: a.csv}}
metrics:
  auc: {compute: roc_auc, tolerance: 0.001, by: {site: [a], name: [b]}}
  gap: {compute: formula, expression: auc - slack}
  tail: {compute: tail}
rules:
  main:
    at_least: 4
    bounds:
      auc: {min: 0.9}
      gap: {near: 0.7, within: 0.1}
      tail.q99: {max: {men: 1, women: 2}}
    derivations: {floor_run: f.json, rules: {auc: {key: auc, k: -4}}}
  plain:
    bounds: {tail.w1: {max: 7}}
  choice:
    at_least: 2
    select: {among: treatment, maximize: auc}
    inconclusive_if: {gap: {above: 5}}
    bounds: {tail.q90: {max: 3}}
`

func TestEffectsClassifyScoredGateChanges(t *testing.T) {
	const metric, bound = "metrics:\n", "      auc: {min: 0.9}\n"
	for _, c := range []struct {
		edits    []string
		tightens bool
		expected string
	}{
		{[]string{"min: 0.9", "min: 0.95"}, true, "tightens main: auc [≥ 0.9] [≥ 0.95]"},
		{[]string{"min: 0.9", "above: 0.9"}, true, "tightens main: auc [≥ 0.9] [> 0.9]"},
		{[]string{"min: 0.9", "min: 0.9, max: 1"}, true, "tightens main: auc [≥ 0.9] [≥ 0.9 and ≤ 1]"},
		{[]string{"min: 0.9", "min: 0.8"}, false, "loosens main: auc [≥ 0.9] [≥ 0.8]"},
		{[]string{"min: 0.9", "max: 0.9"}, false, "loosens main: auc [≥ 0.9] [≤ 0.9]"},
		{[]string{"min: 0.9", "min: .nan"}, false, `changes main: auc [{"min":0.9}] [{"min":".nan"}]`},
		{[]string{"min: 0.9", "min: 1, other: 1"}, false, "changes main: auc"},
		{[]string{bound, ""}, false, "demotes main: auc [≥ 0.9] []"},
		{[]string{"within: 0.1", "within: 0.05"}, true, "tightens main: gap [0.7 ± 0.1] [0.7 ± 0.05]"},
		{[]string{"0.7, within: 0.1", "0.75, within: 0.05"}, true, "tightens main: gap"},
		{[]string{"0.7, within: 0.1", "0.76, within: 0.05"}, false, "loosens main: gap"},
		{[]string{"women: 2", "women: 1.5"}, true, "tightens main: tail.q99 (women) [≤ 2] [≤ 1.5]"},
		{[]string{"{men: 1, women: 2}", "1.5"}, false, "loosens main: tail.q99 (men) [≤ 1] [≤ 1.5]; tightens main: tail.q99 (women)"},
		{[]string{", women: 2", ""}, false, "demotes main: tail.q99 (women)"},
		{[]string{"at_least: 4", "at_least: 5"}, true, "tightens main: at_least [4] [5]"},
		{[]string{"    at_least: 4\n", ""}, true, "tightens main: at_least [4] [every seed]"},
		{[]string{"at_least: 4", "at_least: 3"}, false, "loosens main: at_least [4] [3]"},
		{[]string{"  plain:\n", "  plain:\n    at_least: 1\n"}, false, "loosens plain: at_least [every seed] [1]"},
		{[]string{"at_least: 2", "at_least: 3"}, false, "changes choice: at_least [2] [3]"},
		{[]string{"  plain:\n", "  plain:\n    notes: x\n"}, true, "describes rules.plain.notes"},
		{[]string{"compute: tail", "name: x, compute: tail", "path:", "description: x, path:"}, true, "describes tables.real.description [] [x]; describes metrics.tail.name"},
		{[]string{"slack: 1", "slack: 1, name: x"}, false, "changes constants.name"},
		{[]string{"{site: [a], name: [b]}", "{site: [a], name: [c]}"}, false, "changes metrics.auc.by.name"},
		{[]string{"{site: [a], name: [b]}", "{name: [b], site: [a]}"}, false, "changes the order of metrics.auc.by"},
		{[]string{"rules:\n", "rules:\n  more: {notes: x, bounds: {auc: {min: 0}}}\n"}, true, "adds more: notes"},
		{[]string{"at_least: 4", "over: mean"}, false, "changes rules.main.over"},
		{[]string{"0..4", "0..19"}, false, "changes seeds [0..4] [0..19]"},
		{[]string{"a.csv", "b.csv"}, false, "changes tables.real.path [a.csv] [b.csv]"},
		{[]string{"roc_auc", "accuracy"}, false, "changes metrics.auc.compute"},
		{[]string{"0.001", "0.0001"}, false, "changes metrics.auc.tolerance"},
		{[]string{"above: 5", "above: 4"}, false, "changes rules.choice.inconclusive_if.gap.above"},
		{[]string{"max: 3", "max: 2"}, false, "changes choice: tail.q90 [≤ 3] [≤ 2, which may change the selection]"},
		{[]string{metric, metric + "  ece: {compute: ece}\n", bound, bound + "      ece: {max: 1}\n"}, true, `adds metrics.ece [] [{"compute":"ece"}]; adds main: ece [] [≤ 1]`},
		{[]string{metric, metric + "  ece: {compute: ece}\n"}, true, "describes metrics.ece"},
		{[]string{metric, metric + "  slack: {}\n"}, false, "changes metrics.slack"},
		{[]string{metric, metric + "  tail.q99: {}\n"}, false, "changes metrics.tail.q99"},
		{[]string{"  tail: {compute: tail}\n", ""}, false, "changes metrics.tail"},
		{[]string{"rules:\n", "rules:\n  more: {over: mean, bounds: {auc: {min: 0}}}\n"}, true, "adds more: auc [] [≥ 0]"},
		{[]string{"rules:\n", "rules:\n  more: {select: {}, bounds: {auc: {min: 0}}}\n"}, false, "changes rules.more.select"},
		{[]string{"rules:\n", "rules:\n  more: {inconclusive_if: {}, bounds: {auc: {min: 0}}}\n"}, false, "changes rules.more.inconclusive_if"},
		{[]string{"  main:", "  renamed:"}, false, "loosens rules.main"},
		{[]string{"min: 0.9", "min: 0.95", "k: -4", "k: -3"}, true, "tightens main: derivations.rules.auc.k [-4] [-3]"},
		{[]string{"min: 0.9", "min: 0.95", "key: auc", "key: gap"}, false, "changes main: derivations.rules.auc.key"},
		{[]string{"{min: 0.9}", "{}"}, false, "changes main: auc"},
		{[]string{"{min: 0.9}", "0.95"}, false, "changes main: auc"},
		{[]string{"min: 0.9", "min: 0.8", "k: -4", "k: -5"}, false, "changes main: derivations.rules.auc.k"},
		{[]string{"k: -4", "k: -3"}, false, "changes main: derivations.rules.auc.k"},
		{[]string{"min: 0.9", "min: 0.95", "f.json", "g.json"}, false, "changes main: derivations.floor_run"},
		{[]string{"notes: x", "notes: y"}, true, "describes notes [x] [y]"},
		{[]string{"notes: x", "notes: x\nretired: true"}, false, "retires retired"},
		{[]string{"notes: x", "notes: x\nunheard_of: 1"}, false, "changes unheard_of"},
	} {
		effects := computeEffects(fullGate, editText(fullGate, c.edits...))
		if got := formatEffects(effects); !strings.Contains(got, c.expected) || amendment.OnlyTightens(effects) != c.tightens {
			t.Errorf("%q:\n got %s\nexpected %s, only tightening: %v", c.edits, got, c.expected, c.tightens)
		}
	}
}

func TestEffectsInferDirectionForUnscoredGate(t *testing.T) {
	got := formatEffects(computeEffects(
		"{auc_max: 0.5, ks_max: 1, cover_min: 0.9, tolerances: {a|b: 2}, seeds: [0]}",
		"{auc_max: 0.6, cover_min: 0.95, tolerances: {a|b: 3}, seeds: [0, 1], more: {w_max: {value: 5, n: 2}}}"))
	expected := "loosens auc_max [0.5] [0.6]; demotes ks_max [1] []; tightens cover_min [0.9] [0.95]; loosens tolerances.a|b [2] [3]; " +
		"changes seeds [[0]] [[0,1]]; adds more.w_max.value [] [5]; changes more.w_max.n [] [2]"
	if got != expected {
		t.Errorf(" got %s\nexpected %s", got, expected)
	}
}

// OnlyTightens is true exactly when the new bound accepts no value that the old bound rejects.
func TestTightenedBoundAcceptsSubset(t *testing.T) {
	bounds := rapid.MapOfN(rapid.SampledFrom([]string{"min", "max", "above", "below", "near"}), rapid.IntRange(-3, 3), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		var gates [2]string
		var accepted [2][41]bool
		for version := range gates {
			bound := bounds.Draw(t, "bound")
			if _, ok := bound["near"]; ok {
				bound["within"] = rapid.IntRange(0, 3).Draw(t, "within")
			}
			for i := range accepted[version] {
				accepted[version][i] = acceptsValue(bound, float64(i-20)/2)
			}
			gates[version] = "rules: {r: {bounds: {m: {" + strings.NewReplacer("map[", "", "]", "", " ", ", ", ":", ": ").Replace(fmt.Sprint(bound)) + "}}}}"
		}
		widens, satisfiable := false, false
		for i, newAccepts := range accepted[1] {
			widens, satisfiable = widens || newAccepts && !accepted[0][i], satisfiable || newAccepts
		}
		if satisfiable && amendment.OnlyTightens(computeEffects(gates[0], gates[1])) == widens {
			t.Fatalf("OnlyTightens is wrong from\n%s\nto\n%s\nwhere widens = %v", gates[0], gates[1], widens)
		}
	})
}

func acceptsValue(bound map[string]int, x float64) bool {
	for key, number := range bound {
		limit, within := float64(number), float64(bound["within"])
		if key == "min" && x < limit || key == "max" && x > limit || key == "above" && x <= limit || key == "below" && x >= limit ||
			key == "near" && (x < limit-within || x > limit+within) {
			return false
		}
	}
	return true
}
