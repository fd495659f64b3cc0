package settings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func mustDecode(t *testing.T, text string) *settings.Settings {
	t.Helper()
	s, findings := settings.Decode(contract.Parse(settings.Path, []byte(text)))
	if len(findings) > 0 {
		t.Fatalf("decoding %q failed: %+v", text, findings)
	}
	return s
}

func TestListsExtendDefaults(t *testing.T) {
	files := sourcetest.NewSnapshot(map[string]string{"runs/a": "", "runs/tmp/b": "", "logs/c": "", "logs.txt": ""})
	if got := mustDecode(t, `append_only: [logs, "!runs/tmp/**"]`).AppendOnly.ListMatches(files); !slices.Equal(got, []string{"logs/c", "runs/a"}) {
		t.Errorf("append-only files = %q, expected the excluded ones to be omitted", got)
	}
	if !(settings.Globs{"a/**"}).Match("a") {
		t.Error("a/** must match a file named a, because it may replace the glob a")
	}
	if s := mustDecode(t, "# nothing yet\n"); !s.SelfRatify || !s.Contracts.Match("gates.yaml") {
		t.Errorf("settings = %+v, expected the defaults", s)
	}
}

func TestInvalidSettingsAreReported(t *testing.T) {
	for text, expected := range map[string]string{
		"apend_only: [a]":                              "append_only",
		"frozen: [/protocol.md]":                       "root",
		"frozen: [../a]":                               "root",
		"frozen: ['a[']":                               "brackets",
		"frozen: ['gates.yaml#key']":                   "FILE#/key",
		"append_only: ['gates.yaml#/key']":             "FILE#/key",
		"ratifiers: ['@org/team']":                     "login",
		"rerun_workflow: a/b.yml":                      "name of a file",
		"frozen: [a]\nfrozen: [b]":                     "frozen",
		"frozen: [" + strings.Repeat("a,", 1001) + "]": "limit",
	} {
		_, findings := settings.Decode(contract.Parse(settings.Path, []byte(text)))
		if len(findings) == 0 || !strings.Contains(findings[0].Message, expected) || findings[0].Line == 0 {
			t.Errorf("%.40q: findings = %+v, expected %q with a line", text, findings, expected)
		}
	}
}

func TestLooseningsAreDetected(t *testing.T) {
	for _, c := range []struct {
		before, after string
		loosens       bool
	}{
		{"", "frozen: [a]\nself_ratify: false\nrerun_workflow: a.yml", false},
		{"frozen: [a/b, 'g.yaml#/k']", "frozen: [a/**, g.yaml]", false},
		{"append_only: [runs/**]", "", false},
		{"append_only: ['!runs/tmp/**']", "", false},
		{"ratifiers: [one, two]", "ratifiers: [One]", false},
		{"", "append_only: [logs, '!logs/*.tmp']", false},
		{"frozen: [a/b, c/**, d, e/]", "frozen: [a, c/, d/**, e]", false},
		{"append_only: ['!runs/**/*.tmp', '!*.log']", "append_only: ['!runs/**/*.tmp', '!*.log', logs, '!logs/a']", false},
		{"frozen: ['g.yaml#/k']", "frozen: ['g.yaml#/k', '!g.yaml']", false},
		{"frozen: ['g.yaml#/k']", "frozen: [g.yaml, '!g.yaml']", true},
		{"frozen: ['a/g.yaml#/k', '!a/g.yaml']", "frozen: [a/**, '!a/g.yaml']", true},
		{"frozen: [a/**]", "frozen: ['*']", true},
		{"", "append_only: ['!runs']", true},
		{"", "append_only: ['!runs/a/b']", true},
		{"", "append_only: ['!**/*.tmp']", true},
		{"frozen: [a/**]", "frozen: [a/b]", true},
		{"frozen: [ab/c]", "frozen: [a/**]", true},
		{"frozen: [g.yaml]", "frozen: ['g.yaml#/k']", true},
		{"contracts: [more.yaml]", "", true},
		{"", "manifests: ['!SHA256SUMS']", true},
		{"ratifiers: [one]", "", true},
		{"", "ratifiers: [one]", true},
		{"self_ratify: false", "", true},
		{"rerun_workflow: a.yml", "rerun_workflow: b.yml", true},
	} {
		if loosenings := mustDecode(t, c.before).ListLoosenings(mustDecode(t, c.after)); (len(loosenings) > 0) != c.loosens {
			t.Errorf("%q to %q: loosenings = %q, expected any: %t", c.before, c.after, loosenings, c.loosens)
		}
	}
}
