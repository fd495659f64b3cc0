package source_test

import (
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func TestFileSetSelectsMembers(t *testing.T) {
	paths := []string{"a.csv", "d.csv", "d/.a.crc", "d/[x]?.csv", "d/a.csv", "d/e/b.csv", "dd/a.csv"}
	for path, expected := range map[string][]string{
		"d":          {"d/[x]?.csv", "d/a.csv", "d/e/b.csv"},
		"*.csv":      {"a.csv", "d.csv"},
		"d/**/b.csv": {"d/e/b.csv"},
		"**/a.csv":   {"a.csv", "d/a.csv", "dd/a.csv"},
		"d/[x]?*":    {"d/[x]?.csv"},
		"d/.*":       {"d/.a.crc"},
		"{x}/a.csv":  {"d/a.csv", "dd/a.csv"},
		"a":          nil,
	} {
		if got := source.NewFileSet(path).SelectMembers(paths); !slices.Equal(got, expected) {
			t.Errorf("%s selects %q, expected %q", path, got, expected)
		}
	}
	if got := source.NewFileSet("r/s_{task}_*.jsonl").ListCaptures("r/s_arc_easy_2025.jsonl"); !slices.Equal(got, []string{"arc_easy"}) {
		t.Errorf("captures = %q, expected the longest match", got)
	}
}

func TestSetDigestIsThatOfItsChecksumListing(t *testing.T) {
	// The output of: printf 1 >a; printf 2 >b; sha256sum a b | shasum -a 512256
	const expected = "b46a5949862d7528f680d92c2e9463581a1198a7397a9456f67151358cb94356"
	files := sourcetest.NewSnapshot(map[string]string{"d/a": "1", "d/b": "2"})
	for _, path := range []string{"d", "d/*"} {
		if digest, err := files.Digest(t.Context(), path); err != nil || digest != (source.Digest{SHA256: expected, Size: 2}) {
			t.Errorf("%s: digest = %v, %v", path, digest, err)
		}
	}
}

func FuzzFileSet(f *testing.F) {
	f.Add("d/**/{a}_*.csv", "d/e/x_y.csv")
	f.Add("{a}{b}", "xy")
	f.Fuzz(func(t *testing.T, path, file string) {
		set := source.NewFileSet(path)
		if set.Contains(file) && (!source.IsWithin(file, set.Directory) || len(set.ListCaptures(file)) != len(set.CaptureNames)) {
			t.Errorf("%q contains %q, outside its directory or without its captures", path, file)
		}
	})
}
