package archive

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

// ZipMagic is the prefix of a ZIP archive that has a member.
const ZipMagic = "PK\x03\x04"

// maxDirectoryBytes limits the central directory, which is loaded into memory.
const maxDirectoryBytes = 32 << 20

// Zip is an open ZIP archive. It is not safe for concurrent use.
type Zip struct {
	File    *datafile.File
	Content io.ReaderAt
	// DecompressedBytes is the total size of the members.
	DecompressedBytes int64
	// Names lists the distinct names of the members, in order.
	Names       []string
	members     map[string]*zip.File
	memberCount int
}

// OpenZip reads the directory of file. It rejects an archive whose members together exceed the budget.
func OpenZip(file *datafile.File) (*Zip, error) {
	content, err := file.ReaderAt()
	if err != nil {
		return nil, err
	}
	limited := &limitedReaderAt{content, maxDirectoryBytes}
	reader, err := zip.NewReader(limited, file.Size)
	if limited.remainingBytes < 0 {
		return nil, datafile.Errorf("the ZIP directory exceeds the limit of %d MB. Store fewer files in the archive.", maxDirectoryBytes>>20)
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, newCorruptError("ZIP")
	}
	limited.remainingBytes = math.MaxInt64
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	reader.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxWindowBytes)))
	archive := &Zip{File: file, Content: content, members: map[string]*zip.File{}, memberCount: len(reader.File)}
	budget := uint64(ComputeBudget(file.Size) + file.Size)
	for _, member := range reader.File {
		// The reader fails if a member is larger than it declares.
		size, compressedSize := member.UncompressedSize64, min(member.CompressedSize64, uint64(file.Size))
		if size > budget || size > max(compressedSize, uint64(ComputeBudget(int64(compressedSize)))) {
			return nil, NewBudgetError()
		}
		budget, archive.DecompressedBytes = budget-size, archive.DecompressedBytes+int64(size)
		if archive.members[member.Name] == nil {
			archive.Names = append(archive.Names, member.Name)
		}
		// As in Python, a member that was appended later replaces an earlier one.
		archive.members[member.Name] = member
	}
	return archive, nil
}

// ListDataFiles returns z.Names without directories and the metadata that macOS adds.
func (z *Zip) ListDataFiles() []string {
	return slices.DeleteFunc(slices.Clone(z.Names), func(name string) bool {
		return strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), ".")
	})
}

// Has reports whether the archive has a member called name.
func (z *Zip) Has(name string) bool { return z.members[name] != nil }

// HasDuplicateNames reports whether two members have the same name.
func (z *Zip) HasDuplicateNames() bool { return z.memberCount > len(z.Names) }

// OpenMember opens the member called name, which must exist. Its checksum is verified at the end of its content.
func (z *Zip) OpenMember(name string) (*datafile.File, error) {
	member := z.members[name]
	return z.File.OpenMember(name, int64(member.UncompressedSize64), func() (io.Reader, error) {
		content, err := member.Open()
		if errors.Is(err, zip.ErrAlgorithm) || member.Flags&1 != 0 {
			return nil, datafile.Errorf("the ZIP archive is encrypted, or uses a method other than deflate and Zstandard. Write it again with the default method.")
		} else if err != nil {
			return nil, newCorruptError("ZIP")
		}
		return &memberReader{content: content}, nil
	})
}

// OpenOnlyMember opens the single data file of the archive.
func (z *Zip) OpenOnlyMember() (*datafile.File, error) {
	names := z.ListDataFiles()
	if len(names) != 1 || z.HasDuplicateNames() {
		return nil, datafile.Errorf("the ZIP archive does not contain exactly one file. Store one table in it, or set the table's \"format\" if it is an evaluation log.")
	}
	return z.OpenMember(names[0])
}

// Unwrap returns the single data file of file if that is a ZIP archive, and otherwise file.
func Unwrap(file *datafile.File) (*datafile.File, error) {
	if !file.HasPrefix(ZipMagic) || file.IsMember() {
		return file, nil
	}
	zip, err := OpenZip(file)
	if err != nil {
		return nil, err
	}
	return zip.OpenOnlyMember()
}

// memberReader converts errors to input errors, and releases the decompressor at the end of the content.
type memberReader struct {
	content io.ReadCloser
	err     error
}

func (r *memberReader) Read(dst []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	if n, r.err = r.content.Read(dst); r.err != nil {
		if closeErr := r.content.Close(); closeErr != nil || !errors.Is(r.err, io.EOF) {
			r.err = newCorruptError("ZIP")
		}
	}
	return n, r.err
}

type limitedReaderAt struct {
	io.ReaderAt
	remainingBytes int64
}

func (r *limitedReaderAt) ReadAt(dst []byte, offset int64) (int, error) {
	if r.remainingBytes -= int64(len(dst)); r.remainingBytes < 0 {
		return 0, zip.ErrFormat
	}
	return r.ReaderAt.ReadAt(dst, offset)
}
