package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/comment/html"
	"github.com/gatekeeper/gatekeeper/gatekeeper/audit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

func newAuditCommand() *cobra.Command {
	var location workspaceFlags
	var out outputFlags
	cmd := &cobra.Command{
		Use:   "audit [RANGE]",
		Short: "Replay history: each change's verdict, each gate's timeline, and the ledger",
		Long: "Re-evaluates each commit of the first-parent history. RANGE is REV or FROM..TO (default: HEAD).\n" +
			"If there is a " + ledger.Branch + " branch, it also replays that ledger and lists the merges that have no passing verdict.\n\n" +
			"Exit codes: 0 no violation, 1 violation found, 2 usage error, 3 could not evaluate.",
		Example: "  gatekeeper audit\n  gatekeeper audit v1.0..main --format html > audit.html",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := location.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			request, err := newAuditRequest(cmd.Context(), w, strings.Join(args, ""))
			if err != nil {
				return err
			}
			var finish func()
			request.Progress, finish = newProgressBar(cmd.ErrOrStderr(), "Replaying")
			result, err := audit.Replay(cmd.Context(), w.repo, request)
			if finish(); err != nil {
				return err
			}
			err = out.printResult(cmd.OutOrStdout(), result, func(withFigures bool) document.Document {
				if withFigures {
					return comment.BuildAudit(result, html.BuildTimelineFigures)
				}
				return comment.BuildAudit(result, nil)
			})
			return cmp.Or(err, getVerdictError(result.Verdict))
		},
	}
	location.registerFlags(cmd)
	out.registerFlags(cmd)
	return cmd
}

func newAuditRequest(ctx context.Context, w *workspace, revisions string) (request audit.Request, err error) {
	if strings.Contains(revisions, "...") {
		return request, newUsageError("RANGE must be REV or FROM..TO, with two dots, not %q", revisions)
	}
	request = audit.Request{Data: w.data, BaseData: w.baseData, Key: w.key}
	to := revisions
	if from, rest, isRange := strings.Cut(revisions, ".."); isRange {
		to = rest
		if request.From, err = w.resolveRevision(ctx, "the range's start", cmp.Or(from, "HEAD")); err != nil {
			return request, err
		}
	}
	if request.To, err = w.resolveRevision(ctx, "the revision", cmp.Or(to, "HEAD")); err != nil {
		return request, err
	}
	request.Ledger, err = w.repo.ResolveBranch(ctx, ledger.Branch)
	return request, err
}
