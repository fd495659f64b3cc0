//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

func TestFloorWriteFailurePreservesFile(t *testing.T) {
	t.Parallel()
	const old = `{"auc": {"values": [0.5, 0.6]}}`
	repo := gittest.New(t)
	repo.Commit("Add a draft", gittest.Files{"gates.yaml": wagesDraft, "real.csv": generateWages(1, 100, 0.7, 0.5), "floors/wages.json": old})
	// The file size limit simulates a full disk.
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 1 && exec gatekeeper floor wages --seeds 0..9 -C "$0"`, repo.Dir).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "was not written") || repo.RunGit("status", "--porcelain") != "" {
		t.Errorf("got %v, %s, and the changes %q", err, out, repo.RunGit("status", "--porcelain"))
	}
}

func TestAtomicWritePreservesModeAndSymlink(t *testing.T) {
	t.Parallel()
	file, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	for _, err := range []error{os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link), writeFileAtomically(link, []byte("new"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	content, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || string(content) != "new" {
		t.Errorf("file = %q, %v, %v; expected the new content with mode 0600", content, info, err)
	}
}
