// Package git reads commits and blobs through the git program, and never checks anything out.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Repository is a user's repository, opened read-only, or a mirror that Gatekeeper owns.
// It is safe for concurrent use.
type Repository struct {
	gitDir   string
	workTree string // empty if bare
	lfsDirs  []string
	git      *runner
	remote   *Remote

	readers readerPool
	trees   treeCache
	fetched sync.Map // IDs of the blobs that are present in a mirror
	fetchMu sync.Mutex

	isPartialClone bool
	// mergeMutex guards hasMergeRepository, which prepareMerge sets.
	mergeMutex         sync.Mutex
	hasMergeRepository bool
}

// ErrShallow means that history is missing, so neither a merge nor earlier attempts can be verified.
var ErrShallow = errors.New("this is a shallow clone, and a verdict requires the full history. " +
	"Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout")

func newRepository(env []string) *Repository {
	git := &runner{env: env}
	return &Repository{git: git, readers: readerPool{git: git}}
}

// Open opens the repository that contains dir.
func Open(ctx context.Context, dir string) (*Repository, error) {
	r := newRepository(buildEnvironment(pinnedSettings))
	out, err := r.git.runCommand(ctx, commandOptions{dir: dir}, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
		"--is-shallow-repository", "--is-inside-work-tree", "--show-cdup")
	if err != nil {
		return nil, fmt.Errorf("cannot open %s. Run inside a git repository, or name one with -C: %w", dir, err)
	}
	lines := strings.Split(string(out), "\n")
	if len(lines) < 5 {
		return nil, fmt.Errorf("git 2.38 or later is required: rev-parse printed %q", out)
	}
	commonDir := lines[1]
	r.gitDir = lines[0]
	if lines[2] != "false" {
		return nil, ErrShallow
	}
	if lines[3] == "true" {
		if r.workTree, err = resolveRealPath(dir); err != nil {
			return nil, err
		}
		r.workTree = filepath.Join(r.workTree, lines[4])
	}
	if r.git.tempDirectory, err = os.MkdirTemp("", "gatekeeper-"); err != nil {
		return nil, err
	}
	r.isPartialClone = hasPromisorPack(filepath.Join(commonDir, "objects"))
	r.lfsDirs = []string{filepath.Join(commonDir, "lfs"), filepath.Join(r.git.tempDirectory, "lfs")}
	r.git.env = append(r.git.env, "GIT_DIR="+r.gitDir, "GIT_OBJECT_DIRECTORY="+r.git.tempDirectory,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(commonDir, "objects")))
	return r, nil
}

func resolveRealPath(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Root returns the root directory of the working tree, or "" for a bare repository.
func (r *Repository) Root() string { return r.workTree }

// Close stops git's processes and removes temporary files.
func (r *Repository) Close() error {
	r.readers.stopReaders()
	return os.RemoveAll(r.git.tempDirectory)
}
