// Package gittest builds real git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Remove is the content in Files that deletes a file.
const Remove = "\x00remove"

// Files maps paths to their content.
type Files = map[string]string

// Repo is a repository with a working tree, whose first branch is main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New creates an empty repository that is removed when the test ends.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t}
	r.RunGit("init", "--quiet", "--template=", "--initial-branch=main")
	return r
}

// RunGit runs git with args, ignoring the user's configuration, and returns its trimmed output.
func (r *Repo) RunGit(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com",
		"-c", "core.fsync=none", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_DATE=2027-01-04T12:00:00Z", "GIT_COMMITTER_DATE=2027-01-04T12:00:00Z")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// WriteFiles writes or deletes files in the working tree.
func (r *Repo) WriteFiles(files Files) {
	r.t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, filepath.FromSlash(name))
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && content == Remove {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits the entire working tree, and returns the commit's ID.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.WriteFiles(files)
	r.RunGit("add", "--all")
	r.RunGit("commit", "--quiet", "--allow-empty", "--message", message)
	return r.RunGit("rev-parse", "HEAD")
}
