package cli

import (
	"context"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newRerunCommand() *cobra.Command {
	var change changeFlags
	var out outputFlags
	cmd := &cobra.Command{
		Use:   "rerun-seed N [RUN_FILE]",
		Short: "Recompute seeds of a run from the data, as /rerun-seed does",
		Long: "Recomputes seeds of the change's runs, or of RUN_FILE, which may be a merged run, and re-evaluates the change.\n" +
			"A seed outside the gate's list is a diagnostic, and never changes the verdict.\n\n" + exitCodesHelp,
		Example: "  gatekeeper rerun-seed 3\n  gatekeeper rerun-seed 5..19 runs/earnings/a/run.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			seeds, runFile, err := gatekeeper.ParseRerunArguments(args)
			if err != nil {
				return usageError{err}
			}
			if runFile != "" {
				runFile = path.Clean(filepath.ToSlash(runFile))
			}
			result, err := change.evaluateChange(cmd, func(ctx context.Context, repo gatekeeper.Repository, request gatekeeper.Request) (*report.Rerun, error) {
				return gatekeeper.RerunSeeds(ctx, repo, request, seeds, runFile)
			})
			if err != nil {
				return toUsageError(err)
			}
			if err := out.printResult(cmd.OutOrStdout(), result, func(bool) document.Document { return comment.BuildRerun(result) }); err != nil {
				return err
			}
			return getVerdictError(result.Report.Verdict)
		},
	}
	change.registerFlags(cmd)
	out.registerFlags(cmd)
	return cmd
}
