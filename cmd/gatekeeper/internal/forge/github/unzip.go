package github

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
)

// The limits on an artifact, which is untrusted input.
const (
	maxZipBytes       = 2 << 30
	maxExtractedBytes = 4 << 30
	maxZipEntries     = 10_000
	maxZipDepth       = 32
	// maxIndexBytes bounds the central directory before archive/zip loads all of its entries into memory.
	maxIndexBytes = 16 << 20
)

var (
	errZipTooLarge    = fmt.Errorf("the artifact exceeds the limit of %d GiB. Upload only the tables that the gates read", maxZipBytes>>30)
	errTooManyEntries = fmt.Errorf("the artifact exceeds the limit of %d files. Upload only the tables that the gates read", maxZipEntries)
)

// extractZip extracts file into directory. It writes nothing until all entries are validated.
// archive/zip limits each entry to its declared size.
func extractZip(file io.ReaderAt, size int64, directory string) error {
	if size > maxZipBytes {
		return errZipTooLarge
	}
	reader := &limitedReaderAt{file, maxIndexBytes}
	archive, err := zip.NewReader(reader, size)
	switch {
	case reader.remainingBytes < 0:
		return errTooManyEntries
	case err != nil:
		return fmt.Errorf("the artifact is not a zip archive. Upload it with actions/upload-artifact, without `archive: false`: %w", err)
	}
	reader.remainingBytes = math.MaxInt64
	if err := validateEntries(archive.File); err != nil {
		return err
	}
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range archive.File {
		if entry.Mode().IsDir() {
			continue
		}
		if err := extractEntry(entry, root); err != nil {
			return fmt.Errorf("extracting %.200q: %w", entry.Name, err)
		}
	}
	return nil
}

func validateEntries(entries []*zip.File) error {
	if len(entries) > maxZipEntries {
		return errTooManyEntries
	}
	remainingBytes := uint64(maxExtractedBytes)
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name, "/"); {
		case !fs.ValidPath(name) || strings.Contains(name, `\`):
			return fmt.Errorf("artifact entry %.200q is not a normalized relative path", entry.Name)
		case strings.Count(name, "/") > maxZipDepth:
			return fmt.Errorf("artifact entry %.200q exceeds the depth limit of %d directories", entry.Name, maxZipDepth)
		case !entry.Mode().IsDir() && !entry.Mode().IsRegular():
			return fmt.Errorf("artifact entry %.200q is a symbolic link or a special file. Upload a regular file", entry.Name)
		case entry.UncompressedSize64 > remainingBytes:
			return fmt.Errorf("the extracted artifact exceeds the limit of %d GiB. Upload only the tables that the gates read", maxExtractedBytes>>30)
		}
		remainingBytes -= entry.UncompressedSize64
	}
	return nil
}

func extractEntry(entry *zip.File, root *os.Root) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(path.Dir(entry.Name), 0o700); err != nil {
		return err
	}
	// O_EXCL rejects duplicate names: a reviewer's tool might display the entry that was not evaluated.
	file, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// limitedReaderAt fails once the total size of its reads exceeds remainingBytes.
type limitedReaderAt struct {
	file           io.ReaderAt
	remainingBytes int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.remainingBytes -= int64(len(p)); r.remainingBytes < 0 {
		return 0, errTooManyEntries
	}
	return r.file.ReadAt(p, offset)
}
