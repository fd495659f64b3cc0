package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
)

func newActionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Handle a workflow's event, as a step of a GitHub Actions job",
		Long: "Evaluates the pull request or merge group that triggered the workflow, replies to commands, and publishes\n" +
			"the check, the comment and the ledger entry. It reads its inputs from the runner's environment.\n\n" + exitCodesHelp,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			isBlocked, err := bot.RunAction(cmd.Context(), github.NewRunner(os.Getenv, cmd.OutOrStdout()))
			switch {
			case errors.Is(err, bot.ErrConfiguration):
				return usageError{err}
			case err == nil && isBlocked:
				return errBlocked
			}
			return err
		},
	}
}
