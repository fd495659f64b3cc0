package source_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

// The digest of "abc" is the first example of FIPS 180-2.
const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestGlob(t *testing.T) {
	files := sourcetest.NewSnapshot(map[string]string{"runs/a/run.json": "", "runs/b.json": "", "runs.json": "", "runs0/c.json": "", "x/runs/d.json": ""})
	for pattern, expected := range map[string][]string{
		"runs/**":        {"runs/a/run.json", "runs/b.json"},
		"runs/*.json":    {"runs/b.json"},
		"runs*/*.json":   {"runs/b.json", "runs0/c.json"},
		"**/d.json":      {"x/runs/d.json"},
		"runs.json":      {"runs.json"},
		"{x/runs,y}/d.*": {"x/runs/d.json"},
		"runs":           {},
	} {
		if got := files.Glob(pattern); !slices.Equal(got, expected) {
			t.Errorf("%s matches %q, expected %q", pattern, got, expected)
		}
	}
}

func TestLFSPointerResolvesToObject(t *testing.T) {
	files := sourcetest.NewSnapshot(map[string]string{
		"object":  "abc",
		"pointer": fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 3\n", abc),
	})
	for _, path := range []string{"object", "pointer"} {
		digest, err := files.Digest(t.Context(), path)
		if expected := (source.Digest{SHA256: abc, Size: 3}); err != nil || digest != expected {
			t.Errorf("Digest(%s) = %v, %v; expected %v", path, digest, err, expected)
		}
		if content, err := source.ReadFile(t.Context(), files, path, 3); err != nil || string(content) != "abc" {
			t.Errorf("ReadFile(%s) = %q, %v; expected abc", path, content, err)
		}
		if _, err := source.ReadFile(t.Context(), files, path, 2); !isInputError(err) {
			t.Errorf("%s: exceeding the limit returned %v", path, err)
		}
	}
}

func isInputError(err error) bool {
	_, ok := input.AsError(err)
	return ok
}

func TestLinksAndSubmodulesAreNotRead(t *testing.T) {
	files := source.New(nil, map[string]source.Entry{"link": {ID: "1", Mode: 0o120000}, "module": {ID: "2", Mode: 0o160000}})
	for _, path := range []string{"link", "module", "absent"} {
		if _, _, err := files.Open(t.Context(), path); !isInputError(err) {
			t.Errorf("Open(%s) error = %v, expected an input error", path, err)
		}
	}
	regular := source.New(nil, map[string]source.Entry{"link": {ID: "1", Mode: 0o100755}, "module": {ID: "2", Mode: 0o160000}})
	if got := source.ListChanged(regular, files); !slices.Equal(got, []string{"link"}) {
		t.Errorf("ListChanged = %q, expected only link", got)
	}
}

func TestDirectoryRejectsPathTraversal(t *testing.T) {
	outer := t.TempDir()
	inner, secret := filepath.Join(outer, "data"), filepath.Join(outer, "secret")
	for _, err := range []error{
		os.Mkdir(inner, 0o755), os.WriteFile(secret, nil, 0o644), os.WriteFile(filepath.Join(inner, "table"), []byte("abc"), 0o644),
		os.Symlink(secret, filepath.Join(inner, "link")), os.Symlink("..", filepath.Join(inner, "up")), os.Symlink("table", filepath.Join(inner, "alias")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	directory, err := source.OpenDirectory(inner)
	if err != nil {
		t.Fatal(err)
	}
	defer directory.Close()
	for _, path := range []string{"../secret", secret, "link", "up/secret", "up", "."} {
		if _, err := directory.Digest(t.Context(), path); !isInputError(err) {
			t.Errorf("Digest(%s) error = %v, expected an input error", path, err)
		}
	}
	if digest, err := directory.Digest(t.Context(), "alias"); err != nil || digest.SHA256 != abc {
		t.Errorf("a link inside the directory returned %v, %v", digest, err)
	}
}

func TestFollowUpdatesCachedPaths(t *testing.T) {
	before := sourcetest.NewSnapshot(map[string]string{"b": "", "c/d": "", "e": "", "f": "", "h": ""})
	after := sourcetest.NewSnapshot(map[string]string{"a": "", "c": "", "e": "edited", "f": "", "g": "", "i": ""})
	if got, expected := after.InheritFrom(before), []string{"a", "b", "c", "c/d", "e", "g", "h", "i"}; !slices.Equal(got, expected) {
		t.Errorf("%q changed, expected %q", got, expected)
	}
	if got, expected := after.Glob("**"), []string{"a", "c", "e", "f", "g", "i"}; !slices.Equal(got, expected) {
		t.Errorf("it contains %q, expected %q", got, expected)
	}
}

func TestCachedGlobsStayCorrectAcrossSnapshots(t *testing.T) {
	paths := []string{"a", "runs", "runs.json", "runs/a.json", "runs/a/run.json", "runs/b/run.json", "runs/b/x", "runs0/run.json", "z/runs/run.json"}
	patterns := []string{"**", "runs", "runs/**", "runs/*/run.json", "**/run.json", "runs*/*.json"}
	random := rand.New(rand.NewPCG(1, 2))
	before := sourcetest.NewSnapshot(nil)
	for range 500 {
		files := map[string]string{}
		for _, path := range paths {
			if content := random.IntN(3); content > 0 {
				files[path] = fmt.Sprint(content)
			}
		}
		after := sourcetest.NewSnapshot(files)
		after.InheritFrom(before)
		pattern := patterns[random.IntN(len(patterns))]
		expected := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return files[path] == "" || !doublestar.MatchUnvalidated(pattern, path)
		})
		got := after.Glob(pattern)
		if !slices.Equal(got, expected) {
			t.Fatalf("%s in %q returned %q, expected %q", pattern, files, got, expected)
		}
		clear(got) // a caller's edits must not reach later snapshots
		if before = after; random.IntN(10) == 0 {
			before = sourcetest.NewSnapshot(files)
		}
	}
}
