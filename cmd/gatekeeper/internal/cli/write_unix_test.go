//go:build unix

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// limitFileSize sets RLIMIT_FSIZE to 1 MiB to simulate a full disk, and returns content that exceeds it.
// The limit is process-wide, so callers must not be parallel tests.
func limitFileSize(t *testing.T) (tooLarge []byte) {
	var old syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old) })
	return make([]byte, 2<<20)
}

func TestAtomicWriteFailurePreservesFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "run.json")
	if err := writeFileAtomically(path, []byte("{}")); err != nil {
		t.Fatal(err)
	}
	err := writeFileAtomically(path, limitFileSize(t))
	content, _ := os.ReadFile(path)
	if remainingFiles, _ := os.ReadDir(dir); !errors.Is(err, syscall.EFBIG) || string(content) != "{}" || len(remainingFiles) != 1 {
		t.Errorf("got %v, with %d bytes in the file and %v in its directory", err, len(content), remainingFiles)
	}
}

func TestCreateFilesRollsBackOnFailureOrCancellation(t *testing.T) {
	files := []plannedFile{{"labels.csv", nil}, {".github/workflows/gatekeeper.yml", nil}, {"gates.yaml", limitFileSize(t)}}
	interruptedContext, interrupt := context.WithCancel(t.Context())
	interrupt()
	for ctx, expected := range map[context.Context]error{t.Context(): syscall.EFBIG, interruptedContext: context.Canceled} {
		dir := t.TempDir()
		err := createFiles(ctx, dir, files)
		if remainingFiles, _ := os.ReadDir(dir); !errors.Is(err, expected) || len(remainingFiles) > 0 {
			t.Errorf("got %v, expected %v; remaining files: %v", err, expected, remainingFiles)
		}
	}
}
