package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// outputFormat is the value of --format.
type outputFormat string

var formats = []string{"text", "markdown", "json", "html", "junit"}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return strings.Join(formats, "|") }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(formats, value) {
		return fmt.Errorf("choose one of %s", strings.Join(formats, ", "))
	}
	*f = outputFormat(value)
	return nil
}

// outputFlags contains the flags that select the output format.
type outputFlags struct {
	format    outputFormat
	expandAll bool
}

func (o *outputFlags) registerFlags(cmd *cobra.Command) {
	o.format = "text"
	cmd.Flags().Var(&o.format, "format", "the output format")
	cmd.Flags().BoolVar(&o.expandAll, "all", false, "expand the collapsed sections in text output")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// printResult writes result as JSON, or renders the document from buildDocument. Only HTML has figures.
func (o *outputFlags) printResult(stdout io.Writer, result any, buildDocument func(withFigures bool) document.Document) (err error) {
	var content []byte
	switch o.format {
	case "json":
		if content, err = report.EncodeJSON(result); err != nil {
			return err
		}
	case "junit":
		switch result := result.(type) {
		case *report.Report:
			content, err = comment.RenderJUnit(result.Runs, result.Findings, result.Verdict != report.Pass)
		case *report.Score:
			content, err = comment.RenderJUnit(result.Runs, result.Findings, result.Verdict != report.Passed)
		default:
			err = newUsageError("--format junit applies only to check, score and compare")
		}
		if err != nil {
			return err
		}
	case "html":
		content = html.RenderPage(buildDocument(true))
	case "markdown":
		content = []byte(buildDocument(false).RenderMarkdown())
	default:
		color := isTerminal(stdout) && os.Getenv("NO_COLOR") == ""
		content = []byte(buildDocument(false).RenderText(document.TextOptions{Color: color, ExpandSections: o.expandAll}))
	}
	_, err = stdout.Write(content)
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newProgressBar returns the callbacks of a progress bar that appears after 300 ms. If stderr is not
// a terminal, update is nil.
func newProgressBar(stderr io.Writer, description string) (update func(done, total int), finish func()) {
	if !isTerminal(stderr) {
		return nil, func() {}
	}
	var mutex sync.Mutex
	var bar *progressbar.ProgressBar
	displayTime := time.Now().Add(300 * time.Millisecond)
	update = func(done, total int) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Now().Before(displayTime) {
			return
		}
		if bar == nil || bar.IsFinished() {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription(description),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionShowCount())
		}
		bar.ChangeMax(total)
		_ = bar.Set(done)
	}
	return update, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}
