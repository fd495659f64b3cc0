package server

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ResetTemporaryDirectory makes an empty directory the temporary directory of this process, and
// returns its path. The path depends only on serverURL and appID, so this deletes the files
// that a killed server left, and no other process's.
func ResetTemporaryDirectory(serverURL, appID string) (string, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", serverURL, appID, os.Getuid()))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("gatekeeper-app-%x", digest[:8]))
	// Mkdir fails if another user has recreated path.
	if err := errors.Join(os.RemoveAll(path), os.Mkdir(path, 0o700)); err != nil {
		return "", fmt.Errorf("resetting the App's temporary directory; set TMPDIR to a writable directory: %w", err)
	}
	// Windows reads TMP instead of TMPDIR.
	return path, errors.Join(os.Setenv("TMPDIR", path), os.Setenv("TMP", path))
}
