package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment/html/htmltest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

const wagesDraft = `gates:
  wages:
    runs: runs/*/run.json
    seeds: 0..4
    tables:
      real: {path: real.csv, holdout: {by: id, fraction: 0.4}}
      candidate: {path: "{run}/wages.csv"}
    views:
      pairs: {id: id, period: year, window: 2, values: [wage]}
    metrics:
      auc: {compute: c2st_auc, view: pairs}
      "no": {compute: tail, view: pairs}
`

// generateWages returns a CSV panel with three years per person. persistentFraction is the
// fraction of the log-wage variance that is constant within a person.
func generateWages(seed uint64, personCount int, persistentFraction, logStdDev float64) string {
	rng, text := rand.New(rand.NewPCG(seed, 0)), []byte("id,year,wage\n")
	for id := range personCount {
		level := rng.NormFloat64() * math.Sqrt(persistentFraction)
		for year := range 3 {
			text = fmt.Appendf(text, "%d,%d,%.2f\n", id, year, 30000*math.Exp(logStdDev*(level+rng.NormFloat64()*math.Sqrt(1-persistentFraction))))
		}
	}
	return string(text)
}

// assertCommand runs args in repo, and asserts the exit code and that stdout or stderr contains substring.
func assertCommand(t *testing.T, repo *gittest.Repo, code int, substring string, args ...string) string {
	t.Helper()
	var out strings.Builder
	got := Run(t.Context(), append(args, "-C", repo.Dir), &out, &out)
	if got != code || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), substring) {
		t.Fatalf("%v: exit %d, expected %d and %q:\n%s", args, got, code, substring, &out)
	}
	return out.String()
}

func TestSuggestedFloorBoundsPassCheck(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("Add the data", gittest.Files{"real.csv": generateWages(1, 300, 0.7, 0.5)})
	repo.WriteFiles(gittest.Files{"gates.yaml": wagesDraft})
	assertCommand(t, repo, exitMayMerge, `"standing": "draft"`, "check", "--format", "json")
	output := assertCommand(t, repo, exitMayMerge, "floor_run: floors/wages.json", "floor", "wages")
	rules := regexp.MustCompile(`    rules:(\n.+)+`).FindString(output)

	repo.WriteFiles(gittest.Files{"gates.yaml": wagesDraft + "    locked: true\n"})
	assertCommand(t, repo, exitBlocked, "contract.invalid", "check")
	repo.WriteFiles(gittest.Files{"gates.yaml": wagesDraft + "    locked: true\n" + rules + "\n"})
	assertCommand(t, repo, exitMayMerge, `"derivations": { "checked": 4, "failed": 0 }`, "check", "--format", "json")
	repo.Commit("Lock the gate", nil)
	repo.WriteFiles(gittest.Files{"runs/a/run.json": "{}", "runs/a/wages.csv": generateWages(2, 120, 0.7, 0.5)})
	assertCommand(t, repo, exitMayMerge, `"floor": {`, "check", "--format", "json")

	assertCommand(t, repo, exitMayMerge, "floor_run: floors/wages.json", "floor", "wages")
	assertCommand(t, repo, exitUsage, "floors/wages.json is frozen", "floor", "wages", "--seeds", "0..1")
	assertCommand(t, repo, exitUsage, "is frozen", "floor", "wages", "--seeds", "0..1", "--out", filepath.Join(repo.Dir, "floors", "wages.json"))
	assertCommand(t, repo, exitUsage, "is not a floor file", "floor", "wages", "--seeds", "0..1", "--out", "gates.yaml")
	if changed := repo.RunGit("status", "--porcelain"); changed != "?? runs/" {
		t.Errorf("a rejected command modified %s", changed)
	}
	assertCommand(t, repo, exitMayMerge, "floor_run: new/floor.json", "floor", "wages", "--seeds", "0..1", "--out", "new/floor.json")
	assertCommand(t, repo, exitUsage, "wages", "floor", "wage")
}

func TestDiagnosticsInEveryFormat(t *testing.T) {
	t.Parallel()
	repo, outside := gittest.New(t), filepath.Join(t.TempDir(), "train.csv")
	restricted := generateWages(1, 900, 0.8, 0.5)
	repo.WriteFiles(gittest.Files{
		"gates.yaml": wagesDraft + "    rules: {close: {bounds: {auc: {max: 0.5}, no.q90_ratio: {near: 1, within: 0.5}}}}\n", "real.csv": restricted,
		"runs/a/run.json": "{}", "runs/a/wages.csv": generateWages(2, 600, 0.1, 0.5),
		"runs/b/run.json": "{}", "runs/b/wages.csv": generateWages(3, 600, 0.8, 0.9),
		"runs/c/run.json": "{}", "runs/c/wages.csv": "id,year\n1,1\n",
	})
	if err := os.WriteFile(outside, []byte(generateWages(4, 200, 0.8, 0.5)), 0o666); err != nil {
		t.Fatal(err)
	}
	assertCommand(t, repo, exitMayMerge, "holdout", "explain", "./runs/a/run.json", "--holdout", "--format", "markdown")
	assertCommand(t, repo, exitMayMerge, `"kind": "dependence"`, "explain", "runs/a/run.json", "--against", outside, "--format", "json")
	assertCommand(t, repo, exitUsage, "run file that matches runs/*/run.json", "explain", "wages")
	assertCommand(t, repo, exitUsage, "--against must be", "explain", "runs/a/run.json", "--against", "missing.csv")
	assertCommand(t, repo, exitBlocked, `"wage"`, "explain", "runs/c/run.json")
	assertCommand(t, repo, exitMayMerge, `"kind": "holdout"`, "explain", "runs/a/run.json", "--holdout", "--format", "json")
	assertCommand(t, repo, exitMayMerge, `"inside_noise": true`, "floor", "wages", "--format", "json")
	assertCommand(t, repo, exitMayMerge, `: "different"`, "explain", "runs/a/run.json", "runs/b/run.json", "--format", "json")
	pages := map[string]string{
		"floor":   assertCommand(t, repo, exitMayMerge, "floors/wages.json", "floor", "wages", "--format", "html"),
		"explain": assertCommand(t, repo, exitMayMerge, "runs/b/run.json", "explain", "runs/a/run.json", "runs/b/run.json", "--format", "html"),
	}
	for _, row := range strings.Fields(restricted)[1:] {
		if wage := strings.Split(row, ",")[2]; strings.Contains(pages["floor"]+pages["explain"], wage) {
			t.Errorf("a page discloses the wage %s", wage)
		}
	}
	browser := htmltest.New(t)
	for name, page := range pages {
		if problems := browser.InspectPage(name, []byte(page)); len(problems) > 0 || !strings.Contains(page, "<svg") {
			t.Errorf("%s: page problems = %q, expected none and an SVG figure", name, problems)
		}
	}
}
