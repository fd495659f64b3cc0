package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

var update = flag.Bool("update", false, "rewrite the README's workflow and plot")

// The tutorial's own test compares its scorecards with the program's output.
func TestReadmeScorecardIsTheTutorials(t *testing.T) {
	if documented := findCodeBlocks(readProjectFile(t, "README.md"), "text")[0][2]; !strings.Contains(readProjectFile(t, "docs/first-gate.md"), documented) {
		t.Errorf("docs/first-gate.md does not contain the README's scorecard:\n%s", documented)
	}
}

func TestReadmeContainsDefaultWorkflow(t *testing.T) {
	page := readProjectFile(t, "README.md")
	assertPage(t, "README.md", strings.Replace(page, findCodeBlocks(page, "yaml")[0][2], string(workflows.RenderDefault("main")), 1))
}

// The expected image is the first SVG element of the HTML report, with the report's style sheet.
func TestReadmePlotMatchesOutput(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	if err := os.CopyFS(filepath.Join(repo.Dir, "examples/experiment"), os.DirFS(projectRoot+"examples/experiment")); err != nil {
		t.Fatal(err)
	}
	repo.Commit("Add the example", gittest.Files{".github/gatekeeper.yaml": "contracts: [examples/*/gates.yaml]\n"})
	page := assertCommand(t, repo, exitMayMerge, "<svg", "score", "examples/experiment/runs/development/first/run.json", "--format", "html")
	parts := regexp.MustCompile(`(?s)(<style>.*?)</style>.*?<svg (.*?>)(.*?</svg>)`).FindStringSubmatch(page)
	const standaloneStyle = "svg { max-width: none; background: var(--background); }"
	assertPage(t, "docs/images/intervals.svg", fmt.Sprintf("<svg xmlns=\"http://www.w3.org/2000/svg\" %s%s%s</style>%s\n", parts[2], parts[1], standaloneStyle, parts[3]))
}

func assertPage(t *testing.T, page, expected string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(projectRoot+page, []byte(expected), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if readProjectFile(t, page) != expected {
		t.Errorf("%s differs from the generated content. Run `go test ./cmd/gatekeeper/internal/cli -run Readme -update`.", page)
	}
}
