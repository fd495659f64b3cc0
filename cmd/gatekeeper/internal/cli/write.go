package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// writeFileAtomically creates or replaces path, and creates its parent directories. After a write
// error or an interrupt, the file has either its old or its new content.
func writeFileAtomically(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := replaceFile(path, content); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}

func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// os.CreateTemp would ignore the umask.
	tempFile, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".gatekeeper-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(tempFile.Name())
	_, err = tempFile.Write(content)
	if old, statErr := os.Stat(path); statErr == nil {
		err = cmp.Or(err, tempFile.Chmod(old.Mode().Perm()))
	}
	if err := cmp.Or(err, tempFile.Sync(), tempFile.Close()); err != nil {
		return err
	}
	return os.Rename(tempFile.Name(), path)
}

// plannedFile is the path and content of a file to create.
type plannedFile struct {
	path    string
	content []byte
}

// createFiles creates files under root. On an error or cancellation, it removes everything it created.
func createFiles(ctx context.Context, root string, files []plannedFile) (err error) {
	var createdPaths []string
	defer func() {
		if err != nil {
			for _, path := range slices.Backward(createdPaths) {
				_ = os.Remove(path)
			}
		}
	}()
	for _, file := range files {
		path := filepath.Join(root, file.path)
		if pathExists(path) {
			return fmt.Errorf("%s already exists", path)
		}
		insertIndex := len(createdPaths)
		for missingPath := path; !pathExists(missingPath) && missingPath != root; missingPath = filepath.Dir(missingPath) {
			createdPaths = slices.Insert(createdPaths, insertIndex, missingPath)
		}
		if err := cmp.Or(writeFileAtomically(path, file.content), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// pathExists reports whether path exists. A dangling symbolic link counts as existing.
func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
