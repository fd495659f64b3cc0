package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFindRejectedTermsSplitsIdentifiers(t *testing.T) {
	for name, expected := range map[string]string{
		"outputFolder": "folder", "OUTPUT_FOLDER": "folder", "JSONFault2": "fault", "want_place": "want place",
		"hub": "hub", "fakeGitHub": "", "sortInPlace": "", "placeholder": "", "defaultValue": "",
	} {
		if actual := strings.Join(findRejectedTerms(name), " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", name, actual, expected)
		}
	}
}

func TestParseDeclarationsIgnoresReferences(t *testing.T) {
	const source = `package a
import b "fmt"
type c struct{ d int "tag" } // comment
func e(f int) (g int) {
	const h = "literal"
	i := library.Member
	for j := range i { global = j }
}`
	path := filepath.Join(t.TempDir(), "a.go")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	declarations, err := parseDeclarations(path)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, d := range declarations {
		actual = append(actual, d.name+strings.TrimPrefix(d.position, path))
	}
	if expected := strings.Fields("a:1 b:2 c:3 d:3 e:4 f:4 g:4 h:5 i:6 j:7"); !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
