package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newCheckCommand() *cobra.Command {
	var change changeFlags
	var out outputFlags
	var gates []string
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Evaluate a change: locks, digests, and metrics recomputed from the data",
		Long:    "Evaluates the merge of the head into the base under the base's rules. It does not modify the repository.\n\n" + exitCodesHelp,
		Example: "  gatekeeper check\n  gatekeeper check --base origin/main --head HEAD --format json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := change.evaluateChange(cmd, func(ctx context.Context, repo gatekeeper.Repository, request gatekeeper.Request) (*report.Report, error) {
				request.OnlyGates = gates
				return gatekeeper.Check(ctx, repo, request)
			})
			if _, rejected := errors.AsType[*input.RequestError](err); rejected {
				return usageError{err}
			} else if err != nil {
				return err
			}
			return cmp.Or(out.printResult(cmd.OutOrStdout(), result, newScorecardBuilder(result)), getVerdictError(result.Verdict))
		},
	}
	change.registerFlags(cmd)
	out.registerFlags(cmd)
	cmd.Flags().StringArrayVar(&gates, "gate", nil, "evaluate only the gate with this `NAME`; locks and digests are still verified (repeatable)")
	return cmd
}

func newScorecardBuilder(result *report.Report) func(withFigures bool) document.Document {
	return func(withFigures bool) document.Document {
		var options comment.Options
		if withFigures {
			options.Figures = html.BuildRunFigures
		}
		return comment.BuildScorecard(result, options)
	}
}

func getVerdictError(verdict report.Verdict) error {
	if verdict != report.Pass {
		return errBlocked
	}
	return nil
}
