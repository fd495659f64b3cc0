package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// workspaceFlags contains the flags that locate the repository and the data directories.
type workspaceFlags struct{ directory, dataDirectory, baseDataDirectory, keyFile string }

func (p *workspaceFlags) registerDirectoryFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&p.directory, "directory", "C", ".", "the repository's `DIR`")
}

func (p *workspaceFlags) registerFlags(cmd *cobra.Command) {
	p.registerDirectoryFlag(cmd)
	cmd.Flags().StringVar(&p.keyFile, "key-file", "", "the secret `FILE` that decrypts sealed tables")
	cmd.Flags().StringVar(&p.dataDirectory, "data", "", "`DIR` with the external tables (those not in git)")
	cmd.Flags().StringVar(&p.baseDataDirectory, "base-data", "", "`DIR` with the base revision's external tables (at: base)")
}

// workspace is an open repository with its data directories.
type workspace struct {
	directory              string // absolute path of -C
	repo                   *git.Repository
	data, baseData         *source.Directory
	artifact, baseArtifact *source.Directory
	key                    *seal.Key
}

func (p *workspaceFlags) openWorkspace(ctx context.Context) (_ *workspace, err error) {
	w := &workspace{}
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	if w.data, err = source.OpenDirectory(p.dataDirectory); err != nil {
		return nil, newUsageError("--data must be a directory: %w", err)
	}
	if w.baseData, err = source.OpenDirectory(p.baseDataDirectory); err != nil {
		return nil, newUsageError("--base-data must be a directory: %w", err)
	}
	if w.key, err = readKeyFile(p.keyFile); err != nil {
		return nil, err
	}
	if w.directory, err = filepath.Abs(p.directory); err != nil {
		return nil, err
	}
	w.repo, err = git.Open(ctx, p.directory)
	return w, err
}

// close releases read-only resources, so its errors cannot affect a result and are ignored.
func (w *workspace) close() {
	_, _, _, _ = w.data.Close(), w.baseData.Close(), w.artifact.Close(), w.baseArtifact.Close()
	if w.repo != nil {
		_ = w.repo.Close()
	}
}

// resolveRevision returns the commit ID of revision. flag identifies the argument in the error message.
func (w *workspace) resolveRevision(ctx context.Context, flag, revision string) (string, error) {
	commit, err := w.repo.Resolve(ctx, revision)
	if err == nil && commit == "" {
		err = fmt.Errorf("%s %s does not resolve to a commit in this repository. Check its spelling, or fetch it", flag, revision)
	}
	return commit, err
}

// loadWorkingTree returns a snapshot of the working tree, including uncommitted files.
func (w *workspace) loadWorkingTree(ctx context.Context) (*source.Snapshot, error) {
	_, treeCommit, err := w.repo.CommitWorkingTree(ctx)
	if err != nil || treeCommit == "" {
		return source.New(w.repo, nil), err
	}
	return source.Load(ctx, w.repo, treeCommit)
}

// toAbsolutePath resolves argument relative to the -C directory, as git does.
func (w *workspace) toAbsolutePath(argument string) string {
	if filepath.IsAbs(argument) {
		return filepath.Clean(argument)
	}
	return filepath.Join(w.directory, argument)
}

// loadWorkingTreeWithFiles returns a snapshot of the working tree with overlay applied. It modifies no file.
func (w *workspace) loadWorkingTreeWithFiles(ctx context.Context, overlay map[string][]byte) (*source.Snapshot, error) {
	_, treeCommit, err := w.repo.CommitWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	commit, err := w.repo.Commit(ctx, treeCommit, overlay, "Preview")
	if err != nil {
		return nil, err
	}
	return source.Load(ctx, w.repo, commit)
}

// loadBaseFiles returns a snapshot of revision, or of the default branch if revision is empty.
func (w *workspace) loadBaseFiles(ctx context.Context, revision string) (*source.Snapshot, error) {
	commit, err := w.resolveBase(ctx, revision)
	if err != nil || commit == "" {
		return source.New(w.repo, nil), err
	}
	return source.Load(ctx, w.repo, commit)
}

// resolveBase returns the commit ID of revision, or of the default branch if revision is empty.
func (w *workspace) resolveBase(ctx context.Context, revision string) (string, error) {
	if revision == "" {
		return w.repo.ResolveDefaultBranch(ctx)
	}
	return w.resolveRevision(ctx, "--base", revision)
}

// toRepositoryPath converts a command-line path to one relative to the repository root. A relative
// argument that matches no file in the -C directory is treated as relative to the root already.
func (w *workspace) toRepositoryPath(argument string) string {
	file := w.toAbsolutePath(argument)
	// The root has its symbolic links resolved, so resolve those of the nearest existing ancestor too.
	for directory := filepath.Dir(file); directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if resolved, err := filepath.EvalSymlinks(directory); err == nil {
			file = filepath.Join(resolved, file[len(directory):])
			break
		}
	}
	relativePath, err := filepath.Rel(w.repo.Root(), file)
	if info, statErr := os.Stat(file); err != nil || !filepath.IsLocal(relativePath) || !filepath.IsAbs(argument) && (statErr != nil || info.IsDir()) {
		relativePath = argument
	}
	return path.Clean(filepath.ToSlash(relativePath))
}

// toArgumentPath is the inverse of toRepositoryPath: it returns path relative to the -C directory.
func (w *workspace) toArgumentPath(path string) string {
	if dir, err := filepath.EvalSymlinks(w.directory); err == nil {
		if from, err := filepath.Rel(dir, w.toDiskPath(path)); err == nil {
			return filepath.ToSlash(from)
		}
	}
	return w.toDiskPath(path)
}

func (w *workspace) toDiskPath(path string) string { return filepath.Join(w.repo.Root(), path) }

// hasFile reports whether path exists on disk, even if git ignores it.
func (w *workspace) hasFile(path string) bool { return pathExists(w.toDiskPath(path)) }

// changeFlags contains the flags that select the base and head of a change.
type changeFlags struct {
	workspaceFlags
	base, head       string
	ratified, redact bool
	reproduction     reproductionFlags
}

func (f *changeFlags) registerFlags(cmd *cobra.Command) {
	f.workspaceFlags.registerFlags(cmd)
	cmd.Flags().StringVar(&f.base, "base", "", "the `REV` that the change merges into (default: the default branch)")
	cmd.Flags().StringVar(&f.head, "head", "", "the `REV` to check (default: the working tree, uncommitted files included)")
	cmd.Flags().BoolVar(&f.ratified, "ratified", false, "preview the result after /ratify")
	cmd.Flags().BoolVar(&f.redact, "redact", false, "print only the verdict about a hidden table, for a log that others read; no query budget is enforced")
	f.reproduction.registerFlags(cmd)
}

// newRequest resolves --base and --head to a check request.
func (f *changeFlags) newRequest(ctx context.Context, w *workspace) (gatekeeper.Request, error) {
	request := gatekeeper.Request{Data: w.data, BaseData: w.baseData, Key: w.key.ToDecrypter(), Redact: f.redact, AssumeRatified: f.ratified, ResolveBranch: w.repo.ResolveBranch}
	var baseErr, headErr error
	request.Base, baseErr = w.resolveBase(ctx, f.base)
	if f.head == "" {
		request.Head, request.WorkingTree, headErr = w.repo.CommitWorkingTree(ctx)
	} else {
		request.Head, headErr = w.resolveRevision(ctx, "--head", f.head)
	}
	err := errors.Join(baseErr, headErr)
	if err == nil {
		request.DefaultTip, err = w.resolveDefaultTip(ctx, f.base)
	}
	if err == nil {
		err = f.reproduction.applyToRequest(ctx, w, &request)
	}
	return request, err
}

// resolveDefaultTip returns the tip of the default branch if base names another branch, and "" otherwise.
func (w *workspace) resolveDefaultTip(ctx context.Context, base string) (string, error) {
	name := base
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", "origin/", "upstream/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if slices.Contains([]string{"", "HEAD", "main", "master"}, name) || git.IsID(name) {
		return "", nil
	}
	if tip, err := w.repo.ResolveBranch(ctx, name); tip == "" {
		return "", err
	}
	defaultName, err := w.repo.GetDefaultBranchName(ctx)
	if err != nil || defaultName == name {
		return "", err
	}
	// Without a known default branch, the base is used as one.
	tip, err := w.repo.ResolveDefaultBranch(ctx)
	if errors.Is(err, git.ErrNoDefaultBranch) {
		return "", nil
	}
	return tip, err
}

// evaluateChange opens the workspace and calls run with the change's request and a progress bar.
func (f *changeFlags) evaluateChange[T any](cmd *cobra.Command, run func(context.Context, gatekeeper.Repository, gatekeeper.Request) (*T, error)) (*T, error) {
	w, err := f.openWorkspace(cmd.Context())
	if err != nil {
		return nil, err
	}
	defer w.close()
	request, err := f.newRequest(cmd.Context(), w)
	if err != nil {
		return nil, err
	}
	var finish func()
	request.Progress, finish = newProgressBar(cmd.ErrOrStderr(), "Recomputing")
	defer finish()
	return run(cmd.Context(), w.repo, request)
}

// newSources returns a resolver over files and the data directories, which whoever runs the command may read.
func (w *workspace) newSources(files *source.Snapshot) source.Sources {
	return source.Sources{Head: source.Layers{Git: files, Data: w.data}, Base: source.Layers{Data: w.baseData}, Policy: source.Local, Key: w.key.ToDecrypter()}
}
