package bot

import (
	"errors"
	"io"
	"os"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// workspace manages the temporary directory of one job, and the resources to close when the job ends.
type workspace struct {
	root    string
	closers []io.Closer
}

// createDirectory creates a directory that exists until Close.
func (w *workspace) createDirectory() (path string, err error) {
	if w.root == "" {
		if w.root, err = os.MkdirTemp("", "gatekeeper-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(w.root, "")
}

// openDataDirectory opens path until Close. It returns nil if path is empty.
func (w *workspace) openDataDirectory(path string) (*source.Directory, error) {
	directory, err := source.OpenDirectory(path)
	w.closers = append(w.closers, directory)
	return directory, err
}

func (w *workspace) Close() error {
	var errs []error
	for _, closer := range w.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(w.root))...)
}
