package gatekeeper_test

import (
	"encoding/json/jsontext"
	"errors"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

// amendContract returns contract after the proposal and after its flip.
func amendContract(t *testing.T, contract string, proposal gatekeeper.Proposal) (proposed, flipped string) {
	t.Helper()
	toSnapshot := func(text string) *source.Snapshot {
		return sourcetest.NewSnapshot(files{"gates.yaml": text, "labels.csv": labels})
	}
	toReader := func(text string) gatekeeper.ReadFunc {
		return func(string) ([]byte, error) { return []byte(text), nil }
	}
	amended, err := gatekeeper.ProposeAmendment(t.Context(), toSnapshot(contract), toReader(contract), "model", proposal)
	if err != nil {
		t.Fatal(err)
	}
	proposed = string(amended.Files["gates.yaml"])
	if _, err := gatekeeper.ApplyAmendment(t.Context(), toSnapshot(proposed), toSnapshot(contract), toReader(proposed), "model"); err == nil {
		t.Error("a proposal that has not merged was applied")
	}
	if amended, err = gatekeeper.ApplyAmendment(t.Context(), toSnapshot(proposed), toSnapshot(proposed), toReader(proposed), "model"); err != nil {
		t.Fatalf("ApplyAmendment failed: %v, on:\n%s", err, proposed)
	}
	return proposed, string(amended.Files["gates.yaml"])
}

func TestAmendKeepsEveryOtherByte(t *testing.T) {
	const contract = `# Header.
gates:
  model:
    locked: true   # Agreed.
    runs: 'runs/*/run.json'  # Quoted.
    seeds: [0, 1]  # A list.
    metrics: {auc: {}, loss: {}}
    rules:
      quality:
        # Why.
        bounds:
          auc: {min: 0.90, max: 1}   # Trailing.
          loss:
            max: 0.3  # Block.

  # Next.
  other: {locked: true}
`
	const history = "    amendment_history:\n      - {id: a-reason, reason: \"A reason.\"}\n"
	for name, c := range map[string]struct {
		proposal gatekeeper.Proposal
		from, to string
	}{
		"flow scalar":    {gatekeeper.Proposal{Set: []string{"/rules/quality/bounds/auc/min=0.95"}}, "0.90", "0.95"},
		"block scalar":   {gatekeeper.Proposal{Set: []string{"/rules/quality/bounds/loss/max=1e-5"}}, "0.3", "0.00001"},
		"quoted scalar":  {gatekeeper.Proposal{Set: []string{"/runs=trials/*.json"}}, "'runs/*/run.json'", `"trials/*.json"`},
		"list":           {gatekeeper.Proposal{Set: []string{"/seeds=[0, 1, 2]"}}, "[0, 1]", "[0, 1, 2]"},
		"list item":      {gatekeeper.Proposal{Set: []string{"/seeds/1=7"}}, "[0, 1]", "[0, 7]"},
		"new flow key":   {gatekeeper.Proposal{Set: []string{"/metrics/auc/description=yes or no"}}, "auc: {},", `auc: {description: "yes or no"},`},
		"new parents":    {gatekeeper.Proposal{Set: []string{"/rules/more/bounds/auc/min=0.5"}}, "# Block.\n", "# Block.\n      more: {bounds: {auc: {min: 0.5}}}\n"},
		"first flow key": {gatekeeper.Proposal{Remove: []string{"/rules/quality/bounds/auc/min"}}, "min: 0.90, ", ""},
		"last flow key":  {gatekeeper.Proposal{Remove: []string{"/rules/quality/bounds/auc/max"}}, ", max: 1", ""},
		"block key":      {gatekeeper.Proposal{Remove: []string{"/rules/quality/bounds/auc"}}, "          auc: {min: 0.90, max: 1}   # Trailing.\n", ""},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(name, func(t *testing.T) {
				c.proposal.Reason = "A reason."
				expected := strings.Replace(strings.Replace(contract, c.from, c.to, 1), "\n\n  # Next", "\n"+history+"\n  # Next", 1)
				_, actual := amendContract(t, "\uFEFF"+strings.ReplaceAll(contract, "\n", newline), c.proposal)
				if expected = "\uFEFF" + strings.ReplaceAll(expected, "\n", newline); actual != expected {
					t.Errorf("got\n%s\nexpected\n%s", actual, expected)
				}
			})
		}
	}
}

func TestAmendedContractsPassBothChecks(t *testing.T) {
	const flow = `{"gates": {"model": {"locked": true, "runs": "runs/*.json", "metrics": {"error": {}}, "rules": {"fit": {"bounds": {"error": {"max": 0.3}}}}}}}`
	aliased := "limit: &limit {max: 0.3}\n" + strings.Replace(modelGate, "{max: 0.3}", "*limit", 1) + "  other: {locked: true, limit: *limit}\n"
	for _, contract := range []string{modelGate, strings.TrimSpace(modelGate), flow, aliased} {
		repo := newRepository(t, files{"gates.yaml": contract, "labels.csv": labels})
		for _, bound := range []string{"0.2", "0.1"} {
			proposed, flipped := amendContract(t, repo.readFile("gates.yaml"), gatekeeper.Proposal{Reason: "Tighter.", Set: []string{"/rules/fit/bounds/error/max=" + bound}})
			repo.merge(newContractFiles(proposed))
			if result := repo.merge(newContractFiles(flipped)); result.Amendments[0].Effects[0].Kind != report.Tightens {
				t.Errorf("amendments = %+v, expected a tightening", result.Amendments)
			}
		}
		if contract == flow && !jsontext.Value(repo.readFile("gates.yaml")).IsValid() {
			t.Errorf("the contract is no longer JSON: %s", repo.readFile("gates.yaml"))
		}
	}
}

func TestAmendRejectsAnInvalidResult(t *testing.T) {
	for _, proposal := range []gatekeeper.Proposal{
		{Set: []string{"/rules/fit/bounds/eror/max=1"}}, {Set: []string{"rules=1"}}, {Set: []string{"/seeds=[1"}}, {Set: []string{"/locked=false"}},
		{Set: []string{"/rules/fit/bounds/error/max=0.3"}}, {Remove: []string{"/seeds"}}, {Tables: []gatekeeper.TableReplacement{{Name: "candidate"}}},
		// The labels are not in git, so they may be restricted.
		{Tables: []gatekeeper.TableReplacement{{Name: "real"}}},
	} {
		_, err := gatekeeper.ProposeAmendment(t.Context(), sourcetest.NewSnapshot(newContractFiles(hiddenGate)), func(string) ([]byte, error) { return []byte(hiddenGate), nil }, "model", proposal)
		if _, rejected := errors.AsType[*input.RequestError](err); !rejected {
			t.Errorf("ProposeAmendment(%+v) error = %v, expected a RequestError", proposal, err)
		}
	}
}

func TestPinOfAnUpdatableTableIsItsInitialContent(t *testing.T) {
	const corrected = "id,y\n1,0.125\n2,1\n"
	repo := newReferenceFixture(t)
	proposed, flipped := amendContract(t, referenceGate, gatekeeper.Proposal{Reason: "A label was wrong.",
		Tables: []gatekeeper.TableReplacement{{Name: "real", FileName: "new.csv", Content: []byte(corrected)}}})
	path, ratifiedRequest := "labels-"+hashText(corrected)[:8]+".csv", gatekeeper.Request{AssumeRatified: true}
	repo.merge(files{"gates.yaml": proposed, path: corrected})
	repo.checkWithRequest(ratifiedRequest, files{"gates.yaml": flipped, path: labels}).assertBlockedBy(report.DigestMismatch)
	repo.mergeRatifiedChange(newContractFiles(flipped))
	repo.mergeRatifiedChange(files{path: corrected + "3,1\n", "predictions.csv": formatPredictions(0.25) + "3,1\n"})
	repo.checkWithRequest(ratifiedRequest, files{path: corrected, "predictions.csv": formatPredictions(0.25)}).assertBlockedBy(report.DataFrozen)
}
