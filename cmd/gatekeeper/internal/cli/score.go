package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newScoreCommand() *cobra.Command {
	var location workspaceFlags
	var out outputFlags
	var base string
	var write bool
	cmd := &cobra.Command{
		Use:   "score RUN_FILE",
		Short: "Score one run from the working tree, and record its values",
		Long: "Scores a run under its gate, draft or locked, reading both from the working tree. For a gate without runs, pass the gate name.\n" +
			"Only check compares locks and reads history.\n\nExit codes: 0 the run passes, 1 it does not pass, 2 usage error, 3 could not evaluate.",
		Example: "  gatekeeper score runs/first/run.json --write\n  gatekeeper score model",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := location.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			s := &scorer{workspace: w, runPath: w.toRepositoryPath(args[0]), sources: w.newSources(nil)}
			if argument := w.toAbsolutePath(args[0]); write && !w.hasFile(s.runPath) && pathExists(filepath.Dir(argument)) {
				s.runPath = w.toRepositoryPath(argument) // a new file in an existing directory
			}
			var finish func()
			s.progress, finish = newProgressBar(cmd.ErrOrStderr(), "Recomputing")
			result, message, err := s.scoreRun(cmd.Context(), base, write)
			if finish(); err != nil {
				return toUsageError(err)
			}
			err = out.printResult(cmd.OutOrStdout(), result, func(withFigures bool) document.Document {
				if withFigures {
					return comment.BuildScore(result, comment.Options{Figures: html.BuildRunFigures})
				}
				return comment.BuildScore(result, comment.Options{})
			})
			if write {
				fmt.Fprintln(cmd.ErrOrStderr(), document.EscapeNonGraphic(s.runPath), message)
			}
			if result.Verdict != report.Passed {
				return cmp.Or(err, errBlocked)
			}
			return err
		},
	}
	location.registerFlags(cmd)
	out.registerFlags(cmd)
	cmd.Flags().StringVar(&base, "base", "", "the `REV` that contains the merged runs and the tables with at: base (default: the default branch)")
	cmd.Flags().BoolVar(&write, "write", false, "record the values, the verdict and the inputs' digests in the run file")
	return cmd
}

// scorer scores one run of the working tree.
type scorer struct {
	*workspace
	runPath  string
	sources  gatekeeper.Sources
	progress func(done, total int)
}

// scoreRun scores s.runPath. If write is true, it also updates the run file, and message describes the outcome.
func (s *scorer) scoreRun(ctx context.Context, base string, write bool) (result *report.Score, message string, err error) {
	if s.sources.Base.Git, err = s.loadBaseFiles(ctx, base); err != nil {
		return nil, "", err
	}
	if s.sources.Head.Git, err = s.loadWorkingTree(ctx); err != nil {
		return nil, "", err
	}
	if !s.sources.Head.Git.Has(s.runPath) && path.Ext(s.runPath) == ".json" && s.hasFile(s.runPath) {
		return nil, "", newUsageError("git ignores %s, so check cannot read it. Run `%s`", s.runPath, document.FormatCommand("git", "add", "--force", s.toArgumentPath(s.runPath)))
	}
	if write {
		return s.recordRun(ctx)
	}
	result, err = gatekeeper.Score(ctx, s.sources, s.runPath, s.progress)
	return result, "", err
}

func (s *scorer) recordRun(ctx context.Context) (result *report.Score, message string, err error) {
	content := []byte("{}\n")
	if !s.hasFile(s.runPath) && filepath.IsLocal(s.runPath) && path.Ext(s.runPath) == ".json" {
		if s.sources.Head.Git, err = s.loadWorkingTreeWithFiles(ctx, map[string][]byte{s.runPath: content}); err != nil {
			return nil, "", err
		}
	}
	jobs, err := s.findEditableJobs(ctx)
	if err != nil {
		return nil, "", err
	}
	result, err = gatekeeper.Score(ctx, s.sources, s.runPath, s.progress)
	if err != nil || slices.ContainsFunc(result.Runs, func(run report.Run) bool { return run.Verdict == report.Errored }) {
		return result, "was not written, because the run could not be evaluated.", err
	}
	// Read from disk, since git may have normalized the line endings of its copy.
	if s.hasFile(s.runPath) {
		if content, err = os.ReadFile(s.toDiskPath(s.runPath)); err != nil {
			return nil, "", err
		}
	}
	recordedBytes, err := gatekeeper.RecordRun(ctx, content, s.sources, jobs, result.Runs)
	if err != nil || bytes.Equal(recordedBytes, content) {
		return result, "is up to date.", err
	}
	// Score the updated file, so that the output matches what a later check reports.
	editedSnapshot, err := s.loadWorkingTreeWithFiles(ctx, map[string][]byte{s.runPath: recordedBytes})
	if err != nil {
		return nil, "", err
	}
	s.sources.Head.Git = s.sources.Head.Git.With(editedSnapshot, []string{s.runPath})
	if result, err = gatekeeper.Score(ctx, s.sources, s.runPath, s.progress); err != nil {
		return nil, "", err
	}
	return result, "was updated with these values, the verdict and the inputs' digests.", writeFileAtomically(s.toDiskPath(s.runPath), recordedBytes)
}

// findEditableJobs returns the jobs of s.runPath, or a usage error if the run is merged and protected.
func (s *scorer) findEditableJobs(ctx context.Context) ([]gatekeeper.Job, error) {
	jobs, err := gatekeeper.FindJobs(ctx, s.sources.Head.Git, s.runPath)
	if err != nil {
		return nil, err
	}
	if jobs[0].Run == "" {
		return nil, newUsageError("--write requires a run file, but %s is a gate name", s.runPath)
	}
	protected, err := gatekeeper.IsProtected(ctx, s.sources.Head.Git, s.runPath)
	if s.sources.Base.Git.Has(s.runPath) && (protected || slices.ContainsFunc(jobs, func(job gatekeeper.Job) bool { return job.Spec.Locked })) {
		return nil, newUsageError("%s is already on the base, and a merged run is immutable. To correct it, add a new run that names it in \"supersedes\"", s.runPath)
	}
	return jobs, err
}
