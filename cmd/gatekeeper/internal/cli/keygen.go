package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

func newKeygenCommand() *cobra.Command {
	var location workspaceFlags
	var keyPath string
	cmd := &cobra.Command{
		Use:     "keygen --out FILE",
		Short:   "Create the key that decrypts sealed tables and signs the ledger",
		Long:    "Writes a secret age identity to FILE, and its public keys to " + gatekeeper.SettingsPath + ".",
		Example: "  gatekeeper keygen --out ~/gatekeeper.key",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, err := location.openWorkspace(cmd.Context())
			if err != nil {
				return err
			}
			defer w.close()
			return w.createKey(w.toAbsolutePath(keyPath), cmd.OutOrStdout())
		},
	}
	location.registerDirectoryFlag(cmd)
	cmd.Flags().StringVar(&keyPath, "out", "", "the new secret `FILE`, outside the repository")
	_ = cmd.MarkFlagRequired("out") // fails only for an undefined flag
	return cmd
}

func (w *workspace) createKey(keyPath string, stdout io.Writer) error {
	if w.repo.Root() == "" || filepath.IsLocal(w.toRepositoryPath(keyPath)) {
		return newUsageError("--out must be outside the repository's working tree, so that the key is never committed")
	}
	secret, err := seal.GenerateKey()
	if err != nil {
		return err
	}
	key, err := seal.ParseKey(secret)
	if err != nil {
		return err
	}
	signers, err := key.ListSigners()
	if err != nil {
		return err
	}
	settingsPath := w.toDiskPath(gatekeeper.SettingsPath)
	settings, err := os.ReadFile(settingsPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if settings, err = gatekeeper.AddPublicKeys(settings, key.Recipient(), signers[0].PublicKey()); err != nil {
		return newUsageError("no key was written: %w", err)
	}
	file, err := os.OpenFile(keyPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return newUsageError("--out must be a new file in an existing directory: %w", err)
	}
	_, err = file.WriteString(secret)
	if err = errors.Join(err, file.Close()); err == nil {
		err = writeFileAtomically(settingsPath, settings)
	}
	if err != nil {
		return errors.Join(err, os.Remove(keyPath))
	}
	_, err = fmt.Fprintf(stdout, "Wrote the secret key to %s. Back it up: a sealed table cannot be read without it.\nWrote its public keys to %s.\n\n"+
		"Store the key in an environment that only the default branch may use, and pass it as the Action's input `key`:\n  %s < %s\n",
		document.EscapeNonGraphic(keyPath), gatekeeper.SettingsPath, "gh secret set GATEKEEPER_KEY --env gatekeeper", document.FormatCommand(keyPath))
	return err
}

// readKeyFile parses the file that --key-file names. It returns nil if path is empty.
func readKeyFile(path string) (*seal.Key, error) {
	_, key, err := readKeyText(path)
	return key, err
}

// readKeyText is readKeyFile, and also returns the text of the file.
func readKeyText(path string) (string, *seal.Key, error) {
	if path == "" {
		return "", nil, nil
	}
	secret, err := os.ReadFile(path)
	if err != nil {
		// The path is not quoted, in case it is the key itself.
		return "", nil, newUsageError("--key-file must be the path of a readable file: %w", errors.Unwrap(err))
	}
	key, err := seal.ParseKey(string(secret))
	if err != nil {
		return "", nil, newUsageError("--key-file: %w", err)
	}
	return string(secret), key, nil
}
