package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

func newDocsCommand() *cobra.Command {
	var change changeFlags
	var write bool
	cmd := &cobra.Command{
		Use:   "docs",
		Short: "Check the marked numbers in documents, or refresh them",
		Long: "Compares each number that is followed by <!-- gatekeeper: RUN_FILE#METRIC --> with its value, in README.md and the other `documents`.\n\n" +
			"Exit codes: 0 every number is right, 1 one is wrong or has no value, 2 usage error, 3 could not evaluate.",
		Example: "  gatekeeper docs\n  gatekeeper docs --write",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := change.evaluateChange(cmd, gatekeeper.CheckDocuments)
			if err == nil && write && len(result.Corrected) > 0 {
				if err = writeDocuments(cmd, &change, result); err == nil {
					result, err = change.evaluateChange(cmd, gatekeeper.CheckDocuments)
				}
			}
			if err != nil {
				return toUsageError(err)
			}
			return printDocumentCheck(cmd.OutOrStdout(), result)
		},
	}
	change.registerFlags(cmd)
	cmd.Flags().BoolVar(&write, "write", false, "replace each wrong number, keeping its digits and format")
	return cmd
}

func writeDocuments(cmd *cobra.Command, change *changeFlags, result *gatekeeper.DocumentCheck) error {
	w, err := change.openWorkspace(cmd.Context())
	if err != nil {
		return err
	}
	defer w.close()
	crlf, lf := []byte("\r\n"), []byte("\n")
	for _, path := range slices.Sorted(maps.Keys(result.Corrected)) {
		correction := result.Corrected[path]
		onDisk, err := os.ReadFile(w.toDiskPath(path))
		if err != nil {
			return err
		}
		// git may have normalized the line endings of its copy.
		if bytes.Equal(onDisk, bytes.ReplaceAll(correction.Old, lf, crlf)) {
			correction.New = bytes.ReplaceAll(correction.New, lf, crlf)
		} else if !bytes.Equal(onDisk, correction.Old) {
			return newUsageError("%s differs from the version that was checked, so it was not written. Run this on the working tree, without --head", path)
		}
		if err := writeFileAtomically(w.toDiskPath(path), correction.New); err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), document.EscapeNonGraphic(path), "was updated.")
	}
	return nil
}

func printDocumentCheck(out io.Writer, result *gatekeeper.DocumentCheck) error {
	for _, finding := range result.Findings {
		fmt.Fprintln(out, document.EscapeNonGraphic(fmt.Sprintf("%s:%d: %s", finding.Path, finding.Line, finding.Message)))
	}
	fmt.Fprintf(out, "%d of %s right.\n", result.Numbers.Checked-result.Numbers.Failed, document.FormatCount(result.Numbers.Checked, "marked number"))
	if len(result.Findings) > 0 {
		return errBlocked
	}
	return nil
}
