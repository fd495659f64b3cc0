package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
)

type amendFlags struct {
	workspaceFlags
	proposal gatekeeper.Proposal
	tables   []string
	apply    bool
	base     string
}

func newAmendCommand() *cobra.Command {
	var f amendFlags
	cmd := &cobra.Command{
		Use:   "amend GATE",
		Short: "Write the proposal or the flip of an amendment to a locked gate",
		Long: "A locked gate changes in two pull requests. With --set, --remove or --table, this writes the proposal.\n" +
			"Once that has merged, --apply writes the flip. Both keep every other byte of the contract.",
		Example: "  gatekeeper amend model --set /rules/quality/bounds/auc/min=0.9 --reason 'The model has improved.'\n" +
			"  gatekeeper amend model --table real=corrected.csv --reason 'Row 4 was mislabelled.'\n  gatekeeper amend model --apply",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch hasEdits := len(f.proposal.Set)+len(f.proposal.Remove)+len(f.tables) > 0; {
			case f.apply && (hasEdits || f.proposal.Reason != "" || f.proposal.ID != ""):
				return newUsageError("--apply takes the changes, ID and reason from the merged proposal, so use it alone")
			case !f.apply && !hasEdits:
				return newUsageError("specify a change with --set, --remove or --table, or flip a merged proposal with --apply")
			case !f.apply && strings.TrimSpace(f.proposal.Reason) == "":
				return newUsageError("give the reason for the amendment with --reason; the scorecard and the gate's history show it")
			}
			w, err := f.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			amended, err := f.planAmendment(cmd.Context(), w, args[0])
			if err != nil {
				return toUsageError(err)
			}
			return f.writeAmendment(cmd.Context(), w, amended, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	f.registerDirectoryFlag(cmd)
	flags.StringArrayVar(&f.proposal.Set, "set", nil, "set a value, as `POINTER=VALUE`; the JSON Pointer starts at the gate (repeatable)")
	flags.StringArrayVar(&f.proposal.Remove, "remove", nil, "remove the value at `POINTER` (repeatable)")
	flags.StringArrayVar(&f.tables, "table", nil, "replace a frozen table with a pinned copy of a file, as `NAME=FILE` (repeatable)")
	flags.StringVar(&f.proposal.Reason, "reason", "", "the `TEXT` that explains the amendment")
	flags.StringVar(&f.proposal.ID, "id", "", "the amendment's `ID` (default: derived from --reason)")
	flags.BoolVar(&f.apply, "apply", false, "write the flip of the merged proposal")
	flags.StringVar(&f.base, "base", "", "the `REV` that has the merged proposal (default: the default branch)")
	return cmd
}

func (f *amendFlags) planAmendment(ctx context.Context, w *workspace, name string) (*gatekeeper.Amended, error) {
	if w.repo.Root() == "" {
		return nil, newUsageError("a bare repository has no working tree. Run amend in a clone with one")
	}
	files, err := w.loadWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	readFile := func(path string) ([]byte, error) { return os.ReadFile(w.toDiskPath(path)) }
	if f.apply {
		baseFiles, err := w.loadBaseFiles(ctx, f.base)
		if errors.Is(err, git.ErrNoDefaultBranch) {
			baseFiles = nil
		} else if err != nil {
			return nil, err
		}
		return gatekeeper.ApplyAmendment(ctx, files, baseFiles, readFile, name)
	}
	for _, assignment := range f.tables {
		table, path, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, newUsageError("--table takes NAME=FILE, such as real=corrected.csv, not %q", assignment)
		}
		content, err := os.ReadFile(w.toAbsolutePath(path))
		if err != nil {
			return nil, newUsageError("--table %s cannot be read: %w", table, err)
		}
		f.proposal.Tables = append(f.proposal.Tables, gatekeeper.TableReplacement{Name: table, FileName: filepath.Base(path), Content: content})
	}
	return gatekeeper.ProposeAmendment(ctx, files, readFile, name, f.proposal)
}

// writeAmendment writes the new tables and then the contract, and prints the effects and the next step.
func (f *amendFlags) writeAmendment(ctx context.Context, w *workspace, amended *gatekeeper.Amended, stdout io.Writer) error {
	var tables []plannedFile
	paths := slices.Sorted(maps.Keys(amended.Files))
	for _, path := range paths {
		if existing, _ := os.ReadFile(w.toDiskPath(path)); path != amended.ContractPath && !bytes.Equal(existing, amended.Files[path]) {
			tables = append(tables, plannedFile{path, amended.Files[path]})
		}
	}
	if err := createFiles(ctx, w.repo.Root(), tables); err != nil {
		return err
	}
	if err := writeFileAtomically(w.toDiskPath(amended.ContractPath), amended.Files[amended.ContractPath]); err != nil {
		return err
	}
	var lines []string
	for _, path := range paths {
		lines = append(lines, "Wrote "+path)
	}
	lines = append(lines, "")
	for _, effect := range amended.Amendment.Effects {
		lines = append(lines, fmt.Sprintf("%s %s: %s → %s", effect.Kind, effect.Subject, cmp.Or(effect.Before, "none"), cmp.Or(effect.After, "none")))
	}
	for _, finding := range amended.Findings {
		lines = append(lines, finding.Message)
	}
	command, warning := w.buildStageCommand(ctx, paths)
	lines = append(lines, strings.TrimSpace(warning), "Commit this and merge it in a pull request of its own:", "  "+document.FormatCommand(command...))
	if !f.apply {
		lines = append(lines, "Then write the flip in a second pull request:", "  "+document.FormatCommand("gatekeeper", "amend", amended.Amendment.Gate, "--apply"))
	}
	for i, line := range lines {
		lines[i] = document.EscapeNonGraphic(line)
	}
	_, err := fmt.Fprintln(stdout, strings.Join(lines, "\n"))
	return err
}
