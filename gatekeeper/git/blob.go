package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Open streams the blob id and returns its size.
func (r *Repository) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	if !IsID(id) {
		return nil, 0, fmt.Errorf("%q is not an object ID", id)
	}
	if err := r.Prefetch(ctx, []string{id}); err != nil {
		return nil, 0, err
	}
	reader, err := r.readers.acquireReader()
	if err != nil {
		return nil, 0, err
	}
	if _, err := io.WriteString(reader.stdin, id+"\n"); err != nil {
		return nil, 0, reader.stopProcess(err)
	}
	header, size, err := reader.readHeader()
	if err == nil && header.kind != "blob" {
		err = fmt.Errorf("object %s is missing, or is not a file", id)
	}
	if err != nil {
		return nil, 0, reader.stopProcess(err)
	}
	return &blob{ctx: ctx, pool: &r.readers, reader: reader, remainingBytes: size}, size, nil
}

// IsID reports whether s is a full SHA-1 or SHA-256 object name.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

type blob struct {
	ctx            context.Context
	pool           *readerPool
	reader         *batchReader
	remainingBytes int64
	err            error
}

func (b *blob) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	if b.remainingBytes == 0 {
		return 0, io.EOF
	}
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := b.reader.stdout.Read(p[:min(int64(len(p)), b.remainingBytes)])
	b.remainingBytes -= int64(n)
	if err != nil {
		b.err = b.reader.stopProcess(err)
	}
	return n, b.err
}

// Close returns the process to the pool if the rest of the blob can be discarded cheaply, and terminates it otherwise.
func (b *blob) Close() error {
	if b.err == nil {
		b.releaseReader()
	}
	return nil
}

func (b *blob) releaseReader() {
	b.err = errors.New("git: read from a closed blob")
	if b.remainingBytes < int64(b.reader.stdout.Size()) {
		if _, err := b.reader.stdout.Discard(int(b.remainingBytes) + len("\n")); err == nil {
			b.pool.pushReader(b.reader)
			return
		}
	}
	_ = b.reader.stopProcess(nil)
}
