package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

const diagnosticExitCodesHelp = "Exit codes: 0 completed (with any result), 1 invalid table, 2 usage error, 3 could not evaluate."

// runDiagnostic calls run with the working tree, and maps its error to the exit codes of floor and explain.
func (p *workspaceFlags) runDiagnostic(cmd *cobra.Command, run func(*workspace, gatekeeper.Sources) error) error {
	w, err := p.openWorkspace(cmd.Context())
	if err != nil {
		return err
	}
	defer w.close()
	files, err := w.loadWorkingTree(cmd.Context())
	if err != nil {
		return err
	}
	err = run(w, w.newSources(files))
	_, isRequestError := errors.AsType[*input.RequestError](err)
	switch _, isInputError := input.AsError(err); {
	case isRequestError:
		return usageError{err}
	case isInputError:
		printError(cmd.ErrOrStderr(), err.Error())
		return errBlocked
	}
	return err
}
