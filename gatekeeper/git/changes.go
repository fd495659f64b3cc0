package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Change is one file that differs between two trees. A zero Entry means that the file does not exist in that tree.
type Change = struct {
	Path          string
	Before, After Entry
}

var rawDiffArgs = []string{"-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none"}

// parseChanges reads leading pairs of ":MODE MODE ID ID STATUS" and a path.
func parseChanges(records []string) (changes []Change, rest []string, err error) {
	for len(records) > 0 {
		header, ok := strings.CutPrefix(strings.TrimPrefix(records[0], "\n"), ":")
		if !ok {
			break
		}
		parts := strings.SplitN(header, " ", 5)
		if len(parts) < 5 || len(records) < 2 {
			return nil, nil, fmt.Errorf("git: malformed diff record %q", header)
		}
		var entries [2]Entry
		for i := range entries {
			mode, err := strconv.ParseUint(parts[i], 8, 32)
			if err != nil {
				return nil, nil, err
			}
			if mode != 0 {
				entries[i] = Entry{ID: parts[2+i], Mode: uint32(mode)}
			}
		}
		changes = append(changes, Change{Path: records[1], Before: entries[0], After: entries[1]})
		records = records[2:]
	}
	return changes, records, nil
}

// HasContent reports whether any ref's history, or the index, has a file with content: as it is, with
// LF line endings, or as a Git LFS pointer.
func (r *Repository) HasContent(ctx context.Context, content []byte) (bool, error) {
	stagedBytes, err := r.git.runCommand(ctx, commandOptions{env: []string{"GIT_INDEX_FILE=" + filepath.Join(r.gitDir, "index")}}, "ls-files", "--stage")
	if err != nil {
		return false, err
	}
	pointer := fmt.Appendf(nil, "version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256(content), len(content))
	for _, variant := range [][]byte{content, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), pointer} {
		id, err := r.git.readLine(ctx, commandOptions{stdin: bytes.NewReader(variant)}, "hash-object", "--stdin", "--no-filters")
		if err != nil {
			return false, err
		}
		commits, err := r.git.runCommand(ctx, commandOptions{}, "log", "--all", "--diff-merges=first-parent", "--no-patch", "--no-show-signature", "--max-count=1", "--format=%H", "--find-object="+id)
		if err != nil || len(commits) > 0 || bytes.Contains(stagedBytes, []byte(id)) {
			return err == nil, err
		}
	}
	return false, nil
}

// ExcludeFile makes this clone ignore the file at path, through info/exclude.
func (r *Repository) ExcludeFile(ctx context.Context, path string) error {
	excludePath, err := r.git.readLine(ctx, commandOptions{}, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(excludePath), 0o777)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(excludePath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n/%s\n", regexp.MustCompile(`[][*?\\ ]`).ReplaceAllString(path, `\$0`))
	return errors.Join(err, file.Close())
}
