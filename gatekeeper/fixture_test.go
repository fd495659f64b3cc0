package gatekeeper_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const labels = "id,y\n1,0\n2,1\n"

// modelGate passes a run whose error is at most 0.3. Keys are added at the end.
const modelGate = `gates:
  model:
    locked: true
    runs: runs/model/*/run.json
    tables:
      real: {path: labels.csv}
      candidate: {path: "{run}/predictions.csv", same_rows: {as: real, keys: [id]}}
    metrics:
      error: {compute: rmse, label: y, score: p}
    rules:
      fit:
        bounds:
          error: {max: 0.3}
`

func newContractFiles(text string) files { return files{"gates.yaml": text} }

func indentKeys(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("    " + line + "\n")
	}
	return text.String()
}

// newModelFixture returns a repository with modelGate locked on main, with extraKeys appended.
func newModelFixture(t testing.TB, extraKeys ...string) *fakeRepository {
	repo := newRepository(t, files{"README.md": "A study.\n", "labels.csv": labels})
	repo.merge(newContractFiles(modelGate + indentKeys(extraKeys...)))
	return repo
}

// formatPredictions returns a table whose absolute error on each row, and therefore whose RMSE, is residual.
func formatPredictions(residual float64) string {
	return fmt.Sprintf("id,p\n1,%g\n2,%g\n", residual, 1-residual)
}

func newRun(name string, residual float64, members ...string) files {
	return files{
		"runs/model/" + name + "/run.json":        "{" + strings.Join(members, ", ") + "}\n",
		"runs/model/" + name + "/predictions.csv": formatPredictions(residual),
	}
}

func formatCommitKey(commit string) string { return fmt.Sprintf(`"git_sha": %q`, commit) }

func removeFiles(change files) files {
	removals := files{}
	for path := range change {
		removals[path] = removed
	}
	return removals
}

// editContract replaces text in the contract as it is on main.
func (repo *fakeRepository) editContract(from, to string) files {
	repo.t.Helper()
	if !strings.Contains(repo.readFile("gates.yaml"), from) {
		repo.t.Fatalf("the contract has no %q", from)
	}
	return newContractFiles(strings.Replace(repo.readFile("gates.yaml"), from, to, 1))
}

// amendment is a patch to the contract's last gate, with the equivalent text replacement.
type amendment struct{ id, patch, from, to string }

func newBoundAmendment(from, to float64) amendment {
	return amendment{
		id:    fmt.Sprintf("from-%g-to-%g", from, to),
		patch: fmt.Sprintf("{op: replace, path: /rules/fit/bounds/error/max, value: %g}", to),
		from:  fmt.Sprintf("{max: %g}", from),
		to:    fmt.Sprintf("{max: %g}", to),
	}
}

var retirement = amendment{"retire", "{op: add, path: /retired, value: true}", "    locked: true\n", "    locked: true\n    retired: true\n"}

func (a amendment) formatProposal() string {
	return indentKeys("amendment_proposed:", "  id: "+a.id, "  reason: The data say so.", "  patch: ["+a.patch+"]")
}

func (repo *fakeRepository) proposeAmendment(a amendment) files {
	return newContractFiles(repo.readFile("gates.yaml") + a.formatProposal())
}

func (repo *fakeRepository) applyAmendment(a amendment) files {
	text := strings.Replace(strings.Replace(repo.readFile("gates.yaml"), a.formatProposal(), "", 1), a.from, a.to, 1)
	if !strings.Contains(text, "amendment_history") {
		text += indentKeys("amendment_history:")
	}
	return newContractFiles(text + indentKeys("  - id: "+a.id))
}

// loosenBound raises the bound from 0.3 to 0.5 with a proposal and a ratified flip.
func (repo *fakeRepository) loosenBound() {
	repo.t.Helper()
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.5)))
	repo.mergeRatifiedChange(repo.applyAmendment(newBoundAmendment(0.3, 0.5)))
}

func newDataDirectory(t *testing.T, content files) *source.Directory {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	directory, err := source.OpenDirectory(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { directory.Close() })
	return directory
}
