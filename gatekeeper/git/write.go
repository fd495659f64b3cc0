package git

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Commit creates a child of parent that adds or replaces files. An empty parent creates a root commit.
func (r *Repository) Commit(ctx context.Context, parent string, files map[string][]byte, message string) (string, error) {
	dir, err := os.MkdirTemp(r.git.tempDirectory, "commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	staging := commandOptions{env: []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}}
	var parents []string
	if parent != "" {
		parents = append(parents, parent)
		if _, err := r.git.runCommand(ctx, staging, "read-tree", "--end-of-options", parent); err != nil {
			return "", err
		}
	}
	var entries strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		id, err := r.git.readLine(ctx, commandOptions{stdin: bytes.NewReader(files[path])}, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		r.fetched.Store(id, true)
		fmt.Fprintf(&entries, "100644 %s\t%s\x00", id, path)
	}
	update := staging
	update.stdin = strings.NewReader(entries.String())
	if _, err := r.git.runCommand(ctx, update, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	// A mirror contains only the blobs that were read, and must not fetch the others here.
	tree, err := r.git.readLine(ctx, staging, "write-tree", "--missing-ok")
	if err != nil {
		return "", err
	}
	return r.git.commitTree(ctx, tree, parents, message)
}

// Push fast-forwards ref on a mirror's remote to commit. It returns ErrRejected if another
// writer updated ref first.
func (r *Repository) Push(ctx context.Context, commit, ref string) error {
	_, err := r.git.runCommand(ctx, commandOptions{}, "push", "--quiet", "--no-thin", "--no-verify", "origin", commit+":"+ref)
	if stderrContains(err, "[rejected]", "cannot lock ref", "failed to update ref", "reference already exists", "incorrect old value") {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	return err
}
