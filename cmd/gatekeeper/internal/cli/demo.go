package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/demo"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Check passing, failing, tampered and sealed changes to a generated repository",
		Long:  "Generates a temporary repository with a locked gate, checks four changes to it, and prints each scorecard. It requires only git.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stdout, out := cmd.OutOrStdout(), outputFlags{format: "text"}
			fmt.Fprintf(stdout, "%s\n\n%s", demo.Introduction, demo.Contract)
			err := demo.Run(cmd.Context(), func(change demo.Change, result *report.Report) error {
				fmt.Fprintf(stdout, "\n━━ %s ━━\n%s\n\n", change.Title, change.Description)
				return out.printResult(stdout, result, newScorecardBuilder(result))
			})
			if err == nil {
				_, err = fmt.Fprintln(stdout, "\nTo add a gate for your model:\n  gatekeeper init --from predictions.csv --label y --score p")
			}
			return err
		},
	}
}
