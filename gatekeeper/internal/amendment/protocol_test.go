package amendment_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const scoredContract = `gates:
  model:
    locked: true
    description: Good enough.
    seeds: 0..4
    metrics:
      auc: {compute: roc_auc, tolerance: 0.001}
      loss: {compute: log_loss}
    rules:
      quality:
        at_least: 4
        bounds:
          # the agreed floor
          auc: {min: 0.9}
`

const historyEntry = "    amendment_history:\n      - id: one\n"

func formatProposal(operations string) string {
	return "    amendment_proposed:\n      id: one\n      reason: Because.\n      patch: [" + operations + "]\n"
}

func proposeMinimum(value string) string {
	return formatProposal("{op: replace, path: /rules/quality/bounds/auc/min, value: " + value + "}")
}

func TestProposalsAreValidated(t *testing.T) {
	pending := scoredContract + proposeMinimum("0.95")
	const thresholdsLock = "g:\n  note: x\n  thresholds:\n    locked: true\n    max: 1\n"
	const json = "{\"g\": {\n  \"locked\": true,\n  \"max\": 1\n}}"
	checkChanges(t, []changeCase{
		{"at the end", scoredContract, pending, noBlockingCodes},
		{"after a blank line", scoredContract, scoredContract + "\n" + proposeMinimum("0.95"), noBlockingCodes},
		{"in the middle", scoredContract, editText(scoredContract, "    seeds:", proposeMinimum("0.95")+"    seeds:"), noBlockingCodes},
		{"first", scoredContract, editText(scoredContract, "    locked:", proposeMinimum("0.95")+"    locked:"), noBlockingCodes},
		{"in free text", scoredContract, scoredContract + "    amendment_proposed: Raise the floor.\n", noBlockingCodes},
		{"as a sibling of the lock", thresholdsLock, thresholdsLock + "  amendment_proposed: {id: a}\n", noBlockingCodes},
		{"inside a lock named thresholds", thresholdsLock, thresholdsLock + "    amendment_proposed: {id: a}\n", noBlockingCodes},
		{"in JSON", json, editText(json, ": 1", ": 1,\n  \"amendment_proposed\": {\"id\": \"a\"}"), noBlockingCodes},
		{"first in a list item", "- locked: true\n", "- amendment_proposed: x\n  locked: true\n", noBlockingCodes},
		{"containing a lock", thresholdsLock + "  amendment_proposed: {x: {locked: true}}\n", thresholdsLock, noBlockingCodes},
		{"deeper in the lock", scoredContract, scoredContract + "        amendment_proposed: x\n", codeLockChanged},
		{"with an edit", scoredContract, editText(pending, "min: 0.9}", "min: 0.8}"), codeNotAdditive + " " + codeLockChanged},
		{"with a comment edited", scoredContract, editText(pending, "agreed", "old"), codeNotAdditive + " " + codeLockChanged},
		{"with a comment outside it", scoredContract, scoredContract + "    # new\n" + proposeMinimum("0.95"), codeNotAdditive + " " + codeLockChanged},
		{"with a blank line elsewhere", scoredContract, editText(pending, "    seeds", "\n    seeds"), codeNotAdditive + " " + codeLockChanged},
		{"with a deletion as a sibling of the lock", thresholdsLock, editText(thresholdsLock, "note: x", "amendment_proposed: y"), codeNotAdditive},
		{"pending", pending, "version: 2\n" + pending, noBlockingCodes},
		{"withdrawn", pending, scoredContract, noBlockingCodes},
		{"withdrawn with a history entry", pending, scoredContract + historyEntry, noBlockingCodes},
		{"edited", pending, scoredContract + proposeMinimum("0.5"), codeNotAdditive},
		{"its comment edited", pending, pending + "      # later\n", codeNotAdditive},
		{"edited through an alias", "v: &v 0.95\n" + scoredContract + proposeMinimum("*v"), "v: &v 0.5\n" + scoredContract + proposeMinimum("*v"), codeNotAdditive},
		{"a patch with a missing path", scoredContract, scoredContract + formatProposal("{op: remove, path: /rules/other}"), codeInvalid},
		{"a patch that replaces nothing", scoredContract, scoredContract + formatProposal("{op: replace, path: /other, value: 1}"), codeInvalid},
		{"a path without its slash", scoredContract, scoredContract + formatProposal("{op: remove, path: rules/seeds}"), codeInvalid},
		{"a failing test", scoredContract, scoredContract + formatProposal("{op: test, path: /seeds, value: 1}, {op: remove, path: /seeds}"), codeInvalid},
		{"a passing test", scoredContract, scoredContract + formatProposal("{op: test, path: /rules/quality/at_least, value: 4.0}, {op: remove, path: /seeds}"), noBlockingCodes},
		{"an unknown operation", scoredContract, scoredContract + formatProposal("{op: delete, path: /seeds}"), codeInvalid},
		{"an empty patch", scoredContract, scoredContract + formatProposal(""), codeInvalid},
		{"a patch that changes nothing", scoredContract, scoredContract + proposeMinimum("0.90"), codeInvalid},
		{"a patch without an id", scoredContract, editText(pending, "id: one", "name: one"), codeInvalid},
		{"a patch that unlocks", scoredContract, scoredContract + formatProposal("{op: replace, path: /locked, value: false}"), codeInvalid},
		{"a patch that deletes", scoredContract, scoredContract + formatProposal("{op: replace, path: '', value: null}"), codeInvalid},
		{"a patch that writes history", scoredContract, scoredContract + formatProposal("{op: add, path: /history, value: []}"), codeInvalid},
		{"a patch that locks the parent", thresholdsLock, thresholdsLock + "  amendment_proposed: {id: a, patch: [{op: add, path: /locked, value: true}]}\n", codeInvalid},
	})
}

func TestFlipsMustMatchProposal(t *testing.T) {
	applyFlip := func(pairs ...string) string { return editText(scoredContract, pairs...) + historyEntry }
	tighter, looser, freeText := scoredContract+proposeMinimum("0.95"), scoredContract+proposeMinimum("0.8"), scoredContract+"    amendment_proposed: Lower it.\n"
	retiring := scoredContract + formatProposal("{op: add, path: /retired, value: true}")
	const thresholdsLock = "g:\n  thresholds:\n    locked: true\n    auc_max: 2\n"
	const thresholdsRetiring = thresholdsLock + "  amendment_proposed: {id: a, patch: [{op: add, path: /retired, value: true}]}\n"
	const thresholdsTighter = thresholdsLock + "  amendment_proposed: {id: a, patch: [{op: replace, path: /thresholds/auc_max, value: 1}]}\n"
	duplicateKey := editText(scoredContract, "    seeds: 0..4\n", "    seeds: 0..9\n    seeds: 0..4\n")
	checkChanges(t, []changeCase{
		{"tighter", tighter, applyFlip("0.9}", "0.95}"), noBlockingCodes},
		{"tighter, reformatted", tighter, applyFlip("{min: 0.9}", "\n            min: 0.950 # raised"), noBlockingCodes},
		{"looser", looser, applyFlip("0.9}", "0.8}"), codeUnratified},
		{"free text, even if tighter", freeText, applyFlip("0.9}", "0.95}"), codeUnratified},
		{"free text without history", freeText, editText(scoredContract, "0.9}", "0.8}"), codeMismatch},
		{"no proposal", scoredContract, applyFlip("0.9}", "0.95}"), codeLockChanged},
		{"tighter than proposed", tighter, applyFlip("0.9}", "0.99}"), codeMismatch},
		{"more than proposed", tighter, applyFlip("0.9}", "0.95}", "at_least: 4", "at_least: 1"), codeMismatch},
		{"only a comment", tighter, applyFlip("agreed", "old"), codeMismatch},
		{"no history entry", tighter, editText(scoredContract, "0.9}", "0.95}"), codeMismatch},
		{"another id", tighter, editText(applyFlip("0.9}", "0.95}"), "id: one", "id: two"), codeMismatch},
		{"an old entry's id", scoredContract + historyEntry + proposeMinimum("0.95"), applyFlip("0.9}", "0.95}"), codeMismatch},
		{"the proposal left in", tighter, applyFlip("0.9}", "0.95}") + proposeMinimum("0.95"), codeMismatch},
		{"edited and flipped at once", tighter, applyFlip("0.9}", "0.5}") + proposeMinimum("0.5"), codeMismatch + " " + codeNotAdditive},
		{"unlocked", freeText, applyFlip("true", "false"), codeMismatch + " " + codeLockChanged},
		{"deleted", freeText, "gates: {}\n", codeMismatch + " " + codeLockChanged},
		{"a new lock around it", thresholdsTighter, thresholdsLock + "  locked: true\n  history: [{id: a}]\n", codeMismatch + " " + codeLockChanged},
		{"retired", retiring, scoredContract + "    retired: true\n" + historyEntry, codeUnratified},
		{"retired with no proposal", scoredContract, scoredContract + "    retired: true\n", codeLockChanged},
		{"retired as a sibling of the lock", thresholdsRetiring, thresholdsLock + "  retired: true\n  history: [{id: a}]\n", codeUnratified},
		{"a gate that is not scored", thresholdsTighter, editText(thresholdsLock, "2", "1") + "  history: [{id: a}]\n", codeUnratified},
		{"a description", scoredContract + formatProposal("{op: replace, path: /description, value: Fine.}"), applyFlip("Good enough", "Fine"), codeUnratified},
		{"another number rewritten as a PyYAML string", tighter, applyFlip("0.9}", "0.95}", "0.001", "1e-3"), codeUnratified},
		{"the new number formatted as a PyYAML string", tighter, applyFlip("0.9}", "95e-2}"), codeUnratified},
		{"formatted as proposed", scoredContract + proposeMinimum("95e-2"), applyFlip("0.9}", "95e-2}"), noBlockingCodes},
		{"an old duplicate unchanged", duplicateKey + proposeMinimum("0.95"), editText(duplicateKey, "0.9}", "0.95}") + historyEntry, noBlockingCodes},
		{"an old duplicate edited", duplicateKey + proposeMinimum("0.95"), editText(duplicateKey, "0.9}", "0.95}", "0..9", "0..0") + historyEntry, codeUnratified},
		{"an alternative added", tighter, applyFlip("0.9}", "0.95}") + "  <<: {model: {}}\n", codeUnratified},
	})
}

func TestHistoryIsAppendOnly(t *testing.T) {
	const entries = "    history:\n      - id: a\n        by: maintainer # in May\n      # between\n      - id: b\n      # the end\n"
	for name, gate := range map[string]string{"inside": scoredContract, "sibling": "gates:\n  g:\n    thresholds: {locked: true}\n"} {
		base, duplicateKey := gate+entries, gate+editText(entries, "id: b\n", "id: b\n        id: c\n")
		t.Run(name, func(t *testing.T) {
			checkChanges(t, []changeCase{
				{"created", gate, base, noBlockingCodes},
				{"appended", base, base + "      - id: c\n", noBlockingCodes},
				{"appended above the last comment", base, editText(base, "      # the end", "      - id: c\n      # the end"), noBlockingCodes},
				{"appended to an empty list", gate + "    history: []\n", base, noBlockingCodes},
				{"appended in flow", gate + "    history: [a]\n", gate + "    history: [a, b]\n", noBlockingCodes},
				{"appended after a duplicate key", duplicateKey, duplicateKey + "      - id: d\n", noBlockingCodes},
				{"a new duplicate key", base, base + "      - {id: c, id: d}\n", codeInvalid},
				{"a lock in an entry is not enforced", base + "      - {locked: true}\n", base + "      - {locked: false}\n", codeHistoryEdited},
				{"edited", base, editText(base, "maintainer", "stranger"), codeHistoryEdited},
				{"a comment edited", base, editText(base, "May", "June"), codeHistoryEdited},
				{"edited between, and appended", base, editText(base, "between", "amid") + "      - id: c\n", codeHistoryEdited},
				{"edited below, and appended", base, editText(base, "the end", "more") + "      - id: c\n", codeHistoryEdited},
				{"the last entry extended", base, editText(base, "id: b\n", "id: b\n        by: stranger\n      - id: c\n"), codeHistoryEdited},
				{"prepended", base, editText(base, "history:\n", "history:\n      - id: z\n"), codeHistoryEdited},
				{"an entry removed", base, editText(base, "      - id: b\n", ""), codeHistoryEdited},
				{"removed", base, gate, codeHistoryEdited},
				{"edited through an alias", "v: &v 1\n" + gate + "    history: [*v]\n", "v: &v 2\n" + gate + "    history: [*v]\n", codeHistoryEdited},
			})
		})
	}
	const mapping = "g:\n  locked: true\n  history: {years: 5}\n  tables:\n    history: [a]\n"
	const nested = "g:\n  locked: true\n  thresholds:\n    locked: true # inner\n    max: 1\n    history:\n    - id: a\n  note: x\n"
	appended := editText(nested, "  note", "    - id: b\n  note")
	checkChanges(t, []changeCase{
		{"appended in the gate's inner lock", nested, appended, noBlockingCodes},
		{"edited in the gate's inner lock", nested, editText(nested, "id: a", "id: b"), codeHistoryEdited},
		{"appended there, with an edit", nested, editText(appended, "inner", "other"), codeLockChanged},
		{"flipped there", nested + "  amendment_proposed: x\n", editText(appended, "max: 1", "max: 2"), codeUnratified},
		{"a mapping named history is frozen", mapping, editText(mapping, "5", "5, more: 1"), codeLockChanged},
		{"a deeper list named history is frozen", mapping, editText(mapping, "[a]", "[a, b]"), codeLockChanged},
	})
}

func TestNestedGatesAreAmendedIndependently(t *testing.T) {
	const proposal = "amendment_proposed: {id: b, patch: [{op: replace, path: /thresholds/max, value: 3}]}\n"
	const base = `gates:
  two:
    thresholds: {locked: true, max: 1}
    two_b:
      locked: true
      thresholds: {locked: true, max: 2}
      ` + proposal
	after := editText(base, "max: 2", "max: 3", proposal, "history: [{id: b}]\n    amendment_proposed: Later.\n")
	transitions, findings := amendment.Compare(parseContract(base), parseContract(after))
	if len(transitions) != 2 || transitions[0].Kind != amendment.Proposed || transitions[1].Kind != amendment.Flipped || formatBlockingCodes(findings) != codeUnratified {
		t.Errorf("transitions = %+v and findings = %+v, expected a proposal and a flip", transitions, findings)
	}
}

func TestTransitionsDescribeAmendment(t *testing.T) {
	pending, flipped := scoredContract+proposeMinimum("0.95"), editText(scoredContract, "0.9}", "0.95}")+historyEntry
	for _, c := range []struct {
		before, after string
		kind          amendment.Kind
		step          report.AmendmentStep
		code          report.Code
	}{
		{scoredContract, pending, amendment.Proposed, report.Proposed, report.AmendmentProposed},
		{pending, scoredContract, amendment.Withdrawn, report.Withdrawn, report.AmendmentWithdrawn},
		{pending, flipped, amendment.Flipped, report.Applied, report.AmendmentApplied},
	} {
		transitions, findings := amendment.Compare(parseContract(c.before), parseContract(c.after))
		got := transitions[0]
		if a := got.Amendment; got.Kind != c.kind || a.Step != c.step || a.ID != "one" || a.Reason != "Because." || a.TextOnly || len(findings) != 1 || findings[0].Code != c.code {
			t.Errorf("%s: amendment = %+v and findings = %+v, expected that step with its ID and reason", c.step, a, findings)
		}
		if c.kind != amendment.Withdrawn && (string(got.Patched) != string(parseContract(flipped).Gates[0].JSON()) || formatEffects(got.Amendment.Effects) != "tightens quality: auc [≥ 0.9] [≥ 0.95]") {
			t.Errorf("%s: patched gate = %s and effects = %+v, expected the flipped gate", c.step, got.Patched, got.Amendment.Effects)
		}
	}
	transitions, _ := amendment.Compare(parseContract(pending), parseContract(editText(flipped, "agreed", "new")))
	if got := formatEffects(transitions[0].Amendment.Effects); !strings.Contains(got, "describes comments removed or reworded [# the agreed floor]") {
		t.Errorf("a reworded comment is not disclosed: %s", got)
	}
}

func TestPatchSizeIsLimited(t *testing.T) {
	exponentialPatch := "{op: add, path: /x, value: [0]}" + strings.Repeat(", {op: copy, from: /x, path: /x/-}", 40)
	for operations, expected := range map[string]string{exponentialPatch: "limit", strings.Repeat("{op: add, path: /x, value: 1},", 501): "limit of 500 operations"} {
		if findings := compareContracts(scoredContract, scoredContract+formatProposal(operations)); formatBlockingCodes(findings) != codeInvalid || !strings.Contains(findings[0].Message, expected) {
			t.Errorf("expected %q, got %+v", expected, findings)
		}
	}
}
