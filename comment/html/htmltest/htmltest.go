// Package htmltest opens pages in headless Chromium.
//
// Tests are skipped if Chromium is not installed, unless GATEKEEPER_REQUIRE_BROWSER is set. If
// GATEKEEPER_SCREENSHOTS is a directory, a screenshot of each page at each width and theme is saved there.
package htmltest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Browser is one Chromium tab, which is closed when its test ends.
type Browser struct {
	t   testing.TB
	tab context.Context

	mu       sync.Mutex
	page     []byte
	url      string
	problems []string
}

// New starts Chromium.
func New(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // required to run Chromium as root
	}
	timeoutContext, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	allocator, cancel := chromedp.NewExecAllocator(timeoutContext, options...)
	t.Cleanup(cancel)
	tab, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)

	b := &Browser{t: t, tab: tab}
	server := httptest.NewServer(http.HandlerFunc(b.servePage))
	t.Cleanup(server.Close)
	b.url = server.URL + "/"
	b.requireNoError(chromedp.Listen(tab, b.handleEvent))
	return b
}

func findChromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("GATEKEEPER_REQUIRE_BROWSER") != "" {
		t.Fatal("GATEKEEPER_REQUIRE_BROWSER is set, and chromium is not on PATH")
	}
	t.Skip("chromium is not on PATH")
	return ""
}

func (b *Browser) requireNoError(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("chromium: %v", err)
	}
}

func (b *Browser) servePage(w http.ResponseWriter, _ *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	_, _ = w.Write(b.page)
}

func (b *Browser) handleEvent(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.url && e.Request.URL != "data:," {
			b.recordProblem("request for %s", e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.recordProblem("console: %s", e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.recordProblem("console: a script called console.%s", e.Type)
	case *runtime.EventExceptionThrown:
		b.recordProblem("console: %s", e.ExceptionDetails.Text)
	}
}

func (b *Browser) recordProblem(format string, values ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.problems = append(b.problems, fmt.Sprintf(format, values...))
}

// InspectPage loads page at two viewport widths in the light and dark themes, and returns its problems: any console
// message, network request, script, horizontal overflow, or label outside its plot.
func (b *Browser) InspectPage(name string, page []byte) []string {
	b.t.Helper()
	b.mu.Lock()
	b.page, b.problems = page, nil
	b.mu.Unlock()
	b.requireNoError(chromedp.Do(b.tab, chromedp.Navigate(b.url)))
	for _, width := range []int64{1150, 380} {
		b.requireNoError(chromedp.Do(b.tab, chromedp.EmulateViewport(width, 600)))
		for _, theme := range []string{"light", "dark"} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
			_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			b.requireNoError(err)
			b.saveScreenshot(fmt.Sprintf("%s-%d-%s.png", name, width, theme))
		}
		layoutProblems, err := chromedp.Run(b.tab, chromedp.Evaluate[[]string](inspectionScript))
		b.requireNoError(err)
		for _, problem := range layoutProblems {
			b.recordProblem("at %d pixels: %s", width, problem)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.problems
}

const inspectionScript = `(() => {
	const problems = [], root = document.documentElement, sections = document.querySelectorAll("details");
	sections.forEach(section => section.open = true);
	if (document.scripts.length) problems.push("the page has a script");
	if (root.scrollWidth > root.clientWidth) problems.push("the page overflows horizontally");
	for (const text of document.querySelectorAll("svg text")) {
		const box = text.getBBox(), plot = text.ownerSVGElement.viewBox.baseVal, tolerance = 8;
		if (box.x < -tolerance || box.y < -tolerance || box.x > plot.width || box.y + box.height > plot.height + tolerance)
			problems.push("a label is outside its plot: " + text.textContent);
	}
	sections.forEach(section => section.open = false);
	return problems;
})()`

// Text returns the text content of the loaded page, including collapsed sections.
func (b *Browser) Text() string {
	b.t.Helper()
	text, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.textContent"))
	b.requireNoError(err)
	return text
}

func (b *Browser) saveScreenshot(file string) {
	b.t.Helper()
	if directory := os.Getenv("GATEKEEPER_SCREENSHOTS"); directory != "" {
		image, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		b.requireNoError(err)
		b.requireNoError(os.WriteFile(filepath.Join(directory, file), image, 0o644))
	}
}
