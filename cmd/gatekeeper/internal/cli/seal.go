package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/scaffold"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

func newSealCommand() *cobra.Command {
	var location workspaceFlags
	var keys []string
	var label string
	cmd := &cobra.Command{
		Use:   "seal FILE --id COLUMNS",
		Short: "Encrypt a table of labels, so that it can be committed",
		Long: "Encrypts FILE to the settings' `recipient`, writes its ids to a public file, and prints the table's entry with a query budget.\n" +
			"It refuses a file whose bytes are in git history.",
		Example: "  gatekeeper seal ~/labels.csv --id id --label y",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := location.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			sealed, err := w.planSealedTable(cmd.Context(), args[0], keys, label)
			if err == nil {
				err = createFiles(cmd.Context(), w.repo.Root(), sealed.files)
			}
			if err == nil {
				err = w.excludePlaintext(cmd.Context(), args[0], cmd.OutOrStdout())
			}
			if err != nil {
				return toUsageError(err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s\nWrote %s\n\nCommit both, and give the gate this table:\n  real: %s\n",
				document.EscapeNonGraphic(sealed.Path), document.EscapeNonGraphic(sealed.IDsPath), document.EscapeNonGraphic(sealed.FormatEntry()))
			return err
		},
	}
	location.registerDirectoryFlag(cmd)
	cmd.Flags().StringSliceVar(&keys, "id", nil, "the `COLUMNS` that identify a row; they stay public")
	cmd.Flags().StringVar(&label, "label", "", "the `COLUMN` of labels, whose rarer class sets the budget (default: the only other column)")
	_ = cmd.MarkFlagRequired("id") // fails only for an undefined flag
	return cmd
}

// sealedTable is a table that has been encrypted in memory.
type sealedTable struct {
	scaffold.SealedTable
	files []plannedFile
}

// planSealedTable encrypts the file at argument. The new files are beside it or, if it is outside the repository, in the -C directory.
func (w *workspace) planSealedTable(ctx context.Context, argument string, keys []string, label string) (*sealedTable, error) {
	recipient, err := w.readRecipient()
	if err != nil {
		return nil, err
	}
	files, name := newVirtualFiles(), filepath.Base(argument)
	files.diskPaths[name] = w.toAbsolutePath(argument)
	plaintext, err := source.ReadFile(ctx, files.snapshot(), name, source.MaxSealedBytes)
	if err != nil {
		return nil, err
	}
	if isCommitted, err := w.repo.HasContent(ctx, plaintext); err != nil {
		return nil, err
	} else if isCommitted {
		return nil, newUsageError("%s is staged or in git history, so sealing it would hide nothing. Unstage it, or seal labels that were never committed", argument)
	}
	ids, budget, err := scaffold.ExtractIDs(ctx, files.snapshot(), name, keys, label)
	if err != nil {
		return nil, err
	}
	ciphertext, err := seal.Encrypt(plaintext, recipient)
	if err != nil {
		return nil, err
	}
	plaintextPath := w.toRepositoryPath(w.toAbsolutePath(argument))
	if !filepath.IsLocal(plaintextPath) {
		plaintextPath = w.toRepositoryPath(w.toAbsolutePath(name))
	}
	sealed := scaffold.SealedTable{Path: plaintextPath + ".age", IDsPath: w.findUnusedPath(plaintextPath, "ids.csv"), Budget: budget}
	for _, path := range []string{sealed.Path, sealed.IDsPath} {
		if w.hasFile(path) {
			return nil, newUsageError("%s already exists. A frozen table keeps its bytes, so give the new file another name", path)
		}
	}
	return &sealedTable{sealed, []plannedFile{{sealed.Path, ciphertext}, {sealed.IDsPath, ids}}}, nil
}

// readRecipient reads the settings from the disk. A snapshot of the working tree would copy the plaintext.
func (w *workspace) readRecipient() (string, error) {
	content, _ := os.ReadFile(w.toDiskPath(gatekeeper.SettingsPath))
	settings, err := gatekeeper.ParseSettings(content)
	if err != nil {
		return "", usageError{err}
	}
	if w.repo.Root() == "" || settings.Recipient == "" {
		return "", newUsageError("%s has no `recipient` to encrypt to. Run `gatekeeper keygen --out FILE` first", gatekeeper.SettingsPath)
	}
	return settings.Recipient, nil
}

// findUnusedPath returns the path of name beside sibling. If that exists, it prefixes the stem of sibling, and then a number.
func (w *workspace) findUnusedPath(sibling, name string) string {
	directory, siblingName := path.Split(sibling)
	stem, _, _ := strings.Cut(siblingName, ".")
	prefix := ""
	for i := 1; w.hasFile(directory + prefix + name); i++ {
		prefix = strings.TrimSuffix(fmt.Sprint(stem, "-", i), "-1") + "-"
	}
	return directory + prefix + name
}

// excludePlaintext keeps `git add` from staging a file of hidden labels in the working tree.
func (w *workspace) excludePlaintext(ctx context.Context, argument string, stdout io.Writer) error {
	plaintextPath := w.toRepositoryPath(w.toAbsolutePath(argument))
	if !filepath.IsLocal(plaintextPath) {
		return nil
	}
	if err := w.repo.ExcludeFile(ctx, plaintextPath); err != nil {
		return err
	}
	_, err := fmt.Fprintf(stdout, "This clone now ignores %s. Move it out of the repository, where no contributor or coding agent can read it.\n", document.EscapeNonGraphic(plaintextPath))
	return err
}
