package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

const (
	exitMayMerge     = 0
	exitBlocked      = 1
	exitUsage        = 2
	exitNotEvaluated = 3
	exitCodesHelp    = "Exit codes: 0 may merge, 1 blocked, 2 usage error, 3 could not evaluate."
)

// errBlocked selects exitBlocked. The command has already printed the reason.
var errBlocked = errors.New("blocked")

// usageError wraps an error caused by an invalid command-line argument.
type usageError struct{ error }

func newUsageError(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// toUsageError wraps err in a usageError if it is a rejected request or an input error.
func toUsageError(err error) error {
	_, isRequestError := errors.AsType[*input.RequestError](err)
	if _, isInputError := input.AsError(err); isRequestError || isInputError {
		return usageError{err}
	}
	return err
}

func newCommands() []*cobra.Command {
	return []*cobra.Command{
		newCheckCommand(),
		newDemoCommand(),
		newInitCommand(),
		newCompareCommand(),
		newAmendCommand(),
		newKeygenCommand(),
		newSealCommand(),
		newScoreCommand(),
		newDocsCommand(),
		newRerunCommand(),
		newFloorCommand(),
		newExplainCommand(),
		newDoctorCommand(),
		newActionCommand(),
		newServeCommand(),
		newAuditCommand(),
	}
}

// Run executes the command in args and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	argumentsValid := false
	root := &cobra.Command{
		Use:           "gatekeeper",
		Long:          "Gatekeeper enforces evaluation gates that are locked before any run.\n\n" + exitCodesHelp,
		Version:       gatekeeper.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Any error that cobra returns before this hook is a usage error.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			argumentsValid = err == nil
			return err
		},
		// A CI job without a subcommand has checked nothing, so it must not exit with 0.
		RunE: func(cmd *cobra.Command, _ []string) error {
			return errors.Join(cmd.Help(), newUsageError("specify a command, such as check"))
		},
	}
	root.AddCommand(newCommands()...)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	_, isUsageError := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitMayMerge
	case errors.Is(err, errBlocked):
		return exitBlocked
	case isUsageError || !argumentsValid:
		printError(stderr, fmt.Sprintf("%v\nSee `%s --help`.", err, cmd.CommandPath()))
		return exitUsage
	default:
		printError(stderr, "could not evaluate: "+err.Error())
		return exitNotEvaluated
	}
}

// printError prints message to stderr with each line sanitized, since it may contain untrusted text.
func printError(stderr io.Writer, message string) {
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(stderr, "gatekeeper:", document.BuildLine(line))
		}
	}
}
