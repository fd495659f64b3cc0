package cli

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment/html/htmltest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

func TestAuditPageOpensInChromium(t *testing.T) {
	t.Parallel()
	newContract := func(bound, suffix string) gittest.Files {
		return gittest.Files{"gates.yaml": `gates:
  model:
    locked: true
    runs: runs/*.json
    on_fail: record
    metrics:
      auc: {}
    rules:
      quality:
        bounds:
          auc: {min: ` + bound + "}\n" + suffix}
	}
	repo := gittest.New(t)
	repo.Commit("Lock the gate", newContract("0.8", ""))
	repo.Commit("Try a first model", gittest.Files{"runs/a.json": `{"metrics": {"auc": 0.75}}`})
	repo.Commit("Propose a higher bound", newContract("0.8", "    amendment_proposed: {id: higher, patch: [{op: replace, path: /rules/quality/bounds/auc/min, value: 0.85}]}\n"))
	repo.Commit("Raise the bound", newContract("0.85", "    amendment_history:\n      - id: higher\n"))
	repo.Commit("Try a second model", gittest.Files{"runs/b.json": `{"metrics": {"auc": 0.9}}`})
	repo.Commit("Remove the first", gittest.Files{"runs/a.json": gittest.Remove})

	page := assertCommand(t, repo, exitBlocked, "<svg", "audit", "--format", "html")
	browser := htmltest.New(t)
	if problems := browser.InspectPage("audit", []byte(page)); len(problems) > 0 {
		t.Error(problems)
	}
	for _, expected := range []string{"proposed", "amended", "attempt 2", "Remove the first"} {
		if !strings.Contains(browser.Text(), expected) {
			t.Errorf("the page does not contain %q:\n%s", expected, browser.Text())
		}
	}
}
