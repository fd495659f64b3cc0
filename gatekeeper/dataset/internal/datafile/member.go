package datafile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// OpenMember returns a File whose content is derived from f, such as a member of an archive. open may be
// called again for a second pass. Its reader must report invalid content as an input.Error.
func (f *File) OpenMember(name string, size int64, open func() (io.Reader, error)) (*File, error) {
	content, err := open()
	if err != nil {
		return nil, err
	}
	member := &File{Source: memberFiles{size, open}, Path: name, Size: size, Memory: f.Memory, tracker: trackingReader{content: content, remainingBytes: size}}
	member.Reader = bufio.NewReaderSize(&member.tracker, int(min(size, 64<<10)))
	return member, nil
}

// OpenConverted is OpenMember for content that is in memory.
func (f *File) OpenConverted(name string, content []byte) (*File, error) {
	if err := f.Memory.Reserve(len(content)); err != nil {
		return nil, err
	}
	return f.OpenMember(name, int64(len(content)), func() (io.Reader, error) { return bytes.NewReader(content), nil })
}

// IsMember reports whether f is a result of OpenMember.
func (f *File) IsMember() bool {
	_, ok := f.Source.(memberFiles)
	return ok
}

// memberFiles has one member, at every path.
type memberFiles struct {
	size int64
	open func() (io.Reader, error)
}

func (memberFiles) Has(string) bool { return true }

func (m memberFiles) Open(context.Context, string) (io.ReadCloser, int64, error) {
	content, err := m.open()
	return io.NopCloser(content), m.size, err
}

func (memberFiles) Digest(context.Context, string) (source.Digest, error) {
	return source.Digest{}, errors.ErrUnsupported
}
