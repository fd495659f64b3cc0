package cli

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

const projectRoot = "../../../../"

func readProjectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(projectRoot + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// findCodeBlocks returns {match, language, content} for each fenced block in page whose language
// matches the regular expression languages.
func findCodeBlocks(page, languages string) [][]string {
	return regexp.MustCompile("(?ms)^```("+languages+")\n(.*?)^```$").FindAllStringSubmatch(page, -1)
}

// runPageCommands runs the sh blocks of pages in one shell, and asserts that the lines of each text
// block are a subsequence of the preceding commands' output.
func runPageCommands(t *testing.T, dir string, pages ...string) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the page's commands need a POSIX shell")
	}
	const separator = "=== next ===\n"
	var script string
	var expected []string
	var text string
	for _, page := range pages {
		text += readProjectFile(t, page)
	}
	for _, block := range findCodeBlocks(text, "sh|text") {
		if block[1] == "sh" {
			script += block[2]
		} else {
			script, expected = script+"echo "+separator, append(expected, block[2])
		}
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir, shell.Env = dir, append(os.Environ(), newGitEnvironment(dir)...)
	out, err := shell.CombinedOutput()
	if err != nil || len(expected) == 0 {
		t.Fatalf("%s has %d output blocks, and its commands returned %v:\n%s", pages, len(expected), err, out)
	}
	for i, output := range strings.Split(string(out), separator)[:len(expected)] {
		remainingLines := slices.Collect(strings.Lines(output))
		for line := range strings.Lines(expected[i]) {
			location := slices.Index(remainingLines, line)
			if location < 0 {
				t.Fatalf("%s contains %q, but its commands print:\n%s", pages, line, output)
			}
			remainingLines = remainingLines[location+1:]
		}
	}
}

func TestFirstGateTutorialMatchesOutput(t *testing.T) {
	t.Parallel()
	runPageCommands(t, t.TempDir(), "docs/first-gate.md", "docs/maintenance.md")
}

func TestLanguageModelGuideMatchesOutput(t *testing.T) {
	t.Parallel()
	runPageCommands(t, t.TempDir(), "docs/language-models.md")
}

func TestManualDocumentsEveryCommandAndFlag(t *testing.T) {
	page := readProjectFile(t, "docs/commands.md")
	sharedSection, _, _ := strings.Cut(page, "\n## `")
	for _, cmd := range newCommands() {
		_, section, found := strings.Cut(page, "\n## `"+cmd.Name()+"`")
		if !found {
			t.Errorf("docs/commands.md has no section on %s", cmd.Name())
		}
		section, _, _ = strings.Cut(section, "\n## ")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !regexp.MustCompile("`--" + flag.Name + "[ `]").MatchString(sharedSection + section) {
				t.Errorf("docs/commands.md does not document --%s of %s", flag.Name, cmd.Name())
			}
		})
	}
}
