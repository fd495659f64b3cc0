package bot

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
)

const headSHA = "0123456789abcdef0123456789abcdef01234567"

var validCommands = map[string]command{
	"/rerun-seed 3":                            {name: rerunName, seeds: []int{3}},
	"  /Rerun-Seed\u00a03, 1 3\r\nThanks":      {name: rerunName, seeds: []int{1, 3}},
	"Please:\n/rerun-seed 5..7 `./a b/r.json`": {name: rerunName, seeds: []int{5, 6, 7}, runFile: "a b/r.json"},
	"```\ncode\n```\n/rerun-seed 0":            {name: rerunName, seeds: []int{0}},

	"/ratify " + headSHA + " it is a typo\nMore.":       {name: ratifyName, head: headSHA, reason: "it is a typo"},
	"/ratify `" + strings.ToUpper(headSHA) + "` a typo": {name: ratifyName, head: headSHA, reason: "a typo"},
}

var invalidCommands = []string{
	"/rerun-seed", "/rerun-seed x", "/rerun-seed -1", "/rerun-seed 1.5", "/rerun-seed 9..1", "/rerun-seed 0..999999999999", "/rerun-seed 1 ../r.json",
	"/rerun 3", "/rerun seed 3", "/rerun_seed 3", "/re-run-seed 3", "/rerunseed 3", "/rerun-seeds 3", "/rerun-seed3", "/rerun-sed 3", "/renur-seed 3",
	"/ratify", "/ratify " + headSHA, "/ratify " + headSHA[:12] + " why", "/ratify because", "/ratfy " + headSHA + " why", "/ratified",
	"/rerun-seed 1\n/rerun-seed 2",
}

var nonCommands = []string{
	"", "Looks fine.", "/retest", "/rerun", "/rerun-failed", "/rerun ci", "/released", "/rates/2020.csv is missing", "Try /rerun-seed 3", "`/rerun-seed 3`",
	"> /rerun-seed 3", "    /rerun-seed 3", "```\n/rerun-seed 3\n```", "````\n```\n/rerun-seed 3\n````", "~~~text\n/rerun-seed 3",
	"<!--\n/ratify " + headSHA + " hidden\n-->", "<!--\n/rerun-seed 3", "<!-- a -->/rerun-seed 3",
}

func TestParseCommand(t *testing.T) {
	for text, expected := range validCommands {
		if got := parseCommand(text); !reflect.DeepEqual(got, &expected) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
	for _, text := range invalidCommands {
		if got := parseCommand(text); got == nil || got.syntaxError == "" {
			t.Errorf("%q: expected a syntax error, got %+v", text, got)
		}
	}
	for _, text := range nonCommands {
		if got := parseCommand(text); got != nil {
			t.Errorf("%q: expected no command, got %+v", text, got)
		}
	}
}

func FuzzParseCommand(f *testing.F) {
	for text := range validCommands {
		f.Add(text)
	}
	for _, text := range slices.Concat(invalidCommands, nonCommands) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quotedCommand := parseCommand("> " + strings.ReplaceAll(text, "\n", "\n> ")); quotedCommand != nil {
			t.Errorf("the quoted text parses as %+v", quotedCommand)
		}
		switch c := parseCommand(text); {
		case c == nil:
		case c.syntaxError != "":
			if strings.ContainsAny(c.syntaxError, "\r\n") || strings.Contains(c.syntaxError, "<!--") {
				t.Errorf("the reply is not one escaped line: %q", c.syntaxError)
			}
		case c.isRatify():
			if !git.IsID(c.head) || c.reason == "" || !strings.Contains(strings.ToLower(text), c.head) {
				t.Errorf("got %+v", c)
			}
		case len(c.seeds) == 0 || len(c.seeds) > gatekeeper.MaxRerunSeeds || c.seeds[0] < 0:
			t.Errorf("got %+v", c)
		}
	})
}
