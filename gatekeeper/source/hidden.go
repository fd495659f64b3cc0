package source

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// MaxSealedBytes limits a sealed file, which is decrypted in memory.
const MaxSealedBytes = 512 << 20

// Secrecy says when only a verdict may be published about a file. A greater value is stricter.
type Secrecy int

// The levels of secrecy.
const (
	Disclosed Secrecy = iota
	// HiddenIfRestricted hides a file that is sealed or in a data directory.
	HiddenIfRestricted
	Hidden
)

// Decrypter decrypts sealed files.
type Decrypter interface {
	Decrypt(ciphertext []byte) ([]byte, error)
}

// IsHidden reports whether no value that depends on the file of ref may be published.
func (s Sources) IsHidden(ref Ref) bool {
	if ref.Sealed && s.Key == nil {
		return true
	}
	if s.Secrecy == nil {
		return false
	}
	secrecy, ok := s.Secrecy[ref.Path]
	if !ok {
		secrecy = ref.Secrecy
	}
	layers := s.getLayers(ref)
	file, hiddenLevel := File{layers.Git, ref.Path, Git}, Hidden
	if ref.Sealed {
		hiddenLevel = HiddenIfRestricted
	} else if !ref.isIn(layers.Git) && ref.isIn(layers.Data) {
		file, hiddenLevel = File{layers.Data, ref.Path, DataDirectory}, HiddenIfRestricted
	}
	return secrecy >= hiddenLevel || s.overlapsFrozenTable(file, hiddenLevel)
}

// overlapsFrozenTable reports whether file has a file in common with a table whose secrecy is at least level.
func (s Sources) overlapsFrozenTable(file File, level Secrecy) bool {
	listPaths := sync.OnceValue(file.listPaths)
	for path, secrecy := range s.Secrecy {
		if secrecy >= level && InputIncludesAny(path, listPaths()) {
			return true
		}
	}
	return false
}

// HidesAny reports whether one of refs is hidden.
func (s Sources) HidesAny(refs []Ref) bool { return slices.ContainsFunc(refs, s.IsHidden) }

// sealedFiles decrypts the files of another set. Its digests are those of the ciphertexts, because
// a plaintext's digest can be searched for.
type sealedFiles struct {
	Files
	key Decrypter
}

type plaintextReader struct{ *bytes.Reader }

func (plaintextReader) Close() error { return nil }

func (f sealedFiles) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if f.key == nil {
		return nil, 0, &input.Error{Path: path, Err: ErrSealed, Problem: "the file is sealed, and there is no key. Pass it with --key-file (in the Action, key)."}
	}
	ciphertext, err := ReadFile(ctx, f.Files, path, MaxSealedBytes)
	if err != nil {
		return nil, 0, err
	}
	plaintext, err := f.key.Decrypt(ciphertext)
	if err != nil {
		return nil, 0, &input.Error{Path: path, Err: ErrSealed, Problem: "the file cannot be decrypted: " + err.Error() + ". Provide the key that it was sealed for, or seal it again."}
	}
	return plaintextReader{bytes.NewReader(plaintext)}, int64(len(plaintext)), nil
}
