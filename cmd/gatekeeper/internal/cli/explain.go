package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/diagnose"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

type explainFlags struct {
	workspaceFlags
	outputFlags
	against, gate, metric string
	holdout               bool
	seed                  uint32
}

func newExplainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain RUN_FILE [OTHER_RUN]",
		Short: "Show which columns distinguish the candidate from the real data",
		Long: "Shows which columns distinguish a run's candidate from the real data, and whether another run has the same defect.\n" +
			"It compares with the training split unless --holdout or --against is set. For a gate without runs, pass the gate name.\n\n" + diagnosticExitCodesHelp,
		Example: "  gatekeeper explain runs/earnings/a/run.json\n  gatekeeper explain runs/earnings/a/run.json runs/earnings/b/run.json --against data/train.csv",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.runDiagnostic(cmd, func(w *workspace, sources gatekeeper.Sources) error { return f.runExplain(cmd, w, sources, args) })
		},
	}
	f.workspaceFlags.registerFlags(cmd)
	f.outputFlags.registerFlags(cmd)
	cmd.Flags().StringVar(&f.against, "against", "", "compare with the real table in `FILE` instead of the training split")
	cmd.Flags().BoolVar(&f.holdout, "holdout", false, "compare with the holdout, and disclose that in the output")
	cmd.Flags().StringVar(&f.gate, "gate", "", "the gate's `NAME`, if several gates match the run")
	cmd.Flags().StringVar(&f.metric, "metric", "", "the classifier's `NAME` (default: the gated classifier with the highest score)")
	cmd.Flags().Uint32Var(&f.seed, "seed", 0, "the seed `N` to explain (default: the first)")
	cmd.MarkFlagsMutuallyExclusive("against", "holdout")
	return cmd
}

func (f *explainFlags) runExplain(cmd *cobra.Command, w *workspace, sources gatekeeper.Sources, args []string) (err error) {
	request := diagnose.ExplainRequest{Holdout: f.holdout, Metric: f.metric}
	if request.Job, err = findRun(cmd.Context(), sources.Head.Git, w.toRepositoryPath(args[0]), f.gate); err != nil {
		return err
	}
	if len(args) > 1 {
		other, err := findRun(cmd.Context(), sources.Head.Git, w.toRepositoryPath(args[1]), request.Gate)
		if err != nil {
			return err
		}
		if request.Other = other.Run; other.Run == request.Run {
			return newUsageError("OTHER_RUN must be a second run file of %s", request.Gate)
		}
	}
	if cmd.Flags().Changed("seed") {
		request.Seed = new(int(f.seed))
	}
	if f.against != "" {
		var directory *source.Directory
		if request.Against, directory, err = f.findReferenceTable(w, sources); err != nil {
			return err
		}
		defer directory.Close()
		request.Against.Name = f.against
	}
	var finish func()
	request.Progress, finish = newProgressBar(cmd.ErrOrStderr(), "Fitting")
	explanation, err := diagnose.Explain(cmd.Context(), sources, request)
	if finish(); err != nil {
		return err
	}
	return f.printResult(cmd.OutOrStdout(), explanation, func(withFigures bool) document.Document {
		if withFigures {
			return comment.BuildExplanation(explanation, html.BuildExplanationFigures(explanation))
		}
		return comment.BuildExplanation(explanation, nil)
	})
}

// findRun returns the job of run under gateName. If gateName is empty, exactly one gate must match.
func findRun(ctx context.Context, files *source.Snapshot, run, gateName string) (gatekeeper.Job, error) {
	jobs, err := gatekeeper.FindJobs(ctx, files, run)
	if err != nil {
		return gatekeeper.Job{}, err
	}
	switch jobs = slices.DeleteFunc(jobs, func(job gatekeeper.Job) bool { return gateName != "" && job.Gate != gateName }); {
	case len(jobs) == 0:
		return gatekeeper.Job{}, newUsageError("%s is not a run of gate %s", run, gateName)
	case len(jobs) > 1:
		return gatekeeper.Job{}, newUsageError("%s is a run of both %s and %s. Choose one with --gate.", run, jobs[0].Gate, jobs[1].Gate)
	case jobs[0].Run == "" && jobs[0].Spec.Runs != "":
		return gatekeeper.Job{}, newUsageError("gate %s has runs, so specify a run file that matches %s", run, jobs[0].Spec.Runs)
	}
	return jobs[0], nil
}

// findReferenceTable resolves --against in the working tree, the data directory or the file system.
// The caller closes the returned directory, which may be nil.
func (f *explainFlags) findReferenceTable(w *workspace, sources gatekeeper.Sources) (*diagnose.File, *source.Directory, error) {
	path := w.toRepositoryPath(f.against)
	if sources.Head.Git.Has(path) {
		return &diagnose.File{Source: sources.Head.Git, Path: path}, nil, nil
	}
	file, err := filepath.EvalSymlinks(w.toAbsolutePath(f.against))
	if os.IsNotExist(err) && sources.Head.Data.Has(path) {
		return &diagnose.File{Source: sources.Head.Data, Path: path}, nil, nil
	}
	if err != nil {
		return nil, nil, newUsageError("--against must be the path of a table file: %w", err)
	}
	directory, err := source.OpenDirectory(filepath.Dir(file))
	return &diagnose.File{Source: directory, Path: filepath.Base(file)}, directory, err
}
