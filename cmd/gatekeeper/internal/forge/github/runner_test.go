package github

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

func TestPrintEscapesWorkflowCommands(t *testing.T) {
	var log strings.Builder
	NewRunner(os.Getenv, &log).Print("::error::a\n \t\u00a0::add-mask::b\nc\r::stop-commands::d\ne ###[error]f\n::::g\nstd::vector")
	expected := ": :error::a\n \t\u00a0: :add-mask::b\nc\\r::stop-commands::d\ne ### [error]f\n: :::g\nstd::vector\n"
	if log.String() != expected {
		t.Errorf("log = %q, expected %q", log.String(), expected)
	}
}

func TestAnnotationsAreEscapedAndLimited(t *testing.T) {
	var log strings.Builder
	annotations := []forge.Annotation{{Level: forge.Warning, Path: "a,b:c\n.csv", Title: "t", Message: "50%\r\n::error::##[x]"}}
	for range 30 {
		annotations = append(annotations, forge.Annotation{Level: forge.Failure, Title: "t", Message: "m"})
	}
	NewRunner(os.Getenv, &log).Annotate(annotations...)
	expected := "::warning file=a%2Cb%3Ac%0A.csv,line=1,title=t::50%25%0D%0A::error::## [x]\n" + strings.Repeat("::error title=t::m\n", 10)
	if log.String() != expected {
		t.Errorf("log = %q, expected %q", log.String(), expected)
	}
}

func TestSetOutputRejectsLineBreaks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	runner := NewRunner(func(string) string { return path }, io.Discard)
	for _, value := range []string{"a\nverdict=pass", "a\rverdict=pass"} {
		if runner.SetOutput("report", value) == nil {
			t.Errorf("SetOutput accepted %q, expected an error", value)
		}
	}
	if err := runner.SetOutput("report", "a"); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != "report=a\n" {
		t.Errorf("output file = %q, %v; expected only the valid output", got, err)
	}
}

func TestFileCommandWriteErrorDoesNotPanic(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	runner := NewRunner(func(string) string { return path }, io.Discard)
	if runner.SetOutput("verdict", "pass") == nil || runner.AppendSummary("text") == nil {
		t.Error("expected an error for a file in a missing directory")
	}
}

func TestSummaryIncludingLineBreakFitsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	if err := NewRunner(func(string) string { return path }, io.Discard).AppendSummary(strings.Repeat("a", 2<<20)); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || len(got) != 1<<20 {
		t.Errorf("summary has %d bytes, %v; expected 1 MiB", len(got), err)
	}
}

func TestSanitizeTextReturnsValidUTF8(t *testing.T) {
	for text, expected := range map[string]string{"abcdefgh": "abcdefgh", "abcdefghi": "abcde…", "ééééé": "éé…", "a\xff": "a\uFFFD"} {
		if got := sanitizeText(text, 8); got != expected {
			t.Errorf("sanitizeText(%q) = %q, expected %q", text, got, expected)
		}
	}
}
