package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const sha256IDLength = 64

// Merge returns head merged into base, as a revision for Files, or else the conflicting paths.
// Both are commit IDs. Unrelated histories conflict at ".".
func (r *Repository) Merge(ctx context.Context, base, head string) (merged string, conflicts []string, err error) {
	if isFastForward, err := r.isRecentFirstParent(ctx, base, head); isFastForward || err != nil {
		return head, nil, err
	}
	mergeBase, err := r.git.readLine(ctx, commandOptions{}, "merge-base", "--end-of-options", base, head)
	switch {
	case isNegativeResult(err):
		return "", []string{"."}, nil
	case err != nil:
		return "", nil, err
	case mergeBase == base:
		return head, nil, nil
	}
	options, err := r.prepareMerge(ctx, mergeBase, base, head)
	if err != nil {
		return "", nil, err
	}
	out, err := r.git.runCommand(ctx, options, "-c", "core.attributesFile="+os.DevNull, "-c", "merge.renames=true", "-c", "merge.directoryRenames=false",
		"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", base, head)
	records := splitRecords(out)
	switch {
	case len(records) == 0 || !IsID(records[0]):
		return "", nil, errors.Join(errors.New("cannot merge; git 2.38 or later is required"), err)
	case len(records) > 1:
		return "", records[1:], nil
	}
	return records[0], nil, err
}

// prepareMerge returns the options under which git merges with no local configuration or attributes. No setting
// disables info/attributes or a merge driver, so a user's objects are merged in an empty repository.
func (r *Repository) prepareMerge(ctx context.Context, mergeBase, base, head string) (commandOptions, error) {
	options := commandOptions{env: []string{"GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}}
	if r.remote != nil {
		return options, nil
	}
	if r.isPartialClone {
		// The empty repository has no remote, so these diffs fetch the blobs that the merge reads.
		for _, commit := range []string{base, head} {
			if _, err := r.git.runCommand(ctx, commandOptions{}, "diff-tree", "-r", "--shortstat", "--end-of-options", mergeBase, commit); err != nil {
				return options, err
			}
		}
	}
	gitDir := filepath.Join(r.git.tempDirectory, "merge.git")
	options.env = append(options.env, "GIT_DIR="+gitDir)
	r.mergeMutex.Lock()
	defer r.mergeMutex.Unlock()
	if r.hasMergeRepository {
		return options, nil
	}
	objectFormat := "sha1"
	if len(mergeBase) == sha256IDLength {
		objectFormat = "sha256"
	}
	_, err := r.git.runCommand(ctx, options, "init", "--quiet", "--template=", "--object-format="+objectFormat)
	r.hasMergeRepository = err == nil
	return options, err
}

// hasPromisorPack reports whether objectDirectory is that of a partial clone.
func hasPromisorPack(objectDirectory string) bool {
	packs, _ := fs.Glob(os.DirFS(objectDirectory), "pack/*.promisor") // the pattern is valid
	return len(packs) > 0
}
