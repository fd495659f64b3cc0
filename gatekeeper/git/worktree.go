package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CommitWorkingTree returns HEAD, and a child commit with the content that `git add --all` would stage.
// They are equal if there are no uncommitted changes. The new commit exists until Close.
func (r *Repository) CommitWorkingTree(ctx context.Context) (head, working string, err error) {
	if head, err = r.resolveLocalCommit(ctx, "HEAD"); err != nil || r.workTree == "" {
		return head, head, err
	}
	workTreeOptions := commandOptions{dir: r.workTree, env: []string{"GIT_WORK_TREE=" + r.workTree}}
	// Git LFS would otherwise store the files that it cleans inside the repository.
	lfsStorage := "lfs.storage=" + filepath.Join(r.git.tempDirectory, "lfs")
	out, err := r.git.runCommand(ctx, workTreeOptions, "-c", lfsStorage, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	if err != nil || len(out) == 0 {
		return head, head, err
	}
	index, err := r.copyIndex()
	if err != nil {
		return "", "", err
	}
	workTreeOptions.env = append(workTreeOptions.env, "GIT_INDEX_FILE="+index)

	stageOptions := workTreeOptions
	stageOptions.stdin = strings.NewReader(formatUnstagedPaths(splitRecords(out)))
	// Disabling the alternates prevents git from updating the mtime of the user's existing objects.
	stageOptions.env = append(stageOptions.env, "GIT_ALTERNATE_OBJECT_DIRECTORIES=")
	if _, err := r.git.runCommand(ctx, stageOptions, "-c", lfsStorage, "-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", "", err
	}
	tree, err := r.git.readLine(ctx, workTreeOptions, "write-tree", "--missing-ok")
	if err != nil {
		return "", "", err
	}
	var parents []string
	if head != "" {
		parents = append(parents, head)
	}
	// During a merge, the working tree already contains the changes of MERGE_HEAD.
	if mergeHeads, err := os.ReadFile(filepath.Join(r.gitDir, "MERGE_HEAD")); err == nil {
		parents = append(parents, strings.Fields(string(mergeHeads))...)
	}
	working, err = r.git.commitTree(ctx, tree, parents, "Working tree")
	return head, working, err
}

// formatUnstagedPaths returns the NUL-terminated paths of the "XY PATH" records whose working copy differs from the index.
func formatUnstagedPaths(status []string) string {
	var paths strings.Builder
	for _, record := range status {
		nestedRepository := strings.HasSuffix(record, "/")
		if len(record) > 3 && record[1] != ' ' && !nestedRepository {
			paths.WriteString(record[3:] + "\x00")
		}
	}
	return paths.String()
}

func (r *Repository) copyIndex() (string, error) {
	indexPath, copyPath := filepath.Join(r.gitDir, "index"), filepath.Join(r.git.tempDirectory, "index")
	info, err := os.Stat(indexPath)
	if errors.Is(err, fs.ErrNotExist) {
		return copyPath, nil
	}
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(indexPath)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(copyPath, content, 0o600); err != nil {
		return "", err
	}
	// Git rehashes files that are at least as new as the index. A later mtime would hide an edit in the same clock tick.
	return copyPath, os.Chtimes(copyPath, info.ModTime(), info.ModTime())
}

func (r *runner) commitTree(ctx context.Context, tree string, parents []string, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.readLine(ctx, commandOptions{stdin: strings.NewReader(message + "\n")}, args...)
}
